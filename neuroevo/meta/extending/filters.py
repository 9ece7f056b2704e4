"""The filters of a classifier that a new class may draw on, and how to wire one more output."""

import numpy as np

from neuroevo.classify.model import Model
from neuroevo.classify.networks import Layers
from neuroevo.classify.networks.layers import Layer
from neuroevo_envs.errors import InputError


class Filters:
    """The last hidden layer's units and then, if a convolution feeds them, its filters. Those know
    of colour and texture that the old classes had no use for."""

    def __init__(self, model: Model) -> None:
        network = model.network
        if (
            not isinstance(network, Layers)
            or len(network.layers) < 2
            or network.layers[-2].weights.ndim != 2
        ):
            raise InputError(
                f"A {model.settings.method} model has no filters to recombine. "
                "Train one with --method backprop, es or conv."
            )
        self._network = network
        self._hidden, self._last = network.layers[-2:]
        self.bias = self._last.bias + model.offsets
        feeder = network.layers[-3].weights if len(network.layers) > 2 else np.zeros(0)
        self._channels = feeder.shape[3] if feeder.ndim == 4 else 0
        self.rows = np.pad(self._last.weights.astype(float), ((0, self._channels), (0, 0)))

    def activity(self, x: np.ndarray) -> np.ndarray:
        below = self._network.activity(x, len(self._network.layers) - 2)
        parts = [np.maximum(self._hidden.apply(below), 0)]
        parts += [below.mean(axis=(1, 2))] if self._channels else []
        return np.concatenate(parts, axis=1, dtype=float)

    @property
    def hidden_units(self) -> int:
        return len(self._hidden.bias)

    def outputs(self, activity: np.ndarray) -> np.ndarray:
        return activity @ self.rows + self.bias

    def with_output(self, weights: np.ndarray, bias: float) -> Layers:
        """The convolution's filters are summed by two new hidden units, one for each sign."""
        hidden = self._hidden
        direct, deeper = np.split(weights, [self.hidden_units])
        if self._channels:
            places = len(hidden.weights) // self._channels
            summed = np.tile(deeper / places, places)[:, None] * [1, -1]
            hidden = _widened(hidden, summed, [0, 0])
            direct = np.append(direct, [1, -1])
        rows = np.pad(self._last.weights, ((0, len(direct) - self.hidden_units), (0, 0)))
        last = _widened(self._last._replace(weights=rows), direct[:, None], [bias])
        return self._network._replace(layers=(*self._network.layers[:-2], hidden, last))


def _widened(layer: Layer, weights: np.ndarray, bias: list[float]) -> Layer:
    return Layer.of(np.hstack([layer.weights, weights]), np.hstack([layer.bias, bias]))
