"""The plainest objective, from which the others derive."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.jobs import Play
from neuroevo.rollout.returns import fitness_on_a_draw
from neuroevo.rollout.schedule import Schedule
from neuroevo.search.algorithms import NetworkStrategy
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import NO_INFO, Info
from neuroevo.settings import Settings


class Situation(NamedTuple):
    """All that an objective is chosen by and works with."""

    evaluator: Evaluator
    schedule: Schedule
    environment: Environment
    settings: Settings
    strategy: NetworkStrategy


class Objective:
    """The mean return over whole episodes, drawn afresh for each generation."""

    # If set, validation is due by steps and not by `cost`, and takes this share of them.
    validation_pace: float | None = None
    evolves_levels = False

    def __init__(self, situation: Situation) -> None:
        self.evaluator, self.schedule, self.environment, self.settings, self.strategy = situation
        self.game = self.environment.game
        self.in_returns = not self.environment.spec.shaping

    @staticmethod
    def suits(situation: Situation) -> bool:
        return True

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        outcomes = self.play(self.job(networks, self.schedule.training(generation)), generation)
        ticks = int(outcomes["ticks"].sum())
        return Scores(fitness_on_a_draw(outcomes), ticks, NO_INFO, outcomes, self.in_returns)

    def job(self, networks: Networks, seeds: np.ndarray, members: np.ndarray | None = None) -> Play:
        """Of training episodes. Only these are shaped, or played in a vector environment."""
        job = self.evaluator.job(networks, seeds, members)
        batched = self.environment.batches(len(job.members) * len(seeds))
        return job._replace(shaped=not self.in_returns, batched=batched)

    def play(self, job: Play, generation: int) -> np.ndarray:
        return self.evaluator.run(job, f"Generation {generation:,}")

    @property
    def cost(self) -> float:
        """Of a generation, in whole episodes."""
        return self.settings.population * self.schedule.episodes

    def warm_up(self, networks: Networks) -> Info:
        """Compiles what it needs, and returns information of the usual kind for a strategy."""
        return NO_INFO

    def commit(self) -> None:
        """The strategy has been told of the last `evaluate`. Until then, nothing may change."""

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Raises ValueError or KeyError if a stored `state` is not sound."""
