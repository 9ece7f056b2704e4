"""Train and resume: joins a strategy, rollouts and a run folder."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from neuroevo.rollout.environment import Environment
from neuroevo.rollout.pools import Pool, open_pool
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run
from neuroevo.search.interrupts import Interrupts
from neuroevo.search.loop import Observer
from neuroevo.search.manners import keeping_random_state, limiting_threads
from neuroevo.settings import CHANGEABLE_ON_RESUME, Settings, changed_on_resume, merge
from neuroevo.tasks import check_rules, new_task, plain_options, reopen
from neuroevo.trainer import Result, Trainer
from neuroevo_envs.errors import InputError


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
    with Interrupts() as interrupts, _workers(environment, settings, scheduler) as pools:
        run = Run.create(Path(out) if out else None, settings, task)
        with run.locked():
            if on_start:
                on_start(run)
            try:
                return Trainer(run, environment, settings, *pools, interrupts).train(observers)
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
        with _workers(environment, settings, scheduler) as pools:
            if on_start:
                on_start(folder)
            return Trainer(folder, environment, settings, *pools, interrupts).train(observers)


@contextmanager
def _workers(
    environment: Environment, settings: Settings, scheduler: str | None
) -> Iterator[tuple[Pool, Callable[[], Pool]]]:
    """(the pool, a maker of pools on this machine)"""
    local = partial(
        open_pool, environment, settings.workers, settings.backend, settings.episode_timeout
    )
    with (
        keeping_random_state(),
        limiting_threads(settings.workers),
        closing(local(scheduler)) as pool,
    ):
        yield pool, local
