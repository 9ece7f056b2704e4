"""The two oldest methods: a threshold on one property, and the perceptron."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neuroevo.classify.data.dataset import Examples
from neuroevo.classify.methods.learner import Lesson, Stepwise
from neuroevo.classify.networks import Cuts, Layers
from neuroevo.classify.networks.arithmetic import log_softmax
from neuroevo.classify.networks.cuts import measure, properties
from neuroevo.classify.networks.layers import Layer
from neuroevo_envs.errors import InputError, suggest
from neuroevo_envs.jit import inline, kernel

EXAMPLES_PER_STEP = 10_000
STEEPNESSES = 1.5 ** np.arange(-6, 14)  # of the sigmoid, in deviations of the scores


def ranked_cuts(
    examples: Examples, classes: int, columns: Sequence[str] = (), only: str | None = None
) -> list[tuple[Cuts, float]]:
    """The thresholds for each property with their accuracy on `examples`, the best first."""
    boxes = properties(examples.x.shape[1:], columns)
    found = []
    if only is not None and only not in boxes:
        raise InputError(f"There is no property '{only}'. {suggest(only, boxes)}")
    for name in boxes if only is None else [only]:
        values = measure(examples.x, boxes[name])
        cuts = Cuts.fit(name, boxes[name], values, examples.y, classes)
        labels = cuts.log_shares.argmax(axis=1)[cuts.thresholds.searchsorted(values)]
        found.append((cuts, float(np.mean(labels == examples.y))))
    return sorted(found, key=lambda pair: -pair[1])


class Threshold(Stepwise):
    cumulative = True

    def __init__(self, lesson: Lesson) -> None:
        super().__init__(lesson, {})

    def step(self) -> tuple[Any, float]:
        examples, classes, intake, *_ = self.lesson
        return ranked_cuts(examples, classes, intake.features, self.settings.measure)[0]

    def take(self, candidate: Any) -> None:
        pass

    def network(self, candidates: Any, index: int) -> Cuts:
        return candidates[0][0]

    @property
    def finished(self) -> bool:
        return self.steps > 0


class Perceptron(Stepwise):
    """The model is the average of all weights so far, which settles where the weights never do."""

    compiles = True

    def __init__(self, lesson: Lesson) -> None:
        x = lesson.examples.x
        shape = (lesson.classes, x[0].size + 1)
        super().__init__(lesson, {"weights": np.zeros(shape), "total": np.zeros(shape)})
        self._sample = lesson.examples.sample(2000)
        self._shift = self._sample.x.mean(axis=0, dtype=float).astype(np.float32)
        spread = (self._sample.x - self._shift).std(axis=None if x.ndim == 4 else 0, dtype=float)
        self._scale = np.ones(x[0].size) / np.where(spread > 0, spread, 1)

    def step(self) -> tuple[Any, float]:
        x, y = self.lesson.examples
        chosen = self.lesson.rng(self.steps).integers(len(y), size=EXAMPLES_PER_STEP)
        weights = self.arrays["weights"].copy()
        total = self.arrays["total"].copy()
        rows = x.reshape(len(y), -1)
        shift = self._shift.ravel()
        mistakes = _correct(rows, y, chosen, shift, self._scale, weights, total)
        return {"weights": weights, "total": total}, 1 - mistakes / len(chosen)

    def network(self, candidates: Any, index: int) -> Layers:
        total = candidates[0][0]["total"]
        x, y = self._sample
        weights = (total[:, :-1] * self._scale).T
        bias = total[:, -1]
        scores = (x - self._shift).reshape(len(y), -1) @ weights + bias
        gains = STEEPNESSES / (scores.std() or 1)
        gain = max(gains, key=lambda one: log_softmax(one * scores)[np.arange(len(y)), y].sum())
        return Layers(self._shift, (Layer.of(gain * weights, gain * bias),))


@kernel
def _correct(
    x: np.ndarray,
    y: np.ndarray,
    chosen: np.ndarray,
    shift: np.ndarray,
    scale: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
) -> int:
    """After each mistake, reweight toward the right class and away from the one that won. `total`
    gains the weights as they stood at each example. Returns the number of mistakes."""
    inputs = np.ones(weights.shape[1])
    scores = np.zeros(len(weights))
    mistakes = 0
    total += len(chosen) * weights
    for turn, example in enumerate(chosen):
        scores[:] = weights[:, -1]
        for cell in range(len(shift)):
            inputs[cell] = (x[example, cell] - shift[cell]) * scale[cell]
            for label in range(len(weights)):
                scores[label] += weights[label, cell] * inputs[cell]
        guess = int(scores.argmax())
        if guess != y[example]:
            mistakes += 1
            _reweight(weights, y[example], guess, inputs, 1)
            _reweight(total, y[example], guess, inputs, len(chosen) - turn)
    return mistakes


@inline
def _reweight(weights: np.ndarray, right: int, wrong: int, inputs: np.ndarray, times: int) -> None:
    for cell in range(len(inputs)):
        weights[right, cell] += times * inputs[cell]
        weights[wrong, cell] -= times * inputs[cell]
