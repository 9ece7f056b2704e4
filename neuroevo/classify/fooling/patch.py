"""One sticker that pulls any picture to a chosen class, found by the evolution strategy."""

import itertools
import math
from typing import Any

import numpy as np

from neuroevo.classify.data.dataset import Examples
from neuroevo.classify.distortions import Views
from neuroevo.classify.fooling.trial import Fooled, Trial
from neuroevo.classify.splits import Split
from neuroevo.search.es import EsSettings, EvolutionStrategy
from neuroevo.search.local import RandomSearch, Rng
from neuroevo.search.loop import Budget, Progress, Scores, search
from neuroevo.search.side_by_side import SideBySide
from neuroevo_envs.errors import InputError, suggest

IMAGES, PRACTICE_IMAGES, QUERIES = 1000, 2000, 400_000
POPULATION, BATCH, RANDOM_BATCH = 21, 16, 256
PLACES_ACROSS, SCOUTING_GENERATIONS = 5, 15
ES = EsSettings(sigma=0.2, learning_rate=0.1, weight_decay=0.03, averaging=0.95)

Sticker = tuple[tuple[int, int], np.ndarray]  # its top left corner, and its pixels less a half


class _Stickers:
    """Where a sticker may go and what it does there. As a space, it draws random ones."""

    def __init__(self, trial: Trial) -> None:
        rows, columns, channels = trial.model.intake.shape
        area = max(1, int(trial.settings.area * rows * columns))
        width = min(math.isqrt(area), columns)
        self.shape, self._trial = (min(area // width, rows), width, channels), trial
        spans = (
            np.linspace(0, room, PLACES_ACROSS + 2)[1:-1]
            for room in (rows - self.shape[0], columns - width)
        )
        self.places = list(
            itertools.product(*(np.unique(span.round().astype(int)) for span in spans))
        )

    def draw(self, rng: Rng) -> Any:
        return self.places[rng.integers(len(self.places))], rng.integers(2, size=self.shape) - 0.5

    def pixels(self, values: np.ndarray) -> np.ndarray:
        return (
            np.round((values.reshape(self.shape) + 0.5).clip(0, 1) * 255).astype(np.float32) / 255
        )

    def stuck_on(self, x: np.ndarray, sticker: Sticker) -> np.ndarray:
        ((top, left), values), changed = sticker, x.copy()
        changed[:, top : top + self.shape[0], left : left + self.shape[1]] = self.pixels(values)
        return changed

    def scores(self, stickers: list[Sticker], x: np.ndarray, rng: Rng) -> np.ndarray:
        """(stickers, pictures, classes). All stickers are seen in the same way."""
        views, found = (
            Views.draw(x.shape[1:], len(x), rng) if self._trial.settings.robust else None,
            [],
        )
        for sticker in stickers:
            changed = self.stuck_on(x, sticker)
            found.append(self._trial.model.scores(views.one_each(changed) if views else changed))
        return np.array(found)


def evolve_patch(trial: Trial, split: Split) -> Fooled:
    """It is evolved on training pictures, and scored on held-out ones."""
    settings, stickers = trial.settings, _Stickers(trial)
    practice, test = (split.train, split.test) if len(split.train.y) else split.test.split(0.5, 0)
    practice = trial.known(practice, PRACTICE_IMAGES)
    target = _target(trial, stickers, practice)
    practice, test = (part.take(part.y != target) for part in (practice, test))
    if not len(practice.y):
        raise InputError("Every picture is of the target's class already. Choose another --target.")
    test = trial.known(test, settings.images or IMAGES)

    def pull(candidates: list[Sticker], generation: int) -> Scores:
        rng = trial.rng(4, generation)
        return Scores(
            stickers.scores(candidates, practice.sample(BATCH, rng).x, rng)[..., target].mean(
                axis=1
            )
        )

    sticker, queries = _evolve(trial, stickers, pull)
    at_random = _best_at_random(trial, stickers, practice.x[:RANDOM_BATCH], target, queries)
    after = stickers.stuck_on(test.x, sticker)
    return Fooled(
        success_rate=trial.success_rate(test, after, target),
        median_queries=queries,
        random_success_rate=trial.success_rate(test, stickers.stuck_on(test.x, at_random), target),
        random_median_queries=queries,
        before=test.x,
        after=after,
        target=trial.model.classes[target],
        patch=stickers.pixels(sticker[1]),
    )


def _target(trial: Trial, stickers: _Stickers, practice: Examples) -> int:
    """The chosen class, or else the one that random stickers favour."""
    name, classes, rng = trial.settings.target, trial.model.classes, trial.rng(5)
    if name is None:
        drawn = [stickers.draw(rng) for _ in range(BATCH)]
        x = practice.x[: 4 * BATCH]
        gains = np.exp(stickers.scores(drawn, x, rng)) - np.exp(trial.model.scores(x))
        return int(gains.mean(axis=(0, 1)).argmax())
    if name not in classes:
        raise InputError(f"The model has no class '{name}'. {suggest(name, classes)}")
    return classes.index(name)


def _evolve(trial: Trial, stickers: _Stickers, pull: Any) -> tuple[Sticker, int]:
    """A search at each place for a while, and then only at the best. Returns the queries too."""
    settings, places, progress = trial.settings, stickers.places, Progress()
    start, seed = np.zeros(math.prod(stickers.shape)), int(trial.rng(6).integers(2**63))
    strategies = [EvolutionStrategy(ES, start, POPULATION, seed) for _ in places]
    searches, standing = SideBySide(strategies), np.zeros(len(places))

    def evaluate(candidates: Any, generation: int) -> Scores:
        return pull([(places[one], values) for one, values in candidates], generation)

    def narrow(generation: Any) -> None:
        standing[searches.running] = (
            standing[searches.running] * 0.8 + generation.fitness[::POPULATION]
        )
        if progress.generation == SCOUTING_GENERATIONS:
            searches.running = [int(standing.argmax())]

    search(
        searches,
        evaluate,
        Budget(seconds=settings.time / 2),
        observers=[narrow, *trial.observers],
        progress=progress,
        until=lambda: progress.evaluations * BATCH >= (settings.queries or QUERIES),
    )
    best = max(searches.running, key=standing.__getitem__)
    return (places[best], strategies[best].average), progress.evaluations * BATCH


def _best_at_random(
    trial: Trial, stickers: _Stickers, x: np.ndarray, target: int, queries: int
) -> Sticker:
    def evaluate(candidates: Any, generation: int) -> Scores:
        return Scores(
            np.exp(stickers.scores(candidates, x, trial.rng(7))[..., target]).mean(axis=1)
        )

    budget = Budget(max(1, queries // len(x)), trial.settings.time / 2)
    champion = search(RandomSearch(stickers, 1, trial.rng(8)), evaluate, budget).champion
    assert champion
    return champion.candidate
