"""Chooses how to scale an environment's observations, from what random play sees."""

import numpy as np

from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import Survey
from neuroevo.rollout.pools import Pool

SURVEY_TICKS = 3000
SURVEY_VALUES = 10_000_000  # fewer ticks where observations are large
UNSCALED = (np.zeros(0, np.float32), np.zeros(0, np.float32))


def measure_scaling(
    environment: Environment, pool: Pool, seed: int, max_ticks: int
) -> tuple[np.ndarray, np.ndarray]:
    """(shift, scale). It is fixed for the whole run, so a genome always means the same."""
    if environment.game and environment.game.input_scale is not None:
        scale = np.full(environment.inputs, environment.game.input_scale, np.float32)
        return UNSCALED if (scale == 1).all() else (np.zeros_like(scale), scale)
    ticks = min(SURVEY_TICKS, SURVEY_VALUES // environment.inputs)
    seen = np.ma.masked_invalid(pool.run([Survey(seed, ticks, max_ticks)])[0].astype(float))
    # The median, so that a cell which is mostly empty, or mostly floor, is mostly exactly zero.
    shift = np.ma.median(seen, axis=0).filled(0)
    # The typical distance from it, not the deviation: random play tumbles to extremes, which would
    # shrink the range in which a good player lives. An input that is seldom on has none.
    typical, extent = np.ma.median(abs(seen - shift), axis=0).filled(0), seen.ptp(axis=0).filled(0)
    spread = np.where(typical > 0, np.maximum(typical, extent / 100), extent / 4)
    first = 0
    for part in environment.observations:
        cells = slice(first, first := first + part["size"])
        if part["kind"] == "choices":
            shift[cells], spread[cells] = 0, 1
        elif part["kind"] == "image":  # pixels that random play never changed may matter later
            spread[cells] = np.ma.ptp(seen[:, cells]) / 2
    constant = spread <= np.abs(shift) * 1e-6 + 1e-30
    spread[constant] = np.maximum(np.abs(shift[constant]), 1)
    return shift.astype(np.float32), (1 / spread).astype(np.float32)
