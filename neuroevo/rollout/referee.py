"""Scores each generation."""

import numpy as np

from neuroevo.network import DenseNetworks, Networks, SparseNetworks
from neuroevo.rollout.compiled import CompiledPlayer
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.jobs import OUTCOME
from neuroevo.rollout.relay import running_order
from neuroevo.rollout.returns import fitness_on_a_draw, mean_return
from neuroevo.rollout.schedule import Schedule
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import Clues, Trails
from neuroevo_envs.game import WON, Game
from neuroevo_envs.jit import kernel

RETAKE_SHARE = 0.15  # of a level's ticks, about


class Referee:
    def __init__(
        self, evaluator: Evaluator, schedule: Schedule, game: Game | None, retakes: int = 0
    ) -> None:
        self._evaluator, self._schedule = evaluator, schedule
        one_episode = game is not None and schedule.fixed and len(schedule.validation) == 1
        self._has_drill = game is not None and game.drill is not None
        self._retakes = retakes if game and game.retakes and not schedule.fixed else 0
        self.win_solves = one_episode and game is not None and game.can_win
        self._tracer = CompiledPlayer(game) if game and one_episode and game.place else None
        self._outcomes = np.zeros((0, len(schedule.validation)), OUTCOME)  # the last generation's
        self._digests = np.zeros(0, np.uint64)
        self._traced_ticks = 0  # simulated for breeding this generation

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        seeds, activity = self._schedule.training(generation), f"Generation {generation:,}"
        if self._retakes and isinstance(networks, DenseNetworks):
            trials, frames = self._evaluator.retake(networks, seeds, generation, self._retakes)
            fitness = trials.scores.sum(axis=0, dtype=float) / max(len(trials.scores), 1)
            return Scores(fitness, frames, trials, in_returns=False)
        drill = self._drill(networks, generation)
        if self._schedule.fixed and isinstance(networks, SparseNetworks):
            frames = self._play_unknown(networks, seeds, activity)
        else:
            self._outcomes = self._evaluator.play(networks, seeds, drill=drill, activity=activity)
            frames = int(self._outcomes["ticks"].sum())
        frames, self._traced_ticks = frames + self._traced_ticks, 0
        clues = Trails(self._outcomes["place"].flatten(), self._trace) if self._tracer else None
        fitness = (mean_return if self._schedule.fixed else fitness_on_a_draw)(self._outcomes)
        won = self._outcomes["status"][:, 0] == WON if self.win_solves else None
        return Scores(fitness, frames, clues, won, drill is None)

    def cost(self, networks: Networks) -> float:
        """Of a generation, in whole episodes."""
        cost: float = networks.size * self._schedule.episodes
        if isinstance(networks, DenseNetworks):
            cost /= (
                networks.experts.shape[1] ** 2
            )  # short drills; a whole round changes all experts
            cost *= RETAKE_SHARE if self._retakes else 1
        return cost

    def _drill(self, networks: Networks, generation: int) -> int | None:
        """The turn of the game's drill that this generation plays, if it plays one."""
        if self._has_drill and isinstance(networks, DenseNetworks) and not self._schedule.fixed:
            return (generation - 1) % networks.experts.shape[1]
        return None

    def rehearse(self, networks: Networks) -> Clues | None:
        """Clues of the usual kind for networks that have not played."""
        if isinstance(networks, SparseNetworks):
            _find_twins(networks.digests(), 0)
        elif self._retakes:
            return self._evaluator.retake(networks, np.zeros(1, np.int64), 0, self._retakes)[0]
        return Trails(np.zeros(networks.size, np.int64), self._trace) if self._tracer else None

    def _play_unknown(self, networks: SparseNetworks, seeds: np.ndarray, activity: str) -> int:
        """Skips networks that are twins, or that played last time. Returns the ticks simulated."""
        known, digests = len(self._digests), networks.digests()
        sources, unknown = _find_twins(np.concatenate([self._digests, digests]), known)
        unknown = running_order(networks, unknown)
        played = self._evaluator.play(networks, seeds, unknown, activity=activity)
        outcomes = np.empty((known + len(digests), len(seeds)), OUTCOME)
        outcomes[:known], outcomes[known + unknown] = self._outcomes, played
        self._outcomes, self._digests = outcomes.take(sources, axis=0), digests
        return int(played["ticks"].sum())

    def _trace(self, networks: Networks, index: int) -> np.ndarray:
        assert self._tracer
        job = self._evaluator.job(networks, np.array([index]), self._schedule.validation)
        seen, ticks = self._tracer.trace(job)
        self._traced_ticks += ticks
        return seen


@kernel
def _find_twins(digests: np.ndarray, known: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the digests after the known ones: where each first appears, and which do so themselves."""
    table = np.full(2 * len(digests), -1)
    firsts, unknown, count = np.zeros(len(digests), np.int64), np.zeros(len(digests), np.int64), 0
    for at, digest in enumerate(digests):
        bucket = np.int64(digest % np.uint64(len(table)))
        while table[bucket] >= 0 and digests[table[bucket]] != digest:
            bucket = (bucket + 1) % len(table)
        if table[bucket] < 0:
            table[bucket], unknown[count] = at, at - known
            count += at >= known
        firsts[at] = table[bucket]
    return firsts[known:], unknown[:count]
