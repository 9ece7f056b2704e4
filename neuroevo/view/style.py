"""The colours and lettering that windows, drawings and reports share."""

import colorsys
import importlib.util
from functools import lru_cache
from pathlib import Path

import pygame

BACKGROUND, PANEL, LINE = "#10131f", "#1a1f33", "#2f3757"
TEXT, DIM, ACCENT = "#e8ecf8", "#8b95b8", "#ffd84d"
POSITIVE, NEGATIVE = "#4be3a0", "#ff6b81"


def species_colour(number: int) -> tuple[int, int, int]:
    """Steps round the colour wheel by the golden ratio, so that neighbours differ."""
    red, green, blue = colorsys.hsv_to_rgb(number * 0.618034 % 1, 0.65, 1.0)
    return int(red * 255), int(green * 255), int(blue * 255)


@lru_cache(maxsize=1024)
def lettering(words: str, size: int, colour: str, bold: bool) -> pygame.Surface:
    # matplotlib brings DejaVu, which has arrows and accents. Finding it does not import it.
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    pygame.font.init()
    font = pygame.font.Font(Path(package.origin).parent / "mpl-data/fonts/ttf" / name, size)
    return font.render("".join(filter(str.isprintable, words))[:200], True, colour)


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


def write_banner(surface: pygame.Surface, words: str, centre: tuple[int, int]) -> None:
    image = lettering(words, 26, ACCENT, True)
    area = image.get_rect(center=centre)
    pygame.draw.rect(surface, BACKGROUND, area.inflate(36, 16), border_radius=10)
    surface.blit(image, area)


def write_keys(surface: pygame.Surface, keys: dict[str, str], x: int, y: int) -> None:
    for key, meaning in keys.items():
        cap = lettering(key, 12, TEXT, True).get_rect(midleft=(x + 6, y)).inflate(12, 6)
        pygame.draw.rect(surface, LINE, cap, border_radius=4)
        write(surface, key, 12, TEXT, True, center=cap.center)
        x = write(surface, meaning, 12, DIM, midleft=(cap.right + 6, y)).right + 16


def write_figures(surface: pygame.Surface, figures: dict[str, str], right: int, top: int) -> int:
    """Captioned numbers, lined up from the right. Returns where they begin."""
    for caption, value in reversed(figures.items()):
        above = write(surface, caption.upper(), 10, DIM, topright=(right, top))
        below = write(surface, value, 20, TEXT, True, topright=(right, top + 13))
        right -= max(above.width, below.width, 84) + 22
    return right
