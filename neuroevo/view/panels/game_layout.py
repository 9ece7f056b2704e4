"""Lays a shot out for a frame of any shape, which the game fills as far as it can."""

import pygame
from pygame import FRect, Vector2

from neuroevo.rollout.achievements import figure
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.panels.game import Arena
from neuroevo.view.panels.gauges import draw_curves
from neuroevo.view.panels.layout import GROWING_SECONDS
from neuroevo.view.replay.shots import Shot

SHORTER_SIDE = 720  # of the frame, in scene units
MARGIN = 24
STRIP = 76  # the height of the figures, where they lie over the game
ROOMY_BAND = 230  # a band above and below the game that is so high holds the title and the curve
CURVE_ZOOM = 1.6  # so that its lettering can be read on a phone
BLUR_PIXELS = 12  # the width to which the picture is shrunk for the backdrop
FOLLOWING = 0.12  # the share of its way to the leader that the camera covers in a frame


def scene_size(pixels: tuple[int, int]) -> tuple[int, int]:
    """Return the size in scene units of a frame that has so many pixels."""
    width, height = Vector2(pixels) * SHORTER_SIDE / min(pixels)
    return round(width), round(height)


class GameStage:
    """The whole picture of one shot: the game, over a blurred copy that fills what is left.

    In an upright frame, a wide game is cut to a square, which follows the leader.
    """

    def __init__(self, shot: Shot, size: tuple[int, int], title: str) -> None:
        self._shot = shot
        self._title = title
        self._arena = Arena(shot)
        self._frame = FRect((0, 0), size)
        self._camera: float | None = None  # the share of the game's width that is in the middle
        picture = shot.replay.picture()
        self._whole = FRect(picture.get_rect() if picture else self._frame).fit(self._frame)
        self._window = self._whole.copy()  # the part of the frame in which the game shows
        is_upright = self._frame.height > self._frame.width
        is_wide = self._whole.width > self._whole.height
        if is_upright and is_wide and shot.replay.leader_place and not shot.others:
            self._window = FRect(0, 0, SHORTER_SIDE, SHORTER_SIDE).move_to(
                center=self._frame.center
            )
            self._whole = self._whole.scale_by(SHORTER_SIDE / self._whole.height)

    def draw(self, pen: Pen, after: float, shown: float, speed: float) -> None:
        """Draw the shot at its current tick. The arguments are those of `Stage.draw`."""
        window = self._window
        self._draw_backdrop(pen)
        with pen.within(window):
            self._arena.draw(pen, self._followed(), after)
        if window.top >= ROOMY_BAND:
            self._draw_bands(pen, min(shown / GROWING_SECONDS, 1))
        else:
            self._draw_strips(pen)
            window = window.clip(self._frame.move(0, STRIP))
        self._arena.draw_ending(pen, window, after)
        if speed > 1.4:
            pen.badge(f"▶▶ {speed:.0f}×", 18, style.TEXT, topright=window.move(-12, 12).topright)

    def _followed(self) -> FRect:
        """Return where the game's whole picture lies, with the leader near the window's middle."""
        replay = self._shot.replay
        whole = self._whole
        if whole.width > self._window.width and (place := replay.leader_place):
            picture = replay.picture()
            assert picture
            wanted = place[0] / picture.get_width()
            before = wanted if self._camera is None else self._camera
            self._camera = before + FOLLOWING * (wanted - before)
            left = self._window.centerx - self._camera * whole.width
            whole.left = min(max(left, self._window.right - whole.width), self._window.left)
        return whole

    def _draw_backdrop(self, pen: Pen) -> None:
        is_covered = self._window.inflate(2, 2).contains(self._frame)
        if not is_covered and (picture := self._shot.replay.picture()):
            size = BLUR_PIXELS, round(BLUR_PIXELS * self._frame.height / self._frame.width)
            small = pygame.transform.smoothscale(picture, size)
            small.fill((70, 70, 80), special_flags=pygame.BLEND_RGB_MULT)
            pygame.transform.smoothscale(small.convert(pen.surface), pen.surface.size, pen.surface)

    def _figures(self) -> dict[str, str]:
        shot = self._shot
        figures = {"generation": f"{shot.agent.generation:,}"}
        if shot.crowd and shot.is_crowded:
            figures["playing"] = f"{len(shot.replay.alive)}/{len(shot.crowd.members)}"
        return figures | {"score": figure(shot.replay.total)}

    def _draw_figures(self, pen: Pen, row: FRect) -> None:
        figures = self._figures()
        for index, (caption, value) in enumerate(figures.items()):
            x = row.left + row.width * (index + 0.5) / len(figures)
            pen.write(caption.upper(), 15, style.TEXT, midtop=(x, row.top + 7))
            pen.write(value, 38, style.ACCENT, True, midtop=(x, row.top + 24))

    def _draw_strips(self, pen: Pen) -> None:
        """Draw the figures over the top of the frame, and the headline over its bottom."""
        frame = self._frame
        top = FRect(0, 0, frame.width, STRIP)
        pen.veil(top, 150)
        self._draw_figures(pen, FRect(0, 0, SHORTER_SIDE, STRIP).move_to(center=top.center))
        bottom = FRect(0, 0, frame.width, 56).move_to(bottom=frame.bottom)
        pen.veil(bottom, 150)
        size = 26 if frame.width > frame.height else 20
        pen.write(self._shot.headline, size, bold=True, room=frame.width - 16, center=bottom.center)

    def _draw_bands(self, pen: Pen, grown: float) -> None:
        """Draw the title and the figures above the game, and the headline and the curve below."""
        shot = self._shot
        window = self._window
        inner = self._frame.inflate(-2 * MARGIN, -2 * MARGIN)
        pen.heading(self._title, inner.move(0, window.top - ROOMY_BAND - 14), 36, style.TEXT)
        self._draw_figures(pen, FRect(0, window.top - STRIP - 8, self._frame.width, STRIP))
        top = pen.heading(shot.headline, inner.move_to(top=window.bottom + 16), 24, style.ACCENT)
        if shot.curves:
            area = FRect((0, 0), Vector2(inner.width, inner.bottom - top - 8) / CURVE_ZOOM)
            larger = pen.at((inner.left, top + 8), CURVE_ZOOM)
            draw_curves(larger, area, shot.curves, shot.generation_reached(grown), False)
