"""What lets the engine's loop drive a method, whether it evolves or not."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from neuroevo.classify.data.dataset import Examples, Intake
from neuroevo.classify.networks import Network
from neuroevo.classify.settings import ClassifierSettings
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import NO_INFO, Info, Strategy, stored_count


class Lesson(NamedTuple):
    examples: Examples
    classes: int
    intake: Intake
    settings: ClassifierSettings
    threads: Executor
    workers: int

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *purpose])


class Learner(ABC):
    strategy: Strategy
    check_every = 1  # generations between validations
    compiles = False
    unit = "step"  # of the loop, as people see it; only a method that evolves has generations
    cumulative = False  # if so, the latest network is always the one to keep, and it has an end

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.settings = lesson.settings

    @abstractmethod
    def evaluate(self, candidates: Any, generation: int) -> Scores: ...

    @abstractmethod
    def network(self, candidates: Any, index: int) -> Network: ...

    @property
    def finished(self) -> bool:
        return False

    def running(self) -> AbstractContextManager[None]:
        """Entered while it learns, for settings of a library that must be put back afterwards."""
        return nullcontext()

    def restore(self, state: Mapping[str, Any], network: Network) -> None:
        self.strategy.restore(state)


class Stepwise(Learner):
    """A method with one candidate a generation: what it has after its next step. A step changes
    nothing until it is taken, so it can be interrupted at any time."""

    def __init__(self, lesson: Lesson, first: dict[str, np.ndarray]) -> None:
        super().__init__(lesson)
        self.strategy = _Steps(self)
        self.steps = 0
        self.arrays = first

    @abstractmethod
    def step(self) -> tuple[Any, float]:
        """(the candidate, its fitness on the examples that it learnt from)"""

    def take(self, candidate: Any) -> None:
        self.arrays = candidate

    def evaluate(self, candidates: Any, generation: int) -> Scores:
        return Scores(np.array([candidates[0][1]], float))


class _Steps(Strategy):
    def __init__(self, learner: Stepwise) -> None:
        self._learner = learner
        self._next: list[tuple[Any, float]] = []

    def ask(self) -> list[tuple[Any, float]]:
        self._next = self._next or [self._learner.step()]
        return self._next

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        self._learner.take(self.ask()[0][0])
        self._next = []
        self._learner.steps += 1

    def state(self) -> dict[str, Any]:
        return {"steps": self._learner.steps, "arrays": self._learner.arrays}

    def restore(self, state: Mapping[str, Any]) -> None:
        for name, first in self._learner.arrays.items():
            stored = state["arrays"][name]
            if (stored.shape, stored.dtype) != (first.shape, first.dtype):
                raise ValueError(f"'{name}' does not fit the network")
            self._learner.arrays[name] = stored
        self._learner.steps = stored_count(state, "steps")
