"""What every search strategy offers, and what it may be told."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

TRACED_DECISIONS = 2048  # of a longer episode, a trace has only the last so many


class StrictSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class RunSettings(StrictSettings):
    """What every kind of training has."""

    seed: int = Field(default=0, ge=0, lt=2**63, description="Fixes the whole run")
    generations: int | None = Field(
        default=None, ge=1, le=10**9, description="Stop at this generation"
    )
    time: float | None = Field(
        default=None, ge=0.001, le=10**9, description="Stop after these seconds"
    )
    keep_going: bool = Field(default=False, description="Do not stop when the task is solved")
    workers: int | None = Field(default=None, ge=1, le=1024, description="By default, one a core")
    checkpoint_seconds: float = Field(default=3.0, ge=0, description="Time between checkpoints")


class Trails(NamedTuple):
    """Where the candidates of a deterministic task went."""

    places: np.ndarray  # int64: where each candidate's episode ended
    # (networks, index) -> float32 (decisions, inputs): what one network saw, in order
    trace: Callable[[Any, int], np.ndarray]


class Trials(NamedTuple):
    """Short tests that every candidate took."""

    scores: np.ndarray  # float32 (trials, candidates)
    seen: np.ndarray  # float32 (trials, glimpses, inputs): some of what was observed in each


class Slope(NamedTuple):
    """An estimate of fitness's gradient that the task worked out from the candidates' scores."""

    gradient: np.ndarray


Clues = Trails | Trials | Slope  # what a task can tell beyond fitness; a strategy may ignore it


class Strategy(Protocol):
    def ask(self) -> Any:
        """This generation's candidates. Asking changes nothing, so a generation can be redone."""

    def tell(self, fitness: np.ndarray, clues: Clues | None = None) -> None:
        """Take one score for each candidate, and move on to the next generation."""

    def favourite(self, fitness: np.ndarray) -> int:
        """Which of this generation's candidates is likeliest to be the best."""

    def forget_fitness(self) -> None:
        """The task has changed, so no earlier fitness can be compared with those to come."""

    def state(self) -> dict[str, Any]:
        """All that a resumed run needs, as arrays and plain values."""

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take a stored `state`. Raises ValueError or KeyError if it is not sound."""


class TrustsFitness:
    """For a strategy whose best candidate is the fittest, and that remembers no fitness."""

    population: int

    def favourite(self, fitness: np.ndarray) -> int:
        return best_of(fitness)

    def forget_fitness(self) -> None:
        pass


def species_of(strategy: Strategy) -> np.ndarray:
    """The species number of each candidate of this generation, if the strategy has `species`."""
    return strategy.species() if hasattr(strategy, "species") else np.zeros(0, np.int64)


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
    if len(values) and not math.isnan(values[best := int(values.argmax())]):  # NaN would win
        return best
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


def stored_count(state: Mapping[str, Any], name: str, least: int = 0) -> int:
    """A counter of a stored state, refused unless counting could have got there."""
    count = state[name]
    if not isinstance(count, int) or not least <= count < 2**62:
        raise ValueError(f"'{name}' cannot be {count!r:.20}")
    return count
