"""Networks of fixed, fully linked layers: linear, or with any hidden layers, perhaps with memory.

A hidden unit computes `x / (1 + |x|)` of its weighted sum, and an output is the sum itself. The
first `memory` units of the first hidden layer are also inputs of that layer at the next step.

A network is one float32 vector. Each layer in turn has a row for each of its inputs, and then one
for its bias. It may have several such vectors, its experts. Some inputs are then switches: while
one is on, its own expert acts, and while none is, the first expert does.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.graph import Graph
from neuroevo.network.scratch import scratch
from neuroevo.network.simd import LANES

MOST_LAYERS = 32


class DenseShape(NamedTuple):
    """The sizes of a dense network."""

    inputs: int
    widths: np.ndarray  # int64: of each layer's rows; those of the outputs may be padded
    memory: int
    outputs: int

    @classmethod
    def of(
        cls, inputs: int, hidden: Sequence[int], memory: int, outputs: int, padded: bool = False
    ) -> "DenseShape":
        """A shape with these hidden widths. If `padded`, the outputs' rows are whole SIMD
        vectors."""
        last = outputs + padded * (-outputs % LANES)
        return cls(inputs, np.array([*hidden, last], np.int64), memory, outputs)

    @property
    def hidden(self) -> list[int]:
        """The width of each hidden layer."""
        return self.widths[:-1].tolist()

    @property
    def heights(self) -> list[int]:
        """The rows of each layer."""
        return [self.inputs + self.memory + 1, *(width + 1 for width in self.hidden)]

    @property
    def size(self) -> int:
        """The number of weights, with any padding."""
        return int(np.dot(self.heights, self.widths))

    @property
    def slack(self) -> int:
        """How far the forward pass reads beyond the last row, since it reads whole SIMD vectors."""
        return int(-self.widths[-1] % LANES)

    def layers(self, weights: np.ndarray) -> list[np.ndarray]:
        """Views of one vector as matrices, each with its bias as the last row."""
        parts = np.split(weights[: self.size], np.cumsum(self.heights * self.widths)[:-1])
        *hidden, last = (one.reshape(-1, n) for one, n in zip(parts, self.widths, strict=True))
        return [*hidden, last[:, : self.outputs]]

    def vector(self, layers: Sequence[np.ndarray]) -> np.ndarray:
        """The reverse of `layers`."""
        weights = np.zeros(self.size, np.float32)
        for view, layer in zip(self.layers(weights), layers, strict=True):
            view[:] = layer
        return weights


class DenseMemory(NamedTuple):
    """The arrays in which one dense network works."""

    units: np.ndarray  # float32: the values of each layer in turn
    rows: np.ndarray  # int64: where the weights of each term start
    terms: np.ndarray  # float32: a layer's inputs that are not zero
    zeros: np.ndarray  # float32: the shift and scale of inputs that are used as they are
    ones: np.ndarray

    @classmethod
    def of(cls, shape: DenseShape) -> "DenseMemory":
        """Room for one network of this shape."""
        terms = max(shape.heights)
        return cls(
            units=scratch(shape.widths.sum() + LANES, np.float32),
            rows=scratch(terms, np.int64),
            terms=scratch(terms, np.float32),
            zeros=scratch(shape.inputs, np.float32),
            ones=scratch(shape.inputs, np.float32, fill=1),
        )


class DenseNetworks(NamedTuple):
    """A batch of dense networks of one shape. `Networks` documents its methods."""

    weights: np.ndarray  # float32 (vectors, shape.size + shape.slack)
    experts: np.ndarray  # int64 (networks, switches + 1): rows of `weights`
    switches: np.ndarray  # int64: cells of the observation
    shape: DenseShape
    samples: bool = False

    @classmethod
    def of(cls, vectors: np.ndarray, shape: DenseShape) -> "DenseNetworks":
        """A network for each row, with no experts."""
        weights = np.zeros((len(vectors), shape.size + shape.slack), np.float32)
        weights[:, : shape.size] = vectors
        return cls(weights, np.arange(len(vectors))[:, None].copy(), np.zeros(0, np.int64), shape)

    @property
    def kind(self) -> str:
        return "dense"

    @property
    def size(self) -> int:
        return len(self.experts)

    def select(self, members: Sequence[int] | np.ndarray) -> "DenseNetworks":
        chosen = self.experts[np.asarray(members)]
        rows, experts = np.unique(chosen, return_inverse=True)
        return self._replace(weights=self.weights[rows], experts=experts.reshape(chosen.shape))

    def new_memory(self) -> DenseMemory:
        return DenseMemory.of(self.shape)

    def extent(self, index: int) -> tuple[int, int]:
        shape = self.shape
        experts = len(self.switches) + 1
        pairs = zip(shape.heights, [*shape.hidden, shape.outputs], strict=True)
        return experts * sum(shape.hidden), experts * sum((a - 1) * b for a, b in pairs)

    def expert_for(self, observation: np.ndarray) -> int:
        on = np.flatnonzero(observation[self.switches])
        return int(on[0]) + 1 if len(on) else 0

    def layers(self, expert: int = 0) -> list[np.ndarray]:
        """The matrices of one expert of the first network."""
        return self.shape.layers(self.weights[self.experts[0, expert]])

    def graph(self, n_in: int, expert: int = 0) -> Graph:
        sources = []
        targets = []
        weights = []
        first_source = 0
        first_target = n_in
        for layer in self.layers(expert):
            # Memory units are the first hidden ones, so their rows already have their numbers.
            rows, columns = np.indices(layer[:-1].shape).reshape(2, -1)
            sources.append(first_source + rows)
            targets.append(first_target + columns)
            weights.append(layer[:-1].ravel())
            first_source = first_target
            first_target += layer.shape[1]
        delayed = np.zeros(sum(map(len, sources)), bool)
        delayed[: len(sources[0])] = sources[0] >= n_in
        links = (np.concatenate(one) for one in (sources, targets, weights))
        return Graph._make(
            [n_in, first_target - n_in, *links, delayed, np.arange(first_source, first_target)]
        )

    def activity(self, memory: DenseMemory) -> np.ndarray:
        return memory.units[: sum(self.shape.hidden) + self.shape.outputs]

    def to_arrays(self) -> dict[str, Any]:
        inputs, _, memory, outputs = self.shape
        compact = DenseShape.of(inputs, self.shape.hidden, memory, outputs)
        experts = [compact.vector(self.layers(one)) for one in range(len(self.switches) + 1)]
        stored = {"weights": np.array(experts), "switches": self.switches}
        return stored | {"hidden": self.shape.hidden, "memory": memory}

    def describe(self) -> dict[str, Any]:
        experts = range(len(self.switches) + 1)
        return {
            "memory": self.shape.memory,
            "switches": self.switches.tolist(),
            "experts": [[layer.tolist() for layer in self.layers(one)] for one in experts],
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any], n_in: int, n_out: int) -> "DenseNetworks":
        """Reads what `to_arrays` gave. Raises ValueError for all that compiled code cannot take."""
        hidden = [int(one) for one in stored["hidden"]]
        memory = int(stored["memory"])
        weights = np.asarray(stored["weights"])
        switches = np.asarray(stored["switches"])
        if (
            switches.dtype != np.int64
            or switches.ndim != 1
            or ((switches < 0) | (switches >= n_in)).any()
        ):
            raise ValueError("the network has a switch out of range")
        possible = len(hidden) <= MOST_LAYERS and all(0 < width < 2**20 for width in hidden)
        if not possible or not 0 <= memory <= [*hidden, 0][0]:
            raise ValueError("the network's layer sizes are impossible")
        shape = DenseShape.of(n_in, hidden, memory, n_out)
        if weights.dtype != np.float32 or weights.shape != (len(switches) + 1, shape.size):
            raise ValueError("the network's weights do not fit its layers")
        experts = np.arange(len(weights))[None].copy()
        return cls.of(weights, shape)._replace(experts=experts, switches=switches.copy())
