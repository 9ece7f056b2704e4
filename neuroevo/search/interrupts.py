"""Ctrl-C and SIGTERM: they stop long work at once, but never in the middle of an update."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

INTERRUPTED = 130  # the exit code
RETRY_SECONDS = 0.01


class Interrupts:
    """While entered, both signals raise KeyboardInterrupt, except within `held`."""

    def __init__(self, saves: bool = True) -> None:
        self._saves = saves  # whether the first signal starts a save, which a second must not break
        self._received = False
        self._holds = 0
        self._previous: dict[int, Any] = {}
        self._previous_hook = sys.unraisablehook

    def __enter__(self) -> "Interrupts":
        if threading.current_thread() is threading.main_thread():  # no other may set handlers
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._receive)
            sys.unraisablehook = self._notice_swallowed
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)
        if self._previous:
            sys.unraisablehook = self._previous_hook
        # Libraries turn an interrupt into errors of their own, above all while compiling.
        if self._received and isinstance(error, Exception):
            raise KeyboardInterrupt from None

    @contextmanager
    def held(self) -> Iterator[None]:
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
        if self._received and not self._holds:
            raise KeyboardInterrupt

    def _receive(self, number: int, frame: Any) -> None:
        repeated, self._received = self._received, True
        if not self._holds and not (repeated and self._saves):
            raise KeyboardInterrupt

    def _notice_swallowed(self, unraisable: Any) -> None:
        """Python drops what is raised in a finaliser or a C callback, and numba runs many."""
        if unraisable.exc_type is KeyboardInterrupt:
            self._received = False
            threading.Timer(RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]).start()
        else:
            self._previous_hook(unraisable)
