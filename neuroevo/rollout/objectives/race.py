"""Scores each generation of a race by the objective that suits the learner whose turn it is."""

from collections.abc import Mapping
from typing import Any

from neuroevo.network import Networks
from neuroevo.rollout.objectives import choose_objective
from neuroevo.rollout.objectives.episodes import Objective, Situation
from neuroevo.rollout.probes.measurements import SAFETY_TICKS
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import Info


class RaceObjective(Objective):
    """Has an objective for each contestant, and tells the race what each generation cost."""

    plays_whole_episodes = False

    def __init__(self, situation: Situation) -> None:
        super().__init__(situation)
        self._objectives = {
            name: choose_objective(situation._replace(strategy=contestant))
            for name, contestant in self.strategy.contestants.items()
        }
        # The safety limit is raised only where random play has taken long to end an episode.
        if self.environment.limit is None and self.evaluator.max_ticks > SAFETY_TICKS:
            self.strategy.expect_long_episodes()
        self._latest = self._objectives[self.strategy.learner]
        self.evolves_levels = any(one.evolves_levels for one in self._objectives.values())

    @staticmethod
    def suits(situation: Situation) -> bool:
        return bool(situation.strategy.contestants)

    def score(self, networks: Networks, generation: int) -> Scores:
        self._latest = self._objectives[self.strategy.learner]
        scores = self._latest.score(networks, generation)
        self._share_patience()
        return scores._replace(info={**scores.info, "steps": scores.steps})

    @property
    def confirmed_patience(self) -> int:
        return max(one.confirmed_patience for one in self._objectives.values())

    def best_of_unfinished(self) -> int:
        return self._latest.best_of_unfinished()

    def warm_up(self, networks: Networks) -> Info:
        infos = [one.warm_up(networks) for one in self._objectives.values()]
        return {key: value for info in infos for key, value in info.items()}

    def commit(self) -> None:
        self._latest.commit()

    def state(self) -> dict[str, Any]:
        return {name: one.state() for name, one in self._objectives.items()}

    def restore(self, state: Mapping[str, Any]) -> None:
        for name, one in self._objectives.items():
            one.restore(state[name])
        self._share_patience()
