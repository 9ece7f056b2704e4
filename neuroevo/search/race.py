"""`auto`: evolution and a gradient learner both start, and steps go to the one that earns them.

Each generation belongs to one of them, and they share nothing. Whose turn it is follows only from
the steps that each has taken and the returns that it got for them, so a seed fixes the race.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from neuroevo.search.layers import Hidden
from neuroevo.search.progress import Standing
from neuroevo.search.registry import (
    LAYER_SETTINGS,
    POPULATION_SETTINGS,
    Brief,
    NetworkStrategy,
    find_algorithm,
)
from neuroevo.search.strategy import NO_INFO, Info, StrictSettings, stored_array

EVOLUTION = "ars"
GRADIENT = "ppo"
# Parts of a learner's steps so far. Its level is its mean return in the first, and its gain is how
# far that lies above its mean return in the second.
LATELY = (0.75, 1.0)
EARLIER = (0.25, 0.5)
MOST_POINTS = 256  # of a curve that are kept
UNPRICED = 2.0**62  # evolution's clock, until it is known what its first generation may cost


class RaceSettings(StrictSettings):
    """The settings under `auto.`."""

    least_share: float = Field(
        default=0.1,
        gt=0,
        le=0.5,
        description="The share of the steps that a learner gets when it is far behind",
    )
    ppo_hidden: Hidden = Field(
        default=[64, 64], description="The hidden units of `ppo`, unless you set `es.hidden`"
    )


class Curve(NamedTuple):
    """One learner's returns over its own steps, as running totals from zero."""

    steps: np.ndarray = np.zeros(1)
    totals: np.ndarray = np.zeros(1)  # of each generation's return times its steps

    def after(self, steps: int, score: float) -> "Curve":
        """With one more generation. One without a return counts as much as those before it."""
        if not abs(score) < 1e200:
            score = self.mean(*LATELY) if self.steps[-1] else 0.0
        ends, totals = self
        if len(ends) > MOST_POINTS:
            ends = np.linspace(0, ends[-1], MOST_POINTS // 2)
            totals = np.interp(ends, *self)
        return Curve(
            np.append(ends, ends[-1] + steps), np.append(totals, totals[-1] + steps * score)
        )

    def mean(self, first: float, last: float) -> float:
        """The mean return between these shares of its steps."""
        bounds = np.array([first, last]) * self.steps[-1]
        before, after = np.interp(bounds, self.steps, self.totals)
        return float((after - before) / (bounds[1] - bounds[0]))


def shares_of(curves: list[Curve], least: float) -> np.ndarray:
    """The share of the next steps that each of two learners is to get.

    The one behind gets half for as long as it gains enough to close the gap, and less as the gap
    outgrows its gain. It also gets half if the leader has stopped gaining.
    """
    if not all(curve.steps[-1] for curve in curves):
        return np.full(2, 0.5)
    levels = np.array([curve.mean(*LATELY) for curve in curves])
    gains = np.maximum(levels - [curve.mean(*EARLIER) for curve in curves], 0)
    behind = int(levels.argmin())
    gap = float(np.ptp(levels))
    share = min(max(gains[behind] / gap, least), 0.5) if gap and gains[1 - behind] else 0.5
    return np.array([1 - share, share] if behind else [share, 1 - share])


class Race(NetworkStrategy):
    """Hands each generation to one of its `contestants`.

    Each has a clock, which a generation moves on by its steps over the learner's share. The one
    whose clock is behind goes next.
    """

    is_race = True
    settings_class = RaceSettings
    reads = (*POPULATION_SETTINGS, *LAYER_SETTINGS, "es.first_outputs", EVOLUTION, GRADIENT)
    # The gradient already takes small and careful steps, so evolution begins with large ones.
    defaults: ClassVar[Mapping[str, Any]] = {
        **find_algorithm(EVOLUTION).defaults,
        "ars": {"starts_wide": True},
    }

    def __init__(self, brief: Brief, settings: Any) -> None:
        self.contestants = {
            EVOLUTION: find_algorithm(EVOLUTION).for_task(brief, settings),
            GRADIENT: find_algorithm(GRADIENT).for_task(brief, _for_gradient(settings)),
        }
        self._least_share = settings.auto.least_share
        self._curves = [Curve(), Curve()]
        self._clocks = np.zeros(2)
        self._episodes = settings.population * settings.episodes  # in a generation of evolution

    @classmethod
    def for_task(cls, brief: Brief, settings: Any) -> "Race":
        return cls(brief, settings)

    @classmethod
    def prepare(cls, settings: Any, chosen: Mapping[str, Any], brief: Brief) -> dict[str, Any]:
        """Layers that the user or an agent has given hold for both."""
        changes = find_algorithm(EVOLUTION).prepare(settings, chosen, brief)
        is_given = brief.start or "hidden" in chosen.get("es", {})
        if is_given or settings.es.memory > [*np.ravel(settings.auto.ppo_hidden), 0][0]:
            changes["auto"] = settings.auto.model_dump() | {"ppo_hidden": settings.es.hidden}
        return changes

    @classmethod
    def stand_in(cls, brief: Brief, settings: Any) -> NetworkStrategy | None:
        return find_algorithm(GRADIENT).stand_in(brief, _for_gradient(settings))

    @property
    def learner(self) -> str:  # type: ignore[override]
        return list(self.contestants)[self._turn]

    @property
    def is_ending(self) -> bool:  # type: ignore[override]
        return self.contestants[self.learner].is_ending

    def expect_long_episodes(self) -> None:
        """A population that wanders about could spend a whole budget on its first generation. So
        the gradient goes first, and shows how long episodes are. Evolution begins when its least
        share has paid for a generation of them. A race that has begun stays as it is."""
        if not self._clocks.any():
            self._clocks[0] = UNPRICED

    def ask(self) -> Any:
        return self.contestants[self.learner].ask()

    def best_candidate(self, fitness: np.ndarray) -> int:
        return self.contestants[self.learner].best_candidate(fitness)

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        turn = self._turn
        name = self.learner
        steps = max(info["steps"], 1)
        score = float(fitness[self.best_candidate(fitness)])
        self.contestants[name].tell(fitness, info)
        self._clocks[turn] += steps / shares_of(self._curves, self._least_share)[turn]
        if self._clocks[0] == UNPRICED:
            length = self.contestants[GRADIENT].lesson().episode_decisions
            self._clocks[0] = self._episodes * length / self._least_share
        curve = self._curves[turn] = self._curves[turn].after(steps, score)
        self.standing = Standing(name, int(curve.steps[-1]), score)

    def forget_fitness(self) -> None:
        self._curves = [Curve(), Curve()]
        for contestant in self.contestants.values():
            contestant.forget_fitness()

    def state(self) -> dict[str, Any]:
        curves = [curve._asdict() for curve in self._curves]
        own = {"curves": curves, "clocks": self._clocks.copy()}
        return own | {name: contestant.state() for name, contestant in self.contestants.items()}

    def restore(self, state: Mapping[str, Any]) -> None:
        for name, contestant in self.contestants.items():
            contestant.restore(state[name])
        self._clocks = stored_array(state, "clocks", float, 2)
        for turn, stored in zip(range(2), state["curves"], strict=True):
            steps = stored_array(stored, "steps", float)
            if not len(steps) or not 0 <= steps[-1] < math.inf:
                raise ValueError("a learner's steps are impossible")
            self._curves[turn] = Curve(steps, stored_array(stored, "totals", float, len(steps)))

    @property
    def _turn(self) -> int:
        return int(self._clocks.argmin())


def _for_gradient(settings: Any) -> Any:
    layers = settings.es.model_copy(update={"hidden": settings.auto.ppo_hidden})
    return settings.model_copy(update={"es": layers})
