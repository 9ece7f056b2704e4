"""Plays `Play` jobs on one compiled game."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.controls import Controls
from neuroevo.network.kinds import find_kind, passes_of
from neuroevo.network.sparse.network import NO_FAMILY
from neuroevo.rollout.backends.compiled import retakes
from neuroevo.rollout.backends.compiled.loop import (
    Limits,
    Players,
    Saves,
    Scene,
    Starts,
    episode_loop,
)
from neuroevo.rollout.backends.compiled.shared_prefix import Snapshot, prefix_sharer
from neuroevo.rollout.idling import QUIET_FACTOR
from neuroevo.rollout.jobs import NO_LIMIT, OUTCOME, Play, Start, with_last
from neuroevo_envs.game import Game
from neuroevo_envs.jit import bind

# `bind` replaces this with a game's function.
observe: Any = None


class GamePlayer:
    """A game with the arrays to play it in, for one thread."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.no_last_states = np.zeros(0, game.state)
        self._blank = Saves.blank(game, 1)
        self._snapshot = Snapshot.blank(game)
        self._networks: Networks | None = None  # that played last, and their memory
        self._memory: Any = None
        self._scenes: dict[tuple[bytes, int], Scene] = {}
        self._loops: dict[tuple[str, Any], Any] = {}  # by the kind of network and the watcher

    def scene(self, controls: Controls, traced_decisions: int = 0) -> Scene:
        """Its working arrays. They are the same each time for the same arguments."""
        key = controls.decoders.tobytes(), traced_decisions
        if key not in self._scenes:
            self._scenes[key] = Scene.of(self.game, controls, traced_decisions)
        return self._scenes[key]

    def from_seeds(self, params: Any, seeds: np.ndarray) -> Starts:
        """Episodes that begin with the game's `reset`."""
        return Starts(params, seeds, self._blank, False)

    def level_of(self, start: Start) -> Any:
        """The params of the level on which an episode is played."""
        return self.game.params_for(start.seed) if start.level is None else start.level

    def play(
        self,
        job: Play,
        cursor: np.ndarray,
        traced_decisions: int = 0,
        watching: tuple[Callable[..., None], Any] | None = None,
    ) -> np.ndarray:
        """Returns OUTCOME (members, seeds). `watching` is a watcher with its notes, if the job's
        usual one is not wanted."""
        game = self.game
        networks = job.networks
        scene = self.scene(job.controls, traced_decisions)
        players = Players(networks, job.members, self._memory_for(networks), job.controls)
        quiet = QUIET_FACTOR * job.patience or job.max_ticks
        ticks = job.max_ticks, quiet, job.patient_until, job.enough_steps, job.most_steps
        limits = Limits(*map(int, ticks))
        parts = []
        for starts, mishaps in self._by_level(job):
            watcher, notes = watching or self._usual_watching(networks.kind, mishaps)
            outcomes = np.zeros((len(job.members), len(starts.seeds)), OUTCOME)
            last = np.zeros(outcomes.size, game.state) if job.keeps_last else self.no_last_states
            if (key := (networks.kind, watcher)) not in self._loops:
                self._loops[key] = episode_loop(game, passes_of(networks), watcher)
            self._loops[key](scene, players, starts, limits, notes, cursor, outcomes, last)
            if job.keeps_last:
                seen = np.zeros((len(last), len(scene.observation)), np.float32)
                bind(_observe_each, observe=game.observe)(last, starts.params, seen)
                outcomes = with_last(outcomes, seen)
            parts.append(outcomes)
            if job.enough_steps < NO_LIMIT:
                limits = limits.after(int(outcomes["ticks"].sum()))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1, dtype=outcomes.dtype)

    def _by_level(self, job: Play) -> Iterator[tuple[Starts, np.ndarray | None]]:
        """The job's episodes for each call of the loop, which plays one level. Those that begin at
        save points come with their mishaps."""
        game = self.game
        if not job.starts:
            for seeds in job.seeds[:, None] if len(game.levels) > 1 else [job.seeds]:
                level = game.params_for(int(seeds[0]))
                yield self.from_seeds(self._drilled(level, job), seeds), None
            return
        for _, group in groupby(job.starts, lambda start: (start.seed, id(start.level))):
            starts = list(group)
            params = self._drilled(self.level_of(starts[0]), job)
            seeds = np.array([start.seed for start in starts])
            if starts[0].save_point is None:
                yield self.from_seeds(params, seeds), None
            else:
                saves, mishaps = retakes.unpacked(game, [start.save_point for start in starts])
                yield Starts(params, seeds, saves, True), mishaps

    def _memory_for(self, networks: Networks) -> Any:
        """A generation comes in many short jobs, for each of which this would take too long."""
        if networks is not self._networks:
            self._networks = networks
            self._memory = networks.new_memory()
        return self._memory

    def _drilled(self, params: Any, job: Play) -> Any:
        drill = self.game.drill
        return drill(params, job.drill) if drill and job.drill is not None else params

    def _usual_watching(self, kind: str, mishaps: np.ndarray | None) -> tuple[Any, Any]:
        if mishaps is not None and len(mishaps) and self.game.retakes:
            return retakes.retake_watcher(self.game.retakes.is_past), mishaps
        if sharing := find_kind(kind).prefix_sharing:
            self._snapshot.owner["family"] = NO_FAMILY
            return prefix_sharer(**sharing), self._snapshot
        return None, None


def _observe_each(states: np.ndarray, params: Any, observations: np.ndarray) -> None:
    for index in range(len(states)):
        observe(states[index], params, observations[index])
