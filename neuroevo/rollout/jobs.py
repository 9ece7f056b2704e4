"""The work that is sent to workers, and what comes back."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.controls import Controls
from neuroevo.network.scratch import scratch
from neuroevo_envs.game import TRUNCATED

# What came of one episode.
OUTCOME = np.dtype(
    [
        ("reward", "f8"),  # its return
        ("last_reward", "f8"),
        ("ticks", "i8"),  # its length
        ("simulated", "i8"),  # its ticks, less those that a cache has spared
        ("place", "i8"),  # these three are as the game's functions of the same names give them
        ("progress", "f8"),
        ("ending", "i4"),
        ("status", "i4"),
    ]
)
# Statuses beside those of games, for an episode that would have gone on:
CUT = TRUNCATED + 1  # the job's `max_ticks` or `most_steps` ended it
IDLE = TRUNCATED + 2  # its player was idling when that, or the job's `patience`, ended it
NO_LIMIT = 2**61  # steps


class Start(NamedTuple):
    """Where an episode begins, if its seed alone does not say that."""

    seed: int
    level: Any = None  # the params of a level, in place of the one that the seed names
    slot: int | None = None  # of that level, in the population of evolved ones
    save_point: Any = None  # as a back end gave it. The episode is then a retake


class Play(NamedTuple):
    """A job in which each member plays each seed. The result is OUTCOME (members, seeds).

    By default every episode is played plainly: whole, alone, and from its start.
    """

    networks: Networks
    members: np.ndarray  # int64: which of the networks play
    seeds: np.ndarray  # int64
    controls: Controls
    max_ticks: int  # the horizon, counted from where an episode begins
    starts: Sequence[Start] = ()  # none, or one for each seed
    drill: int | None = None  # the turn of the game's drill to play, in place of the game itself
    keeps_last: bool = False  # if so, outcomes have one more field: the `last` observation
    detailed: bool = False  # if so, Gymnasium's outcomes have the fields of `detailed_outcome`
    shaped: bool = False  # whether to play inside the shaping wrapper
    batched: bool = False  # whether to play all at once, in a vector environment
    threads: int = 1  # that such an environment may use
    cached: bool = False  # whether steps that an earlier episode has taken may be looked up
    save_points: bool = False  # whether the cache may use the environment's save points
    new_instances: bool = False  # whether each episode needs an instance of its own
    patience: int = 0  # steps of idling after which an episode is ended; 0: never
    patient_until: int = 0  # the tick before which none is ended for that
    notes_idling: bool = False  # whether to tell IDLE from CUT even so
    # Near the end of a budget, a job starts no episode once it has taken more than `enough_steps`,
    # and stops at `most_steps` even within one. An episode that it did not start has no ticks.
    enough_steps: int = NO_LIMIT
    most_steps: int = NO_LIMIT
    numbers: np.ndarray | None = None  # what the members were called before `packed`

    def packed(self) -> "Play":
        """The same job with only its own networks, for sending to another process."""
        if self.numbers is not None or not len(self.members):
            return self
        networks = self.networks.select(self.members)
        members = np.arange(len(self.members))
        return self._replace(networks=networks, members=members, numbers=self.members)


class Part(NamedTuple):
    """Some of a job's episodes: each of these `rows` of its members on each of these seeds."""

    rows: np.ndarray
    columns: np.ndarray

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The index of its outcomes among the job's."""
        return self.rows[:, None], self.columns

    def cut(self, wanted: int) -> list["Part"]:
        """At most so many parts. Neighbours are relatives and take about as long, so each part
        takes every n-th member."""
        rows = min(wanted, len(self.rows))
        columns = min(wanted // rows, len(self.columns))
        return [
            Part(self.rows[row::rows], self.columns[column::columns])
            for row in range(rows)
            for column in range(columns)
        ]

    def unplayed(self, outcomes: np.ndarray) -> list["Part"]:
        """What is left of it, given the job's outcomes so far."""
        left = outcomes["ticks"][self.cells] == 0
        if not left.any():
            return []
        patterns, kinds = np.unique(left, axis=0, return_inverse=True)
        return [
            Part(self.rows[kinds.ravel() == kind], self.columns[pattern])
            for kind, pattern in enumerate(patterns)
            if pattern.any()
        ]


class OtherJob(Protocol):
    """Any other job: it is called with the `LocalWorker` that does it."""

    def __call__(self, worker: Any) -> Any: ...


Job = Play | OtherJob


def packed(job: Job) -> Job:
    """The job as it is sent to another process: without the networks that it does not need."""
    return job.packed() if hasattr(job, "packed") else job


# A worker notes here which episode it is in, so that a crash or a hang can be traced to one.
MEMBER, SEED, STARTED = range(3)  # an index into the job's members; its seed; a running count
STOP = 3  # set by the pool when nobody waits for the job any more


def new_cursor() -> np.ndarray:
    """The array in which one worker notes where it is."""
    return scratch(4, np.int64)


def note_episode(cursor: np.ndarray, seed: int, row: int = 0) -> None:
    """Notes that the member in this row of the job starts an episode."""
    cursor[MEMBER] = row
    cursor[SEED] = seed
    cursor[STARTED] += 1


def detailed_outcome(inputs: int) -> np.dtype:
    """An OUTCOME with its first reward, and the `input_sums` of its `Policy`."""
    return np.dtype([*OUTCOME.descr, ("first_reward", "f8"), ("input_sums", "f8", (3, inputs))])


def with_last(outcomes: np.ndarray, observations: np.ndarray) -> np.ndarray:
    """The outcomes with one more field, `last`. `observations` has a row for each."""
    wider = np.zeros(outcomes.shape, [*OUTCOME.descr, ("last", "f4", observations.shape[1:])])
    wider[list(OUTCOME.names or ())] = outcomes
    wider["last"] = observations.reshape(wider["last"].shape)
    return wider


class RolloutError(RuntimeError):
    """The environment raised, crashed or hung. That never becomes a fitness."""

    def __init__(
        self, cause: str, seed: int, genome: int | None = None, network: Networks | None = None
    ) -> None:
        super().__init__(cause, seed, genome, network)
        self.cause = cause
        self.seed = seed
        self.genome = genome
        self.network = network

    @classmethod
    def during(cls, job: Job, cursor: np.ndarray, cause: str) -> "RolloutError":
        """The error of the episode of `job` that the cursor points to."""
        if not isinstance(job, Play) or not len(job.members):
            return cls(cause, int(cursor[SEED]))
        row = min(int(cursor[MEMBER]), len(job.members) - 1)
        network = job.networks.select([job.members[row]])
        return cls(
            cause,
            int(cursor[SEED]),
            int((job.members if job.numbers is None else job.numbers)[row]),
            network,
        )

    def __str__(self) -> str:
        culprit = "a first trial" if self.genome is None else f"genome {self.genome}"
        return (
            f"{self.cause.rstrip()}\n\nThe environment failed with {culprit} and seed {self.seed}."
        )
