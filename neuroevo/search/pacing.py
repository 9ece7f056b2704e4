"""When to save."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

SAVING_SHARE = 0.1  # of the time at most, however much there is to save
FIRST_SECONDS = 1.0  # most levels are won by then, and are saved only once


class Pacing:
    """The first save comes early, for whoever watches. With `every` at zero, all are due."""

    def __init__(self, every: float) -> None:
        self._every, self._due = every, time.monotonic() + min(every, FIRST_SECONDS)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @contextmanager
    def timed(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        now = time.monotonic()
        self._due = now + (self._every and max(self._every, (now - started) / SAVING_SHARE))
