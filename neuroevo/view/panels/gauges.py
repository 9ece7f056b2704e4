"""Draws progress: how far a shot's players have got, and the learning curves of their run."""

import math

import numpy as np
import pygame
from pygame import FRect, Vector2

from neuroevo.rollout.achievements import figure
from neuroevo.runs.curves import Curves
from neuroevo.view.gui import effects, style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.replay.replays import GameReplay
from neuroevo.view.replay.shots import Shot
from neuroevo_envs.game import RUNNING, WON

CURVE_POINTS = 300  # the most that are drawn of one curve
THINNEST_MAP = 24  # scene units of height


class Track:
    """The level's map with the players on it or, for a game that has none, a bar of the score."""

    def __init__(self, shot: Shot, colours: list[str]) -> None:
        self._shot = shot
        self._colours = colours
        replay = shot.replay
        look = replay.game.look if isinstance(replay, GameReplay) else None
        self._locate = look.locate if look else None
        self._map: pygame.Surface | None = None
        if isinstance(replay, GameReplay) and look and look.draw_map and look.locate:
            self._map = look.draw_map(replay.params)
        self._small: tuple[float, pygame.Surface] | None = None  # a zoom, and the map scaled for it
        self._furthest = 0.0  # the x of the record's flag

    def draw(self, pen: Pen, area: FRect) -> None:
        """Draw the map or the bar, at the shot's current tick."""
        replay = self._shot.replay
        record = self._shot.record_score
        if self._map and isinstance(replay, GameReplay):
            self._draw_map(pen, area, self._map, replay)
        elif (most := max(replay.final_total, record or 0)) > 0:
            bar = FRect(area.left, area.bottom - 14, area.width - 18, 8)
            share = min(max(replay.total / most, 0), 1)
            draw_bar(pen, bar, share)
            if record is not None:
                x = bar.left + bar.width * max(record / most, share)
                effects.draw_flag(pen, (x, bar.bottom), 28)

    def _draw_map(self, pen: Pen, area: FRect, level: pygame.Surface, replay: GameReplay) -> None:
        """Draw the map and its players. A tall map loses its sky, and a thin one is stretched."""
        assert self._locate
        width, height = level.get_size()
        scale = Vector2(min(area.width / width, 2 * area.height / height))
        scale.y = max(scale.y, THINNEST_MAP / height)
        shown = min(height, int(area.height / scale.y))
        place = FRect(0, 0, width * scale.x, shown * scale.y).move_to(bottomleft=area.bottomleft)
        if not self._small or self._small[0] != pen.zoom:
            part = level.subsurface(0, height - shown, width, shown)
            size = Vector2(place.size) * pen.zoom + (1, 1)
            self._small = pen.zoom, pygame.transform.smoothscale(part, size)
        pen.picture(self._small[1], place)

        def spot(of: GameReplay, index: int) -> Vector2:
            assert self._locate
            x, y = self._locate(of.episodes.state(index), of.params)
            point = Vector2(x * scale.x, (y - height) * scale.y) + place.bottomleft
            return Vector2(min(point.x, place.right), max(point.y, place.top + 3))

        for index, status in enumerate(replay.episodes.slots["status"].tolist()):
            if status == RUNNING:
                pen.circle(self._colours[index], spot(replay, index), 2.5)
            elif status != WON:
                pen.write("×", 11, "#c40028", True, center=spot(replay, index))
        leader = spot(replay, replay.leader)
        pen.circle(style.BACKGROUND, leader, 5.5)
        pen.circle(style.ACCENT, leader, 4)
        if self._shot.since is not None:
            record = self._shot.record
            old = spot(record, 0).x if record else 0
            if replay.tick == 0:
                self._furthest = 0.0
            self._furthest = max(self._furthest, leader.x, old)
            effects.draw_flag(pen, (self._furthest, place.bottom), max(place.height - 2, 26))


def draw_bar(pen: Pen, area: FRect, share: float, colour: str = style.ACCENT) -> Vector2:
    """Draw a bar that is filled to `share`, from 0 to 1. Returns where the filled part ends."""
    filled = FRect(area.topleft, (area.width * share, area.height))
    pen.rect(style.LINE, area, area.height / 2)
    pen.rect(colour, filled, area.height / 2)
    return Vector2(filled.midright)


def draw_curves(pen: Pen, area: FRect, curves: Curves, reached: float, with_future: bool) -> None:
    """Draw a run's learning curves, up to the generation that has been `reached`.

    `with_future` also shows the later generations, faintly.
    """
    lines = {"best score so far": (curves.best_so_far, style.ACCENT)}
    if curves.mean is not None:
        lines["the generation's average"] = curves.mean, style.WATCHED
    x = area.left
    for name, (_, colour) in lines.items():
        pen.line(colour, (x, area.top + 7), (x + 14, area.top + 7), width=2)
        x = pen.write(name, 11, style.DIM, midleft=(x + 18, area.top + 7)).right + 14
    values = np.concatenate([one for one, _ in lines.values()])
    if not len(values := values[np.isfinite(values)]):
        return
    low = values.min()
    high = values.max()
    count = len(curves.best_so_far)
    plot = FRect(area.left + 52, area.top + 22, area.width - 58, area.height - 38)
    pen.line(style.LINE, plot.topleft, plot.bottomleft, plot.bottomright)
    for value, y in ((low, plot.bottom - 3), (high, plot.top + 3)):
        pen.write(figure(value), 10, style.DIM, room=56, midright=(plot.left - 6, y))
    pen.write("generation 1", 10, style.DIM, topleft=(plot.left, plot.bottom + 3))
    pen.write(f"{count:,}", 10, style.DIM, topright=(plot.right, plot.bottom + 3))
    stride = math.ceil(count / CURVE_POINTS)
    half_span = high / 2 - low / 2 or 1  # halved, so that huge scores cannot overflow
    for series, colour in reversed(lines.values()):
        if not len(known := np.flatnonzero(np.isfinite(series))):
            continue
        strokes = [(min(reached, count), colour, 2)]
        if with_future:
            strokes.insert(0, (count, style.LINE, 1))
        for end, ink, width in strokes:
            # The last point comes twice, since a line needs two even after one generation.
            at = np.append(np.arange(0, end - 1, stride), [end - 1, end - 1])
            heights = (np.interp(at, known, series[known]) / 2 - low / 2) / half_span
            xs = plot.left + plot.width * at / max(count - 1, 1)
            points = np.column_stack([xs, plot.bottom - plot.height * heights])
            pen.line(ink, *points, width=width)
        pen.circle(colour, points[-1], 3.5)
