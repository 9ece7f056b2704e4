"""Estimates a policy gradient from new play, for a strategy that needs trajectories."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.controls import Controls
from neuroevo.network.dense.backward import Tape
from neuroevo.network.dense.network import DenseNetworks
from neuroevo.network.scratch import scratch
from neuroevo.rollout.jobs import SEED, STARTED, STOP
from neuroevo.rollout.objectives.actor import (
    PRACTICE,
    TAPE_STEPS,
    Actor,
    Buffers,
    Rules,
    practice_kernel,
)
from neuroevo.rollout.objectives.curriculum import Course
from neuroevo.rollout.objectives.episodes import Situation
from neuroevo.rollout.objectives.on_curriculum import OnCurriculum
from neuroevo.search.gradient.a2c import Lesson
from neuroevo.search.loop import Scores
from neuroevo.search.registry import Need
from neuroevo.search.strategy import Info
from neuroevo_envs.game import RUNNING, WON

ACTORS = 4  # whatever the workers, since they decide the order of sums
COURSES = 48  # of each kind for an actor, which goes round them if they are short
OVERTIME = 64  # decisions beyond an actor's share in which it may finish an episode


class Practise(NamedTuple):
    """A job. The result is (the gradient, a PRACTICE for each course played, those courses)."""

    lesson: Lesson
    controls: Controls
    max_ticks: int
    plan: Sequence[tuple[Sequence[Course], int]]  # courses, and the decisions by their end
    seed: int

    def __call__(self, worker: Any) -> tuple[np.ndarray, np.ndarray, list[Course]]:
        game = worker.environment.game
        cursor = worker.cursor
        actor = self._actor(worker)
        practise = practice_kernel(game)
        actor.buffers.rngs[1] = self.seed
        results = np.zeros(self.plan[-1][1], PRACTICE)
        decisions = 0
        played: list[Course] = []
        for courses, until in self.plan:
            for course in cycle(courses):
                if decisions >= until or cursor[STOP]:
                    break
                cursor[SEED] = course.seed
                cursor[STARTED] += 1
                most = until - decisions + OVERTIME
                out = results[len(played) :]
                decisions += practise(actor, course.params_in(game), course.seed, most, out)
                played.append(course)
        return actor.gradient, results[: len(played)], played

    def _actor(self, worker: Any) -> Actor:
        network, own, reward_scale = self.lesson
        game = worker.environment.game
        shape = network.shape
        if (key := (Actor, shape.memory, *shape.widths.tolist())) not in worker.buffers:
            memory = DenseNetworks.of(np.zeros((0, shape.size)), shape).new_memory()
            buffers = Buffers.of(game, network, self.controls)
            worker.buffers[key] = memory, Tape.of(shape, TAPE_STEPS), buffers
        rates = own.loss_penalty, own.discount, own.trace_decay, own.entropy, own.critic
        rules = Rules(reward_scale, *rates, own.retries, self.max_ticks, game.can_win)
        gradient = scratch(shape.size, np.float32)
        return Actor._make([network, self.controls, rules, *worker.buffers[key], gradient])


class PolicyGradient(OnCurriculum):
    """Fitness is the reward of an average attempt, while acting by chance."""

    validation_pace = 0.06

    @staticmethod
    def suits(situation: Situation) -> bool:
        return situation.strategy.need is Need.TRAJECTORIES

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        lesson = self.strategy.lesson()
        each = lesson.settings.decisions // ACTORS
        room = self.evaluator.steps_left // (ACTORS * self.evaluator.controls.interval) - OVERTIME
        if room < each:  # the budget ends within this generation
            if room > 0:
                self._score(lesson, generation, room)
            self.evaluator.run_out()
        return self._score(lesson, generation, each)

    def warm_up(self, networks: Networks) -> Info:
        return self._score(self.strategy.lesson(), 0, 1).info

    def _score(self, lesson: Lesson, generation: int, each: int) -> Scores:
        curriculum = self.curriculum
        evaluator = self.evaluator
        given = curriculum.given(generation, ACTORS * COURSES)
        evolved = curriculum.evolved(generation, ACTORS * COURSES)
        on_given = round(each * (1 - curriculum.share))
        seeds = self.schedule.noise(generation).integers(2**63, size=ACTORS).tolist()
        jobs = [
            Practise(
                lesson,
                evaluator.controls,
                evaluator.max_ticks,
                [(given[actor::ACTORS], on_given), (evolved[actor::ACTORS], each)],
                seed,
            )
            for actor, seed in enumerate(seeds)
        ]
        gradients, parts, played = zip(*curriculum.run(evaluator, jobs, generation), strict=True)
        results = np.concatenate(parts, dtype=PRACTICE)
        courses = [course for some in played for course in some]
        ended = np.flatnonzero(results["status"] != RUNNING)
        won = results["status"][ended] == WON
        progress = results["progress"][ended]
        curriculum.report([courses[one] for one in ended], won, progress)
        size = float(results["reward_size"].sum() / results["decisions"].sum())
        fitness = results["reward"].sum(keepdims=True) / results["attempts"].sum()
        info = {"gradients": gradients, "reward_size": size}
        evaluator.count_steps(int(results["ticks"].sum()))
        return Scores(fitness, info=info, in_returns=False)
