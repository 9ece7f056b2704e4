"""Groups genomes into species by compatibility distance."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuroevo.search.neat.genomes import Genomes
from neuroevo.search.neat.settings import NeatSettings
from neuroevo.search.strategy import stored_array, stored_count
from neuroevo_envs.jit import inline, kernel

SPECIES = np.dtype([("number", "<i8"), ("best", "<f8"), ("stale", "<i8")])
# A threshold that is far off must cost neither quadratic time nor many generations.
MOST_SPECIES_PER_TARGET = 2
THRESHOLD_STEP = 1.1
THRESHOLD_RANGE = (1e-3, 20.0)


class Speciation:
    def __init__(self, threshold: float) -> None:
        self.threshold = float(np.clip(threshold, *THRESHOLD_RANGE))
        self.table = np.zeros(0, SPECIES)
        self.rows = np.zeros(0, np.int64)  # each genome's row of `table`
        self.next_number = 1

    def regroup(
        self, genomes: Genomes, kept: np.ndarray, hints: np.ndarray, settings: NeatSettings
    ) -> None:
        """`kept` are the rows that live on, and the first genomes represent them. A genome that has
        a hint is first tried against that representative, which is nearly always right."""
        limit = max(len(kept), MOST_SPECIES_PER_TARGET * settings.target_species)
        self.rows, count = _assign(
            genomes, len(kept), hints, self.threshold, settings.weight_distance, limit
        )
        self.table = _renew(self.table, kept, count, self.next_number)
        self.next_number += count - len(kept)
        step = THRESHOLD_STEP ** int(np.sign(len(self.table) - settings.target_species))
        self.threshold = min(max(self.threshold * step, THRESHOLD_RANGE[0]), THRESHOLD_RANGE[1])

    def state(self) -> dict[str, Any]:
        return dict(vars(self))

    def restore(self, state: Mapping[str, Any], population: int) -> None:
        self.threshold = float(state["threshold"])
        self.next_number = stored_count(state, "next_number")
        self.table = stored_array(state, "table", SPECIES)
        self.rows = stored_array(state, "rows", np.int64, population)
        if not np.array_equal(np.unique(self.rows), np.arange(len(self.table))):
            raise ValueError("the species do not match their members")


@inline
def distance(genes: np.ndarray, others: np.ndarray, weight_distance: float) -> float:
    """The share of genes that do not match, plus the mean difference in weight of those that do."""
    at = other_at = matching = 0
    difference = 0.0
    while at < len(genes) and other_at < len(others):
        gene = genes[np.uint64(at)]
        other = others[np.uint64(other_at)]
        same = gene.innovation == other.innovation
        matching += same
        difference += same * abs(gene.weight - other.weight)
        at += gene.innovation <= other.innovation
        other_at += gene.innovation >= other.innovation
    unmatched = (len(genes) + len(others) - 2 * matching) / max(len(genes), len(others), 1)
    return unmatched + weight_distance * difference / max(matching, 1)


@kernel
def _assign(
    genomes: Genomes,
    count: int,
    hints: np.ndarray,
    threshold: float,
    weight_distance: float,
    limit: int,
) -> tuple[np.ndarray, int]:
    rows = np.zeros(len(genomes.starts) - 1, np.int64)
    founders = np.arange(limit)
    for member in range(len(rows)):
        genes = genomes.genes[genomes.starts[member] : genomes.starts[member + 1]]
        nearest = np.inf
        hint = hints[member] if member < len(hints) else 0
        for step in range(count):
            row = (hint + step) % count
            founder = founders[row]
            others = genomes.genes[genomes.starts[founder] : genomes.starts[founder + 1]]
            apart = distance(genes, others, weight_distance)
            if apart < nearest:
                nearest = apart
                rows[member] = row
            if apart < threshold:
                break
        if nearest >= threshold and count < limit:
            rows[member] = count
            founders[count] = member
            count += 1
    return rows, count


@kernel
def _renew(old: np.ndarray, kept: np.ndarray, count: int, number: int) -> np.ndarray:
    table = np.zeros(count, SPECIES)
    for row in range(count):
        if row < len(kept):
            table[row] = old[kept[row]]
        else:
            table[row].number, table[row].best = number + row - len(kept), -np.inf
    return table
