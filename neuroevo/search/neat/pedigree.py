"""Who was bred from whom, for people to look at. The search itself needs none of it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from neuroevo.search.neat.breeding import NO_FATHER, UNCHANGED
from neuroevo.search.neat.genomes import Genomes
from neuroevo.search.neat.selection import Matings
from neuroevo.search.neat.settings import NeatSettings

CROSSOVER = "crossover"
MUTATION = "mutation"
REFLEX = "reflex"
COPY = "copy"
FOUNDER = "founder"
UNKNOWN = "unknown"


class Scouts(NamedTuple):
    """The children that were bred from the frontier. They follow those of the matings."""

    parents: Genomes
    mothers: np.ndarray  # for each child, an index into `parents`
    reflexes: int  # how many of the last children got a reflex


class Breeding(NamedTuple):
    """How one generation made the next."""

    genomes: Genomes
    fitness: np.ndarray
    rows: np.ndarray  # each genome's row of `species`
    species: np.ndarray  # SPECIES
    settings: NeatSettings
    children: Genomes
    matings: Matings | None = None  # None if the search started afresh
    scouts: Scouts | None = None


class Individual(NamedTuple):
    genes: np.ndarray
    generation: int | None = None  # None for one from the frontier whose birth is not known
    member: int = 0  # its place in that generation
    fitness: float | None = None  # None if it has not played
    species: int | None = None


class Birth(NamedTuple):
    child: Individual
    how: str
    parents: tuple[Individual, ...] = ()  # the mother, who is the fitter, comes first


class Standing(NamedTuple):
    """Of one species."""

    number: int
    best: float
    size: int
    breeders: int  # the rest are culled
    children: int
    stale: int  # generations without a gain


class Pedigree:
    def __init__(self, breedings: Mapping[int, Breeding]) -> None:
        """They are of consecutive generations."""
        self._breedings = breedings
        self.generation = max(breedings)
        self.latest = breedings[self.generation]

    def standings(self) -> list[Standing]:
        """Of the latest generation, best first."""
        latest = self.latest
        found = []
        matings = latest.matings
        families = matings.kept[matings.homes] if matings else np.zeros(0, np.int64)
        for row, (number, _, stale) in enumerate(latest.species.tolist()):
            fitness = latest.fitness[latest.rows == row]
            children = int((families == row).sum())
            breeders = int(np.ceil(len(fitness) * latest.settings.survival)) if children else 0
            found.append(Standing(number, fitness.max(), len(fitness), breeders, children, stale))
        return sorted(found, key=lambda one: (-one.best, not one.children))

    def individual(self, generation: int, index: int) -> Individual:
        if generation > self.generation:
            return Individual(self.latest.children.genes_of(index), generation, index)
        own = self._breedings[generation]
        species = int(own.species["number"][own.rows[index]])
        genes = own.genomes.genes_of(index)
        return Individual(genes, generation, index, float(own.fitness[index]), species)

    def birth(self, child: Individual) -> Birth:
        if child.generation is None or (before := child.generation - 1) not in self._breedings:
            return Birth(child, FOUNDER if child.generation == 1 else UNKNOWN)
        matings = self._breedings[before].matings
        scouts = self._breedings[before].scouts
        if matings is None:
            return Birth(child, FOUNDER)
        if scouts and (scout := child.member - len(matings.mothers)) >= 0:
            how = REFLEX if scout >= len(scouts.mothers) - scouts.reflexes else MUTATION
            parent = self._find(scouts.parents.genes_of(scouts.mothers[scout]), before)
            return Birth(child, how, (parent,))
        mother = int(matings.mothers[child.member])
        father = int(matings.fathers[child.member])
        how = {UNCHANGED: COPY, NO_FATHER: MUTATION, mother: MUTATION}.get(father, CROSSOVER)
        parents = (mother, father) if how == CROSSOVER else (mother,)
        return Birth(child, how, tuple(self.individual(before, one) for one in parents))

    def origin(self, individual: Individual) -> Birth:
        """The birth that made its genes, before any generations of being copied."""
        while (birth := self.birth(individual)).how == COPY:
            individual = birth.parents[0]
        return birth

    def _find(self, genes: np.ndarray, latest: int) -> Individual:
        """The frontier keeps genes alone, so their owner is looked for."""
        for generation in range(latest, min(self._breedings) - 1, -1):
            genomes = self._breedings[generation].genomes
            for index in np.flatnonzero(genomes.lengths() == len(genes)).tolist():
                if genomes.genes_of(index).tobytes() == genes.tobytes():
                    return self.individual(generation, index)
        return Individual(genes)
