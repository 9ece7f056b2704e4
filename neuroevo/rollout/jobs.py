"""The work that is sent to players, and what comes back."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.controls import Controls
from neuroevo.network.scratch import scratch
from neuroevo_envs.game import TRUNCATED

# `ticks` are those that were simulated, which leaves out any that a relay spared.
OUTCOME = np.dtype(
    [("reward", "f8"), ("ticks", "i8"), ("place", "i8"), ("ending", "i4"), ("status", "i4")]
)
CUT = TRUNCATED + 1  # a status: the job's `max_ticks` ended an episode that would have gone on


class Play(NamedTuple):
    """Each member plays each seed. The result is OUTCOME (members, seeds)."""

    networks: Networks
    members: np.ndarray  # int64: which of the networks play
    seeds: np.ndarray  # int64
    controls: Controls
    max_ticks: int
    drill: int | None = None  # the turn of the game's drill to play, in place of the game itself
    numbers: np.ndarray | None = None  # what the members were called before `packed`

    def packed(self) -> "Play":
        """The same job with only its own networks, for sending to another process."""
        if self.numbers is not None or not len(self.members):
            return self
        networks, members = self.networks.select(self.members), np.arange(len(self.members))
        return self._replace(networks=networks, members=members, numbers=self.members)


class Errand(Protocol):
    """Any other job: it is called with the `LocalPlayer` that does it."""

    def __call__(self, player: Any) -> Any: ...

    def packed(self) -> "Errand": ...


Job = Play | Errand


# A player notes here which episode it is in, so that a crash or a hang can be traced to one.
MEMBER, SEED, STARTED = range(3)  # an index into the job's members; its seed; a running count
STOP = 3  # set by the pool when nobody waits for the job any more


def new_cursor() -> np.ndarray:
    return scratch(4, np.int64)


class RolloutError(RuntimeError):
    """The environment raised, crashed or hung. That never becomes a fitness."""

    def __init__(
        self, cause: str, seed: int, genome: int | None = None, network: Networks | None = None
    ) -> None:
        super().__init__(cause, seed, genome, network)
        self.cause, self.seed, self.genome, self.network = cause, seed, genome, network

    @classmethod
    def during(cls, job: Job, cursor: np.ndarray, cause: str) -> "RolloutError":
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
        player = "a first trial" if self.genome is None else f"genome {self.genome}"
        return (
            f"{self.cause.rstrip()}\n\nThe environment failed with {player} and seed {self.seed}."
        )
