"""What a run comes to, and what users should be told about how it got there."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

from neuroevo.rollout.evaluator import Tally
from neuroevo.runs.agent import describe_score
from neuroevo.search.progress import Progress
from neuroevo.training.final_test import Verdict
from neuroevo.training.task import Task

log = logging.getLogger(__name__)

NOTABLE_IDLING = 0.05  # of the episodes


@dataclass(frozen=True)
class Result:
    """The result of `train` or `resume`. Scores are NaN where none could be measured."""

    run: Path
    solved: bool
    best_fitness: float  # the saved champion's mean return in the final test
    standard_error: float  # of that; 0 where luck has no part
    validation_fitness: float  # by which the champion was chosen
    achievement: str  # in the final test and the game's own terms, such as "wins the level"
    generations: int
    evaluations: int
    steps: int  # as the budget counts them: with those that a cache has spared
    frames: int  # the steps that training really simulated
    seconds: float
    algorithm: str
    learner: str  # the algorithm that made the champion
    solved_generation: int | None
    threshold: float | None
    test_seeds: list[int]  # of the final test's episodes

    @classmethod
    def of(
        cls,
        run: Path,
        final: Progress,
        verdict: Verdict | None,
        algorithm: str,
        threshold: float | None,
    ) -> "Result":
        """Without a `verdict` there was no final test, and so there is no score."""
        tested = verdict.agent if verdict and verdict.agent.is_tested else None
        solved = bool(verdict and verdict.solves and final.solved)
        return cls(
            run=run,
            solved=solved,
            best_fitness=tested.fitness if tested else math.nan,
            standard_error=tested.standard_error if tested else math.nan,
            validation_fitness=final.champion.fitness if final.champion else math.nan,
            achievement=tested.achievement if tested else "",
            generations=final.generation,
            evaluations=final.evaluations,
            steps=final.steps,
            frames=final.frames,
            seconds=final.seconds,
            algorithm=algorithm,
            learner=algorithm,
            solved_generation=final.solved_generation if solved else None,
            threshold=threshold,
            test_seeds=tested.test_seeds.tolist() if tested else [],
        )

    @property
    def score(self) -> str:
        """`best_fitness` in words, with its standard error."""
        return describe_score(self.best_fitness, self.standard_error, len(self.test_seeds))


def announce_doubts(final: Progress, tally: Tally, task: Task, max_ticks: int) -> None:
    """Tells of what may have held training back."""
    of_all = f"of {tally.episodes:,} episodes"
    if tally.idle > NOTABLE_IDLING * tally.episodes:
        log.warning(
            f"Players were idle in {tally.idle:,} {of_all}: they did nothing, or repeated moves "
            "that change nothing. Those were ended early, so as not to eat the budget."
        )
    if tally.cut and not task.known_limit:
        log.warning(
            f"The safety limit of {max_ticks:,} steps cut {tally.cut:,} {of_all} short. "
            "Raise it with --set max_ticks=N."
        )
    if tally.failed:
        log.warning(f"{tally.failed:,} {of_all} had no finite return, and counted as failures.")
    if final.unvalidated and final.generation and not task.settings.steps:
        log.warning(
            "The time ran out while generation %d's candidate was being validated, so the champion "
            "was chosen on fewer episodes than usual.",
            final.generation,
        )
