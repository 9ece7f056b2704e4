"""The colours and lettering that windows, drawings and reports share."""

import importlib.util
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import pygame

BACKGROUND = "#10131f"
PANEL = "#1a1f33"
LINE = "#2f3757"
TEXT = "#e8ecf8"
DIM = "#8b95b8"
ACCENT = "#ffd84d"  # yellow
POSITIVE = "#4be3a0"  # green
NEGATIVE = "#ff6b81"  # red
WATCHED = "#6cb6ff"  # blue
GHOST = "#ff8c1a"  # orange, for a crowd that has no species
SPECIES_COLOURS = (
    "#ff4b4b", "#38d94f", "#ffd21f", "#b45cff", "#ff8c1a",
    "#19e3e3", "#ff5cd0", "#4f74ff", "#1f8fff", "#c4f53b",
    "#ffb8b8", "#b07a45", "#0f9b85", "#d9c4ff", "#a31f5c",
    "#8c8f1f", "#a8ffd4", "#8a93a6", "#ffe3a8", "#5c3fb3",
)  # fmt: skip
_LATIN_1 = {0xDC00 + byte: byte for byte in range(128, 256)}


def species_colours(numbers: Iterable[int]) -> dict[int, str]:
    """Return a colour for each species, by its number.

    A species takes the colour of its number, so that it looks alike in every picture. If an older
    species has that colour, it takes the next free one, as long as any are left.
    """
    colours: dict[int, str] = {}
    for number in sorted(set(numbers)):
        turn = (number - 1) % len(SPECIES_COLOURS)
        wanted = SPECIES_COLOURS[turn:] + SPECIES_COLOURS[:turn]
        taken = set(colours.values()) if len(colours) < len(wanted) else ()
        colours[number] = next(one for one in wanted if one not in taken)
    return colours


def legible(text: str) -> str:
    """Make text safe to draw and to encode, even if it holds the name of a file.

    Python keeps each byte of a name that is not UTF-8 as a lone surrogate. Here it becomes that
    byte's character in Latin-1.
    """
    return text.translate(_LATIN_1)


@lru_cache(maxsize=1024)
def lettering(words: str, size: int, colour: str, bold: bool) -> pygame.Surface:
    """Render one line of text as a surface, which is cached and must not be changed.

    The font itself is not cached: it would die when the program that hosts us quits pygame.
    """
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
    """Write text straight onto a surface, in pixels, and return where it lies.

    `anchor` is an attribute of a rectangle, such as `topleft=(x, y)`.
    """
    image = lettering(words, size, colour, bold)
    return surface.blit(image, image.get_rect(**anchor))
