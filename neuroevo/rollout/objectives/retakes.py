"""Scores a generation only on the approaches to a few mistakes of each level."""

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.curriculum import Course
from neuroevo.rollout.objectives.drill import Drill
from neuroevo.rollout.objectives.objective import Situation
from neuroevo.rollout.objectives.on_curriculum import OnCurriculum
from neuroevo.rollout.retakes import Retake
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import Info

RETAKE_SHARE = 0.15  # of a level's ticks, about


class Retakes(OnCurriculum, Drill):
    """Fitness is minus the share of retakes failed."""

    @staticmethod
    def suits(situation: Situation) -> bool:
        game, settings = situation.environment.game, situation.settings
        return Drill.suits(situation) and bool(game and game.retakes and settings.es.retakes)

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        curriculum, count = self.curriculum, self.schedule.episodes
        if not curriculum.evolves:
            given = map(Course, self.schedule.training(generation).tolist())
            return self._score(networks, list(given), generation)
        evolved = curriculum.evolved(generation, round(count * curriculum.share))
        courses = [*curriculum.given(generation, count - len(evolved)), *evolved]
        return self._score(networks, courses, generation)

    @property
    def cost(self) -> float:
        return RETAKE_SHARE * super().cost

    def warm_up(self, networks: Networks) -> Info:
        return self._score(networks, [Course(0)], 0).info

    def _score(self, networks: Networks, courses: list[Course], generation: int) -> Scores:
        evaluator, most = self.evaluator, self.settings.es.retakes
        jobs = [
            Retake(networks, course, evaluator.controls, evaluator.max_ticks, generation, most)
            for course in courses
        ]
        results = self.curriculum.run(evaluator, jobs, generation)
        scores, seen, ticks, progress = zip(*results, strict=True)
        won = np.array([len(retakes) == 0 for retakes in scores])
        self.curriculum.report(courses, won, np.array(progress))
        info, trials = {"trials": list(zip(scores, seen, strict=True))}, np.concatenate(scores)
        fitness = trials.sum(axis=0, dtype=float) / max(len(trials), 1)
        return Scores(fitness, sum(ticks), info, in_returns=False)
