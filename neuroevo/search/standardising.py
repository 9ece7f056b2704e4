"""Standardises a network's inputs by what its players have observed.

An agent's own scaling comes from random play, and a good player sees quite other values. A strategy
therefore searches among weights for standardised inputs. It folds the standard into the first layer
of each network that plays, so an agent needs nothing beside its network.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.dense.network import DenseNetworks, DenseShape
from neuroevo.search.strategy import Info, stored_array

LEAST_DEVIATION = 0.05  # in units of random play's spread; or a rare input would drown the others
LEAST_SHARE_OF_MEAN = 0.25  # the same for an input that is nearly always on


class Standard(NamedTuple):
    """A standardised input is `(input - mean) / deviation`."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, sums: np.ndarray) -> "Standard":
        """From float64 (3, inputs): the sums of the inputs' powers 0, 1 and 2."""
        count, total, squares = sums
        mean = total / count
        return cls(mean, np.sqrt(np.maximum(squares / count - mean**2, LEAST_DEVIATION**2)))

    @classmethod
    def keeping_zeros(cls, sums: np.ndarray, observations: int) -> "Standard":
        """As `of`, from sums over the values that were not zero in so many observations.

        An input that is mostly zero is only scaled, so that it has a size of 1 where it is on.
        Networks then still skip it where it is off.
        """
        count, total, squares = sums
        is_dense = count > observations / 2
        counted = np.maximum(np.where(is_dense, observations, count), 1)
        mean, deviation = cls.of(np.array([counted, total * is_dense, squares]))
        deviation = np.maximum(deviation, LEAST_SHARE_OF_MEAN * np.abs(mean))
        return cls(mean, np.where(count > 0, deviation, 1))

    def relative_to(self, other: "Standard") -> "Standard":
        """The standard that turns the other's inputs into this one's."""
        shift = (self.mean - other.mean) / other.deviation
        return Standard(shift, self.deviation / other.deviation)

    def padded(self, count: int) -> "Standard":
        """With so many more inputs, which stay as they are."""
        return Standard(np.append(self.mean, [0] * count), np.append(self.deviation, [1] * count))

    def fold(self, vectors: np.ndarray, shape: DenseShape) -> None:
        """Turns weights for standardised inputs into weights for inputs as they come, in place.

        `vectors` is one vector, or has a row for each.
        """
        rows = shape.heights[0]
        width = shape.widths[0]
        first = vectors[..., : rows * width].reshape(-1, rows, width)
        first[:, : shape.inputs] /= self.deviation[:, None]
        first[:, -1] -= (first[:, : shape.inputs] * self.mean[:, None]).sum(axis=1)


class RunningStandard:
    """The standard of all that a population has observed, where its back end tells that.

    A search that sets out from an agent has none, so that it plays as the agent did.
    """

    def __init__(self, inputs: int, is_off: bool) -> None:
        self._inputs = inputs
        self._sums = None if is_off else np.zeros((3, inputs))

    def note(self, info: Info) -> None:
        """Takes what a generation has observed."""
        if self._sums is not None and "input_sums" in info:
            self._sums = self._sums + info["input_sums"]

    def networks(self, vectors: np.ndarray, shape: DenseShape) -> DenseNetworks:
        """A network for each row of weights for standardised inputs."""
        if self._sums is not None and self._sums[0].all():
            vectors = vectors.copy()
            Standard.of(self._sums).fold(vectors, shape)
        return DenseNetworks.of(vectors, shape)

    def state(self) -> dict[str, Any]:
        """Its part of a strategy's state."""
        return {} if self._sums is None else {"input_sums": self._sums.ravel()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Takes a strategy's stored state. Raises ValueError if that is not sound."""
        self._sums = None
        if "input_sums" in state:
            self._sums = stored_array(state, "input_sums", float, 3 * self._inputs).reshape(3, -1)
