"""Scores a generation only on the approaches to a few mistakes of each level."""

from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.objectives.curriculum import Course
from neuroevo.rollout.objectives.drill import Drill
from neuroevo.rollout.objectives.episodes import Situation
from neuroevo.rollout.objectives.on_curriculum import OnCurriculum
from neuroevo.rollout.objectives.scout import Retake
from neuroevo.runtime.activity import Activity
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import Info

RETAKE_SHARE = 0.15  # of a level's ticks, about


class Retakes(OnCurriculum, Drill):
    """Fitness is minus the share of retakes failed."""

    @staticmethod
    def suits(situation: Situation) -> bool:
        game = situation.environment.game
        return Drill.suits(situation) and bool(game and game.retakes and situation.strategy.retakes)

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        curriculum = self.curriculum
        count = self.schedule.episodes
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
        evaluator = self.evaluator
        most = self.strategy.retakes
        jobs = [
            Retake(networks, course, evaluator.controls, evaluator.max_ticks, generation, most)
            for course in courses
        ]
        scores, seen, _, progress = zip(*self._run(jobs, generation), strict=True)
        won = np.array([len(retakes) == 0 for retakes in scores])
        self.curriculum.report(courses, won, np.array(progress))
        info = {"trials": list(zip(scores, seen, strict=True))}
        trials = np.concatenate(scores)
        fitness = trials.sum(axis=0, dtype=float) / max(len(trials), 1)
        return Scores(fitness, info=info, in_returns=False)

    def _run(self, jobs: list[Retake], generation: int) -> list[Any]:
        """Near the end of a budget the levels are played one by one, so as to stop in time."""
        evaluator = self.evaluator
        if sum(job.most_ticks for job in jobs) <= evaluator.steps_left:
            results = self.curriculum.run(evaluator, jobs, generation)
            evaluator.count_steps(sum(result[2] for result in results))
            return results
        results = []
        for job in jobs:
            results += evaluator.submit(
                [job], Activity(f"Generation {generation:,}", None, "levels")
            )
            evaluator.count_steps(results[-1][2])
        self.curriculum.run(evaluator, [], generation)
        return results
