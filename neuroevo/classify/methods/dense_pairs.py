"""Node perturbation: estimates a dense network's gradient from the losses of perturbed copies.

As with a generalist's retakes, a perturbation acts on an example only through that example's own
activity. Each example's utility is projected onto it, which leaves out most of the noise. Nothing
is differentiated.

A network is one vector: a row of weights for each hidden unit, then one for each class, each with
its bias at the end.
"""

from typing import NamedTuple

import numpy as np

from neuroevo.classify.networks.blocks import ZERO, Batch, cross_entropy
from neuroevo.network.scratch import scratch
from neuroevo.network.simd import BLOCK, block_weighted_sum
from neuroevo_envs.jit import inline, kernel

TWO = np.float32(2)


class _Side(NamedTuple):
    """What one network of a pair does with a block."""

    sums: np.ndarray
    units: np.ndarray  # with a row of ones at the end
    logits: np.ndarray


class _Room(NamedTuple):
    rows: np.ndarray
    plus: _Side
    minus: _Side
    change: np.ndarray  # the difference between the pair's weights for one class
    effect: np.ndarray  # of that, on the class's logit
    utility: np.ndarray


def score_block(
    vectors: np.ndarray, batch: Batch, block: int, hidden: int, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """(each vector's cross-entropy, minus the gradient up to a factor). The first vectors are not
    perturbed, and the rest are mirrored pairs."""
    inputs = batch.inputs[block]
    sizes = (hidden, hidden + 1, classes + 2)
    plus, minus = (
        _Side(*(scratch(size * BLOCK, np.float32, 1) for size in sizes)) for _ in range(2)
    )
    rows = BLOCK * np.arange(max(len(inputs) // BLOCK, hidden + 1))
    room = _Room(
        rows, plus, minus, *(scratch(size, np.float32) for size in (hidden + 1, BLOCK, BLOCK))
    )
    losses = np.zeros(len(vectors))
    utilities = scratch((hidden + classes) * BLOCK, np.float32).reshape(-1, BLOCK)
    _score(vectors, inputs, batch.labels[block], room, losses, utilities)
    activities = (one.reshape(-1, BLOCK) for one in (inputs, room.plus.units))
    layers = zip(np.split(utilities, [hidden]), activities, strict=True)
    gradient = [
        ((utility / (seen * seen).sum(axis=0)) @ seen.T).ravel() for utility, seen in layers
    ]
    return losses / BLOCK, np.concatenate(gradient)


@kernel
def _score(
    vectors: np.ndarray,
    inputs: np.ndarray,
    labels: np.ndarray,
    room: _Room,
    losses: np.ndarray,
    utilities: np.ndarray,
) -> None:
    """Leaves the activity of the last vector before the pairs, their centre, in `room.plus`."""
    first = 2 - len(vectors) % 2
    for at in range(first, len(vectors), 2):
        losses[at] = _forward(vectors[at], inputs, labels, room.rows, room.plus)
        losses[at + 1] = _forward(vectors[at + 1], inputs, labels, room.rows, room.minus)
        _add_utilities(vectors[at], vectors[at + 1], room, utilities)
    for at in range(first):
        losses[at] = _forward(vectors[at], inputs, labels, room.rows, room.plus)


@inline
def _forward(
    vector: np.ndarray, inputs: np.ndarray, labels: np.ndarray, rows: np.ndarray, side: _Side
) -> float:
    sums, units, logits = side
    features = len(inputs) // BLOCK
    hidden = len(sums) // BLOCK
    for unit in range(hidden):
        block_weighted_sum(inputs, 0, rows, vector[unit * features :], features, sums, unit * BLOCK)
    for cell in range(len(sums)):
        units[cell] = max(sums[cell], ZERO)
    for label in range(len(logits) // BLOCK - 2):
        weights = vector[hidden * features + label * (hidden + 1) :]
        block_weighted_sum(units, 0, rows, weights, hidden + 1, logits, label * BLOCK)
    return cross_entropy(logits, labels)


@inline
def _add_utilities(plus: np.ndarray, minus: np.ndarray, room: _Room, utilities: np.ndarray) -> None:
    """Adds one side's lead on each example, times how each unit's sum was perturbed."""
    hidden = len(room.change) - 1
    utility = room.utility
    effect = room.effect
    ours = room.plus.logits[-2 * BLOCK :]
    theirs = room.minus.logits[-2 * BLOCK :]
    for lane in range(BLOCK):
        low, high = ours[BLOCK + lane], theirs[BLOCK + lane]
        utility[lane] = (
            theirs[lane] - ours[lane] + TWO * (high - low) / (high + low)
        )  # nearly a logarithm
    for unit in range(hidden):
        total = utilities[unit]
        ours = room.plus.sums[unit * BLOCK :]
        theirs = room.minus.sums[unit * BLOCK :]
        for lane in range(BLOCK):
            total[lane] += utility[lane] * (ours[lane] - theirs[lane])
    for unit in range(hidden, len(utilities)):
        start = len(plus) - (len(utilities) - unit) * (hidden + 1)
        total = utilities[unit]
        ours = plus[start:]
        theirs = minus[start:]
        for index in range(hidden + 1):
            room.change[index] = ours[index] - theirs[index]
        block_weighted_sum(room.plus.units, 0, room.rows, room.change, hidden + 1, effect, 0)
        for lane in range(BLOCK):
            total[lane] += utility[lane] * effect[lane]
