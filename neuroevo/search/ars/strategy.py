"""Augmented Random Search behind ask and tell.

Pairs of candidates lie on opposite sides of a centre. The centre moves along the directions of the
best pairs, each weighed by the difference of its two scores, over the deviation of those scores.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from neuroevo.network.dense.network import DenseNetworks, DenseShape
from neuroevo.search.ars import policies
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
from neuroevo.search.standardising import Standard
from neuroevo.search.strategy import NO_INFO, Info, best_of, finite, stored_array, stored_count
from neuroevo_envs.errors import InputError

WIDEST = 3.0  # the most by which a perturbation should move an output
SPREAD = 2.0  # a generation's deviations lie between sigma over this and sigma times this
NARROWING = 0.92  # of sigma each generation, since wide pairs lead by their variance alone
# The least sigma, as a share of how far a typical weight has moved. Where the largest output
# chooses, only that ratio matters.
LEAST_RELATIVE = 0.15
# Candidates lie on a plateau if their scores deviate by less than this share of all that has been
# gained. Where actions are amounts, sigma then widens, and may reach a better gait.
PLATEAU = 0.6
WIDENING = 1.4
BOLD = 0.4  # the least sigma in every second attempt, as a share of the widest
# Where it selects: how many parents there are, and by what factors hidden units' weights are
# perturbed further and start larger.
SELECTED = 2
HIDDEN_REACH = 3.0
SHARP = 3.0
SHORT_EPISODE = 32  # steps
# Hidden units that choose in longer episodes: their least sigma as a share of the widest, their
# fewest episodes, and how many times as long as others they may gain nothing.
CAREFUL = 0.25
CAREFUL_EPISODES = 4
CAREFUL_PATIENCE = 3
AVERAGING = 0.95  # the share of the average that a generation keeps, at most
NOISY_PATIENCE = 5  # how many times as long it waits where noise may hide a gain
_DIRECTIONS, _FEATURES, _TIES = range(3)


class Ars(NetworkStrategy):
    """Augmented Random Search, from a linear policy at zero.

    The first candidate is the centre or, where actions are choices, its moving average, which
    lacks the jitter of single steps. If the population is even, the second is the centre.

    These rules are the same for every environment, and stand in for the paper's tuning:

    - Inputs are standardised by all that the population has seen (`policies`).
    - The first generation tries a wide range of deviations, and then sigma follows the best pairs.
    - Candidates play more episodes where one measures mostly luck (`noise`).
    - A bonus for surviving is left out of the ranking (`survival`).
    - A stall gives a linear policy hidden units. The next starts it afresh, by turns with wide
      perturbations.
    """

    need = Need.EPISODES
    settings_class = ArsSettings
    reads = (*POPULATION_SETTINGS, *LAYER_SETTINGS)
    defaults: ClassVar[Mapping[str, Any]] = {"population": 17, "episodes": 1, "es": {"hidden": 0}}
    _shape: DenseShape
    _centre: np.ndarray
    _average: np.ndarray
    _travelled: float  # the length of all steps, in root mean square over the weights
    _sigma: float  # zero until a generation has tried all deviations
    _restart_rule: RestartRule  # since the start or the growth

    def __init__(self, brief: Brief, settings: Any) -> None:
        if settings.population < 3:
            raise InputError(f"ars needs a population of 3 or more, not {settings.population}.")
        self._brief = brief
        self._own = settings.ars
        self._seed = settings.seed
        self._population = settings.population
        self._pairs = (settings.population - 1) // 2
        self._episodes = settings.episodes, max(settings.episodes, settings.ars.most_episodes)
        self._first_shape = shape_for(brief, settings.es, 2 * settings.population)
        self._grown = policies.grown_shape(self._first_shape, self._own.growth)
        self._can_grow = bool(self._own.growth and not self._first_shape.hidden)
        self._input_sums = np.zeros((3, brief.inputs))
        self._noise = Noise(settings.episodes)
        self._generation = 0
        self._attempt = 0
        self._is_short = False
        self._first_score = math.nan
        self._start()
        if brief.start:
            self._centre = self._average = weights_of(brief.start, self._shape).astype(float)
            self._sigma = self._own.sigma

    @classmethod
    def for_task(cls, brief: Brief, settings: Any) -> "Ars":
        return cls(brief, settings)

    @classmethod
    def prepare(cls, settings: Any, chosen: Mapping[str, Any], brief: Brief) -> dict[str, Any]:
        """Turns off the rules that would change the episodes or layers that the user chose."""
        fixed = {"most_episodes": settings.episodes} if "episodes" in chosen else {}
        fixed |= {"growth": 0} if "hidden" in chosen.get("es", {}) else {}
        return {"ars": settings.ars.model_dump() | fixed | chosen.get("ars", {})}

    def episodes(self) -> int:
        fewest, most = self._episodes
        fewest = max(fewest, min(CAREFUL_EPISODES * self._is_careful, most))
        return max(fewest, self._noise.episodes_at(self._generation, most))

    def ask(self) -> DenseNetworks:
        vectors = np.tile(self._centre, (self._population, 1))
        vectors[0] = self._average
        moves = self._moves() * self._reaches()
        vectors[-2 * self._pairs :: 2] += moves
        vectors[1 - 2 * self._pairs :: 2] -= moves
        return DenseNetworks.of(
            Standard.of(self._input_sums).fold(vectors, self._shape), self._shape
        )

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        scores = np.array(finite(fitness - self._own.survival_discount * survival_pay(info)))
        if not self._generation:
            self._first_score = float(scores[0])
        self._step(scores[-2 * self._pairs :].reshape(-1, 2))
        if "input_sums" in info:
            self._input_sums = self._input_sums + info["input_sums"]
            if self._brief.start and not self._generation:  # it has to go on playing as it did
                self._centre = (
                    Standard.of(self._input_sums).inverse().fold(self._centre, self._shape)
                )
        if "returns" in info and not self._brief.exact_fitness:
            steps = int(info["lengths"].sum())
            self._noise = self._noise.after(info["returns"], steps, *self._episodes)
        self._is_short = "lengths" in info and bool(info["lengths"].mean() <= SHORT_EPISODE)
        age = len(self._restart_rule.means)
        kept = min(AVERAGING, age / (age + 10)) * (self._brief.chooses and not self._selects)
        self._average = kept * self._average + (1 - kept) * self._centre
        self._generation += 1
        self._restart_rule.note_mean(finite_mean(np.array(finite(fitness))))
        if self._has_stalled():
            self._move_on()

    def best_candidate(self, fitness: np.ndarray) -> int:
        return best_of(fitness) if self._brief.exact_fitness else 0

    def forget_fitness(self) -> None:
        self._restart_rule = RestartRule()

    def state(self) -> dict[str, Any]:
        return {
            "generation": self._generation,
            "attempt": self._attempt,
            "has_grown": self._shape is self._grown,
            "centre": self._centre,
            "average": self._average,
            "is_short": self._is_short,
            "first_score": self._first_score,
            "sigma": self._sigma,
            "travelled": self._travelled,
            "levels": np.array(self._restart_rule.means, float),
            "input_sums": self._input_sums.ravel(),
            "noise": np.array(self._noise, float),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self._generation = stored_count(state, "generation")
        self._attempt = stored_count(state, "attempt")
        self._shape = self._grown if state["has_grown"] else self._first_shape
        self._centre = stored_array(state, "centre", float, self._shape.size)
        self._average = stored_array(state, "average", float, self._shape.size)
        self._is_short = bool(state["is_short"])
        self._first_score = float(state.get("first_score", math.nan))
        self._sigma = float(state["sigma"])
        self._travelled = float(state["travelled"])
        self._restart_rule.means = stored_array(state, "levels", float).tolist()
        sums = stored_array(state, "input_sums", float, 3 * self._brief.inputs)
        self._input_sums = sums.reshape(3, -1)
        self._noise = Noise(*stored_array(state, "noise", float, len(Noise._fields)).tolist())
        if not (np.isfinite([*self._noise, self._sigma]).all() and self._sigma >= 0):
            raise ValueError("its deviation or its estimate of noise is impossible")

    def _start(self) -> None:
        self._set_out(
            self._first_shape, policies.first_vector(self._first_shape, *self._features())
        )

    def _set_out(self, shape: DenseShape, centre: np.ndarray) -> None:
        self._shape = shape
        self._centre = centre
        self._average = centre
        self._sigma = 0.0
        self._travelled = 0.0
        self._restart_rule = RestartRule()

    def _move_on(self) -> None:
        """A linear policy grows. Any other starts afresh, and at once in its largest shape."""
        if not self._can_grow or self._shape is self._grown:
            self._attempt += 1
            self._start()
        if self._can_grow:
            self._set_out(self._grown, policies.grow(self._centre, self._grown, *self._features()))

    def _features(self) -> tuple[np.random.Generator, float]:
        return self._rng(_FEATURES), SHARP if self._brief.chooses and self._is_short else 1

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, 0, purpose, self._generation])

    @property
    def _widest(self) -> float:
        return max(WIDEST / self._shape.heights[0] ** 0.5, self._own.sigma)

    def _deviations(self) -> np.ndarray:
        """The standard deviation of each pair's perturbation."""
        if not self._sigma:
            return np.geomspace(self._own.sigma, self._widest, self._pairs)
        return self._sigma * SPREAD ** np.linspace(-1, 1, self._pairs + 2)[1:-1]

    def _moves(self) -> np.ndarray:
        directions = self._rng(_DIRECTIONS).standard_normal((self._pairs, self._shape.size))
        return directions * self._deviations()[:, None]

    @property
    def _selects(self) -> bool:
        """Whether it steps to its best candidates, and not along a gradient.

        Choices make fitness a staircase. In short episodes its stairs are so wide that hidden
        units get off one only by following a lucky candidate.
        """
        return self._brief.chooses and bool(self._shape.hidden) and self._is_short

    @property
    def _is_careful(self) -> bool:
        return self._brief.chooses and bool(self._shape.hidden) and not self._is_short

    def _step(self, scores: np.ndarray) -> None:
        """Moves the centre, and adapts sigma. `scores` has a row for each pair."""
        if not np.ptp(scores):  # nothing nearby plays differently, so look further
            self._sigma = min(SPREAD * self._sigma or self._widest, self._widest)
            return
        with np.errstate(over="ignore", invalid="ignore"):
            is_flat = scores.std() < PLATEAU * (scores.mean() - self._first_score)
        is_flat = is_flat and self._sigma and not self._brief.chooses
        count = max(1, round(self._own.top * self._pairs))
        best = self._best(scores.max(axis=1), count)
        deviations = np.log(self._deviations())
        if self._sigma:
            self._move(self._weights(scores, best))
            # Wider pairs stand out better from noise.
            pull = 1 / NARROWING if self._noise.drowns_signal else NARROWING
            sigma = pull * self._sigma * np.exp(deviations[best].mean() - deviations.mean())
        else:  # a step along the widest directions would be hard to take back
            sigma = np.exp(deviations[best[: max(1, count // 2)]].mean()) / SPREAD
        least = max(self._own.sigma, LEAST_RELATIVE * self._travelled)
        share = max(
            2 * BOLD * self._selects, BOLD * (self._attempt % 2), CAREFUL * self._is_careful
        )
        least = max(least, share * self._widest)
        self._sigma = float(min(max(sigma, least) * (WIDENING if is_flat else 1), self._widest))

    def _best(self, scores: np.ndarray, count: int) -> np.ndarray:
        """The indices of the best scores. Ties go by chance, not by the order of deviations."""
        order = self._rng(_TIES).permutation(len(scores))
        return order[np.argsort(-scores[order], kind="stable")[:count]]

    def _weights(self, scores: np.ndarray, best: np.ndarray) -> np.ndarray:
        """How much each pair's move counts in the step."""
        shares = np.zeros(scores.shape)
        if self._selects:
            shares.flat[self._best(scores.ravel(), SELECTED)] = 1 / SELECTED
        else:
            kept = scores[best] / (np.abs(scores[best]).max() or 1)
            shares[best] = self._own.step * kept / (len(best) * (kept.std() or 1))
        return shares[:, 0] - shares[:, 1]

    def _move(self, weights: np.ndarray) -> None:
        step = (weights[:, None] * self._moves()).sum(axis=0)
        self._centre = self._centre + step * self._reaches()
        self._travelled = float(np.hypot(self._travelled, np.sqrt(np.mean(step**2))))

    def _reaches(self) -> np.ndarray:
        return policies.reaches(self._centre, self._shape, HIDDEN_REACH if self._selects else 1)

    def _has_stalled(self) -> bool:
        patience = patience_in(self._attempt, self._own.patience)
        waits = NOISY_PATIENCE * (CAREFUL_PATIENCE if self._is_careful else 1)
        return self._restart_rule.has_stalled(patience, patience * (2 if self._selects else waits))
