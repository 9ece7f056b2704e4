"""Scores a generation on the same episodes as every other, which makes fitness exact."""

from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.compiled import CompiledBackEnd
from neuroevo.rollout.jobs import OUTCOME
from neuroevo.rollout.objectives.objective import Objective, Situation
from neuroevo.rollout.remembering import Trace
from neuroevo.rollout.returns import mean_return
from neuroevo.rollout.shared_prefix import running_order
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import NO_INFO, Info
from neuroevo_envs.jit import kernel


class FixedEpisodes(Objective):
    """What is known is not played again. On a single episode, it also tells where each candidate
    ended, and can replay what one saw."""

    def __init__(self, situation: Situation) -> None:
        super().__init__(situation)
        is_single = len(self.schedule.validation) == 1
        self._has_places = is_single and self.environment.has_places
        self._tracer = CompiledBackEnd(self.game) if self.game else None
        self._outcomes = np.zeros((0, len(self.schedule.validation)), OUTCOME)  # of the last call
        self._digests = np.zeros(0, np.uint64)
        self._traced_ticks = 0  # simulated for breeding this generation

    @staticmethod
    def suits(situation: Situation) -> bool:
        return situation.schedule.fixed

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        ticks = self._play(networks, generation) + self._traced_ticks
        outcomes, self._traced_ticks = self._outcomes, 0
        info = self._info(outcomes["place"].flatten())
        return Scores(mean_return(outcomes), ticks, info, outcomes, self.in_returns)

    def warm_up(self, networks: Networks) -> Info:
        if hasattr(networks, "digests"):
            _find_twins(networks.digests(), 0)
        return self._info(np.zeros(networks.size, np.int64))

    def _info(self, places: np.ndarray) -> Info:
        return {"places": places, "trace": self._trace} if self._has_places else NO_INFO

    def _play(self, networks: Any, generation: int) -> int:
        """Skips networks that are twins, or that played last time. Returns the ticks simulated."""
        seeds = self.schedule.validation
        if not hasattr(networks, "digests"):
            self._outcomes = self.play(self.job(networks, seeds), generation)
            return int(self._outcomes["ticks"].sum())
        known, digests = len(self._digests), networks.digests()
        sources, unknown = _find_twins(np.concatenate([self._digests, digests]), known)
        unknown = running_order(networks, unknown)
        played = self.play(self.job(networks, seeds, unknown), generation)
        outcomes = np.empty((known + len(digests), len(seeds)), OUTCOME)
        outcomes[:known], outcomes[known + unknown] = self._outcomes, played
        self._outcomes, self._digests = outcomes.take(sources, axis=0), digests
        return int(played["ticks"].sum())

    def _trace(self, networks: Networks, index: int) -> np.ndarray:
        job = self.job(networks, self.schedule.validation, np.array([index]))
        if self._tracer:
            seen, ticks = self._tracer.trace(job)
        else:  # with no deadline, since breeding cannot be abandoned halfway
            ((seen, ticks),) = self.evaluator.pool.run([Trace(job)])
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
