"""A dense network that acts by chance, and the trajectory that it leaves for a learner.

A back end plays an `Actor` as it plays any network, and calls `end_decision` with the reward of
each decision. Whenever the trajectory is full or the episode is over, that hands the trajectory to
a `Learner`. So back ends know nothing of gradients, and learners nothing of environments.

Truncation is not termination. When time runs out, a back end has the actor look at the last
observation too, and ends the episode with that decision, which is never carried out.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from neuroevo.network.controls import AMOUNT, Controls
from neuroevo.network.dense.backward import Differentiable, Tape, record
from neuroevo.network.dense.forward import clear_memory
from neuroevo.network.dense.network import DenseMemory, DenseShape
from neuroevo.network.kinds import Passes
from neuroevo.network.policy.sampling import add_noise, spread_amounts
from neuroevo.network.scratch import scratch
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED
from neuroevo_envs.jit import copy_into, inline

TRAJECTORY_DECISIONS = 128  # at most; no gradient reaches further back


class Trajectory(NamedTuple):
    """Decisions that follow each other in one episode. The arrays have a row for each."""

    length: np.ndarray  # one int64: the decisions that it holds
    tape: Tape  # what the network saw and computed
    actions: np.ndarray  # float32, flat. An amount is as it was drawn, before any clipping
    masks: np.ndarray  # int8, with a value for each output
    rewards: np.ndarray

    @classmethod
    def empty(cls, shape: DenseShape, controls: Controls) -> "Trajectory":
        """Room for the decisions of a network of this shape."""
        rows = TRAJECTORY_DECISIONS
        outputs = int(controls.decoders["outputs"].sum())
        return cls(
            length=scratch(1, np.int64),
            tape=Tape.of(shape, rows),
            actions=scratch(rows * len(controls.decoders), np.float32).reshape(rows, -1),
            masks=scratch(rows * outputs, np.int8).reshape(rows, -1),
            rewards=scratch(rows),
        )


class Actor(NamedTuple):
    """A network in play. It may have more outputs than its actions take, such as a critic's."""

    network: Differentiable
    log_deviations: np.ndarray  # float32: of each amount
    trajectory: Trajectory
    rng: np.ndarray
    samples: bool = False  # as `Networks` has it. An actor's pass adds noise of its own

    def new_memory(self) -> DenseMemory:
        """The arrays in which its network works."""
        return DenseMemory.of(self.network.shape)


class Learner(Protocol):
    """What takes an actor's trajectories. It is a named tuple of arrays and numbers."""

    @property
    def learn(self) -> Callable[..., None]:
        """An `@inline` function of (the learner, the actor, the decoders, the episode's status).

        The status is WON, ENDED for a loss, or any other if the episode would have gone on. The
        last decision then only stands for all that follows. It is RUNNING if the next trajectory
        goes on from this one.
        """

    def for_one_actor(self, most_decisions: int) -> Self:
        """A copy with arrays of its own to write to."""

    def finished(self) -> Self:
        """What is sent back to the strategy, once the actor has stopped."""


class Attempt(NamedTuple):
    """What `end_decision` works with."""

    actor: Actor
    learner: Any
    decoders: np.ndarray
    outputs: np.ndarray  # these three are of the latest decision
    action: np.ndarray
    mask: np.ndarray
    must_win: bool  # if so, an episode that is truncated is lost


@inline
def _reset_state(actor: Actor, index: int, memory: DenseMemory) -> None:
    clear_memory(actor.network.shape, memory)


@inline
def _forward(
    actor: Actor,
    index: int,
    memory: DenseMemory,
    observation: np.ndarray,
    controls: Controls,
    outputs: np.ndarray,
) -> None:
    trajectory = actor.trajectory
    step = trajectory.length[0]
    first = record(actor.network, memory, observation, controls, trajectory.tape, step)
    for output in range(len(outputs)):
        outputs[output] = memory.units[first + output]
    add_noise(controls.decoders, outputs, actor.rng)
    if len(actor.log_deviations):
        spread_amounts(controls.decoders, outputs, actor.log_deviations, actor.rng)


ACTOR_PASSES = Passes(_forward, _reset_state)


@cache
def decision_ender(learn: Callable[..., None]) -> Any:
    """Makes the compiled `end_decision(attempt, reward, status)`, for a learner's `learn`.

    That returns the status as the learner took it, which is ENDED for any loss.
    """

    @inline
    def end_decision(attempt: Attempt, reward: float, status: int) -> int:
        trajectory = attempt.actor.trajectory
        if status == TRUNCATED and attempt.must_win:
            status = ENDED
        if not abs(reward) < np.inf:  # such an episode has failed
            reward = 0.0
            status = ENDED
        step = trajectory.length[0]
        first = 0
        for index in range(len(attempt.decoders)):
            decoder = attempt.decoders[index]
            drawn = attempt.outputs[first] if decoder.kind == AMOUNT else attempt.action[index]
            trajectory.actions[step, index] = drawn
            first += decoder.outputs
        copy_into(attempt.mask, trajectory.masks[step])
        trajectory.rewards[step] = reward
        trajectory.length[0] = step + 1
        if status != RUNNING or step + 1 == TRAJECTORY_DECISIONS:
            learn(attempt.learner, attempt.actor, attempt.decoders, status)
            trajectory.length[0] = 0
        return status

    return end_decision
