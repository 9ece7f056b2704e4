"""The work that is sent to players, and what comes back."""

from typing import NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.controls import Controls

OUTCOME = np.dtype(
    [("reward", "f8"), ("ticks", "i8"), ("place", "i8"), ("ending", "i4"), ("status", "i4")]
)


class Play(NamedTuple):
    """Each member plays each seed. The result is OUTCOME (members, seeds)."""

    networks: Networks
    members: np.ndarray  # int64: which of the networks play
    seeds: np.ndarray  # int64
    controls: Controls
    max_ticks: int

    def packed(self) -> "Play":
        """The same job with only its own networks, for sending to another process."""
        if len(self.members) in (0, self.networks.size):
            return self
        members = np.arange(len(self.members))
        return self._replace(networks=self.networks.select(self.members), members=members)


class Survey(NamedTuple):
    """Play at random. The result is float32 (ticks, inputs): what was observed."""

    seed: int
    ticks: int

    def packed(self) -> "Survey":
        return self


Job = Play | Survey


class RolloutError(RuntimeError):
    """The user's environment failed. The message holds their traceback."""
