"""What a run comes to, and what users should be told about how it got there."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuroevo.rollout.evaluator import Tally
from neuroevo.runs.agent import describe_score
from neuroevo.runs.curves import learning_curves
from neuroevo.runs.folder import Run
from neuroevo.search.progress import Progress
from neuroevo.search.registry import how_it_learns
from neuroevo.training.final_test import Verdict
from neuroevo.training.notebook import result_html
from neuroevo.training.task import Task

log = logging.getLogger(__name__)

NOTABLE_IDLING = 0.05  # the share of idle episodes above which the user is warned


@dataclass(frozen=True)
class Result:
    """The result of `train` or `resume`. Scores are NaN where none could be measured.

    It stands for its run wherever a run folder is asked for, as in `neuroevo.watch(result)`.
    """

    run: Path  # the run's folder
    solved: bool  # whether the champion has solved the task, also in the final test
    best_fitness: float  # the saved champion's mean return in the final test
    standard_error: float  # the standard error of `best_fitness`; 0 where luck has no part
    validation_fitness: float  # the mean return by which the champion was chosen
    achievement: str  # what it did in the final test, in words such as "wins the level"
    generations: int  # the number of generations that were finished
    evaluations: int  # the number of candidates that were scored
    steps: int  # the steps that count against a budget, with those that a cache has spared
    frames: int  # the steps that training really simulated
    seconds: float  # the time of training, without compiling
    algorithm: str  # the name of the run's algorithm
    learner: str  # the algorithm that made the champion
    learner_scores: dict[str, float]  # with `auto`, the best validation score of each learner
    samples: bool  # whether the champion draws its choices by chance
    solved_generation: int | None  # the generation that solved the task, if `solved`
    threshold: float | None  # the mean return that counts as solved, if there is one
    test_seeds: list[int]  # the seeds of the final test's episodes

    @classmethod
    def of(
        cls,
        run: Path,
        final: Progress,
        verdict: Verdict | None,
        algorithm: str,
        threshold: float | None,
    ) -> "Result":
        """The result of a run. Without a `verdict` of the final test, it has no score."""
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
            learner=(final.champion and final.champion.learner) or algorithm,
            learner_scores=dict(final.learner_scores),
            samples=bool(final.champion and final.champion.candidate.samples),
            solved_generation=final.solved_generation if solved else None,
            threshold=threshold,
            test_seeds=tested.test_seeds.tolist() if tested else [],
        )

    @property
    def score(self) -> str:
        """`best_fitness` in words, with its standard error."""
        return describe_score(self.best_fitness, self.standard_error, len(self.test_seeds))

    def __fspath__(self) -> str:
        return str(self.run)

    def _repr_html_(self) -> str:
        run = Run(self.run)
        ending = f"{'Solved' if self.solved else 'Stopped'} after {self.generations:,} generations"
        if not run.champion_file.exists():
            return result_html(f"{ending}.", np.zeros(0))
        words = f"{ending} ({self.seconds:.1f} s). The champion's fitness is {self.score}."
        words += f" It was made by {how_it_learns(self.learner)}." * bool(self.learner_scores)
        return result_html(words, learning_curves(run).best_so_far)


def announce_doubts(final: Progress, tally: Tally, task: Task, max_ticks: int) -> None:
    """Logs a warning for each thing that may have held training back, such as idle players."""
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
