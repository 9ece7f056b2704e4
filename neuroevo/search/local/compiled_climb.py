"""Hill climbing on a few integers, for searches too short and too many to go through Python."""

import numpy as np

from neuroevo_envs.jit import inline
from neuroevo_envs.randomness import below

# Genes are in groups that change together. One with no `step` is a choice, with no neighbours.
GENE_RANGE = np.dtype([("low", "i8"), ("high", "i8"), ("step", "i8"), ("group", "i8")])


@inline
def propose(
    best: np.ndarray, ranges: np.ndarray, turn: int, turns: int, rng: np.ndarray, out: np.ndarray
) -> None:
    """The first half of the turns are fresh draws. The rest vary one group of the best so far."""
    fresh = 2 * turn < turns
    group = below(rng, ranges[len(ranges) - 1].group + 1)
    for index in range(len(ranges)):
        gene = ranges[index]
        if fresh or (gene.group == group and gene.step == 0):
            out[index] = gene.low + below(rng, gene.high - gene.low + 1)
        elif gene.group == group:
            moved = best[index] + below(rng, 2 * gene.step + 1) - gene.step
            out[index] = min(max(moved, gene.low), gene.high)
        else:
            out[index] = best[index]
