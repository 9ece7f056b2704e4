"""Reads a run's learning curves from its tables."""

from typing import NamedTuple

import numpy as np

from neuroevo.runs.folder import Run


class Curves(NamedTuple):
    """A run's learning curves, each with one score for each generation."""

    champion: np.ndarray  # the champion's validation score
    # The best score in training so far, or the champion's if training has another scale. Validation
    # comes only now and then, so this is what shows the climb.
    best_so_far: np.ndarray
    mean: np.ndarray | None  # the mean fitness; None if it has another scale, or two learners do


def learning_curves(run: Run) -> Curves:
    """Reads a run's curves. The run may still be training."""
    champion = champion_curve(run)
    best, mean = run.history.numbers("best", "mean")
    training, validation = run.details.numbers("training", "validation")
    settings = run.read_settings()
    is_drilled = settings.es.retakes and settings.algorithm == "es"
    lacks_training_score = (np.isnan(training) & ~np.isnan(validation)).any()
    if is_drilled or settings.shaping or lacks_training_score:
        return Curves(champion, champion, None)
    count = min(len(champion), len(mean))  # a live run writes one table before the other
    best_so_far = np.fmax.accumulate(best[:count])
    return Curves(champion[:count], best_so_far, None if run.race.path.exists() else mean[:count])


def champion_curve(run: Run) -> np.ndarray:
    """The champion's validation score after each generation.

    The last score is in no table, so it is read from the champion's file.
    """
    (curve,) = run.details.numbers("champion")
    curve[-1:] = last_score(run)
    return curve


def last_score(run: Run) -> float:
    """The champion's validation score, or its final test's if it was never validated."""
    agent = run.agent()
    return agent.fitness if np.isnan(agent.validation_fitness) else agent.validation_fitness
