"""Backpropagation through a dense network, and through time where it has memory.

Forward passes are recorded on a tape. The caller then writes the gradient of its objective for each
step's outputs into the last layer's `deltas`, and `backward` adds that for the weights to a total.
"""

from typing import NamedTuple

import numpy as np

from neuroevo.network.controls import Controls
from neuroevo.network.dense.forward import ONE, gather_terms, propagate, sum_rows
from neuroevo.network.dense.network import DenseMemory, DenseShape
from neuroevo.network.scratch import scratch
from neuroevo.network.simd import BLOCK, LANES, add_to_rows, block_add_to_rows
from neuroevo_envs.jit import inline

STEEPEST = np.float32(10)  # bounds a gradient that grows on its way back through time


class Tape(NamedTuple):
    """The record of some forward passes in a row, with room for their gradients."""

    units: np.ndarray  # float32 (steps, units): the values of each layer in turn
    deltas: np.ndarray  # float32 (layers, steps, lanes): gradients of the sums; zero beyond a width
    rows: np.ndarray  # int64: the first layer's terms of all steps, as in `DenseMemory`
    terms: np.ndarray  # float32
    ends: np.ndarray  # int64 (steps + 1,): where each step's terms end
    strides: np.ndarray  # int64 (layers, lanes): multiples of each layer's width
    sums: np.ndarray  # float32 (lanes,)

    @classmethod
    def of(cls, shape: DenseShape, steps: int) -> "Tape":
        """Room for so many passes of a network of this shape."""
        widths = shape.widths
        terms = steps * shape.heights[0]
        lanes = int(widths.max() + -widths.max() % LANES)
        return cls(
            units=scratch(steps * widths.sum(), np.float32).reshape(steps, -1),
            deltas=scratch(len(widths) * steps * lanes, np.float32).reshape(-1, steps, lanes),
            rows=scratch(terms, np.int64, None),
            terms=scratch(terms, np.float32, None),
            ends=scratch(steps + 1, np.int64),
            strides=widths[:, None] * np.arange(lanes),
            sums=scratch(lanes, np.float32),
        )


class Differentiable(NamedTuple):
    """One network, in the forms that both directions read. Its shape must be padded."""

    shape: DenseShape
    weights: np.ndarray
    # Of each layer, without its bias. Of the first, only the rows of the memory.
    transposed: np.ndarray
    starts: np.ndarray  # int64: where each layer begins in `weights`
    transposed_starts: np.ndarray
    memory_strides: np.ndarray  # int64: multiples of the number of memory units

    @classmethod
    def of(cls, shape: DenseShape, weights: np.ndarray) -> "Differentiable":
        """The network with these weights, which it shares with the caller."""
        first, *later = shape.layers(weights)
        parts = [layer[:-1].T.ravel() for layer in (first[shape.inputs :], *later)]
        transposed = np.concatenate([*parts, np.zeros(LANES, np.float32)])
        sizes = shape.heights * shape.widths, [len(part) for part in parts]
        starts, transposed_starts = (np.cumsum([0, *one]) for one in sizes)
        strides = shape.memory * np.arange(shape.widths[0])
        return cls(shape, weights, transposed, starts, transposed_starts, strides)


@inline
def refresh_transposed(network: Differentiable) -> None:
    """Brings `transposed` up to date, after `weights` has changed."""
    shape = network.shape
    for layer in range(len(shape.widths)):
        width = shape.widths[layer]
        height = shape.widths[layer - 1] if layer else shape.memory
        source = network.weights[network.starts[layer] + (0 if layer else shape.inputs * width) :]
        target = network.transposed[network.transposed_starts[layer] :]
        for column in range(shape.outputs if layer == len(shape.widths) - 1 else width):
            for row in range(height):
                target[np.uint64(column * height + row)] = source[np.uint64(row * width + column)]


@inline
def record(
    network: Differentiable,
    memory: DenseMemory,
    observation: np.ndarray,
    controls: Controls,
    tape: Tape,
    step: int,
) -> int:
    """A forward pass that is written to the tape. Returns where its outputs start in the units."""
    count = gather_terms(network.shape, memory, observation, controls)
    return record_terms(network, memory, count, tape, step)


@inline
def record_terms(
    network: Differentiable, memory: DenseMemory, count: int, tape: Tape, step: int
) -> int:
    """As `record`, once the first layer's `count` terms are listed in `memory`."""
    end = tape.ends[step]
    rows = tape.rows[end:]
    terms = tape.terms[end:]
    units = tape.units[step]
    for term in range(count):
        rows[term], terms[term] = memory.rows[term], memory.terms[term]
    tape.ends[step + 1] = end + count
    first_output = propagate(network.weights, network.shape, memory, count)
    for unit in range(len(units)):
        units[unit] = memory.units[unit]
    return first_output


@inline
def backward(network: Differentiable, tape: Tape, steps: int, total: np.ndarray) -> None:
    """Adds the gradient of the tape's first `steps` passes to `total`.

    It goes a layer at a time, so that the layer's weights stay in the nearest cache.
    """
    widths = network.shape.widths
    at = tape.units.shape[1] - widths[-1]
    for layer in range(len(widths) - 1, 0, -1):
        at -= widths[layer - 1]
        _add_dense_layer(network, tape, steps, layer, at, total)
        _pass_down(network, tape, steps, layer, at)
    _add_first_layer(network.shape, tape, steps, total)


@inline
def _add_dense_layer(
    network: Differentiable, tape: Tape, steps: int, layer: int, at: int, total: np.ndarray
) -> None:
    """Adds the gradient of a later layer's weights. Its inputs start at the unit `at`."""
    count = network.shape.widths[layer - 1]
    width = network.shape.widths[layer]
    first = network.starts[layer]
    rows = tape.strides[layer]
    biases = total[first + count * width :]
    for step in range(steps):
        deltas = tape.deltas[layer, step]
        _add_outer(total, first, rows, tape.units[step, at:], count, deltas, width)
        for unit in range(width):
            biases[unit] += deltas[unit]


@inline
def _pass_down(network: Differentiable, tape: Tape, steps: int, layer: int, at: int) -> None:
    """Sets the deltas of the layer below. The slope of `y = x / (1 + |x|)` is `(1 - |y|)²`."""
    shape = network.shape
    sums = tape.sums
    width = shape.widths[layer - 1]
    first = network.transposed_starts[layer]
    count = shape.outputs if layer == len(shape.widths) - 1 else shape.widths[layer]
    for step in range(steps - 1, -1, -1):
        above = tape.deltas[layer, step]
        deltas = tape.deltas[layer - 1, step]
        sum_rows(network.transposed, first, tape.strides[layer - 1], above, count, sums, 0, width)
        for unit in range(width):
            deltas[unit] = sums[unit]
        if layer == 1 and shape.memory and step + 1 < steps:
            rows = network.memory_strides
            later = tape.deltas[0, step + 1]
            sum_rows(network.transposed, 0, rows, later, width, sums, 0, shape.memory)
            for unit in range(shape.memory):
                deltas[unit] += min(max(sums[unit], -STEEPEST), STEEPEST)
        values = tape.units[step, at:]
        for unit in range(width):
            deltas[unit] *= (ONE - abs(values[unit])) * (ONE - abs(values[unit]))


@inline
def _add_first_layer(shape: DenseShape, tape: Tape, steps: int, total: np.ndarray) -> None:
    for step in range(steps):
        start = tape.ends[step]
        count = tape.ends[step + 1] - tape.ends[step]
        rows = tape.rows[start:]
        terms = tape.terms[start:]
        _add_outer(total, 0, rows, terms, count, tape.deltas[0, step], shape.widths[0])


@inline
def _add_outer(
    total: np.ndarray,
    first: int,
    rows: np.ndarray,
    terms: np.ndarray,
    count: int,
    deltas: np.ndarray,
    width: int,
) -> None:
    """Adds the outer product of `terms` and `deltas` to those rows of `total`.

    Lanes beyond `width` add zero to the next row.
    """
    unit = 0
    while width - unit > BLOCK - LANES:
        block_add_to_rows(total, first + unit, rows, terms, count, deltas, unit)
        unit += BLOCK
    while unit < width:
        add_to_rows(total, first + unit, rows, terms, count, deltas, unit)
        unit += LANES
