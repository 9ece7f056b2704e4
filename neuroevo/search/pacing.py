"""When to save."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

SAVING_SHARE = 0.1  # of the time at most, however much there is to save


class Pacing:
    """The first save is due at once. With `every` at zero, so is each later one."""

    def __init__(self, every: float) -> None:
        self._every, self._due = every, 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @contextmanager
    def timed(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        now = time.monotonic()
        self._due = now + (self._every and max(self._every, (now - started) / SAVING_SHARE))
