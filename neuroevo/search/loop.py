"""The one loop that runs any strategy to a budget."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from neuroevo.search.clock import Clock, OutOfTime
from neuroevo.search.interrupts import Interrupts, asked_to_finish
from neuroevo.search.strategy import Clues, Strategy, best_of, species_of
from neuroevo_envs.errors import require_number

DEFAULT_SECONDS = 300.0


@dataclass(frozen=True)
class Budget:
    """Where to stop. No strategy reads it, so it changes nothing else."""

    generations: int | None = None  # in all, resumed or not
    seconds: float | None = None  # from the first generation of this search
    keep_going: bool = False  # past "solved"

    def __post_init__(self) -> None:
        if self.generations is not None:
            require_number("generations", self.generations, 1, 10**9)
        if self.seconds is not None:
            require_number("time", self.seconds, 0.001, 10**9)

    @property
    def time_limit(self) -> float | None:
        return self.seconds or (None if self.generations else DEFAULT_SECONDS)


class Scores(NamedTuple):
    fitness: np.ndarray
    frames: int = 0  # ticks simulated
    clues: Clues | None = None
    won: np.ndarray | None = None  # of each candidate, where one win solves the task
    in_returns: bool = True  # false if fitness has another scale than validation, as in a drill


@dataclass(frozen=True)
class Favourite:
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


class Verdict(NamedTuple):
    """What validation found a candidate to be worth."""

    fitness: float
    solves: bool = False
    frames: int = 0
    held_out: bool = False  # whether `fitness` was measured on what training never saw
    training: float | None = None  # if so, the same measure on what it did see
    penalty: float = 0.0  # for failed episodes; champions are ranked by fitness less this
    returns: np.ndarray = np.zeros(0)  # of the validation episodes that were played
    complete: bool = True  # false if it gave up early on a hopeless candidate

    @property
    def standing(self) -> tuple[bool, bool, float]:
        """One that solves the task outranks any that does not, and NaN ranks last."""
        return self.solves, self.fitness == self.fitness, self.fitness - self.penalty


@dataclass(frozen=True)
class Champion:
    candidate: Any
    generation: int
    species: int
    verdict: Verdict

    @classmethod
    def of(cls, favourite: Favourite, verdict: Verdict) -> "Champion":
        return cls(favourite.candidate, favourite.generation, favourite.species, verdict)

    @property
    def fitness(self) -> float:
        return self.verdict.fitness


@dataclass
class Progress:
    """The search so far. The loop updates it, and it is all that resuming needs of the loop."""

    generation: int = 0
    evaluations: int = 0
    frames: int = 0
    seconds: float = 0.0
    champion: Champion | None = None
    solved_generation: int | None = None  # the first whose favourite solved the task
    unvalidated: Favourite | None = None  # the last generation's, unless it was validated in full
    overdue: bool = False  # its validation was due, but the time ran out

    @property
    def solved(self) -> bool:
        return self.solved_generation is not None

    def take_verdict(self, favourite: Favourite, verdict: Verdict) -> None:
        self.frames += verdict.frames
        self.unvalidated, self.overdue = None if verdict.complete else favourite, False
        if self.champion is None or verdict.standing > self.champion.verdict.standing:
            self.champion = Champion.of(favourite, verdict)
        if verdict.solves and not self.solved:
            self.solved_generation = favourite.generation


class Generation(NamedTuple):
    """What observers see when a generation is over."""

    progress: Progress
    candidates: Any
    fitness: np.ndarray
    species: dict[int, int]  # the size of each; empty for a strategy that has none
    best: float
    mean: float
    favourite: int
    verdict: Verdict | None  # on the favourite, if it was judged
    unit: str  # what people call one of these: a generation, or a step of what does not evolve


Evaluate = Callable[[Any, int], Scores]  # (candidates, generation)
# Says what the favourite is really worth, or None to pass over this generation. It gets the search
# as it was before the generation.
Judge = Callable[[Favourite, Scores, Progress], Verdict | None]
Observer = Callable[[Generation], None]


def take_at_its_word(favourite: Favourite, scores: Scores, so_far: Progress) -> Verdict:
    return Verdict(float(scores.fitness[favourite.index]))


def search(
    strategy: Strategy,
    evaluate: Evaluate,
    budget: Budget,
    *,
    judge: Judge = take_at_its_word,
    observers: Sequence[Observer] = (),
    progress: Progress | None = None,
    interrupts: Interrupts | None = None,
    until: Callable[[], bool] = lambda: False,
    unit: str = "generation",
) -> Progress:
    """If this is interrupted, or `evaluate` raises, `strategy` and `progress` are left as they were
    after the last whole generation. `until` is one more reason to stop."""
    progress, interrupts = progress or Progress(), interrupts or Interrupts()
    seconds, clock, seconds_before = budget.time_limit, Clock(), progress.seconds
    while not (
        until()
        or progress.overdue
        or (progress.solved and not budget.keep_going)
        or (budget.generations and progress.generation >= budget.generations)
        or (seconds and progress.seconds - seconds_before >= seconds)
        or (progress.generation and asked_to_finish())
    ):
        candidates, species = strategy.ask(), species_of(strategy)
        scores = evaluate(candidates, progress.generation + 1)
        fitness, index = scores.fitness, strategy.favourite(scores.fitness)
        training = float(fitness[index]) if scores.in_returns else None
        number = progress.generation + 1
        favourite = Favourite(
            candidates, index, number, int(species[index]) if len(species) else 0, training
        )
        try:
            verdict, overdue = judge(favourite, scores, progress), False
        except OutOfTime:
            verdict, overdue = None, True
        with interrupts.held():
            strategy.tell(fitness, scores.clues)
            progress.generation += 1
            progress.evaluations += len(fitness)
            progress.frames += scores.frames
            progress.unvalidated, progress.overdue = favourite, overdue
            if verdict:
                progress.take_verdict(favourite, verdict)
            progress.seconds = seconds_before + clock.seconds
            generation = Generation(
                progress=progress,
                candidates=candidates,
                fitness=fitness,
                species=Counter(species.tolist()),
                best=float(fitness[best_of(fitness)]),
                mean=finite_mean(fitness),
                favourite=index,
                verdict=verdict,
                unit=unit,
            )
            for observer in observers:
                observer(generation)
    return progress


def finite_mean(values: np.ndarray) -> float:
    finite = values[np.isfinite(values)]
    return float((finite / len(finite)).sum()) if len(finite) else np.nan
