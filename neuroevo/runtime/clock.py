"""The time that counts against a budget."""

import math
import threading
import time
from typing import Any

from numba.core import event


class OutOfBudget(Exception):
    """Work was abandoned because a budget had run out."""


class OutOfTime(OutOfBudget):
    """That budget was one of time."""


class _CompileTimer(event.Listener):
    """Adds up the time in which any thread compiles, or loads compiled code."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth = 0
        self._total = self._since = 0.0

    def on_start(self, _: Any) -> None:
        with self._lock:
            self._since = self._since if self._depth else time.perf_counter()
            self._depth += 1

    def on_end(self, _: Any) -> None:
        with self._lock:
            self._depth -= 1
            self._total += 0 if self._depth else time.perf_counter() - self._since

    def now(self) -> float:
        """A clock that stands still during that time."""
        with self._lock:
            return (self._since if self._depth else time.perf_counter()) - self._total


_timer = _CompileTimer()
event.register("numba:compiler_lock", _timer)


class Clock:
    """Counts seconds from its making, without those spent compiling."""

    def __init__(self) -> None:
        self._started = _timer.now()

    @property
    def seconds(self) -> float:
        return _timer.now() - self._started


class Deadline:
    """So many seconds from now, on such a clock. With None it never comes."""

    def __init__(self, seconds: float | None = None) -> None:
        self._clock = Clock()
        self._seconds = seconds

    @property
    def has_passed(self) -> bool:
        return self._seconds is not None and self._clock.seconds >= self._seconds

    @property
    def left(self) -> float:
        """Seconds, and 0 once it has passed."""
        return math.inf if self._seconds is None else max(self._seconds - self._clock.seconds, 0)

    def check(self) -> None:
        if self.has_passed:
            raise OutOfTime
