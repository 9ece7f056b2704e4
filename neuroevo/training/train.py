"""Train and resume: joins a task, workers and a run folder."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from neuroevo.rollout.executors.pools import Pool
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run
from neuroevo.runs.tensorboard import TensorBoard
from neuroevo.runtime.global_state import keeping_random_state, limiting_threads
from neuroevo.runtime.interrupts import Interrupts
from neuroevo.runtime.precompile import CompilingAhead
from neuroevo.runtime.threads import count_cores
from neuroevo.search.loop import Callback
from neuroevo.search.registry import ALGORITHMS, NetworkStrategy
from neuroevo.settings import CHANGEABLE_ON_RESUME, changed_on_resume, merge, plain_options
from neuroevo.spec import EnvSpec
from neuroevo.training.display import showing_progress
from neuroevo.training.notebook import showing_notices
from neuroevo.training.reopen import check_rules, reopen
from neuroevo.training.result import Result
from neuroevo.training.setup import open_workers
from neuroevo.training.task import Algorithm, Task, new_task
from neuroevo.training.trainer import Trainer
from neuroevo_envs.errors import InputError
from neuroevo_envs.notebook import in_notebook

# The callback that each of these settings switches on.
BUILT_IN_CALLBACKS: dict[str, Callable[[], Callback]] = {"tensorboard": TensorBoard}


@showing_notices()
@keeping_random_state()
def train(
    env: Any = None,
    *,
    out: PathLike | None = None,
    config: PathLike | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    callbacks: Sequence[Callback] = (),
    **options: Any,
) -> Result:
    """Trains an agent in a new run folder, and returns the `Result`.

    Args:
        env: a name as on the command line, a plain game's class, a Gymnasium class, a `Game`, or
            a function that makes one of the last two. The platformer by default.
        out: the run's folder. By default, a new one under `checkpoints/`.
        config: a TOML file of settings, which the keywords outrank.
        scheduler: the address of a Dask cluster that plays the episodes.
        progress: whether to show the search as it goes on. By default only a notebook does.
        callbacks: each is called with every `Generation`, and stops the run by returning True. Its
            methods `on_start(run_folder)` and `on_end(result)` are called too, if it has them.
        options: any settings, such as `levels=["treetop-1"]` or `neat={"add_link": 2}`.
            `algorithm` may also be a class of your own, and `init` an `Agent`. `wrappers` and
            `shaping` may be classes or functions.
    """
    task = new_task(env, Path(config) if config else None, options)
    callbacks = _all_callbacks(task, callbacks)
    with Interrupts() as interrupts, _compiling_ahead(task) as ahead:
        strategy = _checked_strategy(task)
        with _workers(task, scheduler) as pool, _shown(progress) as shown:
            trainer = partial(Trainer, task, strategy, pool, interrupts, ahead)
            return _run_new(task, out, trainer, [*callbacks, *shown])


def _run_new(
    task: Task, out: PathLike | None, trainer: Callable[[Run], Trainer], callbacks: list[Callback]
) -> Result:
    environment = task.environment
    path = Path(out) if out else None
    run = Run.create(path, task.settings, environment.spec, environment.version, task.init)
    with run.locked():
        try:
            return _run(trainer(run), run, callbacks)
        except InputError:
            if not run.checkpoints.generations():  # it can never start, and would block --out
                shutil.rmtree(run.path, ignore_errors=True)
            raise


def plan(
    env: Any, config: PathLike | None, options: dict[str, Any]
) -> tuple[Task, NetworkStrategy]:
    """Makes and checks all of a new run that can be checked before anything is written."""
    task = new_task(env, Path(config) if config else None, options)
    return task, _checked_strategy(task)


def _checked_strategy(task: Task) -> NetworkStrategy:
    strategy = task.make_strategy()
    if task.algorithm.own_class:
        strategy.ask()
    return strategy


def _compiling_ahead(task: Task) -> CompilingAhead:
    has_room = (task.settings.workers or count_cores()) > 1
    return CompilingAhead(task.algorithm.kind.compile_ahead if has_room else None)


@showing_notices()
@keeping_random_state()
def resume(
    run: PathLike,
    env: Any = None,
    *,
    algorithm: Any = None,
    wrappers: Sequence[Any] = (),
    shaping: Any = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    callbacks: Sequence[Callback] = (),
    **options: Any,
) -> Result:
    """Goes on from a run's newest sound checkpoint, exactly as if it had never stopped.

    Args:
        run: the run's folder.
        env, algorithm, wrappers, shaping: needed where they are your own code, as they were given
            to `train`. Opening a run executes nothing by itself.
        scheduler: the address of a Dask cluster that plays the episodes.
        progress, callbacks: as for `train`.
        options: a new budget, or a change to a setting that may change within a run.
    """
    folder = Run.open(run)
    with Interrupts() as interrupts, folder.locked():
        settings = changed_on_resume(
            folder.read_settings(), merge(plain_options(options)), CHANGEABLE_ON_RESUME
        )
        spec, version = folder.task
        if spec.is_function:
            raise InputError(f"{run} was made by `evolve`. To go on, give it to that as `init`.")
        environment = reopen(spec, env, wrappers=wrappers, shaping=shaping)
        _check_wrappers(spec, environment.spec)
        if environment.spec.name != spec.name and not spec.is_custom:
            raise InputError(f"{run} is a run on {spec.name}, and --env cannot change that.")
        check_rules(environment, spec, version)
        init = Agent.read(folder.init_file) if settings.init else None
        task = Task(environment, settings, _same_algorithm(settings.algorithm, algorithm), init)
        callbacks = _all_callbacks(task, callbacks)
        with _compiling_ahead(task) as ahead, _workers(task, scheduler) as pool:
            trainer = Trainer(task, task.make_strategy(), pool, interrupts, ahead, folder)
            with _shown(progress) as shown:
                return _run(trainer, folder, [*callbacks, *shown])


def _check_wrappers(stored: EnvSpec, given: EnvSpec) -> None:
    """Refuses other wrappers than the run's. Their names may differ, as a file may have moved."""
    if stored.shaping and not given.shaping:
        raise InputError(
            f"This was trained with the shaping wrapper {stored.shaping}, and opening that runs "
            "its code. If you trust it, name it with --shaping."
        )
    if len(given.wrappers) != len(stored.wrappers) or (given.shaping and not stored.shaping):
        raise InputError(
            f"Wrappers cannot change in the middle of a run: it has {stored.wrappers or 'none'}. "
            "Start a new run from it with --init."
        )


def _same_algorithm(stored: str, given: Any) -> Algorithm:
    if given is None and stored not in ALGORITHMS:
        raise InputError(
            f"This was trained by the custom algorithm {stored!r}, and opening that runs its code. "
            "If you trust it, name it with --algorithm."
        )
    algorithm = Algorithm.find(given or stored)
    if algorithm.name != stored and (stored in ALGORITHMS or not algorithm.own_class):
        raise InputError(f"'algorithm' cannot change in the middle of a run: it is {stored}.")
    return algorithm


def _all_callbacks(task: Task, given: Sequence[Callback]) -> list[Callback]:
    callbacks = [given] if callable(given) else list(given)
    for one in callbacks:
        if not callable(one):
            raise InputError(f"A callback is a function of a generation, not {one!r:.80}.")
    wanted = [make() for name, make in BUILT_IN_CALLBACKS.items() if getattr(task.settings, name)]
    return [*wanted, *callbacks]


def _shown(progress: bool | None) -> AbstractContextManager[list[Callback]]:
    return showing_progress(in_notebook() if progress is None else progress)


def _run(trainer: Trainer, run: Run, callbacks: Sequence[Any]) -> Result:
    for callback in callbacks:
        if hasattr(callback, "on_start"):
            callback.on_start(run.path)
    try:
        return trainer.train(callbacks)
    finally:
        for callback in callbacks:
            if hasattr(callback, "on_end"):
                callback.on_end(trainer.result)


@contextmanager
def _workers(task: Task, scheduler: str | None) -> Iterator[Pool]:
    with limiting_threads(task.settings.workers), closing(open_workers(task, scheduler)) as pool:
        yield pool
