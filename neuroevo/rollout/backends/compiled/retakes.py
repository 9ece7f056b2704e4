"""The two watchers of retakes. A mistake is a negative reward in a game's drill.

The scout's watcher keeps a save point from shortly before some of its mistakes. The other watches a
candidate that plays on from such a point, until it errs too or is safely past.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.scratch import scratch
from neuroevo.rollout.backends.compiled.loop import Players, Saves, Scene, copy_save
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, WON, Game
from neuroevo_envs.jit import copy_into, inline
from neuroevo_envs.randomness import below

# In decisions:
APPROACH = 12  # a retake begins from half to one and a half of these before the trouble did
SHORTEST_APPROACH = 4  # a mistake that follows another so closely could not have been helped
REMEMBERED = 64  # how far back the scout keeps save points and observations
SAVE_EVERY = 4

GLIMPSES = 12  # of the scout's observations, which tell the search what weights were in play

COUNTS = np.dtype(
    [
        ("mistakes", "i8"),
        ("trouble_began", "i8"),  # these two are decisions
        ("last_mistake", "i8"),
        ("progress", "f8"),  # at the mistake in the first slot
    ]
)


class SavePoint(NamedTuple):
    """Where a retake starts, in a form that can be sent to any worker."""

    state: bytes
    rng: int
    mishap: bytes = b""  # in a drill, the state just after the scout's mistake


class ScoutNotes(NamedTuple):
    """What a scout writes down. From `starts` on, there is a slot for each mistake that is kept."""

    counts: np.ndarray  # one COUNTS
    rng: np.ndarray  # chooses the mistakes that are kept
    recent: Saves  # written round and round
    starts: Saves
    mishaps: np.ndarray
    glimpses: np.ndarray  # float32 (slots, GLIMPSES, inputs)

    @classmethod
    def blank(cls, game: Game, slots: int) -> "ScoutNotes":
        """Room for so many mistakes."""
        return cls(
            counts=scratch(1, COUNTS),
            rng=scratch(1, np.uint64),
            recent=Saves.blank(game, REMEMBERED // SAVE_EVERY),
            starts=Saves.blank(game, slots),
            mishaps=scratch(slots, game.state),
            glimpses=np.empty((slots, GLIMPSES, game.observation_space.shape[0]), np.float32),
        )

    def save_points(self) -> list[SavePoint]:
        """One for each mistake that was kept."""
        states, rngs = self.starts
        return [
            SavePoint(states[slot].tobytes(), int(rngs[slot]), self.mishaps[slot].tobytes())
            for slot in range(min(self.counts["mistakes"][0], len(states)))
        ]


def unpacked(game: Game, save_points: list[SavePoint]) -> tuple[Saves, np.ndarray]:
    """The save points as the loop takes them, and their mishaps as `retake_watcher` does."""
    states, rngs, mishaps = zip(*save_points, strict=True)
    saves = Saves(np.frombuffer(bytearray().join(states), game.state), np.array(rngs, np.uint64))
    return saves, np.frombuffer(bytearray().join(mishaps), game.state)


@cache
def scout_watcher(trouble_ticks: Any, progress: Any) -> Any:
    """The watcher of a scout. It needs a scene that traces `REMEMBERED` decisions."""

    @inline
    def watch(scene: Scene, players: Players, member: int, params: Any, notes: ScoutNotes) -> None:
        episode = scene.episodes[0]
        counts = notes.counts[0]
        interval = players.controls.interval
        now = -(-episode.ticks // interval)
        if episode.has_erred:
            is_avoidable = now - counts.last_mistake >= SHORTEST_APPROACH
            if is_avoidable and _consider_mistake(scene, notes, now) == 0:
                counts.progress = progress(scene.now.states[0], params)
            counts.last_mistake = now
        if now % SAVE_EVERY == 0:
            copy_save(scene.now, 0, notes.recent, now // SAVE_EVERY % len(notes.recent.rngs))
        counts.trouble_began = now - trouble_ticks(scene.now.states[0], params) // interval

    return watch


@inline
def _consider_mistake(scene: Scene, notes: ScoutNotes, now: int) -> int:
    """Keeps the mistake by reservoir sampling, so that all of an episode's are equally likely.

    Returns its slot, which is beyond the last if it was not kept.
    """
    counts = notes.counts[0]
    slots = len(notes.mishaps)
    counts.mistakes += 1
    slot = counts.mistakes - 1 if counts.mistakes <= slots else below(notes.rng, counts.mistakes)
    if slot >= slots:
        return slot
    wanted = counts.trouble_began - APPROACH // 2 - below(notes.rng, APPROACH)
    earliest = max(counts.last_mistake + SAVE_EVERY - 1, now - REMEMBERED + SAVE_EVERY)
    save = max(wanted, earliest) // SAVE_EVERY
    copy_save(notes.recent, save % len(notes.recent.rngs), notes.starts, slot)
    notes.mishaps[slot] = scene.now.states[0]
    first = save * SAVE_EVERY
    span = max(min(counts.trouble_began + SAVE_EVERY, now - 1) - first, 0)
    for glimpse in range(GLIMPSES):
        decision = first + span * glimpse // (GLIMPSES - 1)
        copy_into(scene.trace[decision % REMEMBERED], notes.glimpses[slot, glimpse])
    return slot


@cache
def retake_watcher(is_past: Any) -> Any:
    """The watcher of retakes, whose notes are their mishaps. Only a mistake gives ENDED."""

    @inline
    def watch(scene: Scene, players: Players, member: int, params: Any, mishaps: Any) -> None:
        episode = scene.episodes[0]
        if episode.has_erred:
            episode.status = ENDED
        elif episode.status != RUNNING:
            episode.status = TRUNCATED
        elif episode.held and is_past(scene.now.states[0], mishaps[episode.column]):
            episode.status = WON

    return watch
