"""Compiled passes that put 64 examples through a network at once, one in each vector lane."""

import math
from typing import NamedTuple

import numpy as np

from neuroevo.network.scratch import scratch
from neuroevo.network.simd import BLOCK, block_weighted_sum
from neuroevo.network.sparse.network import SparseNetworks
from neuroevo_envs.jit import copy_into, inline, kernel

ONE = np.float32(1)
ZERO = np.float32(0)
SQUARINGS = 5  # exp(x) is taken as (1 + x / 32) ** 32, which needs only vector arithmetic
EXP_STEP = np.float32(0.5**SQUARINGS)
EXP_FLOOR = np.float32(0.25)


class Batch(NamedTuple):
    inputs: np.ndarray  # float32 (blocks, (features + 1) * BLOCK); the last feature is 1
    labels: np.ndarray  # int64 (blocks, BLOCK)

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> "Batch":
        """The last block is filled up with repeats."""
        blocks = -(-len(x) // BLOCK)
        features = x.shape[1]
        chosen = np.arange(blocks * BLOCK).reshape(blocks, BLOCK) % len(x)
        inputs = scratch(blocks * (features + 1) * BLOCK, np.float32, fill=1)
        inputs.reshape(blocks, -1, BLOCK)[:, :-1] = x[chosen].transpose(0, 2, 1)
        return cls(inputs.reshape(blocks, -1), y[chosen])


def sparse_pass(
    networks: SparseNetworks, members: np.ndarray, batch: Batch, keep_logits: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """(each member's cross-entropy, the last member's logits if they are to be kept). A logit is an
    output node's sum, before it is squashed."""
    classes = networks.outputs.shape[1]
    slots = int(np.diff(networks.starts["node"]).max())
    values = scratch(batch.inputs.shape[1] + slots * BLOCK, np.float32)
    sums = scratch(slots * BLOCK, np.float32)
    logits = scratch((classes + 2) * BLOCK, np.float32)
    kept = np.zeros((len(batch.inputs) * keep_logits, classes * BLOCK), np.float32)
    losses = np.zeros(len(members))
    _sparse_pass(networks, members, batch, (values, sums, logits), kept, losses)
    return losses / batch.labels.size, kept.reshape(-1, classes, BLOCK).transpose(0, 2, 1).reshape(
        -1, classes
    )


@kernel
def _sparse_pass(
    networks: SparseNetworks,
    members: np.ndarray,
    batch: Batch,
    room: tuple[np.ndarray, np.ndarray, np.ndarray],
    kept: np.ndarray,
    losses: np.ndarray,
) -> None:
    values, _, logits = room  # `values` holds a block's inputs, and then the nodes
    first_node = batch.inputs.shape[1]
    rows = np.empty(len(networks.links), np.int64)
    weights = np.empty(len(networks.links), np.float32)
    for member in members:
        start, end = networks.starts[member], networks.starts[member + 1]
        nodes = np.int64(end.node) - np.int64(start.node)
        for at in range(start.link, end.link):
            slot = np.int64(networks.links[at].source)
            weights[at] = networks.links[at].weight
            is_node = slot < nodes
            rows[at] = (
                first_node + slot * BLOCK
                if is_node
                else np.int64(networks.inputs[start.input + slot - nodes]) * BLOCK
            )
    for block in range(len(batch.inputs)):
        copy_into(batch.inputs[block], values)
        for index, member in enumerate(members):
            _sparse_block(networks, member, rows, weights, first_node, room)
            losses[index] += cross_entropy(logits, batch.labels[block])
        if len(kept):
            copy_into(logits[: kept.shape[1]], kept[block])


@inline
def _sparse_block(
    networks: SparseNetworks,
    member: int,
    rows: np.ndarray,
    weights: np.ndarray,
    first_node: int,
    room: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    values, sums, logits = room
    start = networks.starts[member]
    at = np.int64(start.link)
    for slot, node in enumerate(networks.nodes[start.node : networks.starts[member + 1].node]):
        block_weighted_sum(values, 0, rows[at:], weights[at:], node.link_count, sums, slot * BLOCK)
        at += node.link_count
        total = sums[slot * BLOCK :]
        out = values[first_node + slot * BLOCK :]
        bias = np.float32(node.bias)
        for lane in range(BLOCK):
            total[lane] += bias
        for lane in range(BLOCK):
            out[lane] = total[lane] / (ONE + abs(total[lane]))
    for label, slot in enumerate(networks.outputs[member]):
        copy_into(sums[np.int64(slot) * BLOCK :][:BLOCK], logits[label * BLOCK :])


@inline
def cross_entropy(logits: np.ndarray, labels: np.ndarray) -> float:
    """Summed over a block. `logits` has two spare rows at its end, and is left with each example's
    own loss as the first of them plus the logarithm of the second."""
    classes = len(logits) // BLOCK - 2
    top = logits[classes * BLOCK :]
    total = logits[(classes + 1) * BLOCK :]
    for lane in range(BLOCK):
        top[lane] = logits[lane]
        total[lane] = ZERO
    for label in range(1, classes):
        row = logits[label * BLOCK :]
        for lane in range(BLOCK):
            top[lane] = max(top[lane], row[lane])
    for label in range(classes):
        row = logits[label * BLOCK :]
        for lane in range(BLOCK):
            power = max(ONE + (row[lane] - top[lane]) * EXP_STEP, EXP_FLOOR)
            for _ in range(SQUARINGS):
                power *= power
            total[lane] += power
    shortfall, product = 0.0, 1.0  # one logarithm serves all: 1000 ** 64 still fits
    for lane in range(BLOCK):
        top[lane] -= logits[np.uint64(labels[lane] * BLOCK + lane)]
        shortfall += top[lane]
        product *= total[lane]
    return shortfall + math.log(product)
