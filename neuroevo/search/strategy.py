"""What every search strategy offers, and what it may be told."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict


class StrictSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Clues(NamedTuple):
    """What a deterministic task can tell beyond fitness. A strategy is free to ignore it."""

    places: np.ndarray  # int64: where each candidate's episode ended
    # (networks, index) -> float32 (decisions, inputs): all that one network saw, in order
    trace: Callable[[Any, int], np.ndarray]


class Strategy(Protocol):
    def ask(self) -> Any:
        """This generation's candidates. Asking changes nothing, so a generation can be redone."""

    def tell(self, fitness: np.ndarray, clues: Clues | None = None) -> None:
        """Take one score for each candidate, and move on to the next generation."""

    def species(self) -> np.ndarray:
        """The species number of each of this generation's candidates."""

    def favourite(self, fitness: np.ndarray) -> int:
        """Which of this generation's candidates is likeliest to be the best."""

    def state(self) -> dict[str, Any]:
        """All that a resumed run needs, as arrays and plain values."""

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take a stored `state`. Raises ValueError or KeyError if it is not sound."""


def comparable(fitness: np.ndarray, count: int | None = None) -> np.ndarray:
    """Fitness that sorts properly: NaN, which compares false with everything, ranks last."""
    values = np.asarray(fitness, float)
    if count is not None and values.shape != (count,):
        raise ValueError(
            f"Expected one fitness for each of {count} candidates, got {values.shape}."
        )
    return np.where(np.isnan(values), -np.inf, values)


def best_of(fitness: np.ndarray) -> int:
    values = np.asarray(fitness, float)
    scored = np.flatnonzero(~np.isnan(values))
    return int(scored[values[scored].argmax()]) if len(scored) else 0


def ranks(fitness: np.ndarray) -> np.ndarray:
    """Each value's rank, from 0 to 1. Ties share one, and scale and infinities do not matter."""
    ordered = np.sort(fitness)
    return (ordered.searchsorted(fitness) + ordered.searchsorted(fitness, "right")) / (
        2 * len(fitness)
    )


def stored_array(
    state: Mapping[str, Any], name: str, dtype: Any, length: int | None = None
) -> np.ndarray:
    """A vector of a stored state, refused unless it has the expected type and length."""
    array = state[name]
    if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != 1:
        raise ValueError(f"'{name}' has the wrong type")
    if length is not None and len(array) != length:
        raise ValueError(f"'{name}' has {len(array)} entries, not {length}")
    return array.copy()
