"""The forward pass of dense networks: compiled, and in plain NumPy for exported agents."""

from typing import Any

import numpy as np

from neuroevo.network.controls import Controls, readable
from neuroevo.network.dense.network import DenseMemory, DenseNetworks, DenseShape
from neuroevo.network.kinds import Kind
from neuroevo.network.simd import (
    BLOCK,
    LANES,
    block_weighted_sum,
    differing_lanes,
    double_weighted_sum,
    weighted_sum,
)
from neuroevo_envs.intrinsics import lowest_bit
from neuroevo_envs.jit import inline

ONE = np.float32(1)
MASK_BITS = 64


@inline
def reset_state(networks: DenseNetworks, index: int, memory: DenseMemory) -> None:
    """Clears the network's memory units, before an episode."""
    clear_memory(networks.shape, memory)


@inline
def clear_memory(shape: DenseShape, memory: DenseMemory) -> None:
    """Sets the units that a network of this shape remembers to zero."""
    for unit in range(shape.memory):
        memory.units[unit] = 0


@inline
def forward(
    networks: DenseNetworks,
    index: int,
    memory: DenseMemory,
    observation: np.ndarray,
    controls: Controls,
    outputs: np.ndarray,
) -> None:
    """Writes the outputs of the network `index`, for one observation."""
    shape = networks.shape
    expert = _expert_for(networks.switches, observation)
    count = gather_terms(shape, memory, observation, controls)
    at = propagate(networks.weights[networks.experts[index, expert]], shape, memory, count)
    for output in range(len(outputs)):
        outputs[output] = memory.units[np.uint64(at + output)]


@inline
def propagate(weights: np.ndarray, shape: DenseShape, memory: DenseMemory, count: int) -> int:
    """Computes all layers from the first one's `count` terms. Returns the first output's unit."""
    widths = shape.widths
    rows = memory.rows
    terms = memory.terms
    units = memory.units
    sum_rows(weights, 0, rows, terms, count, units, 0, widths[0])
    first = (shape.inputs + shape.memory + 1) * widths[0]
    at = 0
    for layer in range(1, len(widths)):
        count = widths[layer - 1]
        width = widths[layer]
        _activate(memory, at, count, width)
        at += count
        sum_rows(weights, first, rows, terms, count + 1, units, at, width)
        first += (count + 1) * width
    return at


@inline
def _expert_for(switches: np.ndarray, observation: np.ndarray) -> int:
    for index in range(len(switches)):
        if observation[switches[index]] != 0:
            return index + 1
    return 0


@inline
def gather_terms(
    shape: DenseShape, memory: DenseMemory, observation: np.ndarray, controls: Controls
) -> int:
    """List the first layer's terms. Most cells of a game's grid are empty, and are skipped."""
    scaled = len(controls.shift) > 0
    shift, scale = (controls.shift, controls.scale) if scaled else (memory.zeros, memory.ones)
    count = 0
    width = shape.widths[0]
    for group in range(0, shape.inputs, MASK_BITS):
        end = min(group + MASK_BITS, shape.inputs)
        lanes = 0
        for block in range(group, end - LANES + 1, LANES):
            lanes |= differing_lanes(observation, shift, block) << block - group
        for cell in range(end - end % LANES, end):
            lanes |= (observation[np.uint64(cell)] != shift[np.uint64(cell)]) << cell - group
        while lanes:
            at = np.uint64(group + lowest_bit(lanes))
            memory.rows[np.uint64(count)] = np.int64(at) * width
            memory.terms[np.uint64(count)] = readable((observation[at] - shift[at]) * scale[at])
            count += 1
            lanes &= lanes - 1
    return add_own_terms(shape, memory, count)


@inline
def add_own_terms(shape: DenseShape, memory: DenseMemory, count: int) -> int:
    """Lists the memory units and the bias after `count` inputs' terms. Returns the new count."""
    width = shape.widths[0]
    for unit in range(shape.memory + 1):
        memory.rows[np.uint64(count + unit)] = (shape.inputs + unit) * width
        memory.terms[np.uint64(count + unit)] = memory.units[unit]
    memory.terms[count + shape.memory] = ONE
    return count + shape.memory + 1


@inline
def _activate(memory: DenseMemory, at: int, count: int, next_width: int) -> None:
    """Turn a hidden layer's sums into its values, and list those as the next layer's terms."""
    units = memory.units[at:]
    for unit in range(count):
        units[unit] /= ONE + abs(units[unit])
    for unit in range(count):
        memory.terms[unit] = units[unit]
    for unit in range(count + 1):
        memory.rows[unit] = unit * next_width
    memory.terms[count] = ONE


@inline
def sum_rows(
    weights: np.ndarray,
    first: int,
    rows: np.ndarray,
    terms: np.ndarray,
    count: int,
    units: np.ndarray,
    at: int,
    width: int,
) -> None:
    """Sets `width` units from `at` on to the sum of `count` rows of weights, each times its
    term.

    It writes whole vectors. Lanes beyond `width` hold nonsense, which the next layer overwrites.
    """
    unit = 0
    while width - unit > BLOCK - LANES:
        block_weighted_sum(weights, first + unit, rows, terms, count, units, at + unit)
        unit += BLOCK
    if width - unit > LANES:
        double_weighted_sum(weights, first + unit, rows, terms, count, units, at + unit)
        unit += 2 * LANES
    if unit < width:
        weighted_sum(weights, first + unit, rows, terms, count, units, at + unit)


def forward_dense(
    network: dict[str, Any], observation: np.ndarray, inputs: np.ndarray, state: Any
) -> tuple[np.ndarray, Any]:
    """The same pass in plain NumPy, for exported agents. Returns the outputs, and the next
    state."""
    if state is None:
        experts = [[np.array(layer, np.float32) for layer in one] for one in network["experts"]]
        state = experts, np.zeros(network["memory"], np.float32)
    experts, remembered = state
    on = np.flatnonzero(observation[network["switches"]])
    layers = experts[on[0] + 1 if len(on) else 0]
    values = np.concatenate([inputs, remembered])
    for number, layer in enumerate(layers):
        # A running sum adds in the order that training did, which a matrix product would not.
        sums = np.cumsum(np.append(values, 1).astype(np.float32)[:, None] * layer, 0)[-1]
        values = sums / (1 + np.abs(sums))
        remembered = remembered if number else values[: len(remembered)]
    return sums.astype(float), (experts, remembered)


DENSE = Kind(DenseNetworks.from_arrays, reset_state, forward, [forward_dense])
