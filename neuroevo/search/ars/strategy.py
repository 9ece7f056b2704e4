"""Augmented Random Search behind ask and tell.

Pairs of candidates lie on opposite sides of a centre. The centre moves along the directions of the
best pairs, each weighed by the difference of its two scores, over the deviation of those scores.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from neuroevo.network.dense.network import DenseNetworks, DenseShape
from neuroevo.search.ars.noise import Noise
from neuroevo.search.ars.settings import ArsSettings
from neuroevo.search.ars.survival import survival_pay
from neuroevo.search.layers import shape_for, weights_of
from neuroevo.search.loop import finite_mean
from neuroevo.search.registry import (
    LAYER_SETTINGS,
    POPULATION_SETTINGS,
    Brief,
    Need,
    NetworkStrategy,
)
from neuroevo.search.restarts import RestartRule, patience_in
from neuroevo.search.standardising import RunningStandard
from neuroevo.search.strategy import NO_INFO, Info, best_of, finite, stored_array, stored_count
from neuroevo_envs.errors import InputError

WIDEST = 3.0  # the most by which a perturbation should move an output
SPREAD = 2.0  # where it adapts, deviations lie between sigma over this and sigma times this
AVERAGING = 0.95  # the share of the average that a generation keeps, at most
NOISY_PATIENCE = 5  # how many times as long it waits where noise may hide a gain
_DIRECTIONS, _FEATURES, _TIES = range(3)


class Ars(NetworkStrategy):
    """Augmented Random Search, from a linear policy at zero.

    The first candidate is the centre or, where actions are choices, its moving average, which
    lacks the jitter of single steps. If the population is even, the second is the centre.

    These rules are the same for every environment, and stand in for the paper's tuning:

    - Inputs are standardised by all that the population has seen.
    - Candidates play more episodes where one measures mostly luck (`noise`).
    - A bonus for surviving is left out of the ranking (`survival`).
    - A search that stalls starts afresh, with hidden units and with wide perturbations. Their
      size then follows the best pairs.
    """

    need = Need.EPISODES
    standardises = True
    settings_class = ArsSettings
    reads = (*POPULATION_SETTINGS, *LAYER_SETTINGS)
    defaults: ClassVar[Mapping[str, Any]] = {"population": 17, "episodes": 1, "es": {"hidden": 0}}

    def __init__(self, brief: Brief, settings: Any) -> None:
        if settings.population < 3:
            raise InputError(f"ars needs a population of 3 or more, not {settings.population}.")
        self._brief = brief
        self._own = own = settings.ars
        self._seed = settings.seed
        self._population = settings.population
        self._pairs = (settings.population - 1) // 2
        self._episodes = settings.episodes, max(settings.episodes, own.most_episodes)
        self._first_shape = self._grown = shape_for(brief, settings.es, 2 * settings.population)
        if own.growth and not self._first_shape.hidden:
            self._grown = DenseShape.of(
                brief.inputs, [brief.outputs + own.growth], 0, brief.outputs
            )
        self._standard = RunningStandard(brief.inputs, is_off=bool(brief.start))
        self._noise = Noise(settings.episodes)
        self._generation = 0
        self._start(0)
        if brief.start:
            self._centre = self._average = weights_of(brief.start, self._shape).astype(float)

    @classmethod
    def for_task(cls, brief: Brief, settings: Any) -> "Ars":
        return cls(brief, settings)

    @classmethod
    def prepare(cls, settings: Any, chosen: Mapping[str, Any], brief: Brief) -> dict[str, Any]:
        """Turns off the rules that would change the episodes, layers or agent that the user
        chose."""
        fixed = {"most_episodes": settings.episodes} if "episodes" in chosen else {}
        fixed |= {"growth": 0} if "hidden" in chosen.get("es", {}) else {}
        fixed |= {"starts_wide": False} if brief.start or "sigma" in chosen.get("ars", {}) else {}
        return {"ars": settings.ars.model_dump() | fixed | chosen.get("ars", {})}

    def episodes(self) -> int:
        fewest, most = self._episodes
        return max(fewest, self._noise.episodes_at(self._generation, most))

    def ask(self) -> DenseNetworks:
        vectors = np.tile(self._centre, (self._population, 1))
        vectors[0] = self._average
        moves = self._moves()
        vectors[-2 * self._pairs :: 2] += moves
        vectors[1 - 2 * self._pairs :: 2] -= moves
        return self._standard.networks(vectors, self._shape)

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        scores = np.array(finite(fitness - self._own.survival_discount * survival_pay(info)))
        self._step(scores[-2 * self._pairs :].reshape(-1, 2))
        self._standard.note(info)
        if "returns" in info and not self._brief.exact_fitness:
            steps = int(info["lengths"].sum())
            self._noise = self._noise.after(info["returns"], steps, *self._episodes)
        age = len(self._restart_rule.means)
        kept = min(AVERAGING, age / (age + 10)) * self._brief.chooses
        self._average = kept * self._average + (1 - kept) * self._centre
        self._generation += 1
        self._restart_rule.note_mean(finite_mean(np.array(finite(fitness))))
        patience = patience_in(self._attempt, self._own.patience)
        if self.is_ending:
            self._start(self._attempt + 1)
        else:
            self.is_ending = self._restart_rule.has_stalled(patience, NOISY_PATIENCE * patience)

    def best_candidate(self, fitness: np.ndarray) -> int:
        return best_of(fitness) if self._brief.exact_fitness else 0

    def forget_fitness(self) -> None:
        self._restart_rule = RestartRule()

    def state(self) -> dict[str, Any]:
        return {
            "generation": self._generation,
            "attempt": self._attempt,
            "has_grown": self._shape is not self._first_shape,
            "is_ending": self.is_ending,
            "centre": self._centre,
            "average": self._average,
            "sigma": self._sigma,
            "levels": np.array(self._restart_rule.means, float),
            **self._standard.state(),
            "noise": np.array(self._noise, float),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self._generation = stored_count(state, "generation")
        self._attempt = stored_count(state, "attempt")
        self._shape = self._grown if state["has_grown"] else self._first_shape
        self.is_ending = bool(state.get("is_ending"))
        self._centre = stored_array(state, "centre", float, self._shape.size)
        self._average = stored_array(state, "average", float, self._shape.size)
        self._sigma = float(state["sigma"]) or self._widest / SPREAD
        self._restart_rule.means = stored_array(state, "levels", float).tolist()
        self._standard.restore(state)
        self._noise = Noise(*stored_array(state, "noise", float, len(Noise._fields)).tolist())
        if not (np.isfinite([*self._noise, self._sigma]).all() and self._sigma > 0):
            raise ValueError("its deviation or its estimate of noise is impossible")

    def _start(self, attempt: int) -> None:
        """Sets out with all outputs at zero, and with random features for hidden units."""
        self._attempt = attempt
        self.is_ending = False
        self._shape = self._grown if attempt else self._first_shape
        self._centre = self._average = np.zeros(self._shape.size)
        self._sigma = self._widest / SPREAD if self._is_wide else self._own.sigma
        self._restart_rule = RestartRule()
        rng = self._rng(_FEATURES)
        for layer in self._shape.layers(self._centre)[:-1]:
            layer[:-1] = rng.normal(0, 2 * (len(layer) - 1) ** -0.5, layer[:-1].shape)
            layer[-1] = rng.normal(0, 1, layer.shape[1])

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, 0, purpose, self._generation])

    @property
    def _is_wide(self) -> bool:
        return bool(self._attempt or self._own.starts_wide)

    @property
    def _widest(self) -> float:
        return max(WIDEST / self._shape.heights[0] ** 0.5, self._own.sigma)

    def _deviations(self) -> np.ndarray:
        """The standard deviation of each pair's perturbation."""
        # Choices change only by the ratio of a move to the weights, so theirs has to keep up.
        if self._is_wide or self._brief.chooses:
            return self._sigma * SPREAD ** np.linspace(-1, 1, self._pairs + 2)[1:-1]
        return np.full(self._pairs, self._own.sigma)

    def _moves(self) -> np.ndarray:
        directions = self._rng(_DIRECTIONS).standard_normal((self._pairs, self._shape.size))
        return directions * self._deviations()[:, None]

    def _step(self, scores: np.ndarray) -> None:
        """Moves the centre and sigma. `scores` has a row for each pair. Ties go by chance."""
        order = self._rng(_TIES).permutation(self._pairs)
        ranked = order[np.argsort(-scores.max(axis=1)[order], kind="stable")]
        best = ranked[: max(1, round(self._own.top * self._pairs))]
        kept = scores[best] / (np.abs(scores[best]).max() or 1)
        weights = self._own.step * (kept[:, 0] - kept[:, 1]) / (len(best) * (kept.std() or 1))
        self._centre = self._centre + (weights[:, None] * self._moves()[best]).sum(axis=0)
        logs = np.log(self._deviations())
        sigma = self._sigma * np.exp(logs[best].mean() - logs.mean())
        self._sigma = float(min(max(sigma, self._own.sigma), self._widest))
