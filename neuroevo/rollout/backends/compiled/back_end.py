"""Does each kind of job with the compiled episode loop."""

from typing import Any

import numpy as np

from neuroevo.network.policy.actor import ACTOR_PASSES, Learner, decision_ender
from neuroevo.rollout.backends.base import BackEnd, Practise, Save, Saved, Scouted, Traced
from neuroevo.rollout.backends.compiled.game_player import GamePlayer
from neuroevo.rollout.backends.compiled.loop import Limits, Players, episode_loop, nowhere
from neuroevo.rollout.backends.compiled.practice import PracticeNotes, practice_watcher
from neuroevo.rollout.backends.compiled.retakes import (
    REMEMBERED,
    SavePoint,
    ScoutNotes,
    scout_watcher,
)
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.jobs import CUT, NO_LIMIT, OUTCOME, Play, Start
from neuroevo.search.strategy import TRACED_DECISIONS


class CompiledBackEnd(BackEnd):
    """Plays a compiled game, without the GIL."""

    is_lightweight = True

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        assert environment.game
        self._game = environment.game
        self._player = GamePlayer(environment.game)
        self._scout_notes: dict[int, ScoutNotes] = {}  # by their slots

    @classmethod
    def suits(cls, environment: Environment) -> bool:
        return environment.game is not None

    @classmethod
    def has_retakes(cls, environment: Environment) -> bool:
        return bool(environment.game and environment.game.retakes)

    def play(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        return self._player.play(job, cursor)

    def trace(self, job: Play, cursor: np.ndarray) -> Traced:
        ticks = int(self._player.play(job, cursor, TRACED_DECISIONS)["ticks"][0, 0])
        decisions = -(-ticks // job.controls.interval)
        seen = self._player.scene(job.controls, TRACED_DECISIONS).trace[:decisions].copy()
        if decisions > TRACED_DECISIONS:
            seen = np.roll(seen, -decisions, axis=0)
        return Traced(job.controls.inputs(seen), ticks)

    def scout(self, job: Play, most_mistakes: int, seed: int, cursor: np.ndarray) -> Scouted:
        game = self._game
        assert game.retakes
        (start,) = job.starts
        start = start._replace(level=self._player.level_of(start))  # so that it is made only once
        if most_mistakes not in self._scout_notes:
            self._scout_notes[most_mistakes] = ScoutNotes.blank(game, most_mistakes)
        notes = self._scout_notes[most_mistakes]
        notes.counts[0] = 0
        notes.rng[0] = seed
        watcher = scout_watcher(game.retakes.trouble_ticks, game.progress or nowhere)
        play = job._replace(starts=[start])
        outcomes = self._player.play(play, cursor, REMEMBERED, (watcher, notes))
        starts = [start._replace(save_point=one) for one in notes.save_points()]
        return Scouted(
            starts=starts,
            glimpses=play.controls.inputs(notes.glimpses[: len(starts)].copy()),
            progress=float(notes.counts["progress"][0]),
            ticks=int(outcomes["ticks"][0, 0]),
        )

    def save(self, job: Save, cursor: np.ndarray) -> Saved:
        play = job.play
        outcome = self._player.play(play._replace(most_steps=job.tick), cursor)[0, 0]
        states, rngs = self._player.scene(play.controls).now
        save_point = SavePoint(states[0].tobytes(), int(rngs[0]))
        return Saved(save_point if outcome["status"] == CUT else None, int(outcome["ticks"]))

    def practice(self, job: Practise, learner: Learner, cursor: np.ndarray) -> Any:
        game = self._game
        player = self._player
        actor = self.actor_for(job)
        end_decision = decision_ender(learner.learn)
        watcher = practice_watcher(end_decision, game.observe, game.progress or nowhere)
        loop = episode_loop(game, ACTOR_PASSES, watcher)
        scene = player.scene(job.controls)
        players = Players(actor, np.zeros(1, np.int64), actor.new_memory(), job.controls)
        limits = Limits(job.max_ticks, job.max_ticks, 0, NO_LIMIT, NO_LIMIT)
        notes = PracticeNotes.blank(game, job, learner)
        seeds = np.zeros(1, np.int64)
        unused = np.zeros((1, 1), OUTCOME), player.no_last_states

        def play(start: Start, most_decisions: int) -> tuple[Any, ...]:
            seeds[0] = start.seed
            notes.most_decisions[0] = most_decisions
            starts = player.from_seeds(player.level_of(start), seeds)
            loop(scene, players, starts, limits, notes, cursor, *unused)
            return notes.result.item()

        return play
