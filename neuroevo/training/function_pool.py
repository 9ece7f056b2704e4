"""Scores networks by a plain fitness function, as if each call were an episode."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuroevo.rollout.executors.pools import Watch
from neuroevo.rollout.jobs import OUTCOME, Play
from neuroevo.runs.agent import Agent
from neuroevo.runtime.global_state import seed_global_generators

Fitness = Callable[[Agent], float]


class FunctionPool:
    """A `Pool` that calls a fitness function in place of playing episodes.

    One worker is this process. More are other processes, each with a copy of the function. It gets
    each network as an agent like `blueprint`.
    """

    job_seconds = 0.05

    def __init__(self, fitness: Fitness, blueprint: Agent, workers: int) -> None:
        self._fitness = fitness
        self._blueprint = blueprint
        self.workers = workers

    def run(self, jobs: Sequence[Any], watch: Watch | None = None) -> list[Any]:
        if self.workers == 1:
            return [_score(self._fitness, self._blueprint, job) for job in jobs]
        from joblib import Parallel, delayed

        calls = (delayed(_score)(self._fitness, self._blueprint, job.packed()) for job in jobs)
        return Parallel(self.workers, max_nbytes=None)(calls)

    def close(self) -> None:
        pass


def _score(fitness: Fitness, blueprint: Agent, job: Play) -> np.ndarray:
    outcomes = np.zeros((len(job.members), len(job.seeds)), OUTCOME)
    for row, member in enumerate(job.members):
        network = replace(blueprint, network=job.networks.select([member]))
        vars(network)["controls"] = job.controls  # making them anew takes longer than many a call
        for column, seed in enumerate(job.seeds.tolist()):
            seed_global_generators(seed)
            network.reset(seed)
            outcomes["reward"][row, column] = float(fitness(network))
    return outcomes
