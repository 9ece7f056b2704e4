"""Draws in a scene's own units onto a surface of any size, so that nothing is ever blurred."""

import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pygame
from pygame import FRect, Vector2

from neuroevo.view.gui.style import ACCENT, BACKGROUND, DIM, LINE, PANEL, TEXT, lettering

LETTER_WIDTH = 0.56  # a letter's mean width in ordinary words, as a share of the font's size
BOLD_LETTER_WIDTH = 0.64
MOST_HEADING_LINES = 3


class Pen:
    """Draws on a surface in scene units.

    `zoom` is the pixels to a unit, and `origin` is the pixel of the scene's top left corner. For a
    rectangle or a circle, a `width` of 0 fills the shape, and any other draws its outline.
    """

    def __init__(self, surface: pygame.Surface, zoom: float = 1, origin: Any = (0, 0)) -> None:
        self.surface = surface
        self.zoom = zoom
        self._origin = Vector2(origin)

    @classmethod
    def fitting(cls, surface: pygame.Surface, size: tuple[int, int]) -> "Pen":
        """Return a pen that draws a scene of `size` as large as fits, in the surface's middle."""
        area = FRect((0, 0), size).fit(surface.get_rect())
        return cls(surface, max(area.width, 1) / size[0], area.topleft)

    def clear(self) -> None:
        """Fill the whole surface with the background colour."""
        self.surface.fill(BACKGROUND)

    def at(self, corner: Any, larger: float = 1) -> "Pen":
        """Return a pen whose origin is at `corner` of this one's scene. It may draw `larger`."""
        return Pen(self.surface, self.zoom * larger, self._point(corner))

    @contextmanager
    def within(self, area: FRect) -> Iterator[None]:
        """Draw nothing outside this area, for as long as the block lasts."""
        before = self.surface.get_clip()
        self.surface.set_clip(self._pixels(area))
        try:
            yield
        finally:
            self.surface.set_clip(before)

    def scene_point(self, pixel: Any) -> Vector2:
        """Convert a pixel of the surface, such as the mouse's, to scene units."""
        return (pixel - self._origin) / self.zoom

    def rect(self, colour: Any, area: Any, radius: float = 0, width: float = 0) -> None:
        """Draw a rectangle, with its corners rounded by `radius`."""
        edge = self._thickness(width) if width else 0
        corner = round(radius * self.zoom)
        pygame.draw.rect(self.surface, colour, self._pixels(area), edge, corner)

    def panel(self, area: FRect, title: str = "") -> None:
        """Draw the rounded backdrop of a part of the scene, with a title in its top left."""
        self.rect(PANEL, area, 8)
        if title:
            self.write(title, 15, bold=True, room=area.width - 28, topleft=area.move(14, 9).topleft)

    def veil(self, area: Any, alpha: int = 200) -> None:
        """Dim what has been drawn in an area. An `alpha` of 255 hides it."""
        pixels = self._pixels(area)
        shade = pygame.Surface(pixels.size)
        shade.fill(BACKGROUND)
        shade.set_alpha(alpha)
        self.surface.blit(shade, pixels)

    def line(self, colour: Any, *points: Any, width: float = 1) -> None:
        """Draw a line through the points. One that is a pixel thick is anti-aliased."""
        pixels = [self._point(point) for point in points]
        if (thickness := self._thickness(width)) > 1:
            pygame.draw.lines(self.surface, colour, False, pixels, thickness)
        else:
            pygame.draw.aalines(self.surface, colour, False, pixels)

    def circle(self, colour: Any, centre: Any, radius: float, width: float = 0) -> None:
        """Draw an anti-aliased disc or ring."""
        edge = self._thickness(width) if width else 0
        pygame.draw.aacircle(self.surface, colour, self._point(centre), radius * self.zoom, edge)

    def polygon(self, colour: Any, corner: Any, offsets: Sequence[Any]) -> None:
        """Fill the polygon of `offsets` from `corner`. A dark outline sets it off any picture."""
        points = [self._point(Vector2(corner) + offset) for offset in offsets]
        pygame.draw.polygon(self.surface, colour, points)
        pygame.draw.aalines(self.surface, BACKGROUND, True, points)

    def picture(self, picture: pygame.Surface, area: FRect) -> FRect:
        """Draw a picture as large as fits in the area, and return where it lies.

        An enlarged picture keeps its sharp pixels. One near its own size, or smaller, is smoothed.
        """
        place = FRect(picture.get_rect()).fit(area)
        pixels = self._pixels(place)
        enlarged = pixels.width >= 1.5 * picture.get_width()
        scale = pygame.transform.scale if enlarged else pygame.transform.smoothscale
        self.surface.blit(scale(picture, pixels.size), pixels)
        return place

    def write(
        self,
        words: str,
        size: float = 14,
        colour: str = TEXT,
        bold: bool = False,
        room: float = 10**6,
        **anchor: Any,
    ) -> FRect:
        """Write one line of text, and return where it lies.

        `anchor` is an attribute of a rectangle, such as `topleft=(x, y)`. Text that is wider than
        `room` is cut short with an ellipsis.
        """
        points = max(1, int(size * self.zoom + 0.25))
        image = lettering(words, points, colour, bold)
        while image.get_width() > room * self.zoom and len(words) > 2:
            share = room * self.zoom / image.get_width()
            words = words[: max(1, int(len(words) * share) - 2)] + "…"
            image = lettering(words, points, colour, bold)
        area = _anchored(Vector2(image.get_size()) / self.zoom, anchor)
        self.surface.blit(image, self._point(area.topleft))
        return area

    def paragraph(self, words: str, area: FRect, size: float = 12, colour: str = DIM) -> float:
        """Write text that wraps at the area's width, and return the y below its last line."""
        y = area.top
        for line in textwrap.wrap(words, int(area.width / (LETTER_WIDTH * size))):
            self.write(line, size, colour, topleft=(area.left, y))
            y += 1.35 * size
        return y

    def heading(
        self, words: str, area: FRect, size: float, colour: str, bold: bool = True
    ) -> float:
        """Write centred lines that wrap at the area's width, and return the y below the last."""
        y = area.top
        letter = size * (BOLD_LETTER_WIDTH if bold else LETTER_WIDTH)
        for line in textwrap.wrap(words, int(area.width / letter), max_lines=MOST_HEADING_LINES):
            self.write(line, size, colour, bold, area.width, midtop=(area.centerx, y))
            y += 1.3 * size
        return y

    def badge(self, words: str, size: float = 24, colour: str = ACCENT, **anchor: Any) -> FRect:
        """Write bold words on a dark plate, and return where the plate lies."""
        image = lettering(words, max(1, int(size * self.zoom + 0.25)), colour, True)
        area = _anchored(Vector2(image.get_size()) / self.zoom + (1.2 * size, 0.6 * size), anchor)
        self.rect(BACKGROUND, area, 0.4 * size)
        self.write(words, size, colour, True, center=area.center)
        return area

    def keys(self, keys: Mapping[str, str], x: float, y: float) -> None:
        """Draw a row of key caps, each with its meaning, from (x, y) to the right."""
        for key, meaning in keys.items():
            cap = self.write(key, 12, TEXT, True, midleft=(x + 5, y)).inflate(10, 6)
            self.rect(LINE, cap, 4)
            self.write(key, 12, TEXT, True, center=cap.center)
            x = self.write(meaning, 12, DIM, midleft=(cap.right + 5, y)).right + 12

    def figures(self, figures: Mapping[str, str], right: float, top: float) -> float:
        """Write numbers under their captions, in a row up to `right`. Returns its left end."""
        for caption, value in reversed(list(figures.items())):
            above = self.write(caption.upper(), 10, DIM, topright=(right, top))
            below = self.write(value, 20, TEXT, True, topright=(right, top + 13))
            right -= max(above.width, below.width, 70) + 24
        return right

    def _point(self, point: Any) -> Vector2:
        return Vector2(float(point[0]), float(point[1])) * self.zoom + self._origin

    def _pixels(self, area: Any) -> pygame.Rect:
        """Convert an area to pixels. Both corners are rounded, so neighbours keep their gaps."""
        x, y, width, height = area
        left, top = map(round, self._point((x, y)))
        right, bottom = map(round, self._point((x + width, y + height)))
        return pygame.Rect(left, top, max(right - left, 1), max(bottom - top, 1))

    def _thickness(self, width: float) -> int:
        return max(1, round(width * self.zoom - 0.01))


def as_png(surface: pygame.Surface) -> bytes:
    """Return a surface as the bytes of a PNG file.

    The caller writes them, because pygame's own writing prints a traceback when the disk is full.
    """
    content = io.BytesIO()
    pygame.image.save(surface, content, "png")
    return content.getvalue()


def _anchored(size: Vector2, anchor: Mapping[str, Any]) -> FRect:
    return FRect((0, 0), size).move_to(**anchor)
