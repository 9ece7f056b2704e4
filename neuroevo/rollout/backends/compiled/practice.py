"""The watcher of an actor. It reports each decision's reward, and after a loss it goes back to a
save point, so that the actor practises what it cannot do yet."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.policy.actor import ACTOR_PASSES, Attempt
from neuroevo.network.policy.masks import FREE
from neuroevo.network.scratch import scratch
from neuroevo.rollout.backends.base import PRACTICE, Practise
from neuroevo.rollout.backends.compiled.loop import Players, Saves, Scene, copy_save
from neuroevo.rollout.jobs import CUT
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, Game
from neuroevo_envs.jit import copy_into, inline
from neuroevo_envs.randomness import below

SAVE_EVERY = 8  # decisions
SAVES = 16  # that are kept
# A retry goes back so many save points, and by chance up to twice as many more.
BACK_FROM_DEATH = 1
BACK_FROM_STALL = 4
SAFELY_PAST = 24  # decisions beyond a loss, after which the retries count anew

RETRYING = np.dtype(
    [
        ("retries", "i8"),  # at the present obstacle
        ("furthest_loss", "i8"),  # a decision
        ("oldest_save", "i8"),  # that has not been written over
    ]
)


class PracticeNotes(NamedTuple):
    """What the watcher works with."""

    learner: Any
    most_decisions: np.ndarray  # one int64: of the next episode, with all its retries
    result: np.ndarray  # one PRACTICE
    retrying: np.ndarray  # one RETRYING
    saves: Saves  # written round and round
    saved_memory: np.ndarray  # float32 (SAVES, the network's memory units)
    mask: np.ndarray  # a compiled game forbids nothing
    most_retries: int
    max_ticks: int
    must_win: bool

    @classmethod
    def blank(cls, game: Game, job: Practise, learner: Any) -> "PracticeNotes":
        """The notes for one job."""
        units = job.network.shape.memory
        return cls(
            learner=learner,
            most_decisions=scratch(1, np.int64),
            result=scratch(1, PRACTICE),
            retrying=scratch(1, RETRYING),
            saves=Saves.blank(game, SAVES),
            saved_memory=scratch(SAVES * units, np.float32).reshape(SAVES, units),
            mask=scratch(job.controls.decoders["outputs"].sum(), np.int8, FREE),
            most_retries=job.retries,
            max_ticks=job.max_ticks,
            must_win=game.can_win,
        )


@cache
def practice_watcher(end_decision: Any, observe: Any, progress: Any) -> Any:
    """The watcher for a learner's `end_decision`, and a game's `observe` and `progress`."""
    forward = ACTOR_PASSES.forward

    @inline
    def watch(
        scene: Scene, players: Players, member: int, params: Any, notes: PracticeNotes
    ) -> None:
        episode = scene.episodes[0]
        result = notes.result[0]
        controls = players.controls
        actor = players.networks
        if not episode.held:
            _clear(notes)
        else:
            result.decisions += 1
            result.ticks += episode.held
            result.reward += episode.gained
            is_over = episode.status != RUNNING or episode.ticks >= notes.max_ticks
            is_spent = result.decisions >= notes.most_decisions[0]
            if is_over and result.attempts == 1:
                result.status = episode.status or TRUNCATED
                result.progress = progress(scene.now.states[0], params)
            if episode.status == RUNNING and (is_over or is_spent):
                episode.status = CUT
            has_stalled = episode.status == TRUNCATED
            attempt = Attempt(
                actor,
                notes.learner,
                controls.decoders,
                scene.outputs,
                scene.action,
                notes.mask,
                notes.must_win,
            )
            reward = episode.gained
            looks_again = is_over and episode.status >= TRUNCATED and not notes.must_win
            # This is a loop so that the learner is compiled into it only once.
            for looks_left in range(int(looks_again and abs(reward) < np.inf), -1, -1):
                status = end_decision(attempt, reward, RUNNING if looks_left else episode.status)
                if looks_left:
                    observe(scene.now.states[0], params, scene.observation)
                    forward(actor, 0, players.memory, scene.observation, controls, scene.outputs)
                    reward = 0.0
                else:
                    episode.status = status
            if episode.status == ENDED and not is_spent:
                back = BACK_FROM_STALL if has_stalled else BACK_FROM_DEATH
                _retry(scene, notes, players.memory.units, controls.interval, back, actor.rng)
        if episode.status == RUNNING and episode.ticks % (SAVE_EVERY * controls.interval) == 0:
            save = episode.ticks // (SAVE_EVERY * controls.interval)
            copy_save(scene.now, 0, notes.saves, save % SAVES)
            remembered = notes.saved_memory[save % SAVES]
            copy_into(players.memory.units[: len(remembered)], remembered)
            notes.retrying[0].oldest_save = max(notes.retrying[0].oldest_save, save - SAVES + 1)

    return watch


@inline
def _clear(notes: PracticeNotes) -> None:
    """Clears what the last episode has left."""
    result = notes.result[0]
    result.decisions = result.ticks = 0
    result.reward = result.progress = 0.0
    result.attempts = 1
    result.status = RUNNING
    retrying = notes.retrying[0]
    retrying.retries = retrying.furthest_loss = retrying.oldest_save = 0


@inline
def _retry(
    scene: Scene, notes: PracticeNotes, units: np.ndarray, interval: int, back: int, rng: np.ndarray
) -> None:
    """Takes a lost episode back to a save point, unless it has used up its retries there."""
    episode = scene.episodes[0]
    retrying = notes.retrying[0]
    now = -(-episode.ticks // interval)
    is_new_obstacle = now > retrying.furthest_loss + SAFELY_PAST
    retrying.retries = 1 if is_new_obstacle else retrying.retries + 1
    if retrying.retries > notes.most_retries:
        return
    retrying.furthest_loss = max(retrying.furthest_loss, now)
    save = max((now - 1) // SAVE_EVERY - back - below(rng, 2 * back + 1), retrying.oldest_save)
    copy_save(notes.saves, save % SAVES, scene.now, 0)
    copy_into(notes.saved_memory[save % SAVES], units)
    episode.ticks = save * SAVE_EVERY * interval
    episode.status = RUNNING
    notes.result[0].attempts += 1
