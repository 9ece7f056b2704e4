"""Ctrl-C and SIGTERM: they stop long work at once, but never in the middle of an update."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

log = logging.getLogger(__name__)

INTERRUPTED = 130  # the exit code
RETRY_SECONDS = 0.01


class Interrupts:
    """While entered, both signals raise KeyboardInterrupt, except within `held`."""

    def __init__(self, saves: bool = True) -> None:
        self._saves = saves  # whether the first signal starts a save, which a second must not break
        self.received = 0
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
        if self.received and isinstance(error, Exception):
            raise KeyboardInterrupt from None

    @contextmanager
    def held(self, raises: bool = True) -> Iterator[None]:
        """Signals wait until the block is over. Unless it `raises`, they have been answered."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
        if self.received and raises and not self._holds:
            raise KeyboardInterrupt

    @contextmanager
    def skippable(self) -> Iterator[None]:
        """For work that follows a first signal, and that a second one abandons."""
        saves = self._saves
        self._saves = False
        try:
            if self.received > 1:
                raise KeyboardInterrupt
            yield
        finally:
            self._saves = saves

    def _receive(self, number: int, frame: Any) -> None:
        self.received += 1
        if not self._holds and not (self.received > 1 and self._saves):
            raise KeyboardInterrupt

    def _notice_swallowed(self, unraisable: Any) -> None:
        """Python drops what is raised in a finaliser or a C callback, and numba runs many."""
        if unraisable.exc_type is KeyboardInterrupt:
            self.received = max(self.received - 1, 0)
            threading.Timer(RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]).start()
        elif not self.received:  # a signal leaves objects half built, whose finalisers fail
            self._previous_hook(unraisable)


class _FirstSignalWaits(Interrupts):
    def _receive(self, number: int, frame: Any) -> None:
        self.received += 1
        if self.received > 1:
            raise KeyboardInterrupt
        log.info("Finishing with the best so far. Ctrl-C again leaves at once, without it.")


_finishing: ContextVar[Interrupts | None] = ContextVar("finishing", default=None)


@contextmanager
def finishing_on_interrupt() -> Iterator[None]:
    """For work that has no checkpoint. A first Ctrl-C only ends its searches, so that the block can
    write the best result so far, and is raised when the outermost such block is over."""
    if _finishing.get():
        yield
        return
    with _FirstSignalWaits() as interrupts:
        token = _finishing.set(interrupts)
        try:
            yield
        finally:
            _finishing.reset(token)
    if interrupts.received:
        raise KeyboardInterrupt


def asked_to_finish() -> bool:
    interrupts = _finishing.get()
    return interrupts is not None and interrupts.received > 0
