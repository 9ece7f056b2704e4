"""Advantage actor-critic (Mnih and others, 2016): a policy gradient, in which nothing evolves.

One dense network has the policy's outputs and one more, the critic's. Each generation is one step
of Adam along a gradient that the objective estimates from new play.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from neuroevo.network.dense.backward import Differentiable
from neuroevo.network.dense.network import DenseNetworks, DenseShape
from neuroevo.network.scratch import scratch
from neuroevo.runtime.threads import SHARES, count_cores, in_shares
from neuroevo.search.layers import shape_for, weights_of
from neuroevo.search.registry import LAYER_SETTINGS, Brief, Need, NetworkStrategy
from neuroevo.search.strategy import NO_INFO, Info, StrictSettings, stored_array, stored_count
from neuroevo_envs.errors import InputError
from neuroevo_envs.jit import kernel

MOMENTUM, VARIANCE_MOMENTUM = np.float32(0.9), np.float32(0.999)  # Adam's
EPSILON = np.float32(1e-7)
FLOOR = np.float32(1e-15)  # keeps the moments of unused weights from becoming slow denormals
WARM_UP_STEPS = 20
REWARD_MEMORY = 100  # generations over which the usual size of a reward is averaged
ACTIVE_INPUTS = 40  # of a large observation, about so many are not zero
COPIES = 16  # of the weights that are in memory at once, at most


class A2cSettings(StrictSettings):
    decisions: int = Field(
        default=8192, ge=16, le=10**6, description="Decisions that are played for each step"
    )
    learning_rate: float = Field(default=0.004, gt=0, le=1, description="Adam's first step size")
    halving_generations: int = Field(
        default=2000, ge=1, description="The step size is half after so many, a third after twice"
    )
    weight_decay: float = Field(
        default=0.01, ge=0, le=1, description="Each step shrinks weights by this times its size"
    )
    averaging: float = Field(
        default=0.995, ge=0, lt=1, description="The decay of the moving average that is validated"
    )
    discount: float = Field(default=0.985, gt=0, lt=1, description="Of rewards, for each decision")
    trace_decay: float = Field(
        default=0.85, ge=0, le=1, description="The λ of generalised advantage estimation"
    )
    entropy: float = Field(
        default=0.004, ge=0, le=10, description="The weight of the entropy bonus"
    )
    critic: float = Field(default=1.0, gt=0, le=100, description="The weight of the critic's error")
    loss_penalty: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="What losing costs, where all future rewards are usually worth 1",
    )
    retries: int = Field(
        default=3, ge=0, le=100, description="How often play goes back to shortly before a loss"
    )


class Lesson(NamedTuple):
    """What an objective needs in order to estimate the gradient."""

    network: Differentiable  # its last output is the critic's
    settings: A2cSettings
    reward_scale: float


class A2c(NetworkStrategy):
    """Its one candidate is the moving average of the weights, without the critic."""

    need = Need.TRAJECTORIES
    settings_class = A2cSettings
    reads = (*LAYER_SETTINGS, "es.first_outputs")
    defaults: ClassVar[Mapping[str, Any]] = {"es": {"hidden": [64, 64]}}

    def __init__(self, brief: Brief, settings: Any) -> None:
        if not (brief.chooses and brief.is_compiled):
            raise InputError(
                "--algorithm a2c needs a compiled game with discrete actions, and no wrappers. "
                "Use ars, es, cma or neat."
            )
        self._settings = settings.a2c
        self._threads = settings.workers or count_cores()
        with_critic = brief._replace(outputs=brief.outputs + 1)
        self._shape = shape = shape_for(with_critic, settings.es, COPIES, padded=True)
        self._actor = shape._replace(outputs=brief.outputs)
        if brief.start:
            start = weights_of(brief.start, self._actor)
        else:
            start = _first_weights(shape, settings.es.first_outputs[: brief.outputs], settings.seed)
        self._weights, self._average, self._moment, self._variance = (
            scratch(shape.size, np.float32) for _ in range(4)
        )
        self._weights[:] = self._average[:] = start
        self._steps = 0
        self._reward_size = 0.0

    @classmethod
    def for_task(cls, brief: Brief, settings: Any) -> "A2c":
        return cls(brief, settings)

    @classmethod
    def stand_in(cls, brief: Brief, settings: Any) -> "A2c":
        return cls(brief, settings)

    def ask(self) -> DenseNetworks:
        nothing = np.zeros(0, np.int64)
        return DenseNetworks(self._average[None], np.zeros((1, 1), np.int64), nothing, self._actor)

    def lesson(self) -> Lesson:
        """Rewards are scaled so that a future of the usual ones is worth 1."""
        scale = self._reward_size and (1 - self._settings.discount) / self._reward_size
        return Lesson(Differentiable.of(self._shape, self._weights), self._settings, scale)

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        own = self._settings
        size = self._shape.size
        self._steps = steps = self._steps + 1
        self._reward_size += (info["reward_size"] - self._reward_size) / min(steps, REWARD_MEMORY)
        rate = own.learning_rate * min(steps / WARM_UP_STEPS, 1)
        rate /= 1 + steps / own.halving_generations
        unbiased = (1 - float(VARIANCE_MOMENTUM) ** steps) ** 0.5 / (1 - float(MOMENTUM) ** steps)
        # Early on the average is short, or it would lag behind fast progress.
        kept = min(own.averaging, steps / (steps + 20))
        rates = np.array(
            [1 / own.decisions, rate * unbiased, rate * own.weight_decay, 1 - kept], np.float32
        )
        average = scratch(size, np.float32, None)  # the last is some candidate's, and stays
        arrays = self._weights, self._moment, self._variance, self._average, average

        def step(share: slice) -> None:
            part = slice(size * share.start // SHARES, size * (share.start + 1) // SHARES)
            _adam(tuple(one[part] for one in info["gradients"]), rates, *(a[part] for a in arrays))

        in_shares(step, self._threads)
        self._average = average

    def state(self) -> dict[str, Any]:
        return {
            "weights": self._weights.copy(),
            "average": self._average,
            "moment": self._moment.copy(),
            "variance": self._variance.copy(),
            "steps": self._steps,
            "reward_size": self._reward_size,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        size = self._shape.size
        self._weights[:], self._average, self._moment[:], self._variance[:] = (
            stored_array(state, name, np.float32, size)
            for name in ("weights", "average", "moment", "variance")
        )
        self._steps = stored_count(state, "steps")
        self._reward_size = float(state["reward_size"])


def _first_weights(shape: DenseShape, biases: list[float], seed: int) -> np.ndarray:
    """Each layer keeps the spread of its inputs, each memory unit its own value, and all actions
    start about as likely."""
    weights = np.zeros(shape.size)
    rng = np.random.default_rng(seed)
    *hidden, last = shape.layers(weights)
    for number, layer in enumerate(hidden):
        count = len(layer) - 1 if number else shape.inputs
        spread = 1.5 * count**-0.5 if number else min(count, ACTIVE_INPUTS) ** -0.5
        layer[:count] = rng.normal(0, spread, layer[:count].shape)
    if shape.memory:
        np.fill_diagonal(hidden[0][shape.inputs : -1], 1.0)
    last[-1, : len(biases)] = biases
    return weights


@kernel
def _adam(
    gradients: tuple[np.ndarray, ...],
    rates: np.ndarray,
    weights: np.ndarray,
    moment: np.ndarray,
    variance: np.ndarray,
    old_average: np.ndarray,
    average: np.ndarray,
) -> None:
    """Along the sum of `gradients`, for which `average` serves as room until it is written."""
    scale = rates[0]
    step = rates[1]
    decay = rates[2]
    following = rates[3]
    one = np.float32(1)
    for index in range(len(average)):
        average[index] = FLOOR
    for part in gradients:
        for index in range(len(average)):
            average[index] += part[index] * scale
    for index in range(len(average)):
        gradient = average[index]
        moment[index] += (one - MOMENTUM) * (gradient - moment[index])
        variance[index] += (one - VARIANCE_MOMENTUM) * (gradient * gradient - variance[index])
    for index in range(len(average)):
        direction = moment[index] / (np.sqrt(variance[index]) + EPSILON)
        weights[index] += step * direction - decay * weights[index]
    for index in range(len(average)):
        average[index] = old_average[index] + following * (weights[index] - old_average[index])
