"""A dense network, trained by scikit-learn's gradients."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from neuroevo.classify.methods.learner import Lesson, Stepwise
from neuroevo.classify.networks import Layers
from neuroevo.classify.networks.projection import Projection

UPDATES_PER_STEP = 100
BATCH = 128
LEARNING_RATE = 0.003
PENALTY = 0.01
AVERAGING = 0.8
PARTS = ("first", "second", "first bias", "second bias")


class Backprop(Stepwise):
    """Each step is a fit of its own from the last one's weights, since scikit-learn has no public
    way to save its optimiser. A running average of the weights smooths out the restarts."""

    def __init__(self, lesson: Lesson) -> None:
        self._projection = Projection.fit(lesson.examples.x, lesson.settings.components)
        self._inputs = self._projection.apply(lesson.examples.x)
        self._labels = lesson.examples.y
        self._batch = min(BATCH, len(self._labels))
        self._library = MLPClassifier(
            (lesson.settings.hidden,),
            alpha=PENALTY,
            learning_rate_init=LEARNING_RATE,
            n_iter_no_change=10**9,
            warm_start=True,
        )
        firsts = np.unique(self._labels, return_index=True)[1]
        first = self._fit(self._inputs[firsts], self._labels[firsts], 1, lesson.rng(0))
        super().__init__(lesson, first | {f"mean {name}": first[name] for name in PARTS})

    def step(self) -> tuple[Any, float]:
        weights = [self.arrays[name].copy() for name in PARTS]
        self._library.coefs_, self._library.intercepts_ = weights[:2], weights[2:]
        epochs = -(-UPDATES_PER_STEP * self._batch // len(self._labels))
        new = self._fit(self._inputs, self._labels, epochs, self.lesson.rng(self.steps + 1))
        kept = min(AVERAGING, self.steps / (self.steps + 3))
        means = {
            f"mean {name}": kept * self.arrays[f"mean {name}"] + (1 - kept) * new[name]
            for name in PARTS
        }
        return new | means, -self._library.loss_

    def network(self, candidates: Any, index: int) -> Layers:
        first, second, first_bias, bias = (candidates[0][0][f"mean {name}"] for name in PARTS)
        if self.lesson.classes == 2:  # the library has one output for two classes
            second = second * [-0.5, 0.5]
            bias = bias * [-0.5, 0.5]
        return self._projection.before((first, first_bias), (second, bias))

    def _fit(
        self, x: np.ndarray, y: np.ndarray, epochs: int, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        seed = int(rng.integers(2**32))
        batch = min(self._batch, len(y))
        self._library.set_params(max_iter=epochs, random_state=seed, batch_size=batch)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            warnings.filterwarnings("error", "Training interrupted")  # it would swallow Ctrl-C
            self._library.fit(x, y)
        return dict(zip(PARTS, self._library.coefs_ + self._library.intercepts_, strict=True))
