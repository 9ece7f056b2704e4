"""Proximal policy optimisation, against a plain implementation and on every kind of task."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax
from scipy.stats import norm

import neuroevo
from neuroevo.network.dense.network import DenseShape
from neuroevo.network.policy.masks import FREE
from neuroevo.network.policy.spaces import describe_actions, make_decoders
from neuroevo.search.gradient import epochs
from neuroevo.search.gradient.advantage import Discounting
from neuroevo.search.gradient.experience import DECISION, Experience, Sights
from neuroevo.search.optimisers import Adam
from neuroevo.search.standardising import Standard
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED
from tests.helpers import history

MIXED = spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(1), spaces.Box(-1, 1, (1,))])
DECODERS = make_decoders(describe_actions(MIXED), (-1, 1))
ROWS = 12


def sights_of(matrix):
    rows, cells = np.nonzero(matrix)
    ends = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return Sights(ends, cells.astype(np.int32), matrix[rows, cells].astype(np.float32))


def plain_likelihoods(shape, vector, seen, actions):
    """Of each action, with the entropy of its choice and its switch."""
    first, last = shape.layers(vector)
    remembered, outputs = seen[0, shape.inputs :], []
    for row in seen:
        sums = np.r_[row[: shape.inputs], remembered, 1] @ first
        hidden = sums / (1 + abs(sums))
        remembered = hidden[: shape.memory]
        outputs.append(np.r_[hidden, 1] @ last)
    outputs, every = np.array(outputs), np.arange(len(seen))
    choice = log_softmax(outputs[:, :3], axis=1)
    switch = log_softmax(np.c_[0 * every, outputs[:, 3]], axis=1)
    amount = norm.logpdf(actions[:, 2], outputs[:, 4], np.exp(vector[-1])) - norm.logpdf(0)
    taken = choice[every, actions[:, 0].astype(int)] + switch[every, actions[:, 1].astype(int)]
    return taken + amount, -sum((np.exp(logs) * logs).sum() for logs in (choice, switch))


@pytest.mark.parametrize("memory", [0, 2])
def test_a_minibatchs_gradient_is_that_of_the_clipped_objective(memory):
    rng, shape = np.random.default_rng(memory), DenseShape.of(2, [5], memory, 5, padded=True)
    vector = rng.normal(0, 0.5, shape.size + 1).astype(np.float32).astype(float)
    seen, advantages = rng.normal(size=(ROWS, 2 + memory)), rng.normal(size=ROWS)
    actions = np.c_[rng.integers(3, size=ROWS), rng.integers(2, size=ROWS), rng.normal(size=ROWS)]
    decisions = np.zeros(ROWS, DECISION)
    decisions["status"][-1] = ENDED
    before = plain_likelihoods(shape, vector, seen, actions)[0] + rng.normal(0, 0.4, ROWS)
    decisions["likelihood"] = before
    masks = np.full((ROWS, 5), FREE, np.int8)
    experience = Experience(sights_of(seen), decisions, actions.astype(np.float32), masks)
    order = epochs.Minibatches.of(experience, np.ones(ROWS, bool), memory > 0, 1, ROWS, rng)
    adam = Adam(vector)
    goal = epochs.Goal(False, advantages, DECODERS, 0.2, 0.1)
    epochs.train(shape, adam, 1e-3, experience, order, goal)
    gradient = adam.state("weights")["moment"] * 10 * ROWS

    def objective(tried):
        now, entropy = plain_likelihoods(shape, tried, seen, actions)
        ratio = np.exp(now - before)
        return (
            np.minimum(ratio * advantages, ratio.clip(0.8, 1.2) * advantages).sum() + entropy / 10
        )

    for direction in rng.normal(size=(3, len(vector))):
        slope = objective(vector + 1e-6 * direction) - objective(vector - 1e-6 * direction)
        assert gradient @ direction == pytest.approx(slope / 2e-6, rel=2e-3)


def test_a_truncated_episode_is_worth_its_last_value_and_an_ended_one_nothing():
    decisions = np.zeros(5, DECISION)
    decisions["reward"] = 1, 2, 3, 4, 0
    decisions["status"] = RUNNING, ENDED, RUNNING, RUNNING, TRUNCATED
    values = np.array([0.0, 0, 0, 0, 80])
    found = epochs.advantages_of(decisions, values, Discounting(0.5, 1.0))
    assert np.array_equal(found, [2, 2, 25, 44, np.nan], equal_nan=True)


@given(st.integers(0, 999))
def test_standardising_keeps_rare_inputs_sparse(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal([0.5, 0, 3], 2, (60, 3)) * (rng.random((60, 3)) < [1, 0.8, 0.1])
    sights = sights_of(matrix)
    standard = Standard.keeping_zeros(sights.sums(3), 60)
    ends, cells, values = sights.standardised(*standard)
    found = np.zeros((60, 3))
    found[np.repeat(np.arange(60), np.diff(ends)), cells[: ends[-1]]] = values[: ends[-1]]
    assert np.allclose(
        found[:, :2], ((matrix - matrix.mean(0)) / (matrix.std(0) + 1e-30))[:, :2], atol=1e-4
    )
    assert np.array_equal(found[:, 2] != 0, matrix[:, 2] != 0)


class Copying(gymnasium.Env):
    """Each part of the action is paid for matching the shown sign. Choice 1 is forbidden."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = MIXED
    INFO = {"action_mask": np.array([1, 0, 1, 2], np.int8)}  # noqa: RUF012

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = 8
        return self._show(), self.INFO

    def step(self, action):
        choice, (switch,), (amount,) = action
        assert choice != 1
        reward = (choice == 1 + self.sign) + (switch == (self.sign > 0)) * 1.0
        reward += 1 - abs(amount - self.sign / 2)
        self.left -= 1
        return self._show(), reward / 8, not self.left, False, self.INFO

    def _show(self):
        self.sign = self.np_random.choice([-1, 1])
        return np.float32([self.sign])


@pytest.mark.parametrize(("algorithm", "generations"), [("ppo", 25), ("a2c", 150)])
def test_it_learns_choices_switches_and_amounts_under_a_mask(algorithm, generations):
    options = {algorithm: {"decisions": 256}, "generations": generations, "workers": 1}
    assert neuroevo.train(Copying, algorithm=algorithm, **options).best_fitness > 2.8


class Leaving(gymnasium.Env):
    """Staying pays 1 and leads to more of the same, but time is up after one step. Leaving pays 2,
    and ends it all. Only a learner that tells the two ends apart stays."""

    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(1, "f4"), {}

    def step(self, leaves):
        return np.ones(1, "f4"), 1.0 + leaves, bool(leaves), not leaves, {}


def leaving_lanes(num_envs=1, mode="NextStep"):
    return SyncVectorEnv([Leaving] * num_envs, autoreset_mode=AutoresetMode(mode))


@pytest.mark.parametrize("mode", [None, "NextStep", "SameStep", "Disabled"])
def test_truncation_is_not_termination(mode):
    means = []
    task = {"env": leaving_lanes, "env_args": {"mode": mode}} if mode else {"env": Leaving}
    options = {"ppo": {"decisions": 64, "minibatch": 16}, "max_ticks": 5, "workers": 1}
    note = lambda generation: means.append(generation.mean)  # noqa: E731
    neuroevo.train(**task, algorithm="ppo", generations=30, callbacks=[note], **options)
    assert means[-1] < 1.2


class Cue(gymnasium.Env):
    """The sign that is shown first has to be given three steps later."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.left = self.np_random.integers(2), 4
        return np.float32([2 * self.cue - 1]), {}

    def step(self, action):
        self.left -= 1
        return (
            np.zeros(1, "f4"),
            float(not self.left and action == self.cue),
            not self.left,
            False,
            {},
        )


def test_episodes_of_any_length_are_cut_into_sequences_that_fit():
    options = {"es": {"hidden": [4, 3], "memory": 2}, "max_ticks": 75, "test_episodes": 2}
    assert neuroevo.train("Pendulum-v1", algorithm="ppo", generations=2, **options).generations == 2


def test_it_learns_to_remember():
    options = {"ppo": {"decisions": 256}, "es": {"memory": 8}, "workers": 1}
    assert neuroevo.train(Cue, algorithm="ppo", generations=20, **options).best_fitness == 1


@pytest.mark.parametrize("env", ["cartpole", "CartPole-v1", "Pendulum-v1"])
def test_workers_and_resuming_give_one_history(env):
    task = {"env": env, "algorithm": "ppo", "keep_going": True, "test_episodes": 3}
    whole = neuroevo.train(**task, generations=7, workers=3)
    parts = neuroevo.train(**task, generations=3, workers=1)
    resumed = neuroevo.resume(parts.run, generations=7)
    assert history(parts.run) == history(whole.run)
    assert resumed.best_fitness == whole.best_fitness > {"Pendulum-v1": -1500}.get(env, 100)


@pytest.mark.parametrize(("first", "then"), [("ppo", "cma"), ("ppo", "ars"), ("cma", "ppo")])
def test_each_can_start_from_the_other(first, then):
    earlier = neuroevo.train("cartpole", algorithm=first, es={"hidden": 8})
    later = neuroevo.train(init=earlier.run, algorithm=then, generations=1)
    assert earlier.solved and later.best_fitness > 475


def test_it_needs_an_environment():
    with pytest.raises(neuroevo.InputError, match="needs an environment"):
        neuroevo.evolve(lambda network: 0.0, 1, 1, algorithm="ppo")
