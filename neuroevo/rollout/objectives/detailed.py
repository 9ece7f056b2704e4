"""Scores a generation on as many episodes as its strategy asks for, and tells it about each."""

from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.objectives.episodes import Objective, Situation
from neuroevo.rollout.returns import fitness_on_a_draw
from neuroevo.search.loop import Scores
from neuroevo.search.registry import Need


class DetailedEpisodes(Objective):
    """For a strategy that needs EPISODES."""

    @staticmethod
    def suits(situation: Situation) -> bool:
        is_cached = situation.schedule.fixed and situation.environment.is_compiled
        return situation.strategy.need is Need.EPISODES and not is_cached

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        seeds = self.schedule.training(generation, self.strategy.episodes())
        outcomes = self.play(self.job(networks, seeds)._replace(detailed=True), generation)
        fitness = fitness_on_a_draw(outcomes)
        info = details_of(outcomes)
        return Scores(fitness, info=info, outcomes=outcomes, in_returns=self.in_returns)


def details_of(outcomes: np.ndarray) -> dict[str, Any]:
    """What such a strategy is told of a generation's outcomes."""
    info = {"returns": outcomes["reward"], "lengths": outcomes["ticks"]}
    if "input_sums" in (outcomes.dtype.names or ()):  # only some back ends keep these
        info["first_rewards"] = outcomes["first_reward"]
        info["input_sums"] = outcomes["input_sums"].sum(axis=(0, 1))
    return info
