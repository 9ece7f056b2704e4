"""CMA-ES (Hansen and Ostermeier, 2001) on the weights of fixed layers, by the `cmaes` library.

A large network gets the separable form, with a diagonal covariance (Ros and Hansen, 2008).
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from neuroevo.network.dense.network import DenseNetworks
from neuroevo.search.layers import first_weights, shape_for, weights_of
from neuroevo.search.registry import LAYER_SETTINGS, POPULATION_SETTINGS, Brief, NetworkStrategy
from neuroevo.search.restarts import RestartRule
from neuroevo.search.standardising import RunningStandard
from neuroevo.search.strategy import (
    NO_INFO,
    Info,
    StrictSettings,
    best_of,
    comparable,
    ranks,
    stored_count,
)
from neuroevo_envs.errors import InputError

# What changes in the library's optimiser. The rest follows from its size and population.
_CHANGING = ("_mean", "_sigma", "_C", "_B", "_D", "_p_sigma", "_pc", "_g")
SIGMA_RANGE = (1e-8, 1e4)  # of the first one; outside it the search has converged or diverged
MAX_COVARIANCE_BYTES = 2 * 1024**3
WORKING_MATRICES = 6  # as large as the covariance, while it is decomposed


class CmaSettings(StrictSettings):
    """The settings under `cma.`."""

    sigma: float = Field(
        default=0.5, gt=0, le=100, description="The deviation of the first samples"
    )
    most_full: int = Field(
        default=200,
        ge=0,
        description="A network with more weights gets a diagonal covariance",
    )
    restart_generations: int = Field(
        default=60,
        ge=0,
        description="Start afresh if exact fitness sets no record for so long; 0: never",
    )


class Cma(NetworkStrategy):
    """CMA-ES. The first candidate is the distribution's mean, and the others are samples."""

    settings_class = CmaSettings
    standardises = True
    reads = (*POPULATION_SETTINGS, *LAYER_SETTINGS, "es.first_outputs")
    defaults: ClassVar[Mapping[str, Any]] = {"population": 25}
    _restart_rule: RestartRule

    def __init__(self, brief: Brief, settings: Any) -> None:
        if settings.population < 5:
            raise InputError(f"CMA-ES needs a population of 5 or more, not {settings.population}.")
        self._brief = brief
        self._settings = settings
        self._shape = shape_for(brief, settings.es, settings.population)
        size = self._shape.size
        self._is_full = size <= settings.cma.most_full
        needed = 8 * WORKING_MATRICES * size**2
        if self._is_full and needed > MAX_COVARIANCE_BYTES:
            raise InputError(
                f"A full covariance of {size:,} weights would take {needed / 1024**3:.1f} GiB, and "
                f"the limit is {MAX_COVARIANCE_BYTES // 1024**3}. Set cma.most_full below {size:,} "
                "for a diagonal one, or lower es.hidden."
            )
        self._standard = RunningStandard(brief.inputs, is_off=bool(brief.start))
        self._start(0)

    @classmethod
    def for_task(cls, brief: Brief, settings: Any) -> "Cma":
        return cls(brief, settings)

    def ask(self) -> DenseNetworks:
        return self._standard.networks(self._vectors, self._shape)

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        fitness = comparable(fitness, len(self._vectors))
        self._standard.note(info)
        own = self._settings.cma
        rule = self._restart_rule
        rule.note_best(float(fitness.max()))
        with _one_thread():
            self._library.tell(list(zip(self._vectors[1:], -ranks(fitness[1:]), strict=True)))
        state = vars(self._library)
        spread = state["_sigma"] * np.sqrt(np.abs(state["_C"]).max()) / own.sigma
        has_stalled = self._brief.exact_fitness and rule.has_stalled(own.restart_generations)
        if has_stalled or not SIGMA_RANGE[0] < spread < SIGMA_RANGE[1]:
            self._start(self._attempt + 1)
        else:
            self._sample()

    def best_candidate(self, fitness: np.ndarray) -> int:
        """Where fitness is noisy, the best-scoring sample is mostly just the luckiest."""
        return best_of(fitness) if self._brief.exact_fitness else 0

    def forget_fitness(self) -> None:
        self._restart_rule = RestartRule()

    def state(self) -> dict[str, Any]:
        library = vars(self._library)
        return {
            "attempt": self._attempt,
            "record": self._restart_rule.record,
            "stalled": self._restart_rule.waited,
            "library": {name: library[name] for name in _CHANGING if name in library},
            **self._standard.state(),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self._start(stored_count(state, "attempt"))
        self._standard.restore(state)
        library = vars(self._library)
        stored = state["library"]
        for name in library.keys() & _CHANGING:
            if (
                np.shape(stored[name]) != np.shape(library[name])
                or not np.isfinite(stored[name]).all()
            ):
                raise ValueError(f"'{name}' does not fit the network")
            library[name] = np.array(stored[name], float)[()]
        library["_g"] = stored_count(stored, "_g")
        self._restart_rule.record = float(state["record"])
        self._restart_rule.waited = stored_count(state, "stalled")
        self._sample()

    def _start(self, attempt: int) -> None:
        import cmaes

        from neuroevo.search.cma.full_covariance import FullCma

        settings = self._settings
        start = self._brief.start
        if start and not attempt:
            mean = weights_of(start, self._shape).astype(float)
        else:
            rng = np.random.default_rng([settings.seed, attempt])
            mean = first_weights(self._shape, settings.es, rng)
        kind = FullCma if self._is_full else cmaes.SepCMA
        self._library: Any = kind(mean, settings.cma.sigma, population_size=settings.population - 1)
        self._attempt = attempt
        self.forget_fitness()
        self._sample()

    def _sample(self) -> None:
        library = self._library
        rng = np.random.default_rng([self._settings.seed, self._attempt, library.generation])
        library.reseed_rng(int(rng.integers(2**32)))
        with _one_thread():
            if self._is_full:
                samples = library.samples()
            else:
                samples = [library.ask() for _ in range(library.population_size)]
        self._vectors = np.array([library.mean, *samples])


def _one_thread() -> Any:
    """Keeps BLAS to one thread. Its last bits, and so the run, would depend on their number."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
