"""What the classes that a model already has can afford to give a new one."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neuroevo.classify.data.dataset import Examples
from neuroevo.classify.fitting import hold_out_validation
from neuroevo.classify.model import Model
from neuroevo.classify.splits import split_for
from neuroevo.meta.extending.filters import Filters
from neuroevo.runs.archive import PathLike

STATISTICS_SAMPLE = 4000
BIASES = 12
# A network is surer of its training examples than of new ones, so they need the wider margin.
VALIDATION_MARGIN = 2.0
TRAINING_MARGIN = 4.0


class Witnesses(NamedTuple):
    """Examples of the old classes, as the model sees them."""

    activity: np.ndarray  # of the filters
    labels: np.ndarray
    tops: np.ndarray  # the winning output, which a new one must not beat
    right: np.ndarray
    margin: float  # in standard errors, by which a loss has to stay below what is allowed

    @classmethod
    def of(cls, filters: Filters, examples: Examples, margin: float) -> "Witnesses":
        activity = filters.activity(examples.x)
        scores = filters.outputs(activity)
        right = scores.argmax(axis=1) == examples.y
        return cls(activity, examples.y, scores.max(axis=1), right, margin)

    def biases(self, responses: np.ndarray, max_loss: float) -> tuple[np.ndarray, np.ndarray]:
        """Rising biases for an output with these `responses`, and the accuracy that each loses.
        The last is `margin` within `max_loss` points."""
        count = len(self.right)
        allowed = (math.sqrt(self.margin**2 / 4 + max_loss / 100 * count) - self.margin / 2) ** 2
        room = np.sort((self.tops - responses)[self.right]) if self.right.any() else np.zeros(1)
        lost = np.unique(np.linspace(0, min(allowed, len(room) - 1), BIASES).astype(int))
        return room[lost] - 1e-3, lost / count


class OldClasses:
    """What a model's filters and outputs do on its own data, for any number of new classes."""

    def __init__(self, model: Model, data: PathLike | None = None) -> None:
        self.model = model
        self.filters = Filters(model)
        self.split = split_for(model, data)
        train = self.split.train
        self.test = self.split.test
        if model.origin and self.split.data.digest() == model.origin.digest:
            # A network is surer of what it was trained on, so that would understate the loss.
            train, validation = hold_out_validation(train, model.settings)
        elif len(np.unique(train.y)) > 1 and self.split.data.test is not None:
            validation = train.sample(STATISTICS_SAMPLE, 1)
        else:
            validation, self.test = (
                self.test.split(0.5, 0)
                if len(self.test.y) > len(model.classes)
                else (self.test, self.test)
            )
            train = validation
        self.sample = Witnesses.of(self.filters, train.sample(STATISTICS_SAMPLE), TRAINING_MARGIN)
        self.validation = Witnesses.of(self.filters, validation, VALIDATION_MARGIN)
        self.centre, spread = self.sample.activity.mean(axis=0), self.sample.activity.std(axis=0)
        self.spread = spread + 0.1 * spread.mean() + 1e-9
        standard = (self.sample.activity - self.centre) / self.spread
        self.variances, self.axes = np.linalg.eigh(standard.T @ standard / len(standard))

    def highest_bias(self, weights: np.ndarray, max_loss: float) -> float:
        """For a new output with these weights on the filters. It must suit the training examples
        too: a small validation set says little, and a search has looked at it."""
        return min(
            one.biases(one.activity @ weights, max_loss)[0][-1]
            for one in (self.validation, self.sample)
        )

    def with_output(self, name: str, weights: np.ndarray, bias: float) -> Model:
        return replace(
            self.model,
            network=self.filters.with_output(weights, bias),
            classes=[*self.model.classes, name],
            offsets=np.append(self.model.offsets, np.float32(0)),
            training={},
        )
