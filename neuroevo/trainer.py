"""One process's work on a run, be it new or resumed: setting up, searching, and concluding."""

import logging
import math
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from neuroevo.reopening import check_fit
from neuroevo.rollout.determinism import refute_determinism
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.jobs import RolloutError
from neuroevo.rollout.measuring import Measurer
from neuroevo.rollout.objectives import choose_objective
from neuroevo.rollout.objectives.objective import Situation
from neuroevo.rollout.pools import Pool
from neuroevo.rollout.stalls import StallWatch
from neuroevo.rollout.validation import Validator
from neuroevo.runs import archive
from neuroevo.runs.checkpoints import restore_latest, rewind
from neuroevo.runs.folder import Run
from neuroevo.runs.recorder import Recorder
from neuroevo.search.algorithms import NetworkStrategy
from neuroevo.search.checkpointing import Checkpointer
from neuroevo.search.clock import Deadline, OutOfTime
from neuroevo.search.compiling_ahead import CompilingAhead
from neuroevo.search.interrupts import Interrupts
from neuroevo.search.loop import Budget, Callback, search
from neuroevo.search.progress import Progress
from neuroevo.tasks import Task

log = logging.getLogger(__name__)

# What each stage may take beyond a budget of time.
GRACE_SECONDS = 1.0  # a generation, which is abandoned after that
CONCLUDING_SECONDS, CONCLUDING_SHARE = 5.0, 0.2  # the last validation: the larger of the two
MEASURING_SECONDS = 10.0  # the inputs: this, or as long as the budget


@dataclass(frozen=True)
class Result:
    run: Path
    solved: bool
    best_fitness: float  # NaN if the time ran out before anyone was validated
    generations: int
    evaluations: int
    frames: int
    seconds: float
    algorithm: str
    solved_generation: int | None
    threshold: float | None
    achievement: str = ""  # the champion's, in the game's own terms, such as "wins the level"


class Trainer:
    def __init__(
        self,
        task: Task,
        strategy: NetworkStrategy,
        pool: Pool,
        local_pool: Callable[[], Pool],
        interrupts: Interrupts,
        ahead: CompilingAhead,
        run: Run,
    ) -> None:
        """`local_pool` makes a stand-in for a pool that has failed."""
        self._run, self._task, self._strategy, self._ahead = run, task, strategy, ahead
        self._environment, self._settings = task.environment, task.settings
        self._pool, self._local_pool, self._interrupts = pool, local_pool, interrupts
        settings = task.settings
        self._budget = Budget(
            settings.generations, settings.time, settings.keep_going, settings.steps
        )
        self._threshold = settings.threshold
        self._last_deadline = Deadline()
        self._progress = self._final = Progress()

    def train(self, callbacks: Sequence[Callback]) -> Result:
        try:
            self._set_up()
        except OutOfTime:
            log.warning("The environment is so slow that measuring it took all of the time.")
            return self.result
        try:
            stalls = StallWatch(self._environment, self._progress)
            self._search([*callbacks, stalls])
            self._conclude()
            stalls.ask_if_stalled()
            return self.result
        except KeyboardInterrupt:
            if self._progress.unvalidated:
                log.info("Validating the newest candidate. Ctrl-C again skips that.")
            self._conclude()
            raise
        except Exception as error:
            self._explain(error)
            self._conclude_after_failure()
            raise

    def _set_up(self) -> None:
        run, environment, settings = self._run, self._environment, self._settings
        checkpoint = restore_latest(run, self._strategy)
        self._progress, blueprint, state, objective_state = checkpoint
        self._final = self._progress
        if blueprint:
            check_fit(blueprint, environment)
        with self._interrupts.held():
            rewind(run, checkpoint)
            run.write_settings(settings, self._progress.generation)
        networks, seconds = self._strategy.ask(), self._budget.time_limit
        measurer = Measurer(self._pool, Deadline(seconds and max(seconds, MEASURING_SECONDS)))
        if not environment.game:
            measurer.first_trial(environment, settings.max_ticks or environment.limit or 1)
        is_new = blueprint is None
        self._blueprint = blueprint = blueprint or self._task.first_agent(
            measurer, networks.select([0]), self._strategy.output_range
        )
        self._progress.frames += measurer.ticks * is_new
        self._evaluator = Evaluator(self._pool, blueprint.controls, blueprint.max_ticks)
        self._evaluator.warm_up(blueprint.network)
        if environment.batches(settings.population * settings.episodes):
            self._evaluator.warm_up(blueprint.network, batched=True)
        self._refuted = refute_determinism(
            environment, self._evaluator, [networks, blueprint.network]
        )
        if state and state.get("refuted") and environment.deterministic:
            environment.treat_as_random("This run has shown that before.")
            self._refuted = True
        if self._refuted:  # the strategy was made for exact fitness
            self._strategy = self._task.make_strategy()
            restore_latest(run, self._strategy)
        self._choose_threshold()
        self._choose_scoring()
        if state:
            with archive.reading(run.checkpoints.file(self._progress.generation), "a checkpoint"):
                self._validator.restore(state)
                self._objective.restore(objective_state)
        self._rescore()
        self._warm_up()
        self._recorder = recorder = Recorder(run, self._progress, self._states, blueprint)
        noting = [self._validator.note, recorder.record, lambda _: self._objective.commit()]
        self._checkpointer = Checkpointer(recorder.write, settings.checkpoint_seconds, noting)

    def _choose_threshold(self) -> None:
        source, objection = "the setting `threshold`", ""
        if self._threshold is None:
            source = "the environment's threshold"
            self._threshold, objection = self._environment.threshold(self._blueprint.max_ticks)
        if self._threshold is not None:
            log.info("A return of %s counts as solved (%s).", f"{self._threshold:,.10g}", source)
        elif objection:
            log.info(
                "No return counts as solved, since the environment's threshold of %s. "
                "Give one with --set threshold=N.",
                objection,
            )

    def _choose_scoring(self) -> None:
        settings, environment, evaluator = self._settings, self._environment, self._evaluator
        schedule = self._task.schedule()
        if schedule.training_levels is not None:
            counts = len(schedule.training_levels), len(schedule.validation)
            log.info(
                "Training on %d levels, with %d more held out to choose the champion.", *counts
            )
        situation = Situation(evaluator, schedule, environment, settings, self._strategy)
        self._objective = objective = choose_objective(situation)
        self._validator = Validator(
            evaluator,
            schedule,
            self._threshold,
            environment,
            objective.cost,
            settings.validation_share,
            objective.validation_pace,
        )
        if settings.evolved_share and not objective.evolves_levels:
            log.warning("Levels do not evolve: that needs the platformer, and a2c or es.retakes.")

    def _rescore(self) -> None:
        before = self._progress.champion
        if before and self._validator.rescore(self._progress):
            assert self._progress.champion
            log.warning(
                "The champion now scores %g, where it scored %g. Earlier fitness no longer counts.",
                *(self._progress.champion.fitness, before.fitness),
            )
            self._strategy.forget_fitness()

    def _warm_up(self) -> None:
        """Breed a tiny population once, so that compiling never counts as training time."""
        if small := self._strategy.stand_in(self._task.brief, self._settings):
            self._ahead.wait()
            networks = small.ask()
            small.tell(np.arange(float(networks.size)), self._objective.warm_up(networks))

    def _states(self) -> dict[str, object]:
        validation = self._validator.state() | {"refuted": self._refuted}
        strategy, objective = self._strategy.state(), self._objective.state()
        return {"strategy": strategy, "validation": validation, "objective": objective}

    def _search(self, callbacks: Sequence[Callback]) -> None:
        progress, seconds = self._progress, self._budget.time_limit
        if seconds:
            extra = max(CONCLUDING_SECONDS, CONCLUDING_SHARE * seconds)
            self._evaluator.deadline = Deadline(seconds + GRACE_SECONDS)
            self._last_deadline = Deadline(seconds + GRACE_SECONDS + extra)
        with suppress(OutOfTime):
            if progress.overdue and progress.unvalidated:
                validation = self._validator.validate(
                    progress.unvalidated, progress.champion, progress.frames
                )
                with self._interrupts.held():
                    progress.take_validation(progress.unvalidated, validation)
                    self._validator.note_overdue(validation, progress.frames)
                    self._recorder.amend(validation)
                    self._checkpointer.has_unsaved = True
            search(
                self._strategy,
                self._objective.evaluate,
                self._budget,
                validate=self._validator.validate_if_due,
                callbacks=callbacks,
                checkpointer=self._checkpointer,
                progress=progress,
                interrupts=self._interrupts,
            )

    def _conclude(self) -> None:
        self._evaluator.deadline = self._last_deadline
        with self._interrupts.skippable():
            final = self._validator.conclude(self._progress)
            self._evaluator.deadline = Deadline()
            champions = [final.champion.candidate] if final.champion else []
            if refute_determinism(self._environment, self._evaluator, champions):
                self._choose_scoring()
                self._validator.rescore(final)
        self._announce_doubts(final)
        with self._interrupts.held():
            self._final = final
            self._recorder.save_result(final)

    def _conclude_after_failure(self) -> None:
        """With new workers, since the old ones may be dead or hung."""
        self._pool.close()
        try:
            with closing(self._local_pool()) as self._evaluator.pool:
                self._conclude()
        except (RolloutError, OSError):
            if self._progress.unvalidated:
                log.warning("The newest candidate could not be validated. `resume` does that.")

    def _announce_doubts(self, final: Progress) -> None:
        tally, limit = self._evaluator.tally, self._blueprint.max_ticks
        of_all = f"of {tally.episodes:,} episodes"
        if tally.cut and not (self._environment.limit or self._settings.max_ticks):
            log.warning(
                f"The safety limit of {limit:,} steps cut {tally.cut:,} {of_all} short. "
                "Raise it with --set max_ticks=N."
            )
        if tally.failed:
            log.warning(f"{tally.failed:,} {of_all} had no finite return, and counted as failures.")
        if final.unvalidated:
            taken = final.champion and final.champion.generation == final.generation
            log.warning(
                "The time ran out while generation %d's candidate was being validated, %s.",
                final.generation,
                f"so its fitness rests on {len(final.champion.validation.returns)} episodes"
                if final.champion and taken
                else "so it may be better than its result shows",
            )

    def _explain(self, error: Exception) -> None:
        if not isinstance(error, RolloutError):
            return
        run, done = self._run, self._progress.generation
        saved = f"{run.path} is saved." if done else "There is nothing to save yet."
        error.add_note(f"That was after generation {done}. {saved}")
        if error.network:
            replace(self._blueprint, network=error.network).save(run.failure_file)
            error.add_note(f"The genome is in {run.failure_file}; `eval` or `watch` replays it.")

    @property
    def result(self) -> Result:
        final = self._final
        return Result(
            run=self._run.path,
            solved=final.solved,
            best_fitness=final.champion.fitness if final.champion else math.nan,
            generations=final.generation,
            evaluations=final.evaluations,
            frames=final.frames,
            seconds=final.seconds,
            algorithm=self._settings.algorithm,
            solved_generation=final.solved_generation,
            threshold=self._threshold,
            achievement=final.champion.validation.achievement if final.champion else "",
        )
