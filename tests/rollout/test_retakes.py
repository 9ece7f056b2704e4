"""Evolution practises its failures, wherever a moment can be saved faithfully."""

import logging
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.utils import EzPickle

import neuroevo
from neuroevo.network.dense.network import DenseNetworks, DenseShape
from neuroevo.rollout.backends.base import Save
from neuroevo.rollout.executors.local_worker import LocalWorker
from neuroevo.rollout.jobs import OUTCOME, Play, Start
from neuroevo.rollout.objectives.bank import are_losses
from neuroevo.rollout.objectives.retake_plan import RetakePlan
from neuroevo.runs import archive
from neuroevo.runs.folder import Run
from neuroevo.training.problem import Problem
from neuroevo.training.task import new_task
from neuroevo_envs.game import ENDED, TRUNCATED, WON
from tests.helpers import history


class Hurdles(gymnasium.Env):
    """A long run with a hurdle now and then. Its height says whether to jump or to duck."""

    observation_space = gymnasium.spaces.Box(-1, 1, (2,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.ticks = 0
        return self._look(), {}

    def step(self, action):
        falls = self.ticks % 15 == 14 and action != (self.hurdle.prod() > -0.3)
        self.ticks += 1
        return self._look(), 1.0, bool(falls), False, {}

    def _look(self):
        self.hurdle = self.np_random.uniform(-1, 1, 2).astype("f4")
        return self.hurdle


class Locked(Hurdles):
    def __init__(self):
        self.lock = threading.Lock()


class Remade(Hurdles, EzPickle):
    def __init__(self):
        EzPickle.__init__(self)


class Shared(Hurdles):
    """Its clock is outside the instance."""

    clock = [0]  # noqa: RUF012
    ticks = property(lambda self: self.clock[0], lambda self, now: self.clock.__setitem__(0, now))

    def step(self, action):
        seen, _, *rest = super().step(action)
        return seen, float(self.ticks), *rest


def first_job(env):
    with Problem(env, hidden=0, max_ticks=400, workers=1) as problem:
        agent = problem.agent(np.zeros(problem.size))
    worker = LocalWorker(new_task(env, None, {}).environment)
    shape = DenseShape.of(problem.inputs, [], 0, problem.outputs)
    weights = np.zeros((1, shape.size))
    weights[0, -1 if env != "cartpole" else [5, 7]] = 1
    members = np.zeros(1, np.int64)
    return worker, Play(DenseNetworks.of(weights, shape), members, members + 3, agent.controls, 400)


@pytest.mark.parametrize("env", [Hurdles, "cartpole"])
def test_a_retake_goes_on_as_the_episode_did(env):
    worker, job = first_job(env)
    whole = worker.do(job)[0, 0]
    saved = worker.do(Save(job, 10, 5))
    retake = job._replace(starts=[Start(3, save_point=saved.save_point)], max_ticks=390)
    for _ in range(2):
        rest = worker.do(retake)[0, 0]
        assert (rest["ticks"], rest["reward"]) == (whole["ticks"] - 10, whole["reward"] - 10)
    assert worker.do(retake._replace(max_ticks=2))[0, 0]["status"] == TRUNCATED


@pytest.mark.parametrize("env", [Locked, Remade, Shared])
def test_an_unfaithful_copy_is_no_save_point(env):
    worker, job = first_job(env)
    assert worker.do(Save(job, 10, 5)).save_point is None


@pytest.mark.parametrize(
    ("total", "last", "status", "is_loss"),
    [
        (100, 1, ENDED, True),  # a pole that falls
        (9, -1, ENDED, True),  # a bird that crashes
        (-150, -100, ENDED, True),  # a lander that crashes
        (250, 100, ENDED, False),  # one that lands
        (-100, -1, ENDED, False),  # a car that reaches the flag
        (-99, 0, ENDED, False),
        (1, 1, ENDED, False),  # a goal that is the only reward
        (100, 1, TRUNCATED, False),
        (100, 1, WON, False),
    ],
)
def test_an_end_in_success_is_no_failure(total, last, status, is_loss):
    outcome = np.zeros(1, OUTCOME)
    outcome[["reward", "last_reward", "ticks", "status"]] = total, last, 100, status
    assert are_losses(outcome, can_win=False)[0] == is_loss


def test_retakes_end_where_they_do_not_help_or_nothing_is_lost():
    for scouted, has_lost, lasts in ((5, True, 60), (20, False, 10), (20, True, 200)):
        plan = RetakePlan().started(10)
        while not plan.is_over and plan.age < 200:
            plan = plan.after_retakes(scouted, has_lost)
        assert plan.age == lasts


def bank_of(run):
    folder = Run(run)
    file = folder.checkpoints.file(folder.checkpoints.generations()[-1])
    return archive.load(file, "checkpoint")["objective"]["moments"]


OPTIONS = {"retake_decisions": 18, "population": 12, "max_ticks": 600, "test_episodes": 2}


@pytest.mark.parametrize("algorithm", ["neat", "cma", "ars", "es"])
def test_every_strategy_practises_and_resumes_exactly(algorithm):
    task = {"env": Hurdles, "algorithm": algorithm, **OPTIONS}
    whole = neuroevo.train(**task, generations=45, workers=2)
    parts = neuroevo.train(**task, generations=38, workers=1)
    assert bank_of(parts.run)
    resumed = neuroevo.resume(parts.run, Hurdles, generations=45)
    assert history(parts.run) == history(whole.run) and resumed.steps == whole.steps


def test_a_game_that_cannot_be_copied_trains_on_whole_episodes(caplog):
    caplog.set_level(logging.INFO)
    result = neuroevo.train(Locked, algorithm="cma", generations=40, workers=1, **OPTIONS)
    assert not bank_of(result.run) and "Practising" not in caplog.text
