"""Runs a method on the engine's loop, and keeps the network that validates best."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from neuroevo.classify.data.dataset import Examples, Intake
from neuroevo.classify.fences import Fences
from neuroevo.classify.methods import Lesson, make_learner
from neuroevo.classify.model import Model, Origin
from neuroevo.classify.networks import Network
from neuroevo.classify.other import wary_offsets, with_nonsense
from neuroevo.classify.settings import ClassifierSettings
from neuroevo.runtime.global_state import keeping_random_state, limiting_threads
from neuroevo.runtime.interrupts import Interrupts
from neuroevo.runtime.threads import count_cores
from neuroevo.search.checkpointing import Checkpointer
from neuroevo.search.loop import Budget, Callback, Scores, search
from neuroevo.search.progress import BestCandidate, Generation, Progress, Validation

VALIDATION_SHARE = 0.1
MOST_VALIDATION = 5000
TRAINING_SAMPLE = 1000
PATIENCE = 15  # validations
_SPLIT, _NONSENSE = 2**40, 2**40 + 1  # seeds' purposes, beyond any generation's


class Fit:
    """One process's work on a model, be it new or resumed. It is given no test examples."""

    def __init__(
        self,
        examples: Examples,
        classes: list[str],
        intake: Intake,
        settings: ClassifierSettings,
        origin: Origin | None = None,
        fences: Fences | None = None,
    ) -> None:
        self._classes = classes
        self._intake = intake
        self._settings = settings
        self._origin = origin
        self.fences = Fences.fit(examples.x) if fences is None else fences
        training, self.validation = hold_out_validation(examples, settings)
        self._is_held_out = self.validation is not training
        training = training._replace(x=self.fences.apply(training.x))
        self.validation = self.validation._replace(x=self.fences.apply(self.validation.x))
        if settings.other:
            rng = np.random.default_rng([settings.seed, _NONSENSE])
            training = with_nonsense(training, len(classes) - 1, rng)
        self._sample = training.sample(TRAINING_SAMPLE)
        workers = settings.workers or count_cores()
        self._threads = ThreadPoolExecutor(workers)
        with limiting_threads(settings.workers), keeping_random_state():  # PyTorch's import draws
            self._learner = make_learner(
                Lesson(training, len(classes), intake, settings, self._threads, workers)
            )
        self.progress = Progress()
        self.unit = self._learner.unit
        self._curve: list[tuple[float, float, float]] = []
        self._best: Any = None
        self._validated: Any = None

    def restore(self, model: Model) -> None:
        stored = model.training
        self._learner.restore(stored["strategy"], model.network)
        self.progress = Progress.from_counters(stored)
        self._best = model.network
        self._curve = [tuple(row) for row in model.curve]

    def run(
        self, callbacks: Sequence[Callback] = (), save: Callable[[Model], None] | None = None
    ) -> Model:
        settings = self._settings
        learner = self._learner
        write = (lambda: save(self.model())) if save else lambda: None
        checkpointer = Checkpointer(write, settings.checkpoint_seconds, [self._note])
        with Interrupts() as interrupts, limiting_threads(settings.workers), learner.running():
            try:
                search(
                    learner.strategy,
                    learner.evaluate,
                    Budget(settings.generations, settings.time),
                    validate=self._validate,
                    callbacks=callbacks,
                    checkpointer=checkpointer,
                    progress=self.progress,
                    interrupts=interrupts,
                    until=lambda: self.is_done,
                    unit=self.unit,
                )
            finally:
                self._threads.shutdown(wait=False, cancel_futures=True)
        return self.model()

    @property
    def is_done(self) -> bool:
        """A method with no end of its own is done when the later half of its run gained nothing."""
        if self._learner.cumulative or self._settings.keep_going or not self._curve:
            return self._learner.finished
        record = int(np.argmax([row[2] for row in self._curve]))
        return len(self._curve) - 1 - record >= max(PATIENCE, record)

    def model(self) -> Model:
        classes = len(self._classes)
        offsets = np.zeros(len(self._classes), np.float32)
        if self._settings.other:
            offsets = wary_offsets(self._best, self.validation, classes, self._settings.other_cost)
        return Model(
            network=self._best,
            classes=self._classes,
            offsets=offsets,
            intake=self._intake,
            settings=self._settings,
            curve=np.array(self._curve, np.float32),
            fences=self.fences,
            origin=self._origin,
            training=self.progress.counters() | {"strategy": self._learner.strategy.state()},
        )

    def _validate(self, best: BestCandidate, scores: Scores, so_far: Progress) -> Validation | None:
        generation = best.generation
        every = self._learner.check_every
        early = generation < every and generation.bit_count() == 1  # so a short run has a model too
        if generation % every and not early:
            return None
        self._validated = self._learner.network(best.candidates, best.index)
        training, validation = (
            accuracy(self._validated, part) for part in (self._sample, self.validation)
        )
        return Validation(validation, held_out=self._is_held_out, training=training)

    def _note(self, generation: Generation) -> None:
        if validation := generation.validation:
            figures = generation.number, validation.training, validation.fitness
            row = np.array(figures, np.float32)  # as it is stored, so resuming changes no tie
            if self._learner.cumulative or all(row[2] >= earlier[2] for earlier in self._curve):
                self._best = self._validated
            self._curve.append(tuple(row))


def hold_out_validation(
    examples: Examples, settings: ClassifierSettings
) -> tuple[Examples, Examples]:
    share = min(VALIDATION_SHARE, MOST_VALIDATION / len(examples.y))
    training, validation = examples.split(share, [settings.seed, _SPLIT])
    return training, validation if len(validation.y) else training


def accuracy(network: Network, examples: Examples) -> float:
    return float(np.mean(network.scores(examples.x).argmax(axis=1) == examples.y))
