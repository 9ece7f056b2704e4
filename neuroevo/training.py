"""Train and resume: joins a strategy, rollouts and a run folder."""

import logging
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.rollout.environment import Environment
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.jobs import RolloutError
from neuroevo.rollout.pools import Pool, open_pool
from neuroevo.rollout.referee import Referee
from neuroevo.rollout.schedule import Schedule
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run
from neuroevo.runs.recorder import Recorder, restore_latest, rewind
from neuroevo.search.interrupts import Interrupts
from neuroevo.search.loop import Budget, Observer, Progress, search
from neuroevo.settings import (
    CHANGEABLE_ON_RESUME,
    Settings,
    changed_on_resume,
    merge,
)
from neuroevo.tasks import (
    check_fit,
    check_rules,
    first_agent,
    new_task,
    plain_options,
    reopen,
    strategy_for,
)
from neuroevo_envs.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    run: Path
    solved: bool
    best_fitness: float
    generations: int
    evaluations: int
    frames: int
    seconds: float
    algorithm: str


def train(
    env: Any = None,
    *,
    out: PathLike | None = None,
    config: PathLike | None = None,
    scheduler: str | None = None,
    observers: Sequence[Observer] = (),
    on_start: Callable[[Run], None] | None = None,
    **options: Any,
) -> Result:
    """Evolve an agent in a new run folder.

    Args:
        env: a name as on the command line, or a Gymnasium class, a `Game`, or a function that
            makes one. The platformer by default.
        options: any of `Settings`, such as `levels=["treetop-1"]` or `neat={"add_link": 2}`.
    """
    environment, settings, neat_config = new_task(env, Path(config) if config else None, options)
    task = {
        "spec": environment.spec.model_dump(),
        "rules_version": environment.version,
        "neat_config": neat_config,
    }
    with Interrupts() as interrupts, closing(_pool(environment, settings, scheduler)) as pool:
        run = Run.create(Path(out) if out else None, settings, task)
        with run.locked():
            if on_start:
                on_start(run)
            try:
                return _Trainer(run, environment, settings, pool, interrupts).evolve(observers)
            except InputError:
                if not run.checkpoints.generations():  # it can never start, and would block --out
                    shutil.rmtree(run.path, ignore_errors=True)
                raise


def resume(
    run: PathLike,
    env: Any = None,
    *,
    scheduler: str | None = None,
    observers: Sequence[Observer] = (),
    on_start: Callable[[Run], None] | None = None,
    **options: Any,
) -> Result:
    """Go on from a run's newest sound checkpoint, exactly as if it had never stopped."""
    folder = Run.open(run)
    with Interrupts() as interrupts, folder.locked():
        settings = changed_on_resume(
            folder.read_settings(), merge(plain_options(options)), CHANGEABLE_ON_RESUME
        )
        spec, version, _ = folder.task
        environment = reopen(spec, env)
        if environment.spec.name != spec.name and not spec.is_custom:
            raise InputError(f"{run} is a run on {spec.name}, and --env cannot change that.")
        check_rules(environment, spec, version)
        with closing(_pool(environment, settings, scheduler)) as pool:
            if on_start:
                on_start(folder)
            return _Trainer(folder, environment, settings, pool, interrupts).evolve(observers)


class _Trainer:
    """One process's work on a run, be it new or resumed."""

    def __init__(
        self,
        run: Run,
        environment: Environment,
        settings: Settings,
        pool: Pool,
        interrupts: Interrupts,
    ) -> None:
        self.run, self.environment, self.settings = run, environment, settings
        self.pool, self.interrupts = pool, interrupts

    def evolve(self, observers: Sequence[Observer]) -> Result:
        run, environment, settings = self.run, self.environment, self.settings
        strategy, output_range = strategy_for(environment, settings, run.task[2])
        progress, champion = restore_latest(run, strategy)
        if champion:
            check_fit(champion, environment)
        with self.interrupts.held():
            rewind(run, progress.generation, champion)
            run.write_settings(settings)
        blueprint = champion or first_agent(
            environment, settings, self.pool, strategy.ask().select([0]), output_range
        )
        referee = self._referee(blueprint)
        self._rehearse(referee)
        recorder = Recorder(run, strategy, progress, blueprint, settings.checkpoint_seconds)
        try:
            search(
                strategy,
                referee.evaluate,
                Budget(settings.generations, settings.time, settings.keep_going),
                judge=referee.judge,
                observers=[recorder, *observers],
                progress=progress,
                interrupts=self.interrupts,
            )
        except RolloutError as error:
            error.add_note(
                f"That was in generation {progress.generation + 1}. {run.path} is saved."
            )
            if error.network:
                replace(blueprint, network=error.network).save(run.failure_file)
                error.add_note(
                    f"The genome is in {run.failure_file}; `eval` or `watch` replays it."
                )
            raise
        finally:
            with self.interrupts.held():
                recorder.save()
        return self._result(progress)

    def _referee(self, blueprint: Agent) -> Referee:
        settings, game = self.settings, self.environment.game
        schedule = Schedule(game, settings.seed, settings.episodes, settings.validation_episodes)
        if schedule.training_levels is not None:
            counts = len(schedule.training_levels), len(schedule.validation)
            log.info(
                "Training on %d levels, with %d more held out to choose the champion.", *counts
            )
        threshold = self.environment.threshold if settings.threshold is None else settings.threshold
        evaluator = Evaluator(self.pool, blueprint.controls, blueprint.max_ticks)
        evaluator.warm_up(blueprint.network)
        return Referee(evaluator, schedule, game, threshold, settings.es.retakes)

    def _rehearse(self, referee: Referee) -> None:
        """Breed a tiny population once, so that compiling never counts as training time."""
        if self.settings.algorithm != "neat-python":
            small = self.settings.model_copy(update={"population": 8})
            strategy, _ = strategy_for(self.environment, small, "")
            strategy.tell(np.arange(8.0), referee.rehearse(strategy.ask()))

    def _result(self, progress: Progress) -> Result:
        assert progress.champion
        return Result(
            run=self.run.path,
            solved=progress.solved,
            best_fitness=progress.champion.fitness,
            generations=progress.generation,
            evaluations=progress.evaluations,
            frames=progress.frames,
            seconds=progress.seconds,
            algorithm=self.settings.algorithm,
        )


def _pool(environment: Environment, settings: Settings, scheduler: str | None) -> Pool:
    return open_pool(
        environment, settings.workers, settings.backend, settings.episode_timeout, scheduler
    )
