"""Keeps games that open a pygame window from showing it, or from taking over the viewer's.

pygame has one display for a whole process. Many games open it when they are imported, keep its
surface in a global, and stop pygame in `close`. All of their instances need that one display.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from neuroevo_envs.errors import InputError

NO_WINDOWS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
LOOP_FRAMES = 10  # code that has asked for events so often is taken to be in its game loop

_closed_size: tuple[int, int] | None = None  # of the display that was closed last
_has_started_sound = False
_real_quits: list[tuple[Any, Any]] = []  # (module, its `quit`), while quitting is ignored


@contextmanager
def hiding_windows() -> Iterator[None]:
    """Hides any display that a game opens within the block.

    SDL chooses its driver when the display starts. So a display that started within the block is
    closed afterwards, or the program's next window would be hidden too. A worker shows no windows,
    and keeps its display open.
    """
    before = {name: os.environ.get(name) for name in NO_WINDOWS}
    had_display = _has_display()
    os.environ.update(NO_WINDOWS)
    try:
        # A module that opened the display on import is not imported again, so reopen it here.
        if _closed_size and not had_display:
            sys.modules["pygame"].display.set_mode(_closed_size)
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        if before["SDL_VIDEODRIVER"] != NO_WINDOWS["SDL_VIDEODRIVER"]:
            _heed_quitting()
            if _has_display() and not had_display:
                close_display()
        if before["SDL_AUDIODRIVER"] != NO_WINDOWS["SDL_AUDIODRIVER"]:
            _stop_silent_sound()


def start_pygame(size: tuple[int, int]) -> tuple[int, int]:
    """Does what a game's own main program would have done, and returns the size of its window.

    Loading a font or a sound needs `pygame.init`, and converting an image needs a display. If the
    game has opened none, it gets a hidden one of this size.
    """
    global _has_started_sound
    if (pygame := sys.modules.get("pygame")) is None:
        return size
    if not (pygame.get_init() and _has_display()):
        _has_started_sound |= not pygame.mixer.get_init()
        pygame.init()
    if not _has_display():  # there is no screen, and only drawing would miss it
        return size
    return (pygame.display.get_surface() or pygame.display.set_mode(size, pygame.HIDDEN)).get_size()


def keep_pygame_running() -> None:
    """Makes pygame ignore `quit`, so that closing one instance of a game does not break the next.

    Call it within `hiding_windows`, which undoes it afterwards, except in a worker.
    """
    if _has_display() and not _real_quits:
        pygame = sys.modules["pygame"]
        for module in (pygame, pygame.display):
            _real_quits.append((module, module.quit))
            vars(module)["quit"] = lambda: None


@contextmanager
def refusing_game_loop(file: str) -> Iterator[None]:
    """Raises an `InputError` if a game's loop starts within the block, since it would never end."""
    import pygame

    real_get = pygame.event.get
    calls = count()

    def get(*arguments: Any, **keywords: Any) -> Any:
        # The function may outlive the block, after `from pygame.event import get`.
        if pygame.event.get is get and next(calls) >= LOOP_FRAMES:
            raise InputError(
                f"{file} starts its game loop as soon as it is imported. Put that loop, or the "
                'call of it, under `if __name__ == "__main__":`.'
            )
        return real_get(*arguments, **keywords)

    pygame.event.get = get
    try:
        yield
    finally:
        pygame.event.get = real_get


def close_display() -> None:
    """Closes pygame's display. Its surface, which a game may hold, can still be drawn on."""
    global _closed_size
    _heed_quitting()
    display = sys.modules["pygame"].display
    screen = display.get_surface()
    if screen is not None:
        _closed_size = screen.get_size()
    display.quit()
    if screen is not None:
        screen.__init__(_closed_size)  # This gives the same object pixels of its own.


def _stop_silent_sound() -> None:
    """Stops the mixer that `start_pygame` has started, or the program's own game would be mute."""
    global _has_started_sound
    if _has_started_sound:
        sys.modules["pygame"].mixer.quit()
        _has_started_sound = False


def _heed_quitting() -> None:
    """Undoes `keep_pygame_running`."""
    while _real_quits:
        module, function = _real_quits.pop()
        module.quit = function


def _has_display() -> bool:
    return "pygame" in sys.modules and sys.modules["pygame"].display.get_init()
