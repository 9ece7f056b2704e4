"""The one loop that runs any strategy to a budget."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.kinds import sampling
from neuroevo.runtime.clock import Clock, OutOfBudget
from neuroevo.runtime.interrupts import Interrupts, asked_to_finish
from neuroevo.search.checkpointing import Checkpointer
from neuroevo.search.progress import BestCandidate, Generation, Progress, Validation
from neuroevo.search.strategy import NO_INFO, Info, Strategy, best_of
from neuroevo_envs.errors import require_number

DEFAULT_SECONDS = 300.0


@dataclass(frozen=True)
class Budget:
    """Where to stop. No strategy reads it, so it changes nothing else."""

    generations: int | None = None  # in all, resumed or not
    seconds: float | None = None  # from the first generation of this search
    keep_going: bool = False  # past "solved"
    # Of the environment, in all. Whoever plays the episodes holds the search to it.
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.generations is not None:
            require_number("generations", self.generations, 1, 10**9)
        if self.seconds is not None:
            require_number("time", self.seconds, 0.001, 10**9)

    @property
    def time_limit(self) -> float | None:
        """The seconds that the search may take. Without any budget there is a default."""
        return self.seconds or (None if self.generations or self.steps else DEFAULT_SECONDS)

    def is_spent(self, progress: Progress, seconds: float) -> bool:
        """Whether to stop, after so many seconds of this search."""
        return bool(
            (progress.solved and not self.keep_going)
            or (self.generations and progress.generation >= self.generations)
            or (self.time_limit and seconds >= self.time_limit)
        )


class Scores(NamedTuple):
    """What an objective has found out about one generation."""

    fitness: np.ndarray
    frames: int = 0  # ticks simulated
    info: Info = NO_INFO
    outcomes: Any = None  # whatever else validation needs to know of each candidate
    in_returns: bool = True  # false if fitness has another scale than validation, as in a drill
    steps: int = 0  # as a budget counts them, with those that a cache has spared
    penalties: np.ndarray | float = 0.0  # that only break ties
    samples: bool = False  # whether the candidates, which are networks, chose by chance

    def players(self, candidates: Any) -> Any:
        """The generation's candidates, as they played."""
        return sampling(candidates) if self.samples else candidates

    @property
    def ranked(self) -> np.ndarray:
        """The fitness that a strategy is told."""
        return self.fitness - self.penalties if np.ndim(self.penalties) else self.fitness


Evaluate = Callable[..., Scores]  # (candidates, the generation's number)
# Says what a generation's best candidate is really worth, or None to pass over it. It gets the
# search as it was before the generation.
Validate = Callable[[BestCandidate, Scores, Progress], Validation | None]
Callback = Callable[[Generation], object]  # one that returns True stops the search


def take_at_its_word(best: BestCandidate, scores: Scores, so_far: Progress) -> Validation:
    """The validation for a search whose fitness needs no check."""
    return Validation(float(scores.fitness[best.index]))


def search(
    strategy: Strategy,
    evaluate: Evaluate,
    budget: Budget,
    *,
    validate: Validate = take_at_its_word,
    callbacks: Sequence[Callback] = (),
    checkpointer: Checkpointer | None = None,
    progress: Progress | None = None,
    interrupts: Interrupts | None = None,
    until: Callable[[], bool] = lambda: False,
    unit: str = "generation",
    mishaps: tuple[type[BaseException], ...] = (OutOfBudget,),
) -> Progress:
    """Runs a strategy until its budget is spent, a callback stops it, or `until` is true.

    However this ends, `strategy` and `progress` are as they were after the last whole
    generation, and `checkpointer` has saved them. If one of the `mishaps` ends a validation, its
    generation is kept, and marked as overdue.
    """
    progress = progress or Progress()
    interrupts = interrupts or Interrupts()
    checkpointer = checkpointer or Checkpointer()
    clock = Clock()
    seconds_before = progress.seconds
    stopped = False
    try:
        while not (
            stopped
            or until()
            or progress.overdue
            or budget.is_spent(progress, progress.seconds - seconds_before)
            or (progress.generation and asked_to_finish())
        ):
            candidates = strategy.ask()
            species = strategy.species()
            number = progress.generation + 1
            scores = evaluate(candidates, number)
            index = strategy.best_candidate(scores.ranked)
            training = float(scores.fitness[index]) if scores.in_returns else None
            own_species = int(species[index]) if len(species) else 0
            best = BestCandidate(
                candidates=scores.players(candidates),
                index=index,
                generation=number,
                species=own_species,
                training=training,
                learner=strategy.learner,
                is_last=strategy.is_ending,
            )
            validation = None
            mishap = None
            try:
                validation = validate(best, scores, progress)
            except mishaps as error:
                mishap = error
            with interrupts.held():
                checkpointer.has_unsaved = False  # a strategy that fails halfway must not be saved
                strategy.tell(scores.ranked, scores.info)
                progress.take_generation(best)
                progress.overdue = mishap is not None
                progress.evaluations += len(scores.fitness)
                progress.frames += scores.frames
                progress.steps += scores.steps
                if validation:
                    progress.take_validation(best, validation)
                progress.seconds = seconds_before + clock.seconds
                generation = _record(progress, best, scores, species, validation, unit)
                generation = generation._replace(standing=strategy.standing)
                checkpointer.after(generation)
            if mishap and not isinstance(mishap, OutOfBudget):
                raise mishap
            answers = [callback(generation) for callback in callbacks]
            # Not any truthy value: a callback that ends in `file.write(...)` returns a count.
            stopped = any(answer is True or answer is np.True_ for answer in answers)
    finally:
        with interrupts.held():
            checkpointer.save()
    return progress


def finite_mean(values: np.ndarray) -> float:
    """The mean of the finite values, or NaN if there are none."""
    finite = values[np.isfinite(values)]
    return float((finite / len(finite)).sum()) if len(finite) else np.nan


def _record(
    progress: Progress,
    best: BestCandidate,
    scores: Scores,
    species: np.ndarray,
    validation: Validation | None,
    unit: str,
) -> Generation:
    fitness = scores.fitness.copy()
    fitness.flags.writeable = False
    return Generation(
        number=progress.generation,
        best=float(fitness[best_of(fitness)]),
        mean=finite_mean(fitness),
        fitness=fitness,
        candidates=best.candidates,
        best_index=best.index,
        validation=validation,
        champion=progress.champion,
        solved=progress.solved,
        evaluations=progress.evaluations,
        steps=progress.steps,
        frames=progress.frames,
        seconds=progress.seconds,
        species=MappingProxyType(Counter(species.tolist())),
        unit=unit,
        overdue=progress.overdue,
        in_returns=scores.in_returns,
    )
