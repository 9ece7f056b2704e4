"""The policy gradient, by generalised advantage estimation (Schulman and others, 2016).

With `error = reward + discount * next value - value`, a decision's advantage is
`error + discount * trace_decay * next advantage`. It weights the gradient of the action's
log-likelihood, and is also the critic's error.
"""

from typing import NamedTuple

import numpy as np

from neuroevo.network.policy.sampling import Slopes
from neuroevo_envs.game import ENDED, WON
from neuroevo_envs.jit import inline

# Sums start at this, which keeps Adam's moments of unused weights from becoming slow denormals.
FLOOR = 1e-10


class Discounting(NamedTuple):
    """How rewards add up to a value."""

    discount: float
    trace_decay: float
    reward_scale: float = 1.0
    loss_penalty: float = 0.0


@inline
def estimate_advantages(
    rewards: np.ndarray, values: np.ndarray, status: int, own: Discounting, advantages: np.ndarray
) -> int:
    """Writes the advantages of some decisions in a row, and returns how many have one.

    If the episode would have gone on, the last has none: its value only stands for all that
    follows.
    """
    steps = len(rewards)
    next_value = -own.loss_penalty if status == ENDED else 0.0
    discount = 1.0  # the penalty is part of the last reward
    if status != ENDED and status != WON:
        steps -= 1
        next_value = values[steps]
        discount = own.discount
    advantage = 0.0
    for step in range(steps - 1, -1, -1):
        error = rewards[step] * own.reward_scale + discount * next_value - values[step]
        advantage = error + own.discount * own.trace_decay * advantage
        advantages[step] = advantage
        next_value = values[step]
        discount = own.discount
    return steps


@inline
def write_deltas(
    slopes: Slopes, weight: float, entropy: float, deltas: np.ndarray, deviations: np.ndarray
) -> None:
    """Takes one decision's gradient: `weight` times that of its log-likelihood, and a bonus.

    The part for the outputs is written to `deltas`, and that for the amounts' deviations is added
    to `deviations`.
    """
    for output in range(len(slopes.likelihood)):
        deltas[output] = weight * slopes.likelihood[output] + entropy * slopes.entropy[output]
    for amount in range(len(slopes.deviations)):
        deviations[amount] += weight * slopes.deviations[amount]
