"""Scores each generation, and judges its favourite on episodes that selection did not use."""

import numpy as np

from neuroevo.network import DenseNetworks, Networks, SparseNetworks
from neuroevo.rollout.compiled import CompiledPlayer
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.jobs import OUTCOME
from neuroevo.rollout.relay import running_order
from neuroevo.rollout.schedule import Schedule
from neuroevo.search.loop import Progress, Scores, Verdict
from neuroevo.search.strategy import Clues, Trails
from neuroevo_envs.game import WON, Game
from neuroevo_envs.jit import kernel

# Standard errors below the mean. It is more than the usual two because every generation may try.
CONFIDENCE = 3.0
FIRST_HEAT = 20  # episodes
VALIDATION_SHARE = 0.15  # of the episodes played; cheap generations are judged less often
RETAKE_SHARE = 0.15  # of a level's ticks, about


class Referee:
    def __init__(
        self,
        evaluator: Evaluator,
        schedule: Schedule,
        game: Game | None,
        threshold: float | None,
        retakes: int = 0,
    ) -> None:
        self._evaluator, self._schedule, self._threshold = evaluator, schedule, threshold
        one_episode = game is not None and schedule.fixed and len(schedule.validation) == 1
        self._has_drill = game is not None and game.drill is not None
        self._retakes = retakes if game and game.retakes and not schedule.fixed else 0
        self._win_solves = one_episode and game is not None and game.can_win
        self._tracer = CompiledPlayer(game) if game and one_episode and game.place else None
        self._outcomes = np.zeros((0, len(schedule.validation)), OUTCOME)  # the last generation's
        self._digests = np.zeros(0, np.uint64)
        self._traced_ticks = 0  # simulated for breeding this generation

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        seeds = self._schedule.training(generation)
        if self._retakes and isinstance(networks, DenseNetworks):
            trials, frames = self._evaluator.retake(networks, seeds, generation, self._retakes)
            return Scores(
                trials.scores.sum(axis=0, dtype=float) / max(len(trials.scores), 1), frames, trials
            )
        if self._schedule.fixed and isinstance(networks, SparseNetworks):
            frames = self._play_unknown(networks, seeds)
        else:
            self._outcomes = self._evaluator.play(
                networks, seeds, drill=self._drill(networks, generation)
            )
            frames = int(self._outcomes["ticks"].sum())
        frames, self._traced_ticks = frames + self._traced_ticks, 0
        clues = Trails(self._outcomes["place"].flatten(), self._trace) if self._tracer else None
        return Scores(mean_return(self._outcomes), frames, clues)

    def judge(
        self, networks: Networks, index: int, fitness: float, so_far: Progress
    ) -> Verdict | None:
        if self._schedule.fixed:
            if self._threshold is not None:
                return Verdict(fitness, fitness >= self._threshold)
            return Verdict(
                fitness, self._win_solves and bool(self._outcomes["status"][index, 0] == WON)
            )
        if so_far.generation % self._judging_interval(networks):
            return None
        favourite = networks.select([index])
        outcomes = self._race(favourite, so_far.champion.fitness if so_far.champion else -np.inf)
        frames, solves = int(outcomes["ticks"].sum()), self._is_above_threshold(outcomes)
        if solves:  # the best of many tries on the same episodes is a little lucky too
            fresh = self._evaluator.play(favourite, self._schedule.confirmation(so_far.generation))
            frames, solves = frames + int(fresh["ticks"].sum()), self._is_above_threshold(fresh)
        training = fitness if self._drill(networks, 1) is None else None
        if (levels := self._schedule.training_levels) is not None:  # these can be learnt by heart
            known = self._evaluator.play(favourite, levels[: len(self._schedule.validation)])
            frames, training = frames + int(known["ticks"].sum()), float(mean_return(known)[0])
        return Verdict(float(mean_return(outcomes)[0]), solves, frames, True, training)

    def _judging_interval(self, networks: Networks) -> int:
        """In generations, so that validation takes about its share of the ticks."""
        cost: float = networks.size * self._schedule.episodes  # of a generation, in episodes
        if isinstance(networks, DenseNetworks):
            cost /= (
                networks.experts.shape[1] ** 2
            )  # short drills; a whole round changes all experts
            cost *= RETAKE_SHARE if self._retakes else 1
        if self._schedule.training_levels is not None:
            cost /= 4  # judging plays twice the episodes, each on another level, which costs more
        return max(1, int(len(self._schedule.validation) / (VALIDATION_SHARE * cost)))

    def _race(self, favourite: Networks, record: float) -> np.ndarray:
        """The validation episodes, or only the first few if they leave no hope of a record."""
        seeds = self._schedule.validation
        if len(seeds) < 2 * FIRST_HEAT or self._schedule.training_levels is not None:
            return self._evaluator.play(favourite, seeds)
        heat = self._evaluator.play(favourite, seeds[:FIRST_HEAT])
        mean, error = _mean_and_error(heat)
        if mean + error < record and not (self._threshold is not None and mean >= self._threshold):
            return heat
        rest = self._evaluator.play(favourite, seeds[FIRST_HEAT:])
        return np.concatenate([heat, rest], axis=1, dtype=OUTCOME)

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

    def _is_above_threshold(self, outcomes: np.ndarray) -> bool:
        mean, error = _mean_and_error(outcomes)
        return self._threshold is not None and mean - CONFIDENCE * error >= self._threshold

    def _play_unknown(self, networks: SparseNetworks, seeds: np.ndarray) -> int:
        """Skips networks that are twins, or that played last time. Returns the ticks simulated."""
        known, digests = len(self._digests), networks.digests()
        sources, unknown = _find_twins(np.concatenate([self._digests, digests]), known)
        unknown = running_order(networks, unknown)
        played = self._evaluator.play(networks, seeds, unknown)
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


def _mean_and_error(outcomes: np.ndarray) -> tuple[float, float]:
    returns = outcomes["reward"][0]
    with np.errstate(invalid="ignore", over="ignore"):
        return float(returns.mean()), float(returns.std(ddof=1) / np.sqrt(len(returns)))


def mean_return(outcomes: np.ndarray) -> np.ndarray:
    # Opposite infinities give NaN, which ranks last.
    with np.errstate(invalid="ignore", over="ignore"):
        return outcomes["reward"].sum(axis=-1) / outcomes.shape[-1]
