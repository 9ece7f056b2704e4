"""Does slow work, such as compiling, while a window goes on answering."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import pygame
from numba.core import event as compiler_events
from pygame import FRect

from neuroevo.runtime import activity
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.gui.style import ACCENT, LINE, TEXT
from neuroevo.view.gui.window import Scene

Result = TypeVar("Result")
NEWS_SECONDS = 1.5  # how long an activity's last message stays on the screen


class Background(logging.Handler, compiler_events.Listener):
    """A thread that does one piece of work after another, and can show what it is busy with.

    Unlike an executor's thread, it does not keep the process alive when the window is closed in the
    middle of a piece. It listens to numba's compiler and to the log of activities.
    """

    def __init__(self) -> None:
        super().__init__()
        self._inbox: queue.SimpleQueue[tuple[Future, Callable[[], Any]] | None]
        self._inbox = queue.SimpleQueue()
        self._compiling = 0  # compilations under way, which may be nested
        self._news = ("", 0.0)  # an activity's last message, and when it came
        compiler_events.register("numba:compile", self)
        activity.log.addHandler(self)
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, work: Callable[[], Result]) -> "Future[Result]":
        """Queue a piece of work, and return the future of its result."""
        future: Future[Result] = Future()
        self._inbox.put((future, work))
        return future

    def draw_waiting(self, pen: Pen, area: FRect, words: str) -> None:
        """Draw `words` over three running dots. News of compiling or an activity comes first."""
        news, when = self._news
        if self._compiling:
            words = "Compiling the game and the network. Later starts reuse them"
        elif time.monotonic() < when + NEWS_SECONDS:
            words = news
        plate = pen.badge(words, 17, TEXT, center=area.center)
        for dot in range(3):
            is_lit = int(4 * time.monotonic()) % 3 == dot
            centre = plate.centerx + 18 * (dot - 1), plate.bottom + 14
            pen.circle(ACCENT if is_lit else LINE, centre, 5)

    def stop(self) -> None:
        """Let the thread end after the work that is queued. It does not wait for that."""
        self._inbox.put(None)
        compiler_events.unregister("numba:compile", self)
        activity.log.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        """Note an activity's message."""
        self._news = record.getMessage(), time.monotonic()

    def on_start(self, _: Any) -> None:
        """Note that numba has begun to compile a function."""
        self._compiling += 1

    def on_end(self, _: Any) -> None:
        """Note that numba has finished a function."""
        self._compiling = max(self._compiling - 1, 0)

    def _serve(self) -> None:
        while order := self._inbox.get():
            future, work = order
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)


class Loading(Scene):
    """A scene that stands in for another while that is made, and then passes everything on."""

    def __init__(self, make: Callable[[], Any], size: tuple[int, int]) -> None:
        self.size = size
        self._background = Background()
        self.scene: Any = None
        self._pending = self._background.submit(make)

    def handle(self, event: pygame.event.Event) -> None:
        if self.scene:
            self.scene.handle(event)

    def takes(self, key: int) -> bool:
        return bool(self.scene and self.scene.takes(key))

    def update(self) -> None:
        if self._pending.done():
            self.scene = self._pending.result()
            self.frames_per_second = self.scene.frames_per_second
            self.scene.update()

    def draw(self, pen: Pen) -> None:
        if self.scene:
            self.scene.draw(pen)
        else:
            self._background.draw_waiting(pen, FRect((0, 0), self.size), "Loading")

    def close(self) -> None:
        """Stop the background thread, and close the scene if it has been made."""
        self._background.stop()
        if self.scene:
            self.scene.close()
