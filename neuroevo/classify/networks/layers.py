"""Dense and convolutional networks, run with NumPy alone."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuroevo.classify.networks.arithmetic import stored_floats

WINDOW = 3  # the side of a filter
CHUNK_VALUES = 2**21  # bounds the memory that a batch takes
MAX_LAYERS = 32
MAX_ACTIVATIONS = 2**26


class Layer(NamedTuple):
    weights: np.ndarray  # float32 (inputs, units), or (3, 3, channels, filters)
    bias: np.ndarray
    pools: bool = False  # whether the largest of each 2 × 2 block is all that goes on

    @classmethod
    def of(cls, weights: np.ndarray, bias: np.ndarray) -> "Layer":
        return cls(np.array(weights, np.float32, order="C"), np.array(bias, np.float32))

    def apply(self, x: np.ndarray) -> np.ndarray:
        if self.weights.ndim == 2:
            return x.reshape(len(x), len(self.weights)) @ self.weights + self.bias
        padded = np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
        windows = sliding_window_view(padded, (WINDOW, WINDOW), axis=(1, 2))
        out = np.tensordot(np.moveaxis(windows, 3, 5), self.weights, 3)
        if self.pools:
            out = np.maximum(out[:, :-1:2], out[:, 1::2])
            out = np.maximum(out[:, :, :-1:2], out[:, :, 1::2])
        return out + self.bias


class Layers(NamedTuple):
    """All layers but the last are followed by ReLU."""

    shift: np.ndarray  # float32, of an example's shape: subtracted first
    layers: tuple[Layer, ...]

    def scores(self, x: np.ndarray) -> np.ndarray:
        return self.layers[-1].apply(self.activity(x, len(self.layers) - 1))

    def activity(self, x: np.ndarray, depth: int) -> np.ndarray:
        """What comes out of the first `depth` layers."""
        widening = 64 if self.layers[0].weights.ndim == 4 else 1
        step = max(1, CHUNK_VALUES // (widening * self.shift.size))
        parts = []
        for start in range(0, len(x) or 1, step):
            values = x[start : start + step] - self.shift
            for layer in self.layers[:depth]:
                values = np.maximum(layer.apply(values), 0)
            parts.append(values)
        return np.concatenate(parts)

    def first_weights(self) -> np.ndarray:
        """What each unit of the first layer looks for, in the shape of what it looks at."""
        weights = self.layers[0].weights
        return (
            np.moveaxis(weights, 3, 0)
            if weights.ndim == 4
            else weights.T.reshape(-1, *self.shift.shape)
        )

    def to_tree(self) -> dict[str, Any]:
        return {"shift": self.shift, "layers": [layer._asdict() for layer in self.layers]}

    @classmethod
    def from_tree(cls, stored: Mapping[str, Any], shape: tuple[int, ...], classes: int) -> "Layers":
        shift = stored_floats(stored, "shift", *shape)
        layers = []
        if not 1 <= len(stored["layers"]) <= MAX_LAYERS:
            raise ValueError("the network has no layers, or too many")
        for layer in stored["layers"]:
            pools = bool(layer["pools"])
            if np.ndim(layer["weights"]) == 4:
                weights = stored_floats(layer, "weights", WINDOW, WINDOW, shape[2], None)
                shape = (shape[0] >> pools, shape[1] >> pools, weights.shape[3])
            else:
                weights = stored_floats(layer, "weights", math.prod(shape), None)
                shape = weights.shape[1:]
            if not 0 < math.prod(shape) <= MAX_ACTIVATIONS:
                raise ValueError("a layer has an impossible size")
            layers.append(Layer(weights, stored_floats(layer, "bias", shape[-1]), pools))
        if shape != (classes,):
            raise ValueError("the last layer does not match the classes")
        return cls(shift, tuple(layers))
