"""Turns episodes' returns into fitness. An episode with no finite return has failed."""

import math

import numpy as np

from neuroevo.rollout.jobs import IDLE
from neuroevo_envs.game import WON

IDLING_COST = 1e-9  # only enough to break a tie


def mean_return(outcomes: np.ndarray) -> np.ndarray:
    """The mean return of each row. It is NaN, which ranks last, where any episode failed."""
    with np.errstate(invalid="ignore", over="ignore"):
        means = outcomes["reward"].sum(axis=-1) / outcomes.shape[-1]
    return np.where(np.isfinite(means), means, np.nan)


def fitness_on_a_draw(outcomes: np.ndarray) -> np.ndarray:
    """The fitness of each row, for episodes that are one generation's draw of many.

    A seed on which all failed ranks nobody, and is left out. Any other failure counts as worse than
    the worst return.
    """
    finite = np.isfinite(outcomes["reward"])
    if finite.all() or not finite.any():
        return mean_return(outcomes)
    counted = np.where(finite, outcomes["reward"], failure_value(outcomes["reward"]))
    return np.where(finite.any(axis=1), counted[:, finite.any(axis=0)].mean(axis=1), np.nan)


def idling_penalty(outcomes: np.ndarray) -> np.ndarray | float:
    """A tiny cost for each row, so that of two players with one return the idler ranks lower."""
    idles = outcomes["status"] == IDLE
    return IDLING_COST * idles.mean(axis=-1) if idles.any() else 0.0


def failure_value(returns: np.ndarray) -> float:
    """What a failed episode counts as: as far below the worst return as the best is above it."""
    finite = returns[np.isfinite(returns)]
    return float(finite.min() - (np.ptp(finite) or 1)) if len(finite) else math.nan


def mean_and_error(returns: np.ndarray, failure: float = math.nan) -> tuple[float, float]:
    """The mean and its standard error, with failed episodes counted.

    Each counts as the `failure_value` of these returns, or as `failure` if that is worse.
    """
    finite = np.isfinite(returns)
    if not finite.any():
        return -math.inf, 0.0
    counted = np.where(finite, returns, np.fmin(failure, failure_value(returns)))
    with np.errstate(invalid="ignore", over="ignore"):
        return float(counted.mean()), standard_error(counted) if len(counted) > 1 else math.inf


def standard_error(values: np.ndarray) -> float:
    """The standard error of the mean of two or more values."""
    with np.errstate(invalid="ignore", over="ignore"):
        return float(values.std(ddof=1) / math.sqrt(len(values)))


def share_won(outcomes: np.ndarray) -> float:
    """The share of these episodes that were won."""
    return float(np.mean(outcomes["status"] == WON))


def reaches(returns: np.ndarray, threshold: float) -> bool:
    """Whether a test's mean reaches a threshold, if failures count as worse than any return."""
    return mean_and_error(returns)[0] >= threshold
