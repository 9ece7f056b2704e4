"""Keeps the best genome for each place where an episode has ended, and says which to try next.

The fittest player often stands at a dead end, and the way on starts from one that got less far.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuroevo.search.neat.genomes import Genomes, Ports
from neuroevo.search.strategy import stored_array

ENTRY = np.dtype([("place", "<i8"), ("fitness", "<f8"), ("tries", "<i8")])
MAX_PLACES = 256


class Frontier:
    def __init__(self) -> None:
        self.entries = np.zeros(0, ENTRY)  # fittest first
        self.genes: list[np.ndarray] = []  # of each; most stay from one generation to the next

    def update(self, genomes: Genomes, fitness: np.ndarray, places: np.ndarray) -> bool:
        """Returns whether any place is new."""
        known = len(self.entries)
        lengths = np.concatenate([[len(genes) for genes in self.genes], genomes.lengths()])
        places = np.concatenate([self.entries["place"], places])
        fitness = np.concatenate([self.entries["fitness"], fitness])
        order = np.lexsort((lengths, -fitness))
        _, firsts, groups = np.unique(places[order], return_index=True, return_inverse=True)
        tries = np.zeros(len(firsts), np.int64)
        tries[groups[order < known]] = self.entries["tries"][order[order < known]]
        by_fitness = np.argsort(firsts)[:MAX_PLACES]
        best = order[firsts[by_fitness]]
        self.entries = np.zeros(len(best), ENTRY)
        self.entries["place"], self.entries["fitness"] = places[best], fitness[best]
        self.entries["tries"] = tries[by_fitness]
        self.genes = [
            self.genes[one] if one < known else genomes.genes_of(one - known).copy()
            for one in best.tolist()
        ]
        return len(best) > known

    def choose(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Strongly favours the fittest, until they have been tried many times."""
        rank, tries = 1.0 + np.arange(len(self.entries)), 1.0 + self.entries["tries"]
        weights = 1 / (rank * rank * rank * tries * tries)
        bounds = weights.cumsum()
        chosen = bounds.searchsorted(rng.random(count) * bounds[-1])
        np.add.at(self.entries["tries"], chosen, 1)
        return chosen

    def state(self) -> dict[str, Any]:
        return {"entries": self.entries, "genomes": Genomes.of(self.genes)._asdict()}

    def restore(self, state: Mapping[str, Any], ports: Ports) -> None:
        genomes = Genomes.from_stored(state["genomes"], ports)
        self.genes = [genomes.genes_of(index) for index in range(genomes.size)]
        self.entries = stored_array(state, "entries", ENTRY, genomes.size)
        if (self.entries["tries"] < 0).any():
            raise ValueError("a place has been tried a negative number of times")
