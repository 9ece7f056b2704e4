"""Pickles a user's game for our own workers, with the pygame objects that it holds."""

import io
import sys
from typing import Any

import cloudpickle


class GamePickler(cloudpickle.Pickler):
    """Cloudpickle carries what a script or a notebook has defined. This adds pygame's objects."""

    def reducer_override(self, value: Any) -> Any:
        pygame = sys.modules.get("pygame")
        if pygame is None:
            return super().reducer_override(value)
        if isinstance(value, pygame.Surface):
            form = "RGBA" if value.get_flags() & pygame.SRCALPHA else "RGB"
            pixels = pygame.image.tobytes(value, form)
            return _surface, (pixels, value.get_size(), form, value.get_colorkey())
        if isinstance(value, pygame.Mask):
            return pygame.mask.from_surface, (value.to_surface(unsetcolor=(0, 0, 0, 0)),)
        if isinstance(value, pygame.time.Clock):
            return pygame.time.Clock, ()
        if isinstance(value, pygame.font.Font):
            return _font, (value.get_height(),)
        return super().reducer_override(value)


def pickled(value: Any) -> bytes:
    """The bytes from which `pickle.loads` makes the value again."""
    file = io.BytesIO()
    GamePickler(file).dump(value)
    return file.getvalue()


def _surface(pixels: bytes, size: tuple[int, int], form: Any, colour_key: Any) -> Any:
    import pygame

    loaded = pygame.image.frombytes(pixels, size, form)
    surface = loaded if form == "RGBA" else loaded.convert(pygame.Surface((1, 1), depth=32))
    surface.set_colorkey(colour_key)
    return surface


def _font(height: int) -> Any:
    """A font does not tell which file it came from, so pygame's own stands in for it."""
    import pygame

    pygame.font.init()
    return pygame.font.Font(None, round(1.45 * height))  # that font's size for this height
