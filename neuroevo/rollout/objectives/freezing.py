"""Tells when a population has frozen, so that it is better off acting by chance.

Networks that always take their likeliest action can all get stuck: each walks into the same wall,
or tries a move that is not allowed for ever. Their returns then tie, and selection has nothing to
go by. With a little luck in their choices, some get further than others.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neuroevo.rollout.jobs import IDLE
from neuroevo.search.strategy import stored_count

FROZEN_GENERATIONS = 3  # in a row, after which the population tries the other way of acting


class Freezing(NamedTuple):
    """Whether candidates act by chance. It is in checkpoints."""

    samples: bool = False
    frozen: int = 0  # generations in a row

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Freezing":
        """Reads it from a checkpoint. Raises ValueError or KeyError if that is not sound."""
        return cls(bool(stored["samples"]), stored_count(stored, "frozen"))

    def after(self, outcomes: np.ndarray, fitness: np.ndarray) -> "Freezing":
        """Takes a generation. If chance has not thawed it either, it goes back to acting without,
        since some goals are reached only by keeping at one move."""
        is_frozen = (fitness == fitness[0]).all() or np.mean(outcomes["status"] == IDLE) > 0.5
        frozen = self.frozen + 1 if is_frozen else 0
        if frozen < FROZEN_GENERATIONS:
            return Freezing(self.samples, frozen)
        return Freezing(not self.samples)
