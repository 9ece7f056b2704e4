"""The one loop that runs any strategy to a budget."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neuroevo.search.interrupts import Interrupts
from neuroevo.search.strategy import Clues, Strategy, best_of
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


@dataclass(frozen=True)
class Champion:
    candidate: Any  # of networks, a batch of one
    fitness: float
    generation: int
    species: int
    solves: bool = False


class Scores(NamedTuple):
    fitness: np.ndarray
    frames: int = 0  # ticks simulated
    clues: Clues | None = None


@dataclass
class Progress:
    """The search so far. The loop updates it, and it is all that resuming needs of the loop."""

    generation: int = 0
    evaluations: int = 0
    frames: int = 0
    seconds: float = 0.0
    champion: Champion | None = None

    @property
    def solved(self) -> bool:
        return self.champion is not None and self.champion.solves


class Generation(NamedTuple):
    """What observers see when a generation is over."""

    progress: Progress
    candidates: Any
    fitness: np.ndarray
    species: dict[int, int]  # the size of each
    best: float
    mean: float
    favourite: int
    verdict: "Verdict | None"  # on the favourite, if it was judged


class Verdict(NamedTuple):
    fitness: float
    solves: bool = False
    frames: int = 0
    held_out: bool = False  # whether `fitness` was measured on what training never saw
    training: float | None = None  # if so, the same measure on what it did see


Evaluate = Callable[[Any, int], Scores]  # (candidates, generation)
# (candidates, the favourite's index, its fitness, the search before this generation). Says what
# the favourite is really worth, or None to pass over this generation.
Judge = Callable[[Any, int, float, Progress], Verdict | None]
Observer = Callable[[Generation], None]


def threshold_judge(threshold: float | None = None) -> Judge:
    """For a fitness that is exact: it is taken at its word."""
    return lambda candidates, index, fitness, progress: Verdict(
        fitness, threshold is not None and fitness >= threshold
    )


def search(
    strategy: Strategy,
    evaluate: Evaluate,
    budget: Budget,
    *,
    judge: Judge | None = None,
    observers: Sequence[Observer] = (),
    progress: Progress | None = None,
    interrupts: Interrupts | None = None,
    until: Callable[[], bool] = lambda: False,
) -> Progress:
    """If this is interrupted, or `evaluate` raises, `strategy` and `progress` are left as they were
    after the last whole generation. `until` is one more reason to stop."""
    progress, judge = progress or Progress(), judge or threshold_judge()
    interrupts = interrupts or Interrupts()
    seconds = budget.seconds or (None if budget.generations else DEFAULT_SECONDS)
    started, seconds_before = time.perf_counter(), progress.seconds
    while not (
        until()
        or (progress.solved and not budget.keep_going)
        or (budget.generations and progress.generation >= budget.generations)
        or (seconds and progress.seconds - seconds_before >= seconds)
    ):
        candidates, species = strategy.ask(), strategy.species()
        fitness, frames, clues = evaluate(candidates, progress.generation + 1)
        favourite = strategy.favourite(fitness)
        verdict = judge(candidates, favourite, float(fitness[favourite]), progress)
        with interrupts.held():
            strategy.tell(fitness, clues)
            progress.generation += 1
            progress.evaluations += len(fitness)
            progress.frames += frames + (verdict.frames if verdict else 0)
            if verdict:
                _crown(progress, verdict, candidates, favourite, int(species[favourite]))
            progress.seconds = seconds_before + time.perf_counter() - started
            finite = fitness[np.isfinite(fitness)]
            generation = Generation(
                progress=progress,
                candidates=candidates,
                fitness=fitness,
                species=Counter(species.tolist()),
                best=float(fitness[best_of(fitness)]),
                mean=float((finite / len(finite)).sum()) if len(finite) else np.nan,
                favourite=favourite,
                verdict=verdict,
            )
            for observer in observers:
                observer(generation)
    return progress


def _crown(progress: Progress, verdict: Verdict, candidates: Any, index: int, species: int) -> None:
    """One that solves the task outranks any that does not."""
    old = progress.champion
    if old is None or _standing(verdict.solves, verdict.fitness) > _standing(
        old.solves, old.fitness
    ):
        progress.champion = Champion(
            candidates.select([index]) if hasattr(candidates, "select") else candidates[index],
            verdict.fitness,
            progress.generation,
            species,
            verdict.solves,
        )


def _standing(solves: bool, fitness: float) -> tuple[bool, bool, float]:
    return solves, fitness == fitness, fitness
