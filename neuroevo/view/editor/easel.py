"""The drawing surface of the level editor: the tiles, their palette, and the mouse."""

from functools import cache

import numpy as np
import pygame
from pygame import FRect, Vector2

from neuroevo.view.editor.document import Draft, text_of
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.panels.layout import MARGIN, SIZE
from neuroevo_envs.errors import InputError
from neuroevo_envs.platformer import legend
from neuroevo_envs.platformer.drawing import draw_map
from neuroevo_envs.platformer.reader import build_level
from neuroevo_envs.platformer.world import TILE, Level

BRUSHES = {
    **{"X": "ground", "#": "stone", "S": "brick", "Q": "coin box", "?": "power box"},
    **{"%": "platform", "t": "pipe", "T": "plant pipe", "B": "cannon", "o": "coin"},
    **{"g": "walker", "k": "shelled", "r": "red shell", "y": "spiky", "K": "winged"},
    **{"M": "start", "F": "goal", "-": "erase"},
}
PALETTE = FRect(MARGIN, 56, SIZE[0] - 2 * MARGIN, 72)
CANVAS = FRect(MARGIN, PALETTE.bottom + 10, PALETTE.width, 480)
SCROLL_BAR = FRect(MARGIN, CANVAS.bottom + 12, PALETTE.width, 14)
FEWEST_ROWS = 15  # that the canvas has room for
SCROLL_KEYS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1}
LEFT_BUTTON = 1
RIGHT_BUTTON = 3


class Easel:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.brush = "X"
        self.first = 0  # the leftmost column that shows
        self.problem = ""  # why it cannot be played as it is
        self.route: list[tuple[float, float]] = []
        self._side = CANVAS.height / max(len(draft.grid), FEWEST_ROWS)
        self._mouse = Vector2(-1, -1)
        self._stroke = ""
        self._scrolling = 0
        self._is_dragging_bar = False
        self._drawn = np.zeros(0)
        self._picture: tuple[int, pygame.Surface] | None = None
        self.update()

    @property
    def columns(self) -> int:
        return int(CANVAS.width / self._side)

    def cell(self, row: int, column: int) -> FRect:
        top = CANVAS.bottom - (len(self._draft.grid) - row) * self._side
        return FRect(CANVAS.left + (column - self.first) * self._side, top, self._side, self._side)

    def scroll_to(self, first: float) -> None:
        self.first = int(max(min(first, self._draft.grid.shape[1] - self.columns), 0))

    def handle(self, event: pygame.event.Event) -> None:
        before = self._mouse
        self._mouse = Vector2(getattr(event, "pos", self._mouse))
        if event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.key in SCROLL_KEYS:
            self._scrolling = SCROLL_KEYS[event.key] * (event.type == pygame.KEYDOWN)
            self.scroll_to(self.first + self._scrolling)
        elif event.type == pygame.MOUSEWHEEL:
            self.scroll_to(self.first + 2 * (event.x - event.y))
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button in (LEFT_BUTTON, RIGHT_BUTTON):
            self._press(event.button)
            before = self._mouse
        elif event.type in (pygame.MOUSEBUTTONUP, pygame.WINDOWFOCUSLOST):
            self._stroke = ""
            self._is_dragging_bar = False
            self._scrolling = 0
            self._draft.commit()
        if self._is_dragging_bar:
            share = (self._mouse.x - SCROLL_BAR.left) / SCROLL_BAR.width
            self.scroll_to(share * self._draft.grid.shape[1] - self.columns / 2)
        if self._stroke:  # a quick hand skips cells between two events
            for share in np.linspace(
                0, 1, 2 + int(2 * before.distance_to(self._mouse) / self._side)
            ):
                if cell := self._cell_at(before.lerp(self._mouse, share)):
                    self._draft.paint(*cell, self._stroke)

    def update(self) -> None:
        self.scroll_to(self.first + self._scrolling)
        if not np.array_equal(self._drawn, self._draft.grid):
            self._drawn = self._draft.grid.copy()
            self._picture = None
            self.route = []
            self._level, self.problem = _drawable(self._draft.grid)

    def draw(self, pen: Pen) -> None:
        self._draw_palette(pen)
        pen.panel(CANVAS)
        if not self._picture or self._picture[0] != self.first:
            self._picture = self.first, draw_map(self._level, self.first, self.columns)
        picture = self._picture[1]
        corner = self.cell(0, self.first).topleft
        area = pen.picture(picture, FRect(corner, Vector2(picture.get_size()) * self._side / TILE))
        shown = self._draft.grid[:, self.first : self.first + self.columns]
        for row, column in np.argwhere(legend.table(legend.HIDDEN + legend.GOAL)[shown]).tolist():
            pen.rect(style.TEXT, self.cell(row, self.first + column), 3, 1)
        for row, column in np.argwhere(legend.HOLDS_POWER[shown]).tolist():
            pen.write(
                "?", 14, style.BACKGROUND, True, center=self.cell(row, self.first + column).center
            )
        for x, y in self.route:
            if area.collidepoint(
                dot := Vector2(x - self.first * TILE, y) * self._side / TILE + corner
            ):
                pen.circle(style.BACKGROUND, dot, 4)
                pen.circle(style.ACCENT, dot, 3)
        if cell := self._cell_at(self._mouse):
            pen.rect(style.ACCENT, self.cell(*cell), 3, 2)
        width = SCROLL_BAR.width / max(self._draft.grid.shape[1], self.columns)
        pen.rect(style.PANEL, SCROLL_BAR, 7)
        thumb = (
            SCROLL_BAR.left + self.first * width,
            SCROLL_BAR.top,
            max(self.columns * width, 14),
            SCROLL_BAR.height,
        )
        pen.rect(style.DIM, thumb, 7)

    def _press(self, button: int) -> None:
        if CANVAS.collidepoint(self._mouse):
            self._stroke = self.brush if button == LEFT_BUTTON else "-"
        self._is_dragging_bar = SCROLL_BAR.inflate(0, 12).collidepoint(self._mouse)
        for brush in BRUSHES:
            if swatch(brush).collidepoint(self._mouse):
                self.brush = brush

    def _cell_at(self, point: Vector2) -> tuple[int, int] | None:
        column, row = (point - self.cell(0, 0).topleft) // self._side
        rows, columns = self._draft.grid.shape
        is_inside = 0 <= row < rows and self.first <= column < min(
            columns, self.first + self.columns
        )
        return (int(row), int(column)) if is_inside else None

    def _draw_palette(self, pen: Pen) -> None:
        for brush, name in BRUSHES.items():
            area = swatch(brush)
            is_chosen = brush == self.brush
            pen.rect(style.LINE if is_chosen else style.PANEL, area, 6)
            if is_chosen:
                pen.rect(style.ACCENT, area, 6, 2)
            pen.picture(_sample(brush), FRect(area.centerx - 24, area.top + 5, 48, 48))
            pen.write(name, 11, room=area.width, midbottom=area.move(0, -4).midbottom)


def swatch(brush: str) -> FRect:
    width = (PALETTE.width + 4) / len(BRUSHES)
    return FRect(
        PALETTE.left + list(BRUSHES).index(brush) * width, PALETTE.top, width - 4, PALETTE.height
    )


def _drawable(grid: np.ndarray) -> tuple[Level, str]:
    """(the level, what is wrong with it). One that has no sound start or goal is drawn all the
    same, with stand-ins for those."""
    try:
        return build_level(text_of(grid), "The level"), ""
    except InputError as error:
        marks = legend.table(legend.START + legend.GOAL + legend.PATH)
        marked = np.where(marks[grid], np.uint8(ord("-")), grid)
        marked[0, [0, -1]] = ord(legend.START), ord(legend.GOAL)
        return build_level(text_of(marked))._replace(characters=grid), str(error)


@cache
def _sample(brush: str) -> pygame.Surface:
    """A corner of a small level that has this tile."""
    grid = np.full((8, 8), ord("-"), np.uint8)
    grid[-1], grid[-2, 0], grid[-2, 7] = ord("X"), ord("M"), ord("F")
    grid[grid == ord(brush if brush in "MF" else " ")] = ord("-")
    grid[-2, 3 : 4 + (brush in "tT")] = ord(brush)
    x, y, side = {"F": (50, 26, 28), "t": (46, 78, 36), "T": (46, 76, 36)}.get(brush, (44, 89, 24))
    return draw_map(build_level(text_of(grid))).subsurface(x, y, side, side)
