"""Turns episodes' returns into fitness. An episode with no finite return has failed."""

import math

import numpy as np

from neuroevo.rollout.jobs import IDLE

IDLING_COST = 1e-9  # only enough to break a tie


def mean_return(outcomes: np.ndarray) -> np.ndarray:
    """Of each row. NaN, which ranks last, where any episode failed."""
    with np.errstate(invalid="ignore", over="ignore"):
        means = outcomes["reward"].sum(axis=-1) / outcomes.shape[-1]
    return np.where(np.isfinite(means), means, np.nan)


def fitness_on_a_draw(outcomes: np.ndarray) -> np.ndarray:
    """As `mean_return`, for episodes that are one generation's draw of many. A seed on which all
    failed ranks nobody and is left out; any other failure counts as worse than the worst return."""
    finite = np.isfinite(outcomes["reward"])
    if finite.all() or not finite.any():
        return mean_return(outcomes)
    counted = np.where(finite, outcomes["reward"], failure_value(outcomes["reward"]))
    return np.where(finite.any(axis=1), counted[:, finite.any(axis=0)].mean(axis=1), np.nan)


def idling_penalty(outcomes: np.ndarray) -> np.ndarray | float:
    """Of each row. Of two players with one return, the one that keeps playing is the better."""
    idles = outcomes["status"] == IDLE
    return IDLING_COST * idles.mean(axis=-1) if idles.any() else 0.0


def failure_value(returns: np.ndarray) -> float:
    """As far below the worst finite return as the best is above it."""
    finite = returns[np.isfinite(returns)]
    return float(finite.min() - (np.ptp(finite) or 1)) if len(finite) else math.nan


def mean_and_error(returns: np.ndarray, failure: float) -> tuple[float, float]:
    """A failed episode counts as `failure`, or as worse if these returns call for that."""
    finite = np.isfinite(returns)
    if not finite.any():
        return -math.inf, 0.0
    with np.errstate(invalid="ignore", over="ignore"):
        counted = np.where(finite, returns, np.fmin(failure, failure_value(returns)))
        error = counted.std(ddof=1) / np.sqrt(len(counted)) if len(counted) > 1 else math.inf
        return float(counted.mean()), float(error)
