"""What the ways of fooling share: settings, the model as a black box, and the final scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from neuroevo.classify.data.dataset import Examples
from neuroevo.classify.distortions import Views
from neuroevo.classify.model import Model
from neuroevo.search.loop import DEFAULT_SECONDS, Callback
from neuroevo.search.strategy import StrictSettings
from neuroevo_envs.errors import InputError

NEW_VIEWS = 16


class FoolSettings(StrictSettings):
    kind: Literal["noise", "pixels", "patch"] = "noise"
    epsilon: float | None = Field(default=None, ge=1 / 255, le=1)  # by default, by the pictures
    pixels: int = Field(default=10, ge=1, le=10_000)
    area: float = Field(default=0.1, gt=0, le=1)
    target: str | None = Field(default=None, coerce_numbers_to_str=True)
    robust: bool = False
    images: int | None = Field(default=None, ge=1, le=10_000)
    queries: int | None = Field(default=None, ge=1, le=10**9)
    time: float = Field(default=DEFAULT_SECONDS, ge=0.01, le=10**9)
    seed: int = Field(default=0, ge=0, lt=2**63)


@dataclass(frozen=True)
class Fooled:
    success_rate: float
    median_queries: float  # for the pictures that were fooled, or all that went into the patch
    random_success_rate: (
        float  # of random changes of the same size, with the same budget; NaN after Ctrl-C
    )
    random_median_queries: float
    before: np.ndarray
    after: np.ndarray
    epsilon: float | None = None  # of noise
    target: str | None = None
    patch: np.ndarray | None = None  # a whole picture, with its opacity as one more channel


class Trial(NamedTuple):
    model: Model
    settings: FoolSettings
    callbacks: Sequence[Callback]

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *purpose])

    def known(self, examples: Examples, most: int) -> Examples:
        """Some that the model gets right."""
        some = examples.sample(4 * most, self.rng(0))
        right = np.flatnonzero(self.model.scores(some.x).argmax(axis=1) == some.y)
        if not len(right):
            raise InputError("The model gets none of these pictures right, so none can be fooled.")
        return some.take(right[:most])

    def success_rate(self, before: Examples, after: np.ndarray, target: int | None = None) -> float:
        """If it has to be robust, under views that no search has met. A view that misleads the
        model by itself does not count."""
        if not self.settings.robust:
            answers = self.model.scores(after).argmax(axis=1)
            return float(np.mean(answers != before.y if target is None else answers == target))
        hits = []
        for index, label in enumerate(before.y):
            views = Views.draw(after.shape[1:], NEW_VIEWS, self.rng(1, index))
            clean, changed = (
                self.model.scores(x).argmax(axis=1)
                for x in views.of(np.stack([before.x[index], after[index]]))
            )
            hits += list(
                (changed != label if target is None else changed == target)[clean == label]
            )
        return float(np.mean(hits)) if hits else float("nan")


def wrongness(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The lead of the best wrong class over the right one."""
    right = np.arange(scores.shape[1]) == labels[:, None]
    return np.where(right, -np.inf, scores).max(axis=1) - scores[right]
