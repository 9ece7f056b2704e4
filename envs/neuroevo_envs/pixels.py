"""Small drawing helpers that the games share."""

from collections.abc import Mapping
from functools import cache

import pygame

Colour = str | tuple[int, int, int]
GHOST_ALPHA = 170


def sprite(picture: str, palette: Mapping[str, Colour]) -> pygame.Surface:
    """A character a pixel, in rows that white space separates; `.` is clear."""
    rows = picture.split()
    surface = pygame.Surface((max(map(len, rows)), len(rows)), pygame.SRCALPHA)
    for y, row in enumerate(rows):
        for x, character in enumerate(row):
            if character != ".":
                surface.set_at((x, y), palette[character])
    return surface


@cache
def gradient(size: tuple[int, int], top: Colour, bottom: Colour, bands: int = 12) -> pygame.Surface:
    """In bands, as pixel art has it. They also keep recordings small."""
    column = pygame.Surface((1, bands))
    for band in range(bands):
        column.set_at((0, band), pygame.Color(top).lerp(bottom, band / (bands - 1)))
    return pygame.transform.scale(column, size)


def ghost(picture: pygame.Surface, colour: Colour) -> pygame.Surface:
    tinted = pygame.transform.grayscale(picture)
    tinted.fill((90, 90, 90), special_flags=pygame.BLEND_RGB_ADD)
    tinted.fill(colour, special_flags=pygame.BLEND_RGB_MULT)
    tinted.set_alpha(GHOST_ALPHA)
    return tinted


def label(surface: pygame.Surface, text: str, size: int, colour: Colour, **anchor: object) -> None:
    """Hard-edged text with a shadow. `anchor` is a keyword of a rectangle, such as `topleft`."""
    for offset, ink in ((1, "#14182b"), (0, colour)):
        image = _font(size).render(text, False, ink)
        surface.blit(image, image.get_rect(**anchor).move(offset, offset))


def _font(size: int) -> pygame.font.Font:
    pygame.font.init()  # not cached: a font dies when the program that hosts us quits pygame
    return pygame.font.Font(None, size)
