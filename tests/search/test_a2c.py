"""The actor-critic learner."""

import gymnasium
import numpy as np
import pytest

import neuroevo
from neuroevo.network.controls import DECODER
from neuroevo.search.gradient.a2c import A2c
from neuroevo.search.registry import Brief
from neuroevo.settings import Settings
from neuroevo.training.task import new_task
from tests.helpers import history, play_episode


def test_its_steps_are_those_of_a_plain_adam():
    own = {"weight_decay": 0.5, "decisions": 100}
    settings = Settings(a2c=own, es={"hidden": 3})
    strategy = A2c(Brief(2, 2, decoders=np.zeros(1, DECODER)), settings)
    weights, rng = strategy.state()["weights"].astype(float), np.random.default_rng(0)
    first, asked, moment, variance = strategy.ask(), weights.copy(), 0, 0
    for step in range(1, 31):
        parts = tuple(rng.normal(size=(4, len(weights))).astype(np.float32))
        learner = strategy.lesson().learner
        learners = [learner._replace(gradient=part, rewards=np.ones(2)) for part in parts]
        strategy.tell(np.zeros(1), {"learners": learners})
        gradient = sum(parts) / 100
        moment, variance = 0.9 * moment + 0.1 * gradient, 0.999 * variance + 0.001 * gradient**2
        rate = settings.a2c.learning_rate * min(step / 20, 1)
        rate /= 1 + step / settings.a2c.halving_generations
        direction = moment / (1 - 0.9**step) / np.sqrt(variance / (1 - 0.999**step))
        weights += rate * (direction - 0.5 * weights)
    assert strategy.state()["weights"] == pytest.approx(weights, abs=1e-4)
    assert np.array_equal(first.weights[0], asked)


def test_it_learns_the_runner_without_being_told_the_modes_and_plays_alike_in_gymnasium():
    result = neuroevo.train("runner", generations=300, env_args={"announce": False})
    agent, scores = neuroevo.load(result.run), neuroevo.evaluate(result.run, episodes=30)
    assert (
        result.algorithm == "a2c" and len(agent.network.switches) == 0 < agent.network.shape.memory
    )
    assert scores.median_return > 10_000  # chance and fixed rhythms stay under 2,000
    env = gymnasium.make("neuroevo/Runner-v0", announce=False)
    assert play_episode(env, agent, 0) == scores.returns[0]
    warm = neuroevo.train(init=result.run, generations=1)
    assert warm.algorithm == "a2c" and warm.best_fitness > 0.7 * result.best_fitness


def test_workers_processes_and_resuming_give_one_history():
    task = {"env": "runner", "a2c": {"decisions": 600}, "validation_episodes": 4}
    whole = neuroevo.train(**task, generations=12, workers=3)
    parts = neuroevo.train(**task, generations=5, workers=1, backend="processes")
    neuroevo.resume(parts.run, generations=12, backend="threads")
    assert history(parts.run) == history(whole.run)
    assert history(neuroevo.train(**task, generations=12, seed=1).run) != history(whole.run)


def test_it_learns_a_python_environment_alike_with_any_workers():
    task = {"algorithm": "a2c", "a2c": {"decisions": 1024, "loss_penalty": 1}}
    result = neuroevo.train("CartPole-v1", **task, generations=100, workers=2)
    assert result.best_fitness > 150  # chance gets about 22
    parts = neuroevo.train("CartPole-v1", **task, generations=3, workers=1)
    neuroevo.resume(parts.run, generations=6)
    assert history(parts.run) == history(result.run)[:7]


def test_it_is_validated_as_often_where_the_environment_has_a_vector_form():
    shares = [
        new_task("CartPole-v1", None, {"algorithm": "a2c", "vector": vector}).settings
        for vector in (True, False)
    ]
    assert [settings.validation_share for settings in shares] == [0.04, 0.04]


class OnlyOdd(gymnasium.Env):
    """Choices 1 and 3 are allowed, and 3 pays. A forbidden one raises."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = 10
        return np.ones(1, "f4"), {"action_mask": np.array([0, 1, 0, 1], np.int8)}

    def step(self, action):
        assert action % 2
        self.left -= 1
        info = {"action_mask": np.array([0, 1, 0, 1], np.int8)}
        return np.ones(1, "f4"), float(action == 3), not self.left, False, info


def test_it_obeys_masks_while_it_acts_by_chance():
    options = {"a2c": {"decisions": 64}, "decision_interval": 3, "workers": 1}
    assert neuroevo.train(OnlyOdd, algorithm="a2c", generations=30, **options).best_fitness == 10
