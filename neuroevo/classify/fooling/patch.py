"""One sticker that pulls any picture to a chosen class, found by the evolution strategy.

The outline evolves too, since a rectangle spends half of its area on pixels that do not matter. A
candidate is a number for each value of a picture. Its sign says dark or bright, and the sticker is
cut in one piece from where the numbers are largest.
"""

import heapq
import math
from typing import Any

import numpy as np

from neuroevo.classify.data.dataset import Examples
from neuroevo.classify.distortions import Views
from neuroevo.classify.fooling.trial import Fooled, Trial, wrongness
from neuroevo.classify.splits import Split
from neuroevo.runtime.interrupts import asked_to_finish
from neuroevo.search.es.mirrored_sampling import EsSettings, EvolutionStrategy
from neuroevo.search.local.strategies import RandomSearch, Rng
from neuroevo.search.loop import Budget, Scores, search
from neuroevo_envs.errors import InputError, suggest
from neuroevo_envs.jit import kernel

IMAGES = 1000
PRACTICE_IMAGES = 2000
QUERIES = 800_000
POPULATION = 41
BATCH = 16
RANDOM_BATCH = 256
ES = EsSettings(sigma=0.2, learning_rate=0.05, weight_decay=0.03, averaging=0.9)
SOFTNESS = 4.0  # in log odds: a picture that is far past the line has no more to gain


class _Stickers:
    """What a sticker does to pictures. As a space, it draws random ones."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self.shape = trial.model.intake.shape
        self._area = max(1, int(trial.settings.area * self.shape[0] * self.shape[1]))

    def draw(self, rng: Rng) -> np.ndarray:
        return rng.standard_normal(math.prod(self.shape), np.float32)

    def cut(self, candidate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(colours, where they are)"""
        values = candidate.reshape(self.shape)
        return (values > 0).astype(np.float32), _one_piece(np.abs(values).sum(axis=2), self._area)[
            ..., None
        ]

    def stuck_on(self, x: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        colours, covered = self.cut(candidate)
        return np.where(covered, colours, x)

    def scores(self, candidates: Any, x: np.ndarray, rng: Rng) -> np.ndarray:
        """(candidates × pictures, classes). All candidates are seen in the same way."""
        changed = [self.stuck_on(x, one) for one in candidates]
        if self._trial.settings.robust:
            changed = list(map(Views.draw(self.shape, len(x), rng).one_each, changed))
        return self._trial.model.scores(np.concatenate(changed))


def evolve_patch(trial: Trial, split: Split) -> Fooled:
    """It is evolved on training pictures, and scored on held-out ones."""
    settings = trial.settings
    stickers = _Stickers(trial)
    practice, test = (split.train, split.test) if len(split.train.y) else split.test.split(0.5, 0)
    practice = trial.known(practice, PRACTICE_IMAGES)
    target = _target(trial, stickers, practice)
    practice, test = (part.take(part.y != target) for part in (practice, test))
    if not len(practice.y) or not len(test.y):
        raise InputError("Every picture is of the target's class already. Choose another --target.")
    test = trial.known(test, settings.images or IMAGES)

    def pull(candidates: Any, x: np.ndarray, rng: Rng) -> Scores:
        scores = stickers.scores(candidates, x, rng)
        shortfalls = wrongness(scores, np.full(len(scores), target)).reshape(len(candidates), -1)
        return Scores(-np.logaddexp(0, shortfalls / SOFTNESS).mean(axis=1))

    def on_a_new_batch(candidates: Any, generation: int) -> Scores:
        rng = trial.rng(4, generation)
        return pull(candidates, practice.x[rng.integers(len(practice.y), size=BATCH)], rng)

    strategy = EvolutionStrategy(ES, np.zeros(math.prod(stickers.shape)), POPULATION, settings.seed)
    budget = Budget(
        max(1, (settings.queries or QUERIES) // (POPULATION * BATCH)), settings.time / 2
    )
    queries = (
        BATCH * search(strategy, on_a_new_batch, budget, callbacks=trial.callbacks).evaluations
    )
    x = practice.x[:RANDOM_BATCH]
    budget = Budget(max(1, queries // RANDOM_BATCH), settings.time / 2)
    at_random = search(
        RandomSearch(stickers, 1, trial.rng(8)),
        lambda drawn, _: pull(drawn, x, trial.rng(7)),
        budget,
    ).champion
    assert at_random
    after = stickers.stuck_on(test.x, strategy.average)
    colours, covered = stickers.cut(strategy.average)
    return Fooled(
        success_rate=trial.success_rate(test, after, target),
        median_queries=queries,
        random_success_rate=math.nan
        if asked_to_finish()
        else trial.success_rate(test, stickers.stuck_on(test.x, at_random.candidate), target),
        random_median_queries=queries,
        before=test.x,
        after=after,
        target=trial.model.classes[target],
        patch=np.dstack([colours, covered]),
    )


def _target(trial: Trial, stickers: _Stickers, practice: Examples) -> int:
    """The chosen class, or else the one that random stickers favour."""
    name = trial.settings.target
    classes = trial.model.classes
    rng = trial.rng(5)
    if name is None:
        x = practice.x[: 4 * BATCH]
        drawn = [stickers.draw(rng) for _ in range(BATCH)]
        with_them, without = (
            np.exp(one).mean(axis=0)
            for one in (stickers.scores(drawn, x, rng), trial.model.scores(x))
        )
        return int((with_them - without).argmax())
    if name not in classes:
        raise InputError(f"The model has no class '{name}'. {suggest(name, classes)}")
    return classes.index(name)


@kernel
def _one_piece(worth: np.ndarray, area: int) -> np.ndarray:
    """Grows from the worthiest pixel, always into the worthiest that shares an edge."""
    rows, columns = worth.shape
    covered = np.zeros(worth.shape, np.bool_)
    met = np.zeros(worth.shape, np.bool_)
    row, column = divmod(worth.argmax(), columns)
    edge = [(-worth[row, column], row, column)]
    met[row, column] = True
    for _ in range(area):
        _, row, column = heapq.heappop(edge)
        covered[row, column] = True
        for down, across in (
            (row - 1, column),
            (row + 1, column),
            (row, column - 1),
            (row, column + 1),
        ):
            if 0 <= down < rows and 0 <= across < columns and not met[down, across]:
                met[down, across] = True
                heapq.heappush(edge, (-worth[down, across], down, across))
    return covered
