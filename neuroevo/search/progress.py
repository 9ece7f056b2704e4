"""The state of a search, and the record of a generation that callbacks get."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.kinds import sampling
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
    learner: str = ""  # that made it, in a race
    is_last: bool = False  # of an attempt, so that it is now or never for its validation

    @cached_property
    def candidate(self) -> Any:
        """The candidate itself. Of a batch of networks, that is a batch of one."""
        batch = self.candidates
        return batch.select([self.index]) if hasattr(batch, "select") else batch[self.index]

    @cached_property
    def greedy(self) -> "BestCandidate":
        """The same network, which always takes its likeliest action."""
        if not self.candidate.samples:
            return self
        return replace(self, candidates=sampling(self.candidate, False), index=0)


class Standing(NamedTuple):
    """How one learner of a race stands after a generation of its own."""

    learner: str
    steps: int  # that it has had so far, without validation
    score: float  # the return of its best guess, in this generation's training


class Validation(NamedTuple):
    """What a candidate was found to be worth."""

    fitness: float
    solves: bool = False
    frames: int = 0
    held_out: bool = False  # whether `fitness` was measured on what training never saw
    training: float | None = None  # if so, the same measure on what it did see
    penalty: float = 0.0  # as for failed episodes; champions are ranked by fitness less this
    returns: np.ndarray = np.zeros(0)  # of the validation episodes that were played
    complete: bool = True  # false if it gave up early on a hopeless candidate
    achievement: str = ""  # in the game's own terms, such as "gets 63% of the way"
    is_greedy: bool = False  # whether this is of the `greedy` form of a candidate that samples

    @property
    def standing(self) -> tuple[bool, bool, float]:
        """What champions are ranked by. One that solves the task outranks any other, and NaN is
        last."""
        return self.solves, self.fitness == self.fitness, self.fitness - self.penalty


@dataclass(frozen=True)
class Champion:
    """The best candidate so far, with the validation by which it was chosen."""

    candidate: Any
    generation: int
    species: int
    validation: Validation
    learner: str = ""

    @classmethod
    def of(cls, best: BestCandidate, validation: Validation) -> "Champion":
        """A generation's best candidate as the champion."""
        candidate = (best.greedy if validation.is_greedy else best).candidate
        return cls(candidate, best.generation, best.species, validation, best.learner)

    @property
    def fitness(self) -> float:
        """Its score in validation."""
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
    rival: BestCandidate | None = None  # in a race, the other learner's `unvalidated`
    learner_scores: Mapping[str, float] = field(default_factory=dict)  # each one's best validation

    @classmethod
    def from_counters(cls, stored: Mapping[str, Any]) -> "Progress":
        """The progress of which `counters` were stored."""
        generation, evaluations, frames = (stored_count(stored, name) for name in _COUNTERS)
        return cls(generation, evaluations, frames, float(stored["seconds"]))

    def counters(self) -> dict[str, Any]:
        """Its running totals, for storing."""
        return {name: getattr(self, name) for name in (*_COUNTERS, "seconds")}

    @property
    def solved(self) -> bool:
        """Whether some generation has solved the task."""
        return self.solved_generation is not None

    def retract_solution(self) -> None:
        """Takes back "solved", since the champion has turned out not to solve the task."""
        self.solved_generation = None
        if champion := self.champion:
            self.champion = replace(champion, validation=champion.validation._replace(solves=False))

    def take_generation(self, best: BestCandidate) -> None:
        """Counts a generation, whose best candidate is not validated yet."""
        if self.unvalidated and self.unvalidated.learner != best.learner:
            self.rival = self.unvalidated
        elif self.rival and self.rival.learner == best.learner:
            self.rival = None
        self.generation = best.generation
        self.unvalidated = best

    def take_validation(self, best: BestCandidate, validation: Validation) -> None:
        """Counts a validation's steps, and makes its candidate the champion if it is the best
        yet."""
        self.frames += validation.frames
        self.steps += validation.frames
        self.unvalidated = None if validation.complete else best
        self.overdue = False
        is_record = self.champion is None or validation.standing > self.champion.validation.standing
        if is_record:
            self.champion = Champion.of(best, validation)
        own_record = self.learner_scores.get(best.learner, -np.inf)
        if best.learner and (is_record or validation.fitness - validation.penalty > own_record):
            self.learner_scores = {**self.learner_scores, best.learner: validation.fitness}
        if validation.solves and not self.solved:
            self.solved_generation = best.generation


class Generation(NamedTuple):
    """The record of a finished generation. It never changes, so callbacks may keep it.

    Attributes:
        number: counted from 1.
        fitness: of each candidate, in training.
        best, mean: of that fitness.
        candidates: the batch of networks that played.
        best_index: of the candidate that the strategy expects to be the best.
        validation: None, or that candidate's `fitness` on the validation episodes, and whether
            that `solves` the task.
        champion: the best so far, with its `fitness` and `generation`. Its
            `validation.achievement` says in words how far it gets.
        solved: whether the task is solved.
        evaluations, steps, seconds: running totals. Steps are those that a budget counts.
        frames: the steps that were really simulated, without those that a cache has spared.
        species: the size of each, for a strategy that has species.
        unit: "generation", or "step" where nothing evolves.
        overdue: whether its validation was due, but was cut short.
        in_returns: false if `fitness` has another scale than the champion's, as in a drill.
        standing: None, or with `auto` the `learner` whose generation this was, the `steps` that
            it has had, and its `score` in training.
    """

    number: int
    best: float
    mean: float
    fitness: np.ndarray
    candidates: Any
    best_index: int
    validation: Validation | None
    champion: Champion | None
    solved: bool
    evaluations: int
    steps: int
    frames: int
    seconds: float
    species: Mapping[int, int]
    unit: str = "generation"
    overdue: bool = False
    in_returns: bool = True
    standing: Standing | None = None
