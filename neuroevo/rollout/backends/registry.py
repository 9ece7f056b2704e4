"""What a back end offers, and the table of them. A back end is a way of playing episodes."""

import pkgutil
from typing import Protocol

import numpy as np

from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.jobs import Play

# The first whose `open(environment)` does not return None is used.
BACK_ENDS = (
    "neuroevo.rollout.backends.compiled:CompiledBackEnd",
    "neuroevo.rollout.backends.cached:RememberingBackEnd",
    "neuroevo.rollout.backends.vector:BatchedBackEnd",
    "neuroevo.rollout.backends.single:SteppingBackEnd",
)


class BackEnd(Protocol):
    """Each worker has its own."""

    def rollout(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        """OUTCOME (members, seeds). It notes each episode in `cursor`, and gives up at STOP."""

    def close(self) -> None: ...


def open_back_end(environment: Environment) -> BackEnd:
    opened = (pkgutil.resolve_name(name).open(environment) for name in BACK_ENDS)
    return next(filter(None, opened))
