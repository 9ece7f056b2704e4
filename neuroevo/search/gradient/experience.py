"""Keeps what actors have seen and done, for a learner that goes over it more than once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.policy.actor import Actor
from neuroevo.network.policy.sampling import Slopes, log_likelihood
from neuroevo.network.scratch import scratch
from neuroevo_envs.game import RUNNING
from neuroevo_envs.jit import copy_into, inline, kernel

DECISION = np.dtype(
    [
        ("reward", "f8"),
        ("likelihood", "f8"),  # the logarithm of its action's, when that was drawn
        ("status", "i8"),  # RUNNING if the next decision follows on from it
    ]
)


class Sights(NamedTuple):
    """What a network has read at each decision, as a sparse matrix with a row for each.

    Its memory units count as cells, after those of the observation.
    """

    ends: np.ndarray  # int64 (decisions + 1,): where each row's entries end
    cells: np.ndarray  # int32
    values: np.ndarray  # float32

    def sums(self, inputs: int) -> np.ndarray:
        """float64 (3, inputs): how often each input was not zero, its sum, and that of its
        squares."""
        values = self.values.astype(float)
        weights = None, values, values * values
        return np.array([np.bincount(self.cells, one, inputs)[:inputs] for one in weights], float)

    def standardised(self, mean: np.ndarray, deviation: np.ndarray) -> "Sights":
        """Each cell less its mean, over its deviation. One whose mean is zero stays sparse."""
        centred = np.flatnonzero(mean)
        room = len(self.cells) + len(centred) * (len(self.ends) - 1)
        result = Sights(
            np.zeros_like(self.ends), np.empty(room, np.int32), np.empty(room, np.float32)
        )
        _standardise(self, mean, 1 / deviation, centred, np.zeros(len(mean)), result)
        return result


class Experience(NamedTuple):
    """Decisions in the order in which they were made, with a row for each."""

    sights: Sights
    decisions: np.ndarray  # DECISION
    actions: np.ndarray  # these two are as in a `Trajectory`
    masks: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Experience"]) -> "Experience":
        """One after another."""
        sights, decisions, actions, masks = zip(*parts, strict=True)
        ends, cells, values = zip(*sights, strict=True)
        all_ends = np.cumsum(np.concatenate([[0], *map(np.diff, ends)]))
        return cls(
            Sights(all_ends, np.concatenate(cells), np.concatenate(values)),
            np.concatenate(decisions, dtype=DECISION),
            np.concatenate(actions),
            np.concatenate(masks),
        )


class Keeper(NamedTuple):
    """A `Learner` that only keeps its trajectories."""

    cells: int  # of the observation and the memory
    outputs: int
    numbers: int  # of a flat action
    amounts: int
    # `for_one_actor` makes these.
    kept: Any = None  # an Experience
    length: Any = None  # one int64: the decisions that it holds
    slopes: Any = None

    @property
    def learn(self) -> Callable[..., None]:
        return _keep_trajectory

    def for_one_actor(self, most_decisions: int) -> "Keeper":
        rows = 2 * most_decisions  # each episode may end with a look at its last observation
        entries = rows * self.cells
        # Memory that is never written to costs nothing, and most of this never is.
        sights = Sights(
            np.zeros(rows + 1, np.int64), np.empty(entries, np.int32), np.empty(entries, np.float32)
        )
        kept = Experience(
            sights,
            decisions=np.empty(rows, DECISION),
            actions=np.empty((rows, self.numbers), np.float32),
            masks=np.empty((rows, self.outputs), np.int8),
        )
        slopes = Slopes.of(self.outputs, self.amounts)
        return self._replace(kept=kept, length=scratch(1, np.int64), slopes=slopes)

    def finished(self) -> "Keeper":
        rows = self.length[0]
        (ends, cells, values), *others = self.kept
        sights = Sights(ends[: rows + 1], cells[: ends[rows]], values[: ends[rows]])
        return self._replace(kept=Experience(sights, *(one[:rows] for one in others)))


@inline
def _keep_trajectory(own: Keeper, actor: Actor, decoders: np.ndarray, status: int) -> None:
    trajectory = actor.trajectory
    tape = trajectory.tape
    widths = actor.network.shape.widths
    first_output = tape.units.shape[1] - widths[-1]
    kept = own.kept
    sights = kept.sights
    steps = trajectory.length[0]
    for step in range(steps):
        row = own.length[0] + step
        entry = sights.ends[row]
        for term in range(tape.ends[step], tape.ends[step + 1] - 1):  # the last is the bias
            sights.cells[entry] = tape.rows[term] // widths[0]
            sights.values[entry] = tape.terms[term]
            entry += 1
        sights.ends[row + 1] = entry
        outputs = tape.units[step, first_output:]
        mask = trajectory.masks[step]
        action = trajectory.actions[step]
        copy_into(mask, kept.masks[row])
        copy_into(action, kept.actions[row])
        decision = kept.decisions[row]
        decision.reward = trajectory.rewards[step]
        decision.status = status if step == steps - 1 else RUNNING
        decision.likelihood = log_likelihood(
            decoders, outputs, actor.log_deviations, mask, action, own.slopes
        )
    own.length[0] += steps


@kernel
def _standardise(
    sights: Sights,
    mean: np.ndarray,
    scale: np.ndarray,
    centred: np.ndarray,
    readings: np.ndarray,
    result: Sights,
) -> None:
    """`readings` is zeroed room for one row's `centred` cells, which count even where absent."""
    count = 0
    for row in range(len(sights.ends) - 1):
        for entry in range(sights.ends[row], sights.ends[row + 1]):
            cell = sights.cells[entry]
            if mean[cell]:
                readings[cell] = sights.values[entry]
            else:
                result.cells[count] = cell
                result.values[count] = sights.values[entry] * scale[cell]
                count += 1
        for cell in centred:
            result.cells[count] = cell
            result.values[count] = (readings[cell] - mean[cell]) * scale[cell]
            readings[cell] = 0
            count += 1
        result.ends[row + 1] = count
