"""NEAT behind ask and tell."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from neuroevo.network import SparseNetworks
from neuroevo.search.neat.breeding import NO_FATHER, breed, first_genomes
from neuroevo.search.neat.frontier import Frontier
from neuroevo.search.neat.genomes import Genomes, Ports
from neuroevo.search.neat.mutation import Rates
from neuroevo.search.neat.phenotype import to_networks
from neuroevo.search.neat.reflexes import add_reflexes
from neuroevo.search.neat.selection import plan_matings
from neuroevo.search.neat.settings import NeatSettings
from neuroevo.search.neat.species import Speciation
from neuroevo.search.strategy import Clues, Trails, best_of, comparable, stored_count
from neuroevo_envs.randomness import new_rng

CHILDREN_PER_PICK = 32
REAL_GAIN = 0.05  # of the record; less is only polishing, and does not put off a restart


class Neat:
    genomes: Genomes
    _best: float
    _stalled: int

    def __init__(
        self,
        settings: NeatSettings,
        inputs: int,
        outputs: int,
        population: int,
        seed: int,
        exact_fitness: bool = True,
    ) -> None:
        self.settings, self.population = settings, population
        self._exact_fitness = exact_fitness  # a noisy record says nothing about stalling
        self.ports = Ports(inputs, outputs)
        self._rates = Rates(*(getattr(settings, name) for name in Rates._fields))
        self._rng = np.random.default_rng(seed)
        self._speciation = Speciation(settings.threshold)
        self._start_afresh()

    def ask(self) -> SparseNetworks:
        return to_networks(self.genomes, self.ports)

    def species(self) -> np.ndarray:
        return self._speciation.table["number"][self._speciation.rows]

    def favourite(self, fitness: np.ndarray) -> int:
        return best_of(fitness)

    def tell(self, fitness: np.ndarray, clues: Clues | None = None) -> None:
        fitness = comparable(fitness, self.population)
        self._stalled += 1
        best = float(fitness.max())
        if best > self._best and not math.isclose(best, self._best, rel_tol=REAL_GAIN):
            self._best, self._stalled = best, 0
        if self._exact_fitness and 0 < self.settings.restart_generations <= self._stalled:
            self._start_afresh()
            return
        explorers, count = [], 0
        if isinstance(clues, Trails) and (count := int(self.settings.explore * self.population)):
            if self._frontier.update(self.genomes, fitness, clues.places):
                self._stalled = 0
            explorers = self._explore(count, clues)
        plan = plan_matings(
            fitness,
            self.genomes.lengths(),
            self._speciation,
            self.population - count,
            self.settings,
            self._rng,
        )
        representatives = self.genomes.select(plan.champions)
        self.genomes = Genomes.join(
            self._breed(self.genomes, plan.mothers, plan.fathers), *explorers
        )
        hints = np.concatenate([plan.homes, np.zeros(count, np.int64)])
        self._speciation.regroup(self.genomes, plan.kept, representatives, hints, self.settings)

    def state(self) -> dict[str, Any]:
        return {
            "rng": self._rng.bit_generator.state,
            "genomes": self.genomes._asdict(),
            "speciation": self._speciation.state(),
            "frontier": self._frontier.state(),
            "best": self._best,
            "stalled": self._stalled,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self._rng.bit_generator.state = state["rng"]
        self.genomes = Genomes.from_stored(state["genomes"], self.ports)
        if self.genomes.size != self.population:
            raise ValueError(f"it holds {self.genomes.size} genomes, not {self.population}")
        self._speciation.restore(state["speciation"], self.population)
        self._frontier.restore(state["frontier"], self.ports)
        self._best, self._stalled = float(state["best"]), stored_count(state, "stalled")

    def _start_afresh(self) -> None:
        self.genomes = first_genomes(self.population, self.ports, self._rng)
        self._frontier = Frontier()
        self._best, self._stalled = -np.inf, 0
        hints = np.zeros(self.population, np.int64)
        self._speciation.regroup(self.genomes, hints[:0], Genomes.empty(0), hints, self.settings)

    def _breed(self, parents: Genomes, mothers: np.ndarray, fathers: np.ndarray) -> Genomes:
        return breed(parents, mothers, fathers, self.ports, self._rates, self._compiled_rng())

    def _explore(self, count: int, clues: Trails) -> list[Genomes]:
        """Children of the frontier: some mutated as usual, and some with a new reflex."""
        aimed = int(self.settings.reflex * count)
        chosen = self._frontier.choose(1 + count // CHILDREN_PER_PICK, self._rng)
        entries, picks = np.unique(chosen, return_inverse=True)  # each is traced only once
        parents = Genomes.of([self._frontier.genes[entry] for entry in entries])
        mothers = np.resize(picks, count - aimed)
        children = [self._breed(parents, mothers, np.full(len(mothers), NO_FATHER))]
        networks, rng = to_networks(parents, self.ports), self._compiled_rng()
        for index, brood in enumerate(np.bincount(np.resize(picks, aimed))):
            seen = clues.trace(networks, index)
            children.append(add_reflexes(parents.genes_of(index), seen, brood, self.ports, rng))
        return children

    def _compiled_rng(self) -> np.ndarray:
        return new_rng(int(self._rng.integers(2**63)))
