"""The colours and lettering that windows, drawings and reports share."""

import importlib.util
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import pygame

BACKGROUND, PANEL, LINE = "#10131f", "#1a1f33", "#2f3757"
TEXT, DIM, ACCENT = "#e8ecf8", "#8b95b8", "#ffd84d"
POSITIVE, NEGATIVE = "#4be3a0", "#ff6b81"
WATCHED = "#6cb6ff"
SPECIES_COLOURS = (
    *("#ff4b4b", "#38d94f", "#ffd21f", "#b45cff", "#ff8c1a", "#19e3e3", "#ff5cd0", "#4f74ff"),
    *("#ffffff", "#c4f53b", "#ffb8b8", "#b07a45", "#0f9b85", "#d9c4ff", "#a31f5c", "#8c8f1f"),
    *("#a8ffd4", "#8a93a6", "#ffe3a8", "#5c3fb3"),
)
_LATIN_1 = {0xDC00 + byte: byte for byte in range(128, 256)}


def species_colours(numbers: Iterable[int]) -> dict[int, str]:
    """A species has the colour of its number, unless an older one among them has that."""
    colours: dict[int, str] = {}
    for number in sorted(set(numbers)):
        turn = (number - 1) % len(SPECIES_COLOURS)
        wanted = SPECIES_COLOURS[turn:] + SPECIES_COLOURS[:turn]
        taken = set(colours.values()) if len(colours) < len(wanted) else ()
        colours[number] = next(one for one in wanted if one not in taken)
    return colours


def legible(text: str) -> str:
    """Text that can be drawn and encoded, although it may hold the name of a file.

    Python keeps each byte of a name that is not UTF-8 as a lone surrogate. Here it becomes that
    byte's character in Latin-1.
    """
    return text.translate(_LATIN_1)


@lru_cache(maxsize=1024)
def lettering(words: str, size: int, colour: str, bold: bool) -> pygame.Surface:
    """Not by a cached font, which would die when the program that hosts us quits pygame."""
    # matplotlib brings DejaVu, which has arrows and accents. Finding it does not import it.
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    pygame.font.init()
    font = pygame.font.Font(Path(package.origin).parent / "mpl-data/fonts/ttf" / name, size)
    return font.render("".join(filter(str.isprintable, legible(words)))[:200], True, colour)


def write(
    surface: pygame.Surface,
    words: str,
    size: int = 14,
    colour: str = TEXT,
    bold: bool = False,
    **anchor: object,
) -> pygame.Rect:
    """`anchor` is a keyword of a rectangle, such as `topleft`."""
    image = lettering(words, size, colour, bold)
    return surface.blit(image, image.get_rect(**anchor))
