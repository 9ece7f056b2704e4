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
NEWS_SECONDS = 1.5  # for which the last word of an activity still holds


class Background(logging.Handler, compiler_events.Listener):
    """One thread, which does one piece after another. Unlike an executor's, it does not keep the
    process alive when the window is closed in the middle of one."""

    def __init__(self) -> None:
        super().__init__()
        self._inbox: queue.SimpleQueue[tuple[Future, Callable[[], Any]] | None]
        self._inbox = queue.SimpleQueue()
        self._compiling = 0
        self._news = ("", 0.0)
        compiler_events.register("numba:compile", self)
        activity.log.addHandler(self)
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, work: Callable[[], Result]) -> "Future[Result]":
        future: Future[Result] = Future()
        self._inbox.put((future, work))
        return future

    def draw_waiting(self, pen: Pen, area: FRect, words: str) -> None:
        if self._compiling:
            words = "Compiling the game and the network. Later starts reuse them"
        elif time.monotonic() < self._news[1] + NEWS_SECONDS:
            words = self._news[0]
        plate = pen.badge(words, 17, TEXT, center=area.center)
        for dot in range(3):
            is_lit = int(4 * time.monotonic()) % 3 == dot
            centre = plate.centerx + 18 * (dot - 1), plate.bottom + 14
            pen.circle(ACCENT if is_lit else LINE, centre, 5)

    def stop(self) -> None:
        self._inbox.put(None)
        compiler_events.unregister("numba:compile", self)
        activity.log.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._news = record.getMessage(), time.monotonic()

    def on_start(self, _: Any) -> None:
        self._compiling += 1

    def on_end(self, _: Any) -> None:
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
    """Stands in for a scene while that is being made."""

    def __init__(self, make: Callable[[], Any], size: tuple[int, int]) -> None:
        self.size = size
        self._background = Background()
        self.scene: Any = None
        self._coming = self._background.submit(make)

    def handle(self, event: pygame.event.Event) -> None:
        if self.scene:
            self.scene.handle(event)

    def update(self) -> None:
        if self._coming.done():
            self.scene = scene = self._coming.result()
            self.frames_per_second = scene.frames_per_second
            scene.update()

    def draw(self, pen: Pen) -> None:
        if self.scene:
            self.scene.draw(pen)
        else:
            self._background.draw_waiting(pen, FRect((0, 0), self.size), "Loading")

    def close(self) -> None:
        self._background.stop()
        if self.scene:
            self.scene.close()
