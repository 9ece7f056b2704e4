"""A small change to each picture, found by hill climbing."""

import math
from typing import Any, NamedTuple

import numpy as np

from neuroevo.classify.data.dataset import Examples
from neuroevo.classify.distortions import Views
from neuroevo.classify.fooling.trial import Fooled, Trial, wrongness
from neuroevo.runtime.interrupts import asked_to_finish
from neuroevo.search.local.side_by_side import SideBySide
from neuroevo.search.local.strategies import HillClimbing, RandomSearch, Rng
from neuroevo.search.loop import Budget, Scores, search

IMAGES = 100
QUERIES = 2000
ROBUST_QUERIES = 8000
PHOTO_EPSILON = 8 / 255
DRAWING_EPSILON = 0.15
PLAIN_SHARE = 0.4
SEARCHED_VIEWS = 16
ROBUST_MARGIN = 3.0  # in log odds, under every searched view, so that it holds under others too
FIRST_SQUARE, HALVING_GENERATIONS = 0.2, 25  # of the area; until it is half of that


class Noise(NamedTuple):
    """Every pixel is pushed up or down by epsilon, and a mutation turns one square round.
    Andriushchenko and others, "Square Attack", 2020."""

    shape: tuple[int, ...]
    epsilon: float

    def draw(self, rng: Rng) -> np.ndarray:
        return rng.integers(2, size=self.shape, dtype=np.int8) * 2 - 1

    def mutate(self, signs: np.ndarray, rng: Rng, generation: int) -> np.ndarray:
        rows, columns, channels = self.shape
        share = FIRST_SQUARE / (1 + generation / HALVING_GENERATIONS)
        side = min(math.ceil(math.sqrt(share * rows * columns)), rows, columns)
        top, left, *colour = rng.integers([rows - side + 1, columns - side + 1, *[2] * channels])
        child = signs.copy()
        new = np.array(colour) * 2 - 1
        square = child[top : top + side, left : left + side]
        square[:] = -new if (square == new).all() else new
        return child

    def apply(self, picture: np.ndarray, signs: np.ndarray) -> np.ndarray:
        # Whole steps of a byte, so that the saved picture fools the model just as well.
        return (picture + signs * np.float32(int(self.epsilon * 255 + 1e-6) / 255)).clip(0, 1)


class Pixels(NamedTuple):
    """A few pixels, as rows of (row, column, each channel off or on)."""

    shape: tuple[int, ...]
    many: int

    def draw(self, rng: Rng) -> np.ndarray:
        return rng.integers(
            [*self.shape[:2], *[2] * self.shape[2]], size=(self.many, 2 + self.shape[2])
        )

    def mutate(self, pixels: np.ndarray, rng: Rng, generation: int) -> np.ndarray:
        child = pixels.copy()
        which = rng.integers(self.many)
        child[which] = self.draw(rng)[0]
        return child

    def apply(self, picture: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        changed = picture.copy()
        changed[pixels[:, 0], pixels[:, 1]] = pixels[:, 2:]
        return changed


def usual_epsilon(x: np.ndarray) -> float:
    """A change that is hard to see. In a drawing, most pixels are nearly the background's shade."""
    background = np.median(x, axis=(1, 2), keepdims=True)
    plain = np.maximum(np.mean(np.abs(x - background) < 0.02), np.mean((x < 0.02) | (x > 0.98)))
    return DRAWING_EPSILON if plain > PLAIN_SHARE else PHOTO_EPSILON


def change_each(trial: Trial, test: Examples) -> Fooled:
    settings = trial.settings
    shape = trial.model.intake.shape
    examples = trial.known(test, settings.images or IMAGES)
    epsilon = settings.epsilon or usual_epsilon(examples.x)
    space = Noise(shape, epsilon) if settings.kind == "noise" else Pixels(shape, settings.pixels)
    cost = SEARCHED_VIEWS if settings.robust else 1  # queries for one candidate
    steps = max(1, (settings.queries or (ROBUST_QUERIES if settings.robust else QUERIES)) // cost)
    after, evolved = _search(trial, examples, space, HillClimbing, Budget(steps, settings.time / 2))
    steps = int(evolved.evaluations.max()) if evolved.running else steps  # if the time ran out
    at_random, drawn = _search(
        trial, examples, space, RandomSearch, Budget(steps, settings.time / 2)
    )
    return Fooled(
        success_rate=trial.success_rate(examples, after),
        median_queries=cost * _median_steps(evolved),
        random_success_rate=math.nan
        if asked_to_finish()
        else trial.success_rate(examples, at_random),
        random_median_queries=math.nan if asked_to_finish() else cost * _median_steps(drawn),
        before=examples.x,
        after=after,
        epsilon=epsilon if settings.kind == "noise" else None,
    )


def _search(
    trial: Trial,
    examples: Examples,
    space: Noise | Pixels,
    kind: type[RandomSearch],
    budget: Budget,
) -> tuple[np.ndarray, SideBySide]:
    robust = trial.settings.robust
    shape = examples.x.shape[1:]
    views = Views.draw(shape, SEARCHED_VIEWS, trial.rng(2))
    climbers = [kind(space, 1, trial.rng(3, index)) for index in range(len(examples.y))]
    searches = SideBySide(climbers, goal=ROBUST_MARGIN - 1e-6 if robust else 1e-4)

    def evaluate(candidates: Any, generation: int) -> Scores:
        x = np.stack([space.apply(examples.x[index], change) for index, change in candidates])
        labels = examples.y[[index for index, _ in candidates]]
        if not robust:
            return Scores(wrongness(trial.model.scores(x), labels))
        scores = trial.model.scores(views.of(x).reshape(-1, *shape))
        margins = wrongness(scores, labels.repeat(SEARCHED_VIEWS)).reshape(len(x), -1)
        return Scores(np.minimum(margins, ROBUST_MARGIN).mean(axis=1))

    callbacks = trial.callbacks if kind is HillClimbing else ()
    search(
        searches,
        evaluate,
        budget,
        callbacks=callbacks,
        until=lambda: not searches.running,
        unit="step",
    )
    return np.stack(
        [space.apply(*pair) for pair in zip(examples.x, searches.best, strict=True)]
    ), searches


def _median_steps(searches: SideBySide) -> float:
    steps = searches.evaluations[searches.best_fitness > 0]
    return float(np.median(steps)) if len(steps) else math.nan
