"""Sums the policy gradient while an actor plays, from the tape of its own forward passes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.dense.backward import backward
from neuroevo.network.policy.actor import TRAJECTORY_DECISIONS, Actor
from neuroevo.network.policy.sampling import Slopes, log_likelihood
from neuroevo.network.scratch import scratch
from neuroevo.search.gradient.advantage import FLOOR, Discounting, estimate_advantages, write_deltas
from neuroevo_envs.jit import inline


class GradientSum(NamedTuple):
    """A `Learner` for a network whose last output is the critic's."""

    weights: int  # how many the network has
    outputs: int
    amounts: int
    discounting: Discounting
    entropy: float  # these two weigh their parts of the gradient
    critic: float
    # `for_one_actor` makes these.
    gradient: Any = None  # float32: of the weights, and then of the amounts' deviations
    rewards: Any = None  # their count, and the sum of their absolute values
    advantages: Any = None  # these two are room to work in
    slopes: Any = None

    @property
    def learn(self) -> Callable[..., None]:
        return _add_trajectory

    def for_one_actor(self, most_decisions: int) -> "GradientSum":
        return self._replace(
            gradient=scratch(self.weights + self.amounts, np.float32, FLOOR),
            rewards=scratch(2),
            advantages=scratch(TRAJECTORY_DECISIONS),
            slopes=Slopes.of(self.outputs - 1, self.amounts),
        )

    def finished(self) -> "GradientSum":
        return self


@inline
def _add_trajectory(own: GradientSum, actor: Actor, decoders: np.ndarray, status: int) -> None:
    trajectory = actor.trajectory
    tape = trajectory.tape
    rewards = trajectory.rewards[: trajectory.length[0]]
    own.rewards[0] += len(rewards)
    for step in range(len(rewards)):
        own.rewards[1] += abs(rewards[step])

    critic = own.outputs - 1
    first_output = tape.units.shape[1] - actor.network.shape.widths[-1]
    values = tape.units[:, first_output + critic]
    steps = estimate_advantages(rewards, values, status, own.discounting, own.advantages)
    for step in range(steps):
        outputs = tape.units[step, first_output:]
        mask = trajectory.masks[step]
        action = trajectory.actions[step]
        log_likelihood(decoders, outputs, actor.log_deviations, mask, action, own.slopes)
        advantage = own.advantages[step]
        deltas = tape.deltas[-1, step]
        write_deltas(own.slopes, advantage, own.entropy, deltas, own.gradient[own.weights :])
        deltas[critic] = own.critic * advantage
    backward(actor.network, tape, steps, own.gradient)
