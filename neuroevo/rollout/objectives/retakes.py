"""Scores a generation only on the approaches to a few mistakes of each level."""

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.objectives.drill import Drill
from neuroevo.rollout.objectives.objective import Situation
from neuroevo.rollout.retakes import Retake
from neuroevo.search.activity import Activity
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import Info

RETAKE_SHARE = 0.15  # of a level's ticks, about


class Retakes(Drill):
    """Fitness is minus the share of retakes failed."""

    @staticmethod
    def suits(situation: Situation) -> bool:
        game, settings = situation.environment.game, situation.settings
        return Drill.suits(situation) and bool(game and game.retakes and settings.es.retakes)

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        return self._score(networks, self.schedule.training(generation), generation)

    @property
    def cost(self) -> float:
        return RETAKE_SHARE * super().cost

    def warm_up(self, networks: Networks) -> Info:
        return self._score(networks, np.zeros(1, np.int64), 0).info

    def _score(self, networks: Networks, seeds: np.ndarray, generation: int) -> Scores:
        evaluator, most = self.evaluator, self.settings.es.retakes
        parts = seeds[:, None]  # whatever the workers, since the parts decide the order of sums
        jobs = [
            Retake(networks, part, evaluator.controls, evaluator.max_ticks, generation, most)
            for part in parts
        ]
        activity = Activity(f"Generation {generation:,}", len(seeds), "levels")
        scores, seen, ticks = zip(*evaluator.submit(jobs, activity), strict=True)
        info, trials = {"trials": list(zip(scores, seen, strict=True))}, np.concatenate(scores)
        fitness = trials.sum(axis=0, dtype=float) / max(len(trials), 1)
        return Scores(fitness, sum(ticks), info, in_returns=False)
