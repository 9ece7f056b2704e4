"""Keeps games that open a pygame window from showing it, or from taking over the viewer's."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

NO_WINDOWS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


@contextmanager
def hiding_windows() -> Iterator[None]:
    """SDL reads these variables when it starts, so it is stopped again if it started meanwhile."""
    before, had_display = {name: os.environ.get(name) for name in NO_WINDOWS}, _has_display()
    os.environ.update(NO_WINDOWS)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        if _has_display() and not had_display:
            sys.modules["pygame"].display.quit()


def _has_display() -> bool:
    return "pygame" in sys.modules and sys.modules["pygame"].display.get_init()
