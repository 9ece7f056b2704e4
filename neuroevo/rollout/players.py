"""Does jobs in this process, or in a long-lived worker process."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from neuroevo.rollout.compiled import CompiledPlayer
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import Job, RolloutError, Survey, new_cursor
from neuroevo.rollout.stepping import SteppingPlayer
from neuroevo.spec import EnvSpec

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Recipe(NamedTuple):
    """All that another process needs in order to make the same environment."""

    spec: EnvSpec
    maker: bytes  # by cloudpickle, which also carries classes that a script or notebook defined
    folder: str
    import_paths: list[str]

    @classmethod
    def of(cls, environment: Environment) -> "Recipe":
        maker = cloudpickle.dumps(environment.given_maker)
        return cls(environment.spec, maker, str(Path.cwd()), list(sys.path))


class LocalPlayer:
    def __init__(self, environment: Environment) -> None:
        self.cursor = new_cursor()
        self._environment = environment
        self._compiled = CompiledPlayer(environment.game) if environment.game else None

    def do(self, job: Job) -> Any:
        try:
            if callable(job):
                return job(self._environment, self.cursor)
            if isinstance(job, Survey):
                return self._stepping.survey(job, self.cursor)
            return (self._compiled or self._stepping).play(job, self.cursor)
        except (Exception, SystemExit):
            raise RolloutError.during(job, self.cursor, traceback.format_exc()) from None

    def close(self) -> None:
        pass

    @cached_property
    def _stepping(self) -> SteppingPlayer:
        return SteppingPlayer(self._environment)


class WorkerPlayer:
    """A fresh interpreter behind pipes. It neither forks nor imports the caller's script."""

    def __init__(self, recipe: Recipe, variables: dict[str, str] | None = None) -> None:
        # Shared through a file, so that it can still be read when the worker has died.
        handle, self._cursor_file = tempfile.mkstemp(prefix="neuroevo-")
        with os.fdopen(handle, "w+b") as file:
            self.cursor = np.asarray(np.memmap(file, np.int64, "w+", shape=new_cursor().shape))
        self._greeting: Any = (recipe, self._cursor_file)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "neuroevo.rollout.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ONE_THREAD | os.environ | (variables or {}),
            start_new_session=True,  # Ctrl-C is for the parent, which then ends its workers
        )

    def do(self, job: Job) -> Any:
        try:
            if self._greeting:
                self._exchange(self._greeting)
                self._greeting = None
                self._remove_cursor_file()
            return self._exchange(job.packed())
        except (EOFError, OSError, pickle.UnpicklingError):
            cause = f"A worker process died with exit code {self._process.wait()}."
            raise RolloutError.during(job, self.cursor, cause) from None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()  # type: ignore[union-attr]
        self._remove_cursor_file()

    def _exchange(self, message: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()
        reply = pickle.load(self._process.stdout)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _remove_cursor_file(self) -> None:
        with contextlib.suppress(OSError):  # Windows refuses while the file is mapped
            Path(self._cursor_file).unlink()
