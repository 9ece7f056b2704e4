"""The compiled passes of `ppo` over its experience: the critic's values, and epochs of Adam."""

from typing import NamedTuple

import numpy as np

from neuroevo.network.dense.backward import (
    Differentiable,
    Tape,
    backward,
    record_terms,
    refresh_transposed,
)
from neuroevo.network.dense.forward import add_own_terms, propagate
from neuroevo.network.dense.network import DenseMemory, DenseShape
from neuroevo.network.policy.sampling import Slopes, exp, log_likelihood
from neuroevo.network.scratch import scratch
from neuroevo.search.gradient.advantage import FLOOR, Discounting, estimate_advantages, write_deltas
from neuroevo.search.gradient.experience import Experience, Sights
from neuroevo.search.optimisers import Adam, Descent, take_step
from neuroevo_envs.game import RUNNING
from neuroevo_envs.jit import inline, kernel

# Decisions that go on the tape at once. With memory, no gradient reaches further back.
SEQUENCE_DECISIONS = 32
LARGEST_LOG_RATIO = 3.0  # so that one action which has become likely cannot swamp its minibatch


class Minibatches(NamedTuple):
    """The order of learning. Decisions are shuffled in sequences, which only memory makes long."""

    firsts: np.ndarray  # int64: the first decision of each sequence
    lengths: np.ndarray
    orders: np.ndarray  # int64 (epochs, sequences)
    parts: int  # of an epoch

    @classmethod
    def of(
        cls,
        experience: Experience,
        has_advantage: np.ndarray,
        has_memory: bool,
        epochs: int,
        size: int,
        rng: np.random.Generator,
    ) -> "Minibatches":
        """Minibatches of about `size` decisions, of those that have an advantage."""
        rows = np.flatnonzero(has_advantage)
        starts = np.arange(len(rows))
        if has_memory:
            is_first = np.append(True, experience.decisions["status"][:-1] != RUNNING)[rows]
            age = starts - np.maximum.accumulate(starts * is_first)
            starts = starts[age % SEQUENCE_DECISIONS == 0]
        orders = np.array([rng.permutation(len(starts)) for _ in range(epochs)])
        count = min(max(round(len(rows) / size), 1), len(starts))
        return cls(rows[starts], np.diff(starts, append=len(rows)), orders, count)


class Goal(NamedTuple):
    """What a network's epochs are for: the clipped objective of the policy, or the critic's."""

    is_critic: bool
    targets: np.ndarray  # for each decision: its advantage, or the output that the critic aims at
    decoders: np.ndarray
    clip: float
    entropy: float


class _Room(NamedTuple):
    memory: DenseMemory
    tape: Tape
    slopes: Slopes
    gradient: np.ndarray


def critic_outputs(shape: DenseShape, weights: np.ndarray, sights: Sights) -> np.ndarray:
    """The critic's output at each decision."""
    outputs = np.empty(len(sights.ends) - 1)
    _judge(shape, weights, DenseMemory.of(shape), sights, outputs)
    return outputs


def advantages_of(decisions: np.ndarray, values: np.ndarray, own: Discounting) -> np.ndarray:
    """The advantage of each decision. It is NaN for one that only stands for what follows."""
    advantages = np.full(len(values), np.nan)
    _estimate(decisions["reward"].copy(), decisions["status"].copy(), values, own, advantages)
    return advantages


def train(
    shape: DenseShape,
    adam: Adam,
    learning_rate: float,
    experience: Experience,
    minibatches: Minibatches,
    goal: Goal,
) -> None:
    """Has Adam take a step for each minibatch of each epoch. It releases the GIL."""
    size = len(adam.weights)
    room = _Room(
        memory=DenseMemory.of(shape),
        tape=Tape.of(shape, SEQUENCE_DECISIONS),
        slopes=Slopes.of(shape.outputs, size - shape.size),
        gradient=scratch(size, np.float32),
    )
    descent = adam.descent(len(minibatches.orders) * minibatches.parts, learning_rate)
    _train(Differentiable.of(shape, adam.weights), descent, experience, minibatches, goal, room)


@kernel
def _judge(
    shape: DenseShape, weights: np.ndarray, memory: DenseMemory, sights: Sights, outputs: np.ndarray
) -> None:
    for row in range(len(outputs)):
        count = _list_terms(shape, memory, sights, row, True)
        outputs[row] = memory.units[propagate(weights, shape, memory, count)]


@kernel
def _estimate(
    rewards: np.ndarray,
    statuses: np.ndarray,
    values: np.ndarray,
    own: Discounting,
    advantages: np.ndarray,
) -> None:
    first = 0
    for row in range(len(rewards)):
        if statuses[row] != RUNNING:
            paid = rewards[first : row + 1]
            estimate_advantages(paid, values[first:], statuses[row], own, advantages[first:])
            first = row + 1


@kernel
def _train(
    network: Differentiable,
    descent: Descent,
    experience: Experience,
    minibatches: Minibatches,
    goal: Goal,
    room: _Room,
) -> None:
    count = minibatches.parts
    sequences = len(minibatches.firsts)
    for step in range(len(minibatches.orders) * count):
        epoch, part = divmod(step, count)
        order = minibatches.orders[epoch]
        chosen = order[sequences * part // count : sequences * (part + 1) // count]
        decisions = _sum_gradient(network, experience, minibatches, chosen, goal, room)
        take_step(descent, step, room.gradient, np.float32(1 / decisions))
        refresh_transposed(network)


@inline
def _sum_gradient(
    network: Differentiable,
    experience: Experience,
    minibatches: Minibatches,
    chosen: np.ndarray,
    goal: Goal,
    room: _Room,
) -> int:
    """Sets the room's gradient to the sum over the chosen sequences, and counts their decisions."""
    memory, tape, _, gradient = room
    for index in range(len(gradient)):
        gradient[index] = FLOOR
    decisions = 0
    taped = 0
    for number in range(len(chosen)):
        first = minibatches.firsts[chosen[number]]
        for row in range(first, first + minibatches.lengths[chosen[number]]):
            count = _list_terms(network.shape, memory, experience.sights, row, row == first)
            outputs = memory.units[record_terms(network, memory, count, tape, taped) :]
            deltas = tape.deltas[-1, taped]
            if goal.is_critic:
                deltas[0] = goal.targets[row] - outputs[0]
            else:
                _clipped_deltas(network, experience, row, outputs, goal, room, deltas)
            taped += 1
        is_last = number == len(chosen) - 1
        is_full = is_last or taped + minibatches.lengths[chosen[number + 1]] > SEQUENCE_DECISIONS
        if is_full or network.shape.memory:
            backward(network, tape, taped, gradient)
            decisions += taped
            taped = 0
    return decisions


@inline
def _clipped_deltas(
    network: Differentiable,
    experience: Experience,
    row: int,
    outputs: np.ndarray,
    goal: Goal,
    room: _Room,
    deltas: np.ndarray,
) -> None:
    """A decision pulls no further once its action's likelihood has changed by `clip`."""
    size = network.starts[-1]
    mask = experience.masks[row]
    action = experience.actions[row]
    now = log_likelihood(goal.decoders, outputs, network.weights[size:], mask, action, room.slopes)
    ratio = exp(min(now - experience.decisions[row].likelihood, LARGEST_LOG_RATIO))
    advantage = goal.targets[row]
    is_clipped = ratio > 1 + goal.clip if advantage > 0 else ratio < 1 - goal.clip
    weight = 0.0 if is_clipped else ratio * advantage
    write_deltas(room.slopes, weight, goal.entropy, deltas, room.gradient[size:])


@inline
def _list_terms(
    shape: DenseShape, memory: DenseMemory, sights: Sights, row: int, is_first: bool
) -> int:
    """Lists the first layer's terms. A sequence starts with what its actor remembered there."""
    width = shape.widths[0]
    count = 0
    for entry in range(sights.ends[row], sights.ends[row + 1]):
        cell = sights.cells[np.uint64(entry)]
        value = sights.values[np.uint64(entry)]
        if cell < shape.inputs:
            memory.rows[np.uint64(count)] = cell * width
            memory.terms[np.uint64(count)] = value
            count += 1
        elif is_first:
            memory.units[cell - shape.inputs] = value
    return add_own_terms(shape, memory, count)
