"""Stops training in a real process again and again. A benchmark uses it too."""

import random
import signal
import time
from pathlib import Path
from typing import NamedTuple

import psutil

import neuroevo
from neuroevo import classify
from tests.helpers import history, start, wait_for

BACK_ENDS = ("threads", "processes", "dask")
STRIDE = 6  # generations between stops, at least


class Stop(NamedTuple):
    seconds: float  # until the process had ended
    code: int
    error: str
    workers_left: int


class GameRun:
    def __init__(self, folder, algorithm, back_end, scheduler=None):
        self.path, self._straight = Path(folder, "stopped"), Path(folder, "straight")
        self._options = {"algorithm": algorithm, "population": 20, "keep_going": True}
        self._flags = (
            ["--scheduler", scheduler] if back_end == "dask" else ["--set", f"backend={back_end}"]
        )

    def command(self):
        """With a checkpoint every generation, most stops land in the middle of a save."""
        changes = [f"--set={key}={value}" for key, value in self._options.items()]
        first = ["train", "--out", self.path, "--set=checkpoint_seconds=0", *changes]
        return [*(["resume", self.path] if self.path.exists() else first), *self._flags]

    def generations(self):
        return len(history(self.path)) - 1 if self.path.exists() else 0

    def matches_an_unbroken_run(self):
        total = self.generations() + STRIDE
        straight = neuroevo.train(out=self._straight, generations=total, **self._options)
        neuroevo.resume(self.path, generations=total, backend="threads")
        same_champion = neuroevo.load(self.path).fitness == straight.best_fitness
        return same_champion and history(self.path) == history(self._straight)


class ClassifierRun:
    def __init__(self, folder, method):
        self.path = Path(folder, "model")
        self._options = {"method": method, "keep_going": True, "trees": 1000, "channels": 4}
        self._options["workers"] = 1

    def command(self):
        changes = [f"--set={key}={value}" for key, value in self._options.items()]
        first = ["train", "--out", self.path, "--set=checkpoint_seconds=0", *changes]
        return ["classify", *(["resume", self.path] if self.path.exists() else first)]

    def generations(self):
        return classify.load(self.path).training["generation"] if self.path.exists() else 0

    def matches_an_unbroken_run(self):
        total = self.generations() + STRIDE
        straight = classify.train(generations=total, **self._options).model
        resumed = classify.resume(self.path, generations=total).model
        x = [[[[0.5]] * 8] * 8]
        return (resumed.curve == straight.curve).all() and (
            resumed.scores(x) == straight.scores(x)
        ).all()


def stop(run, number, rng: random.Random, early=False):
    """Start or resume `run`, and send it a signal once it is under way or, if `early`, at any
    moment of starting up."""
    goal, process = run.generations() + STRIDE, start(*run.command())
    if not early:
        wait_for(lambda: process.poll() is not None or run.generations() >= goal)
    time.sleep(0.1 + rng.random() * 1.5 if early else rng.random() * 0.03)
    assert process.poll() is None, process.communicate()
    workers, sent = psutil.Process(process.pid).children(recursive=True), time.monotonic()
    process.send_signal(number)
    code, seconds = process.wait(120), time.monotonic() - sent
    error = process.communicate(timeout=60)[1]  # workers share the pipe, so this waits for them too
    return Stop(
        seconds, code, error, sum(map(_is_alive, workers)) if number != signal.SIGKILL else 0
    )


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
