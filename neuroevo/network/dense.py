"""Networks with one full hidden layer, the first units of which may feed back as memory.

A network is one float32 vector: rows of `hidden` weights for each input, each memory unit and the
bias, then rows for each hidden unit and the bias, padded to a whole vector of outputs.

A network may have several such vectors, its experts. Some inputs are then switches: while one is
on, its own expert does the thinking, and while none is, the first expert does.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.controls import Controls, readable
from neuroevo.network.graph import Graph
from neuroevo.network.scratch import scratch
from neuroevo.network.vectors import (
    LANES,
    differing_lanes,
    double_weighted_sum,
    weighted_sum,
)
from neuroevo_envs.intrinsics import lowest_bit
from neuroevo_envs.jit import inline

ONE = np.float32(1)
MASK_BITS = 64


class DenseShape(NamedTuple):
    inputs: int
    hidden: int  # a multiple of LANES
    memory: int
    outputs: int

    @property
    def first_layer_size(self) -> int:
        return (self.inputs + self.memory + 1) * self.hidden

    @property
    def size(self) -> int:
        return self.first_layer_size + (self.hidden + 1) * -(-self.outputs // LANES) * LANES

    def layers(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Views of one vector as two matrices, each with its bias as the last row."""
        first, second = np.split(weights, [self.first_layer_size])
        return first.reshape(-1, self.hidden), second.reshape(self.hidden + 1, -1)[
            :, : self.outputs
        ]


class DenseMemory(NamedTuple):
    hidden: np.ndarray  # float32, with a 1 for the bias at the end
    sums: np.ndarray  # float32: the output layer's
    rows: np.ndarray  # int64: where the weights of each term start
    terms: np.ndarray  # float32: the inputs that are not zero
    zeros: np.ndarray  # float32: the shift and scale of inputs that are used as they are
    ones: np.ndarray


class DenseNetworks(NamedTuple):
    weights: np.ndarray  # float32 (vectors, shape.size)
    experts: np.ndarray  # int64 (networks, switches + 1): rows of `weights`
    switches: np.ndarray  # int64: cells of the observation
    shape: DenseShape

    @property
    def size(self) -> int:
        return len(self.experts)

    def select(self, members: Sequence[int] | np.ndarray) -> "DenseNetworks":
        chosen = self.experts[np.asarray(members)]
        rows, experts = np.unique(chosen, return_inverse=True)
        return self._replace(weights=self.weights[rows], experts=experts.reshape(chosen.shape))

    def new_memory(self) -> DenseMemory:
        inputs, hidden, _, outputs = self.shape
        terms = inputs + hidden + 1
        return DenseMemory(
            hidden=scratch(hidden + 1, np.float32, fill=1),
            sums=scratch(outputs + LANES, np.float32),
            rows=scratch(terms, np.int64),
            terms=scratch(terms, np.float32),
            zeros=scratch(inputs, np.float32),
            ones=scratch(inputs, np.float32, fill=1),
        )

    def extent(self, index: int) -> tuple[int, int]:
        """(hidden nodes, links)"""
        inputs, hidden, memory, outputs = self.shape
        hidden *= len(self.switches) + 1
        return hidden, (inputs + memory + outputs) * hidden

    def expert_for(self, observation: np.ndarray) -> int:
        return _expert_for.py_func(self.switches, observation)  # type: ignore[attr-defined]

    def graph(self, n_in: int, expert: int = 0) -> Graph:
        """Of one expert of the first network."""
        _, hidden, _, outputs = self.shape
        first, second = (
            layer[:-1] for layer in self.shape.layers(self.weights[self.experts[0, expert]])
        )
        # Memory units are the first hidden ones, so their rows already have their numbers.
        sources, units = np.indices(first.shape).reshape(2, -1)
        feeders, ends = np.indices(second.shape).reshape(2, -1)
        return Graph(
            inputs=n_in,
            nodes=hidden + outputs,
            sources=np.concatenate([sources, n_in + feeders]),
            targets=n_in + np.concatenate([units, hidden + ends]),
            weights=np.concatenate([first.ravel(), second.ravel()]),
            delayed=np.concatenate([sources >= n_in, np.zeros(len(ends), bool)]),
            outputs=n_in + hidden + np.arange(outputs),
        )

    def activity(self, memory: DenseMemory) -> np.ndarray:
        """The value of each node of `graph`, after the first network has thought."""
        return np.concatenate([memory.hidden[:-1], memory.sums[: self.shape.outputs]])

    def to_arrays(self) -> dict[str, Any]:
        return {
            "weights": self.weights[self.experts[0]],
            "switches": self.switches,
            "hidden": self.shape.hidden,
            "memory": self.shape.memory,
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any], n_in: int, n_out: int) -> "DenseNetworks":
        """One stored network, checked so that compiled code stays within its arrays."""
        shape = DenseShape(n_in, int(stored["hidden"]), int(stored["memory"]), n_out)
        weights, switches = np.asarray(stored["weights"]), np.asarray(stored["switches"])
        if (
            switches.dtype != np.int64
            or switches.ndim != 1
            or ((switches < 0) | (switches >= n_in)).any()
        ):
            raise ValueError("the network has a switch out of range")
        if shape.hidden <= 0 or shape.hidden % LANES or not 0 <= shape.memory <= shape.hidden:
            raise ValueError("the network's layer sizes are impossible")
        if weights.dtype != np.float32 or weights.shape != (len(switches) + 1, shape.size):
            raise ValueError("the network's weights do not fit its layers")
        return cls(weights.copy(), np.arange(len(weights))[None].copy(), switches.copy(), shape)


@inline
def forget(networks: DenseNetworks, index: int, memory: DenseMemory) -> None:
    for unit in range(networks.shape.hidden):
        memory.hidden[unit] = 0


@inline
def think(
    networks: DenseNetworks,
    index: int,
    memory: DenseMemory,
    observation: np.ndarray,
    controls: Controls,
    outputs: np.ndarray,
) -> None:
    shape, expert = networks.shape, _expert_for(networks.switches, observation)
    weights = networks.weights[networks.experts[index, expert]]
    count = _gather_terms(shape, memory, observation, controls)
    _layer(weights, 0, memory.rows, memory.terms, count, memory.hidden, shape.hidden)
    for unit in range(shape.hidden):
        memory.hidden[unit] /= ONE + abs(memory.hidden[unit])
    width = -(-shape.outputs // LANES) * LANES
    for unit in range(shape.hidden + 1):
        memory.rows[unit] = unit * width
    first = (shape.inputs + shape.memory + 1) * shape.hidden
    _layer(weights, first, memory.rows, memory.hidden, shape.hidden + 1, memory.sums, width)
    for output in range(len(outputs)):
        outputs[output] = memory.sums[output]


@inline
def _expert_for(switches: np.ndarray, observation: np.ndarray) -> int:
    for index in range(len(switches)):
        if observation[switches[index]] != 0:
            return index + 1
    return 0


@inline
def _gather_terms(
    shape: DenseShape, memory: DenseMemory, observation: np.ndarray, controls: Controls
) -> int:
    """List the first layer's terms. Most cells of a game's grid are empty, and are skipped."""
    scaled = len(controls.shift) > 0
    shift, scale = (controls.shift, controls.scale) if scaled else (memory.zeros, memory.ones)
    count = 0
    for group in range(0, shape.inputs, MASK_BITS):
        end, lanes = min(group + MASK_BITS, shape.inputs), 0
        for block in range(group, end - LANES + 1, LANES):
            lanes |= differing_lanes(observation, shift, block) << block - group
        for cell in range(end - end % LANES, end):
            lanes |= (observation[np.uint64(cell)] != shift[np.uint64(cell)]) << cell - group
        while lanes:
            at = np.uint64(group + lowest_bit(lanes))
            memory.rows[np.uint64(count)] = np.int64(at) * shape.hidden
            memory.terms[np.uint64(count)] = readable((observation[at] - shift[at]) * scale[at])
            count += 1
            lanes &= lanes - 1
    for unit in range(shape.memory + 1):
        memory.rows[np.uint64(count + unit)] = (shape.inputs + unit) * shape.hidden
        memory.terms[np.uint64(count + unit)] = memory.hidden[unit]
    memory.terms[count + shape.memory] = ONE
    return count + shape.memory + 1


@inline
def _layer(
    weights: np.ndarray,
    first: int,
    rows: np.ndarray,
    terms: np.ndarray,
    count: int,
    out: np.ndarray,
    width: int,
) -> None:
    for unit in range(0, width - LANES, 2 * LANES):
        double_weighted_sum(weights, first + unit, rows, terms, count, out, unit)
    if width % (2 * LANES):
        weighted_sum(weights, first + width - LANES, rows, terms, count, out, width - LANES)
