"""The state of a search, and the record of a generation that callbacks get."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from neuroevo.search.strategy import stored_count

_COUNTERS = ("generation", "evaluations", "frames")


@dataclass(frozen=True)
class BestCandidate:
    """The candidate of a generation that its strategy expects to be the best."""

    candidates: Any
    index: int
    generation: int
    species: int
    training: float | None = None  # its fitness, if that is on the scale of validation

    @cached_property
    def candidate(self) -> Any:
        """Of networks, a batch of one."""
        batch = self.candidates
        return batch.select([self.index]) if hasattr(batch, "select") else batch[self.index]


class Validation(NamedTuple):
    """What a candidate was found to be worth."""

    fitness: float
    solves: bool = False
    frames: int = 0
    held_out: bool = False  # whether `fitness` was measured on what training never saw
    training: float | None = None  # if so, the same measure on what it did see
    penalty: float = 0.0  # for failed episodes; champions are ranked by fitness less this
    returns: np.ndarray = np.zeros(0)  # of the validation episodes that were played
    complete: bool = True  # false if it gave up early on a hopeless candidate
    achievement: str = ""  # in the game's own terms, such as "gets 63% of the way"

    @property
    def standing(self) -> tuple[bool, bool, float]:
        """One that solves the task outranks any that does not, and NaN ranks last."""
        return self.solves, self.fitness == self.fitness, self.fitness - self.penalty


@dataclass(frozen=True)
class Champion:
    candidate: Any
    generation: int
    species: int
    validation: Validation

    @classmethod
    def of(cls, best: BestCandidate, validation: Validation) -> "Champion":
        return cls(best.candidate, best.generation, best.species, validation)

    @property
    def fitness(self) -> float:
        return self.validation.fitness


@dataclass
class Progress:
    """The search so far. The loop updates it, and it is all that resuming needs of the loop."""

    generation: int = 0
    evaluations: int = 0
    frames: int = 0  # the steps that were really simulated
    seconds: float = 0.0
    steps: int = 0  # as a budget counts them
    champion: Champion | None = None
    solved_generation: int | None = None  # the first whose best candidate solved the task
    unvalidated: BestCandidate | None = None  # the last generation's, unless validated in full
    overdue: bool = False  # its validation was due, but was cut short

    @classmethod
    def from_counters(cls, stored: Mapping[str, Any]) -> "Progress":
        generation, evaluations, frames = (stored_count(stored, name) for name in _COUNTERS)
        return cls(generation, evaluations, frames, float(stored["seconds"]))

    def counters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_COUNTERS, "seconds")}

    @property
    def solved(self) -> bool:
        return self.solved_generation is not None

    def retract_solution(self) -> None:
        """The champion has turned out not to solve the task."""
        self.solved_generation = None
        if champion := self.champion:
            self.champion = replace(champion, validation=champion.validation._replace(solves=False))

    def take_validation(self, best: BestCandidate, validation: Validation) -> None:
        self.frames += validation.frames
        self.steps += validation.frames
        self.unvalidated = None if validation.complete else best
        self.overdue = False
        if self.champion is None or validation.standing > self.champion.validation.standing:
            self.champion = Champion.of(best, validation)
        if validation.solves and not self.solved:
            self.solved_generation = best.generation


class Generation(NamedTuple):
    """The record of a finished generation. It never changes, so callbacks may keep it."""

    number: int  # from 1
    best: float  # of `fitness`
    mean: float
    fitness: np.ndarray  # of each candidate
    candidates: Any
    best_index: int  # of the candidate that the strategy expects to be the best
    validation: Validation | None  # of that candidate, if it was validated
    champion: Champion | None  # the best so far
    solved: bool
    evaluations: int  # these four are running totals
    steps: int  # as a budget counts them
    frames: int  # the steps that were really simulated
    seconds: float
    species: Mapping[int, int]  # the size of each; empty for a strategy that has none
    unit: str = "generation"  # or "step", where nothing evolves
    overdue: bool = False  # its validation was due, but was cut short
    in_returns: bool = True  # false if `fitness` has another scale than the champion's
