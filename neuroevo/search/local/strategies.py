"""Searches over any kind of candidate: random, hill climbing, annealing and a genetic algorithm.

The caller brings a `Space`, which knows how to make and vary candidates.
"""

import math
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from neuroevo.search.strategy import NO_INFO, Info, Strategy, best_of, comparable

Rng = np.random.Generator


class Space(Protocol):
    """Candidates are arrays or plain values, so that they can be stored. None is ever changed."""

    def draw(self, rng: Rng) -> Any: ...

    def mutate(self, candidate: Any, rng: Rng, generation: int) -> Any: ...


class MatingSpace(Space, Protocol):
    def cross(self, mother: Any, father: Any, rng: Rng) -> Any: ...


class RandomSearch(Strategy):
    """Every candidate is a fresh draw. The others start like this, and then breed from parents."""

    def __init__(self, space: Any, population: int, seed: Any) -> None:
        self.space = space
        self.population = population
        self.rng = np.random.default_rng(seed)
        self.generation = 0
        self.parents: list[Any] = []
        self.parents_fitness: list[float] = []
        self._candidates = [space.draw(self.rng) for _ in range(population)]

    def ask(self) -> list[Any]:
        return self._candidates

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        self._choose_parents(self._candidates, comparable(fitness, self.population))
        self.generation += 1
        self._candidates = [self._child() for _ in range(self.population)]

    def state(self) -> dict[str, Any]:
        return {
            "rng": self.rng.bit_generator.state,
            "generation": self.generation,
            "parents": self.parents,
            "fitness": self.parents_fitness,
            "candidates": self._candidates,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.rng.bit_generator.state, self.generation = state["rng"], int(state["generation"])
        self.parents = list(state["parents"])
        self.parents_fitness = list(state["fitness"])
        self._candidates = list(state["candidates"])

    def _choose_parents(self, candidates: list[Any], fitness: np.ndarray) -> None:
        pass

    def _child(self) -> Any:
        return self.space.draw(self.rng)


class HillClimbing(RandomSearch):
    """Moves to the best neighbour unless it is worse. Taking equals lets it cross a plateau."""

    def _choose_parents(self, candidates: list[Any], fitness: np.ndarray) -> None:
        best = best_of(fitness)
        if not self.parents or self._accepts(float(fitness[best]), self.parents_fitness[0]):
            self.parents = [candidates[best]]
            self.parents_fitness = [float(fitness[best])]

    def _accepts(self, new: float, old: float) -> bool:
        return new >= old

    def _child(self) -> Any:
        return self.space.mutate(self.parents[0], self.rng, self.generation)


class Annealing(HillClimbing):
    """Also takes a worse neighbour, ever more rarely. It cools by generations, not by budget."""

    def __init__(self, space: Space, population: int, seed: Any, temperature: float = 0.2) -> None:
        super().__init__(space, population, seed)
        self._temperature = temperature

    def _accepts(self, new: float, old: float) -> bool:
        temperature = self._temperature / math.sqrt(1 + self.generation)
        return new >= old or self.rng.random() < math.exp((new - old) / temperature)


class Genetic(RandomSearch):
    """The best of parents and children live on, and mate in pairs that tournaments choose."""

    space: MatingSpace

    def _choose_parents(self, candidates: list[Any], fitness: np.ndarray) -> None:
        pool = candidates + self.parents
        scores = np.concatenate([fitness, self.parents_fitness])
        kept = np.argsort(-scores, kind="stable")[: self.population]
        self.parents = [pool[one] for one in kept]
        self.parents_fitness = scores[kept].tolist()

    def _child(self) -> Any:
        winners = self.rng.integers(len(self.parents), size=(2, 3)).min(axis=1)
        child, father = (self.parents[one] for one in winners)
        if self.rng.random() < 0.5:
            child = self.space.cross(child, father, self.rng)
        return self.space.mutate(child, self.rng, self.generation)


SEARCHES: dict[str, type[RandomSearch]] = {
    "random": RandomSearch,
    "hill": HillClimbing,
    "annealing": Annealing,
    "genetic": Genetic,
}
