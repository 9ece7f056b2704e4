"""Adam (Kingma and Ba, 2015), for every strategy that follows a gradient."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.scratch import scratch
from neuroevo.runtime.threads import SHARES, in_shares
from neuroevo.search.strategy import stored_array, stored_count
from neuroevo_envs.jit import inline, kernel

MOMENTUM = 0.9
VARIANCE_MOMENTUM = 0.999
MOMENT_GAIN = np.float32(1 - MOMENTUM)
VARIANCE_GAIN = np.float32(1 - VARIANCE_MOMENTUM)
EPSILON = np.float32(1e-8)
THREADED_WEIGHTS = 20_000  # fewer are updated sooner than a thread wakes


class _Rates(NamedTuple):
    gradient_scale: np.float32
    moment_bias: np.float32
    variance_bias: np.float32
    learning_rate: np.float32
    weight_decay: np.float32
    average_gain: np.float32


class Descent(NamedTuple):
    """Some steps of an `Adam`, for compiled code to take with `take_step`."""

    weights: np.ndarray
    moment: np.ndarray
    variance: np.ndarray
    biases: np.ndarray  # float32 (steps, 2): of the moment and the variance
    learning_rate: np.float32


class Adam:
    """Climbs a gradient, with decoupled weight decay, and keeps a moving average of the weights.

    `weights` changes in place. `average` is a new array after each step, so it may be handed out.
    """

    def __init__(self, start: np.ndarray, threads: int = 1) -> None:
        size = len(start)
        self.weights = scratch(size, np.float32)
        self.weights[:] = start
        self.average = self.weights.copy()
        self.steps = 0
        self._moment = scratch(size, np.float32)
        self._variance = scratch(size, np.float32)
        self._threads = threads

    def step(
        self,
        gradients: Sequence[np.ndarray],
        learning_rate: float,
        weight_decay: float,
        averaging: float,
        scale: float = 1.0,
    ) -> None:
        """Takes one step along `scale` times the sum of `gradients`, which are float32.

        `averaging` is the share of the old average that is kept.
        """
        self.steps += 1
        rates = _Rates(
            gradient_scale=np.float32(scale),
            moment_bias=np.float32(1 - MOMENTUM**self.steps),
            variance_bias=np.float32(1 - VARIANCE_MOMENTUM**self.steps),
            learning_rate=np.float32(learning_rate),
            weight_decay=np.float32(weight_decay),
            average_gain=np.float32(1 - averaging),
        )
        size = len(self.weights)
        average = scratch(size, np.float32, None)
        arrays = self.weights, self._moment, self._variance, self.average, average

        def update(share: slice) -> None:
            part = slice(size * share.start // SHARES, size * (share.start + 1) // SHARES)
            _update(tuple(one[part] for one in gradients), rates, *(one[part] for one in arrays))

        if size < THREADED_WEIGHTS:
            _update(tuple(gradients), rates, *arrays)
        else:
            in_shares(update, self._threads)
        self.average = average

    def descent(self, steps: int, learning_rate: float) -> Descent:
        """Hands out the next so many steps. They have no weight decay, and leave `average` be."""
        numbers = self.steps + 1 + np.arange(steps)[:, None]
        self.steps += steps
        biases = (1 - np.array([MOMENTUM, VARIANCE_MOMENTUM]) ** numbers).astype(np.float32)
        arrays = self.weights, self._moment, self._variance
        return Descent(*arrays, biases, np.float32(learning_rate))

    def state(self, name: str) -> dict[str, Any]:
        """All that it needs in order to go on, with the weights under this name."""
        return {
            name: self.weights.copy(),
            "average": self.average,
            "moment": self._moment.copy(),
            "variance": self._variance.copy(),
            "steps": self.steps,
        }

    def restore(self, state: Mapping[str, Any], name: str) -> None:
        """Takes a stored `state`. Raises ValueError or KeyError if it is not sound."""
        size = len(self.weights)
        self.weights[:] = stored_array(state, name, np.float32, size)
        self.average = stored_array(state, "average", np.float32, size)
        self._moment[:] = stored_array(state, "moment", np.float32, size)
        self._variance[:] = stored_array(state, "variance", np.float32, size)
        self.steps = stored_count(state, "steps")


@kernel
def _update(
    gradients: tuple[np.ndarray, ...],
    rates: _Rates,
    weights: np.ndarray,
    moment: np.ndarray,
    variance: np.ndarray,
    old_average: np.ndarray,
    average: np.ndarray,
) -> None:
    """Each loop touches few arrays, since only then does the compiler vectorise it."""
    total = average  # serves as room until it is written
    for index in range(len(total)):
        total[index] = 0
    for part in gradients:
        for index in range(len(total)):
            total[index] += part[index] * rates.gradient_scale
    _climb(total, np.float32(1), rates, weights, moment, variance)
    for index in range(len(total)):
        lag = weights[index] - old_average[index]
        average[index] = old_average[index] + rates.average_gain * lag


@inline
def take_step(descent: Descent, step: int, gradient: np.ndarray, scale: np.float32) -> None:
    """Takes the step with this number, along `scale` times the gradient."""
    biases = descent.biases[step]
    unused = np.float32(0)
    rates = _Rates(unused, biases[0], biases[1], descent.learning_rate, unused, unused)
    _climb(gradient, scale, rates, descent.weights, descent.moment, descent.variance)


@inline
def _climb(
    gradient: np.ndarray,
    scale: np.float32,
    rates: _Rates,
    weights: np.ndarray,
    moment: np.ndarray,
    variance: np.ndarray,
) -> None:
    for index in range(len(weights)):
        slope = gradient[index] * scale
        moment[index] += MOMENT_GAIN * (slope - moment[index])
        variance[index] += VARIANCE_GAIN * (slope * slope - variance[index])
    for index in range(len(weights)):
        deviation = np.sqrt(variance[index] / rates.variance_bias) + EPSILON
        direction = moment[index] / rates.moment_bias / deviation
        weights[index] += rates.learning_rate * (direction - rates.weight_decay * weights[index])
