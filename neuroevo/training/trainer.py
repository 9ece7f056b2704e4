"""One process's work on a run, be it new or resumed: setting up, searching, and concluding."""

import logging
import math
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.evaluator import Evaluator, OutOfSteps, Tally
from neuroevo.rollout.executors.pools import Pool
from neuroevo.rollout.jobs import RolloutError
from neuroevo.rollout.objectives import choose_objective
from neuroevo.rollout.objectives.episodes import Objective, Situation
from neuroevo.rollout.probes.determinism import with_determinism_checked
from neuroevo.rollout.probes.stalls import StallWatch
from neuroevo.rollout.scoring import USUAL_EPISODES
from neuroevo.rollout.validation import Validator
from neuroevo.runs import archive
from neuroevo.runs.agent import Agent
from neuroevo.runs.checkpoints import restore_latest, rewind
from neuroevo.runs.folder import Run
from neuroevo.runs.recorder import Recorder
from neuroevo.runtime.clock import Deadline, OutOfTime
from neuroevo.runtime.interrupts import Interrupts
from neuroevo.runtime.precompile import CompilingAhead
from neuroevo.runtime.threads import count_cores
from neuroevo.search.checkpointing import Checkpointer
from neuroevo.search.loop import Budget, Callback, Scores, search
from neuroevo.search.progress import BestCandidate, Champion, Progress, Validation
from neuroevo.search.registry import NetworkStrategy
from neuroevo.training.allowances import Allowances
from neuroevo.training.final_test import (
    Verdict,
    announce_contradiction,
    take_final_test,
)
from neuroevo.training.reopen import check_fit
from neuroevo.training.result import Result, announce_doubts
from neuroevo.training.setup import open_workers, set_up
from neuroevo.training.task import Task
from neuroevo_envs.errors import InputError

log = logging.getLogger(__name__)

LONE_TEST_SECONDS = 2.0  # a shorter test is not worth starting more than one process


class Trainer:
    """Sets a run up, searches, and concludes with the final test."""

    # These are made by `_set_up`.
    _blueprint: Agent  # an agent of the run's kind
    _evaluator: Evaluator
    _objective: Objective
    _validator: Validator

    def __init__(
        self,
        task: Task,
        strategy: NetworkStrategy,
        pool: Pool,
        interrupts: Interrupts,
        ahead: CompilingAhead,
        run: Run,
    ) -> None:
        self._run = run
        self._task = task
        self._strategy = strategy
        self._ahead = ahead
        self._settings = task.settings
        self._pool = pool
        self._interrupts = interrupts
        settings = task.settings
        self._budget = Budget(
            settings.generations, settings.time, settings.keep_going, settings.steps
        )
        self._threshold = settings.threshold
        self._allowances = Allowances(self._budget)
        self._progress = self._final = Progress()
        self._refuted = False  # whether the environment wrongly claimed to be deterministic
        self._verdict: Verdict | None = None
        self._best_of_unfinished: BestCandidate | None = None

    def train(self, callbacks: Sequence[Callback]) -> Result:
        """Does all of it. However the search ends, the run is saved and its champion is tested."""
        try:
            self._set_up()
        except OutOfTime:
            log.warning("The environment is so slow that measuring it took all of the time.")
            return self.result
        stalls = StallWatch(self._environment, self._progress)
        try:
            self._search([*callbacks, stalls])
        except KeyboardInterrupt:
            if self._progress.generation:
                log.info("Validating and testing the champion. Ctrl-C again skips that.")
            self._conclude(hurried=True)
            raise
        except Exception as error:
            self._explain(error)
            self._conclude_after_failure()
            raise
        try:
            self._conclude()
        except RolloutError as error:
            self._explain(error)
            raise
        stalls.ask_if_stalled()
        return self.result

    def _set_up(self) -> None:
        run = self._run
        settings = self._settings
        checkpoint = restore_latest(run, self._strategy)
        self._progress, blueprint, state, objective_state = checkpoint
        self._final = self._progress
        if blueprint:
            check_fit(blueprint, self._environment)
        last_score = self._score_of_last_test()
        with self._interrupts.held():
            rewind(run, checkpoint)
            run.write_settings(settings, self._progress.generation)
        self._measure(blueprint)
        if state and state.get("refuted") and self._environment.deterministic:
            self._take(self._environment.as_random("This run has shown that before."))
        if self._refuted:  # the strategy was made for exact fitness
            self._strategy = self._task.make_strategy()
            restore_latest(run, self._strategy)
        self._blueprint = self._task.with_level_record(self._blueprint)
        self._choose_threshold()
        self._choose_scoring()
        if state:
            with archive.reading(run.checkpoints.file(self._progress.generation), "a checkpoint"):
                self._validator.restore(state)
                self._objective.restore(objective_state)
        self._rescore()
        if self._threshold is not None and last_score < self._threshold:
            self._progress.retract_solution()
        self._warm_up()
        self._recorder = recorder = Recorder(run, self._progress, self._states, self._blueprint)
        noting = [self._validator.note, recorder.record, lambda _: self._objective.commit()]
        self._checkpointer = Checkpointer(recorder.write, settings.checkpoint_seconds, noting)

    @property
    def _environment(self) -> Environment:
        return self._task.environment

    def _take(self, checked: Environment) -> None:
        """Goes on with the environment as a check of its determinism has left it."""
        if checked is not self._environment:
            self._task = replace(self._task, environment=checked)
            self._refuted = True

    def _score_of_last_test(self) -> float:
        """What the checkpoint's champion scored in its final test. NaN if it has had none."""
        with suppress(InputError):
            agent = Agent.read(self._run.champion_file)
            champion = self._progress.champion
            if agent.is_tested and champion and champion.generation == agent.generation:
                return agent.fitness
        return math.nan

    def _measure(self, stored: Agent | None) -> None:
        """Tries the environment, and makes the evaluator. Only a new run's budget pays for it."""
        strategy = self._strategy
        deadline = self._allowances.for_measuring()
        ready = set_up(
            self._task, self._pool, strategy.ask(), strategy.output_range, stored, deadline
        )
        self._blueprint = ready.blueprint
        self._evaluator = ready.evaluator
        self._take(ready.environment)
        if self._environment.batches(self._settings.population * self._settings.episodes):
            self._evaluator.warm_up(self._blueprint.network, batched=True)
        if not stored:
            self._progress.steps = ready.steps
            self._progress.frames = ready.simulated

    def _choose_threshold(self) -> None:
        source = "the setting `threshold`"
        objection = ""
        if self._threshold is None:
            source = "the environment's threshold"
            self._threshold, objection = self._environment.threshold(self._blueprint.max_ticks)
        if self._threshold is not None:
            log.info("A return of %s counts as solved (%s).", f"{self._threshold:,.10g}", source)
        elif self._settings.win_share and not self._environment.is_fixed:
            log.info("Winning %g%% of episodes counts as solved.", 100 * self._settings.win_share)
        elif objection:
            log.info(
                "No return counts as solved, since the environment's threshold of %s. "
                "Give one with --set threshold=N.",
                objection,
            )

    def _choose_scoring(self) -> None:
        settings = self._settings
        environment = self._environment
        evaluator = self._evaluator
        schedule = self._task.schedule()
        if schedule.split:
            log.info(
                "Training on %d levels. %d more choose the champion, and %d are kept to test it.",
                *map(len, schedule.split),
            )
        situation = Situation(evaluator, schedule, environment, settings, self._strategy)
        self._objective = objective = choose_objective(situation)
        episodes = settings.population * schedule.episodes
        self._validator = Validator(
            evaluator,
            schedule,
            self._threshold,
            environment,
            episodes if objective.plays_whole_episodes else None,
            settings.validation_share,
            settings.win_share,
        )
        if settings.evolved_share and not objective.evolves_levels:
            log.warning(
                "Levels do not evolve: that needs the platformer, and a2c, ppo or es.retakes."
            )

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
            before = self._evaluator.tally.steps
            small.tell(np.arange(float(networks.size)), self._objective.warm_up(networks))
            if not self._progress.generation:  # as with measuring, only a new run's budget pays
                self._progress.steps += self._evaluator.tally.steps - before
                self._progress.frames += self._evaluator.tally.steps - before

    def _states(self) -> dict[str, object]:
        validation = self._validator.state() | {"refuted": self._refuted}
        strategy = self._strategy.state()
        objective = self._objective.state()
        return {"strategy": strategy, "validation": validation, "objective": objective}

    def _search(self, callbacks: Sequence[Callback]) -> None:
        progress = self._progress
        evaluator = self._evaluator
        evaluator.tally = Tally(steps=progress.steps, simulated=progress.frames)
        self._allowances.start_search(evaluator)
        try:
            self._make_up_validation()
            search(
                self._strategy,
                self._objective.score,
                self._budget,
                validate=self._validate_if_due,
                callbacks=callbacks,
                checkpointer=self._checkpointer,
                progress=progress,
                interrupts=self._interrupts,
                mishaps=(Exception, KeyboardInterrupt),
            )
        except OutOfSteps:
            if not progress.generation:
                log.warning("The steps ran out in the first generation, so nothing has evolved.")
                index = self._objective.best_of_unfinished()
                strategy = self._strategy
                best = BestCandidate(strategy.ask(), index, 1, 0, learner=strategy.learner)
                self._best_of_unfinished = best
        except OutOfTime:
            pass

    def _validate_if_due(
        self, best: BestCandidate, scores: Scores, so_far: Progress
    ) -> Validation | None:
        if best.generation == 1 and not (self._environment.is_fixed and scores.in_returns):
            self._recorder.save_unvalidated(best)  # validating can take long, and may be killed
        return self._validator.validate_if_due(best, scores, so_far)

    def _make_up_validation(self) -> None:
        """Validates the last generation, if its validation was cut short."""
        progress = self._progress
        if progress.overdue and (best := progress.unvalidated):
            validation = self._validator.validate(best, progress.champion, progress.steps)
            with self._interrupts.held():
                progress.take_validation(best, validation)
                self._validator.note_overdue(validation, progress.steps)
                self._recorder.amend(validation)
                self._checkpointer.has_unsaved = True

    def _conclude(self, hurried: bool = False) -> None:
        """Chooses the champion, saves it, and tests what was saved."""
        with self._interrupts.skippable():
            final = self._choose_champion()
        announce_doubts(final, self._evaluator.tally, self._task, self._blueprint.max_ticks)
        with self._interrupts.held(raises=not hurried):
            self._final = final
            self._recorder.save_result(final)
        if not final.champion:
            return
        self._pool.close()  # a simulator may not allow more instances at once
        file = self._run.champion_file
        allowance = self._allowances.for_final_test(final.steps, hurried)
        workers = self._workers_for_test()
        with self._interrupts.skippable():
            verdict = take_final_test(self._task, file, self._threshold, allowance, workers)
        announce_contradiction(
            verdict, final.champion.validation, self._task, self._evaluator.tally
        )
        with self._interrupts.held():
            verdict.agent.save(file)
            self._verdict = verdict

    def _choose_champion(self) -> Progress:
        evaluator = self._evaluator
        environment = self._environment
        self._allowances.start_last_validation(evaluator)
        newest = self._progress.unvalidated or self._best_of_unfinished
        final = self._validator.conclude(replace(self._progress, unvalidated=newest))
        final.steps = max(final.steps, evaluator.tally.steps)
        final.frames = evaluator.tally.simulated
        if newest and not final.champion:
            final.champion = Champion.of(newest, Validation(math.nan))
        evaluator.deadline = Deadline()
        if environment.is_compiled:  # its steps cost next to nothing
            evaluator.allow_steps(None)
        champions = [final.champion.candidate] if final.champion else []
        self._take(with_determinism_checked(environment, evaluator, champions))
        if self._environment is not environment:
            self._choose_scoring()
            with suppress(OutOfSteps):
                self._validator.rescore(final)
        return final

    def _workers_for_test(self) -> int | None:
        workers = self._settings.workers
        seconds = self._evaluator.seconds_per_episode * (workers or count_cores()) * USUAL_EPISODES
        is_short = self._environment.is_fixed or seconds < LONE_TEST_SECONDS
        return 1 if is_short and not self._environment.is_compiled else workers

    def _conclude_after_failure(self) -> None:
        """Concludes with new workers on this machine, since the old ones may be dead or hung."""
        self._pool.close()
        try:
            with closing(open_workers(self._task)) as self._pool:
                self._evaluator.pool = self._pool
                self._conclude(hurried=True)
        except (RolloutError, OSError):
            if self._progress.generation:
                log.warning("The champion could not be validated and tested. `resume` does that.")

    def _explain(self, error: Exception) -> None:
        if not isinstance(error, RolloutError):
            return
        run = self._run
        done = self._progress.generation
        saved = f"{run.path} is saved." if done else "There is nothing to save yet."
        error.add_note(f"That was after generation {done}. {saved}")
        if error.network:
            replace(self._blueprint, network=error.network).save(run.failure_file)
            error.add_note(f"The genome is in {run.failure_file}; `eval` or `watch` replays it.")

    @property
    def result(self) -> Result:
        """The run as it stands."""
        return Result.of(
            self._run.path, self._final, self._verdict, self._settings.algorithm, self._threshold
        )
