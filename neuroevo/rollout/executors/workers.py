"""The worker that does its jobs in a long-lived process. That process runs `worker_main`."""

import os
import pickle
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.headless import NO_WINDOWS
from neuroevo.rollout.environments.pickling import pickled
from neuroevo.rollout.executors.local_worker import LocalWorker
from neuroevo.rollout.jobs import STOP, Job, RolloutError, new_cursor, packed
from neuroevo.runtime.child_process import ChildDied, ChildProcess, new_shared_file
from neuroevo.runtime.threads import ONE_THREAD
from neuroevo.spec import EnvSpec
from neuroevo_envs.errors import InputError

CLOSING_SECONDS = 10.0  # that a worker gets to close its environment


class Recipe(NamedTuple):
    """All that another process needs in order to make the same environment."""

    spec: EnvSpec
    maker: bytes  # the given maker and wrappers
    folder: str  # the working directory
    import_paths: list[str]
    rules_version: int

    @classmethod
    def of(cls, environment: Environment) -> "Recipe":
        """The recipe of an environment, with this process's folder and import paths."""
        try:
            maker = pickled((environment.given_maker, environment.given_wrappers))
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(
                f"{environment.spec.name} uses something that cannot be sent to a worker process "
                f"({error}). Put it in a file of its own, and name it as file.py:Name."
            ) from None
        return cls(environment.spec, maker, str(Path.cwd()), list(sys.path), environment.version)


class Greeting(NamedTuple):
    """The first message to a worker process. All later ones are jobs."""

    recipe: Recipe
    cursor_file: int | str  # for `open_shared_file`


class ProcessWorker:
    """A worker in a child process, which makes its environment when the first job comes.

    Args:
        recipe: how to make the environment.
        variables: environment variables to set in the process.
    """

    def __init__(self, recipe: Recipe, variables: dict[str, str] | None = None) -> None:
        # The cursor is shared through a file, so that it can be read when the worker has died.
        self._cursor_file = new_shared_file()
        shape = new_cursor().shape
        self.cursor = np.asarray(np.memmap(self._cursor_file, np.int64, "w+", shape=shape))
        self._greeting: Greeting | None = Greeting(recipe, self._cursor_file.name)
        hiding = {} if recipe.spec.args.get("render_mode") == "human" else NO_WINDOWS
        self._child = ChildProcess(
            "neuroevo.rollout.executors.worker_main",
            ONE_THREAD | os.environ | hiding | (variables or {}),
            self._cursor_file,
        )

    def do(self, job: Job) -> Any:
        """Returns the job's result. Raises `RolloutError` if the environment raises or crashes."""
        try:
            if greeting := self._greeting:
                self._greeting = None
                self._ask(greeting)
            return self._ask(packed(job))
        except ChildDied as death:
            cause = f"A worker process died with exit code {death.exit_code}."
            raise RolloutError.during(job, self.cursor, cause) from None

    def dismiss(self) -> None:
        """Tells the worker to close its environment and leave, and does not wait for that."""
        self.cursor[STOP] = 1
        if self._greeting:  # It has no environment to close yet.
            self._child.kill()
        self._child.dismiss()

    def close(self) -> None:
        """Dismisses the worker, and kills it if it has not left after `CLOSING_SECONDS`."""
        self.dismiss()
        self._child.close(CLOSING_SECONDS)
        self._cursor_file.close()

    def _ask(self, message: Any) -> Any:
        """Returns the worker's reply, or raises it if it is an error."""
        reply = self._child.exchange(message)
        if isinstance(reply, Exception):
            raise reply
        return reply


Worker = LocalWorker | ProcessWorker
