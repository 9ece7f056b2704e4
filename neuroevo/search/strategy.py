"""What every search strategy offers, and what it may be told."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

TRACED_DECISIONS = 2048  # of a longer episode, a trace has only the last so many


class StrictSettings(BaseModel):
    """The base of all settings, which refuse unknown names and never change."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class RunSettings(StrictSettings):
    """The settings that every kind of training has."""

    seed: int = Field(default=0, ge=0, lt=2**63, description="Fixes the whole run")
    generations: int | None = Field(
        default=None, ge=1, le=10**9, description="Stop when the run has this many generations"
    )
    time: float | None = Field(
        default=None, ge=0.001, le=10**9, description="Stop after so many seconds of this command"
    )
    keep_going: bool = Field(default=False, description="Do not stop when the task is solved")
    workers: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        description="Threads or processes that work at once; by default one a core",
    )
    checkpoint_seconds: float = Field(default=3.0, ge=0, description="Seconds between checkpoints")


# What an objective can tell beyond fitness. A strategy reads the keys that it knows.
#   places        int64 (candidates,): a behaviour descriptor: where each one's episode ended
#   trace         (networks, index) -> float32 (decisions, inputs): what one saw in that episode
#   trials        batches of short tests that all took: each the float32 results (trials,
#                 candidates), and some of what was observed (trials, glimpses, inputs)
#   returns, lengths, first_rewards  (candidates, episodes): of each episode
#   input_sums    float64 (3, inputs): of the powers 0, 1 and 2 of the inputs that were observed
#   steps         that the generation took
#   gradient      an estimate of fitness's gradient, of any scale
#   learners      the copies of a `Lesson`'s learner, each with what it has made of one actor's play
Info = Mapping[str, Any]
NO_INFO: Info = MappingProxyType({})


class Strategy:
    """Proposes candidates, and learns from their fitness, of which more is better."""

    is_ending = False  # whether it starts afresh after this generation, whose best is then lost
    # In a race: the learner whose turn it is, and the `Standing` of the one that was told last.
    learner = ""
    standing: Any = None

    def ask(self) -> Any:
        """This generation's candidates. Asking changes nothing, so a generation can be redone."""
        raise NotImplementedError

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        """Take one score for each candidate, and move on to the next generation."""
        raise NotImplementedError

    def best_candidate(self, fitness: np.ndarray) -> int:
        """Which of this generation's candidates is likeliest to be the best."""
        return best_of(fitness)

    def species(self) -> np.ndarray:
        """The species number of each candidate of this generation. Empty if it has no species."""
        return np.zeros(0, np.int64)

    def forget_fitness(self) -> None:
        """Drops all earlier fitness. The task has changed, so it cannot be compared with what
        comes."""

    def state(self) -> dict[str, Any]:
        """All that a resumed run needs, as arrays and plain values."""
        raise NotImplementedError

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take a stored `state`. Raises ValueError or KeyError if it is not sound."""
        raise NotImplementedError


def comparable(fitness: np.ndarray, count: int | None = None) -> np.ndarray:
    """Fitness that sorts properly: NaN, which compares false with everything, ranks last."""
    values = np.asarray(fitness, float)
    if count is not None and values.shape != (count,):
        raise ValueError(
            f"Expected one fitness for each of {count} candidates, got {values.shape}."
        )
    return np.where(np.isnan(values), -np.inf, values)


def finite(fitness: np.ndarray) -> list[float]:
    """Fitness in the same order, with nothing that a library's arithmetic would turn into NaN."""
    values = comparable(fitness)
    values = np.where(np.isinf(values), values, values.clip(-1e300, 1e300))
    real = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    margin = 1 + np.abs(real).max() * 1e-9
    return values.clip(real.min() - margin, real.max() + margin).tolist()


def best_of(fitness: np.ndarray) -> int:
    """The index of the highest fitness. NaN ranks last."""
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
