"""The evolution strategy on the weights of a dense network."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neuroevo.network.dense import DenseNetworks, DenseShape
from neuroevo.search.es import EsSettings, EvolutionStrategy
from neuroevo.search.focus import focused_gradient
from neuroevo.search.strategy import Clues, Slope, Trials, stored_count
from neuroevo_envs.errors import InputError

MAX_POPULATION_BYTES = 2 * 1024**3
TYPICAL_ACTIVE_INPUTS = 32


class DenseEs:
    """With switches, each expert has a search of its own, and generations take turns: the first
    improves expert 0, the second expert 1, and so on round. Weights that an episode never used
    would otherwise drift at random, and undo what they had learnt."""

    _turn: int
    _attempt: int
    _recent: list[float]  # each generation's median fitness
    _searches: list[EvolutionStrategy]

    def __init__(
        self,
        settings: EsSettings,
        inputs: int,
        outputs: int,
        population: int,
        seed: int,
        exact_fitness: bool,
        switches: Sequence[int] = (),
    ) -> None:
        if settings.memory > settings.hidden:
            raise InputError(f"es.memory cannot exceed es.hidden, which is {settings.hidden}.")
        self._shape = DenseShape(inputs, settings.hidden, settings.memory, outputs)
        if (size := 4 * self._shape.size * population) > MAX_POPULATION_BYTES:
            raise InputError(
                f"The population would take {size / 1024**3:.0f} GiB, and the limit is "
                f"{MAX_POPULATION_BYTES // 1024**3}. Lower --population or es.hidden."
            )
        self._switches = np.array(switches, np.int64)
        self._settings, self._population = settings, population
        self._seed, self._exact_fitness = seed, exact_fitness
        self._start(0)

    def ask(self) -> DenseNetworks:
        active, count = self._searches[self._turn], len(self._searches)
        weights = active.ask(count)
        weights[active.population :] = [search.average for search in self._searches]
        experts = np.tile(active.population + np.arange(count), (active.population, 1))
        experts[:, self._turn] = np.arange(active.population)
        return DenseNetworks(weights, experts, self._switches, self._shape)

    def tell(self, fitness: np.ndarray, clues: Clues | None = None) -> None:
        search = self._searches[self._turn]
        if isinstance(clues, Trials):
            total = np.zeros_like(search.centre)
            clues = Slope(
                focused_gradient(clues, search.noise, search.offsets(), self._shape, total)
            )
        search.tell(fitness, clues)
        self._turn = (self._turn + 1) % len(self._searches)
        if self._settings.restart_generations and self._has_stalled(fitness):
            self._start(self._attempt + 1)

    def favourite(self, fitness: np.ndarray) -> int:
        return self._searches[self._turn].favourite(fitness)

    def forget_fitness(self) -> None:
        self._recent = []

    def state(self) -> dict[str, Any]:
        searches = [search.state() for search in self._searches]
        return {
            "turn": self._turn,
            "attempt": self._attempt,
            "recent": self._recent,
            "searches": searches,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self._start(stored_count(state, "attempt"))
        self._recent = [float(value) for value in state["recent"]]
        for search, stored in zip(self._searches, state["searches"], strict=True):
            search.restore(stored)
        self._turn = stored_count(state, "turn") % len(self._searches)

    def _start(self, attempt: int) -> None:
        settings, rng = self._settings, np.random.default_rng([self._seed, attempt])
        self._searches = [
            EvolutionStrategy(
                settings,
                self._first_weights(settings.first_outputs, rng),
                self._population,
                int(rng.integers(2**63)),
                self._exact_fitness,
            )
            for _ in range(len(self._switches) + 1)
        ]
        self._attempt, self._turn = attempt, 0
        self._recent = []

    def _has_stalled(self, fitness: np.ndarray) -> bool:
        """Whether a span of generations has gained less than its own noise over the span before.
        Later attempts get longer spans, so a task that is only slow is left alone in the end."""
        span = self._settings.restart_generations * len(self._searches) * (2 + self._attempt) // 2
        finite = fitness[np.isfinite(fitness)]
        self._recent.append(float(np.median(finite)) if len(finite) else np.nan)
        if len(self._recent) < 2 * span:
            return False
        before, after = np.array(self._recent[-2 * span :]).reshape(2, span)
        del self._recent[:-span]
        return bool(after.mean() - before.mean() < np.sqrt((before.var() + after.var()) / span))

    def _first_weights(self, biases: Sequence[float], rng: np.random.Generator) -> np.ndarray:
        shape, weights = self._shape, np.zeros(self._shape.size)
        first, second = shape.layers(weights)
        # Small where inputs are many: most of them will not matter, and would only be noise.
        spread = shape.inputs**-0.5 if shape.inputs <= TYPICAL_ACTIVE_INPUTS else 0.02
        first[: shape.inputs] = rng.normal(0, spread, (shape.inputs, shape.hidden))
        second[:-1] = rng.normal(0, 0.5 * shape.hidden**-0.5, (shape.hidden, shape.outputs))
        second[-1, : len(biases)] = biases[: shape.outputs]
        return weights
