"""Each method as a scikit-learn estimator."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from neuroevo.classify.data.dataset import Examples, Intake
from neuroevo.classify.fitting import Fit
from neuroevo.classify.settings import ClassifierSettings
from neuroevo.settings import validate
from neuroevo_envs.errors import InputError

_NOT_SETTINGS = ("image_shape", "random_state", "n_jobs")


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(ClassifierMixin, BaseEstimator):
    """X has a row an example, or is an array of pictures. Rows are pictures too if `image_shape`
    says so. Other parameters are the settings of those names, and None is their default.
    `n_jobs` is as in scikit-learn: None is one core, and -1 is all."""

    method: ClassVar[str]
    image_shape: tuple[int, ...] | None = None
    generations: int | None = None
    time: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        x, labels = validate_data(self, X, y, dtype=np.float32, order="C", allow_nd=True)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has one class, and a classifier needs two or more.")
        intake = validate(Intake, {"shape": self._shape(x.shape[1:])})
        chosen = {
            k: v for k, v in self.get_params().items() if k not in _NOT_SETTINGS and v is not None
        }
        chosen["seed"] = check_random_state(self.random_state).randint(2**31 - 1)
        chosen["workers"] = joblib.effective_n_jobs(self.n_jobs)
        settings = validate(ClassifierSettings, chosen | {"method": self.method})
        examples = Examples(x.reshape(len(x), *intake.shape), numbers.astype(np.int64))
        self.model_ = Fit(examples, [str(one) for one in self.classes_], intake, settings).run()
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float32, order="C", allow_nd=True, reset=False)
        return np.exp(self.model_.scores_of_inputs(x.reshape(len(x), *self.model_.intake.shape)))

    def predict(self, X: ArrayLike) -> np.ndarray:
        numbers = self.predict_proba(X).argmax(axis=1)
        return self.classes_[numbers]

    def _shape(self, given: tuple[int, ...]) -> tuple[int, ...]:
        shape = tuple(self.image_shape or given)
        if math.prod(shape) != math.prod(given):
            raise InputError(
                f"image_shape is {shape}, but an example has {math.prod(given)} values."
            )
        return (*shape, 1) if len(shape) == 2 else shape


@dataclass(kw_only=True, repr=False, eq=False)
class ThresholdClassifier(_Estimator):
    """The best thresholds on one column, or on the mean of one region of a picture."""

    method = "threshold"
    measure: str | None = None


class PerceptronClassifier(_Estimator):
    """The averaged perceptron, with a sigmoid for confidence."""

    method = "perceptron"


@dataclass(kw_only=True, repr=False, eq=False)
class NeatClassifier(_Estimator):
    """A sparse network grown by NEAT."""

    method = "neat"
    components: int | None = None
    population: int | None = None
    batch: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class BackpropClassifier(_Estimator):
    """A dense network trained by gradients."""

    method = "backprop"
    components: int | None = None
    hidden: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class EsClassifier(NeatClassifier):
    """A dense network trained by node perturbation."""

    method = "es"
    hidden: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class ConvClassifier(_Estimator):
    """A small convolutional network. A plain row is a square picture, or else a line."""

    method = "conv"
    channels: int | None = None

    def _shape(self, given: tuple[int, ...]) -> tuple[int, ...]:
        if len(shape := super()._shape(given)) > 1:
            return shape
        side = math.isqrt(shape[0])
        return (side, side, 1) if side * side == shape[0] else (1, shape[0], 1)


@dataclass(kw_only=True, repr=False, eq=False)
class ForestClassifier(_Estimator):
    """Trees of questions about one value, or the difference of two."""

    method = "forest"
    trees: int | None = None
    depth: int | None = None
    questions: int | None = None
