"""The policy gradient of a trajectory, against the textbook's sums and finite differences."""

import numpy as np
import pytest
from scipy.special import log_softmax

from neuroevo.network.controls import Controls
from neuroevo.network.dense.backward import Differentiable
from neuroevo.network.dense.network import DenseShape
from neuroevo.network.policy.actor import ACTOR_PASSES, Actor, Attempt, Trajectory, decision_ender
from neuroevo.network.policy.policy import Policy
from neuroevo.network.policy.prepared_call import PreparedCall
from neuroevo.network.policy.spaces import make_decoders
from neuroevo.search.gradient.advantage import Discounting
from neuroevo.search.gradient.one_pass import GradientSum
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, WON
from neuroevo_envs.randomness import new_rng

NOTHING = np.zeros(0, np.float32)
DECODERS = make_decoders({"kind": "choices", "shape": [], "n": [3], "start": [0]}, (-1, 1))
SHAPE = DenseShape.of(2, [5], 0, 4, padded=True)
SCALE, PENALTY, DISCOUNT, DECAY, ENTROPY, CRITIC = 0.5, 2.0, 0.9, 0.8, 0.1, 0.7


def outputs_of(weights, observations):
    first, last = SHAPE.layers(weights)
    sums = observations @ first[:-1] + first[-1]
    return sums / (1 + np.abs(sums)) @ last[:-1] + last[-1]


@pytest.mark.parametrize("status", [ENDED, WON, TRUNCATED])
def test_the_gradient_is_that_of_generalised_advantages(status):
    rng = np.random.default_rng(status)
    weights = rng.normal(0, 0.5, SHAPE.size).astype(np.float32)
    observations, rewards = rng.normal(size=(6, 2)).astype(np.float32), rng.normal(size=6)
    controls = Controls(NOTHING, NOTHING, DECODERS, 1)
    network = Differentiable.of(SHAPE, weights)
    actor = Actor(network, NOTHING, Trajectory.empty(SHAPE, controls), new_rng(0))
    rates = Discounting(DISCOUNT, DECAY, SCALE, PENALTY), ENTROPY, CRITIC
    learner = GradientSum(SHAPE.size, SHAPE.outputs, 0, *rates).for_one_actor(6)
    policy = Policy(actor, controls, 2, passes=ACTOR_PASSES)
    latest = policy.outputs[0], policy.action, policy.masks[0]
    attempt = Attempt(actor, learner, DECODERS, *latest, False)
    end_decision = PreparedCall(decision_ender(learner.learn), attempt)
    actions = []
    for step in range(6):
        actions.append(int(policy.act(observations[step])[0]))
        end_decision.call(rewards[step], status if step == 5 else RUNNING)

    values = outputs_of(weights, observations)[:, -1]
    paid = SCALE * rewards - PENALTY * (status == ENDED) * np.eye(6)[5]
    errors = paid + DISCOUNT * np.append(values[1:], 0) - values
    steps = 5 if status == TRUNCATED else 6  # what follows a truncation is not known to be nothing
    decays = (DISCOUNT * DECAY) ** np.arange(steps)
    advantages = np.array([errors[at:steps] @ decays[: steps - at] for at in range(steps)])

    def objective(tried):
        outputs = outputs_of(tried, observations[:steps])
        logs = log_softmax(outputs[:, :-1], axis=1)
        taken = logs[np.arange(steps), actions[:steps]]
        entropy = -(np.exp(logs) * logs).sum()
        return advantages @ (taken + CRITIC * outputs[:, -1]) + ENTROPY * entropy

    for direction in rng.normal(size=(3, SHAPE.size)):
        slope = objective(weights + 1e-6 * direction) - objective(weights - 1e-6 * direction)
        assert learner.gradient @ direction == pytest.approx(slope / 2e-6, rel=1e-3)
