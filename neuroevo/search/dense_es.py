"""The evolution strategy on the weights of a dense network."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neuroevo.network.dense import DenseNetworks, DenseShape
from neuroevo.search.es import EsSettings, EvolutionStrategy
from neuroevo.search.strategy import Clues
from neuroevo_envs.errors import InputError

MAX_POPULATION_BYTES = 2 * 1024**3
TYPICAL_ACTIVE_INPUTS = 32


class DenseEs:
    """With switches, each expert has a search of its own, and generations take turns: the first
    improves expert 0, the second expert 1, and so on round. Weights that an episode never used
    would otherwise drift at random, and undo what they had learnt."""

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
        rng = np.random.default_rng(seed)
        self._searches = [
            EvolutionStrategy(
                settings,
                self._first_weights(settings.first_outputs, rng),
                population,
                int(rng.integers(2**63)),
                exact_fitness,
            )
            for _ in range(len(switches) + 1)
        ]
        self._turn = 0

    def ask(self) -> DenseNetworks:
        active, count = self._searches[self._turn], len(self._searches)
        weights = active.ask(count)
        weights[active.population :] = [search.average for search in self._searches]
        experts = np.tile(active.population + np.arange(count), (active.population, 1))
        experts[:, self._turn] = np.arange(active.population)
        return DenseNetworks(weights, experts, self._switches, self._shape)

    def tell(self, fitness: np.ndarray, clues: Clues | None = None) -> None:
        self._searches[self._turn].tell(fitness)
        self._turn = (self._turn + 1) % len(self._searches)

    def species(self) -> np.ndarray:
        return self._searches[self._turn].species()

    def favourite(self, fitness: np.ndarray) -> int:
        return self._searches[self._turn].favourite(fitness)

    def state(self) -> dict[str, Any]:
        return {"turn": self._turn, "searches": [search.state() for search in self._searches]}

    def restore(self, state: Mapping[str, Any]) -> None:
        for search, stored in zip(self._searches, state["searches"], strict=True):
            search.restore(stored)
        self._turn = int(state["turn"]) % len(self._searches)

    def _first_weights(self, biases: Sequence[float], rng: np.random.Generator) -> np.ndarray:
        shape, weights = self._shape, np.zeros(self._shape.size)
        first, second = shape.layers(weights)
        # Small where inputs are many: most of them will not matter, and would only be noise.
        spread = shape.inputs**-0.5 if shape.inputs <= TYPICAL_ACTIVE_INPUTS else 0.02
        first[: shape.inputs] = rng.normal(0, spread, (shape.inputs, shape.hidden))
        second[:-1] = rng.normal(0, 0.5 * shape.hidden**-0.5, (shape.hidden, shape.outputs))
        second[-1, : len(biases)] = biases[: shape.outputs]
        return weights
