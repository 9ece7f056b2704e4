"""Draws the game of a shot: its players, their marks and their legend."""

import pygame
from pygame import FRect, Vector2

from neuroevo.rollout.achievements import figure
from neuroevo.view.gui import effects, style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.replay.replays import GameReplay
from neuroevo.view.replay.shots import Replay, Shot
from neuroevo_envs.game import ENDED, WON
from neuroevo_envs.jit import Record

POINTER_SHARE = 0.016  # of the picture's longer side
LEADERS_ROOM = 7  # px of the game; a ghost that is closer would hide the leader, and is left out


class Arena:
    """The game's picture in one shot: a lone player, a crowd of ghosts, or four side by side."""

    def __init__(self, shot: Shot) -> None:
        self._shot = shot
        species = shot.crowd.species.tolist() if shot.crowd else []
        self._legend = style.species_colours(species)
        self.colours = shot.crowd.colours if shot.crowd else [style.GHOST]

    def draw(self, pen: Pen, area: FRect, after: float) -> None:
        """Draw the game at the shot's current tick. `after` is the seconds since its end."""
        shot = self._shot
        replay = self._shot.replay
        if shot.others:
            self._draw_side_by_side(pen, area)
        elif (picture := replay.picture()) is None:
            pen.write("This environment draws no picture.", 16, style.DIM, center=area.center)
        else:
            if isinstance(replay, GameReplay):
                self._add_ghosts(picture, replay)
            place = pen.picture(picture, area)
            if isinstance(replay, GameReplay):
                self._draw_marks(pen, place, replay, after)
            if shot.is_crowded:
                self._draw_pointer(pen, place, place.width / picture.get_width())

    def draw_ending(self, pen: Pen, area: FRect, after: float) -> None:
        """Say how the episode has ended, once it has."""
        replay = self._shot.replay
        if replay.tick == replay.length and not self._shot.others:
            if replay.status == WON:
                effects.draw_confetti(pen, area, after)
            pen.badge(replay.ending.upper(), 22, center=(area.centerx, area.top + 64))

    def draw_legend(self, pen: Pen, area: FRect) -> None:
        """Draw the key to a crowd of ghosts. A species with nobody left playing is a ring."""
        shot = self._shot
        x = area.left + 14
        y = area.centery
        if not shot.is_crowded:
            return
        assert shot.crowd
        effects.draw_pointer(pen, (x + 5, y + 4), size=5.5)
        x = pen.write("leader", 11, style.DIM, midleft=(x + 15, y)).right + 14
        if self._legend:
            x = pen.write("species", 11, style.DIM, midleft=(x, y)).right + 8
        playing = set(shot.crowd.species[shot.replay.alive].tolist()) if self._legend else ()
        for number, colour in self._legend.items():
            if x > area.right - 52:
                pen.write("…", 11, style.DIM, midleft=(x, y))
                break
            pen.circle(colour, (x + 4, y), 4.5, 0 if number in playing else 1)
            x = pen.write(str(number), 10, style.DIM, midleft=(x + 10, y)).right + 5

    def _add_ghosts(self, picture: pygame.Surface, replay: GameReplay) -> None:
        look = replay.game.look
        states = replay.episodes.states
        if not (look and look.draw_ghost and len(states) > 1):
            return
        # Many relatives play alike, so only one ghost is drawn for each distinct state.
        distinct = {states[one].tobytes(): one for one in replay.alive.tolist()}
        distinct.pop(states[replay.leader].tobytes(), None)
        for index in distinct.values():
            other = replay.episodes.state(index)
            if not _would_hide(replay, other):
                look.draw_ghost(picture, replay.state, replay.params, other, self.colours[index])

    def _draw_marks(self, pen: Pen, area: FRect, replay: GameReplay, after: float) -> None:
        """Draw the old record's flag, and the bursts of recent deaths."""
        look = replay.game.look
        shot = self._shot
        if not (look and (on_screen := look.on_screen)):
            return

        def head(other: Record) -> Vector2:
            place = on_screen(replay.state, replay.params, other)
            return Vector2(place) * area.width / look.size[0] + area.topleft

        if shot.record and shot.record.status != WON:
            x = head(shot.record.state).x
            if area.left + 30 < x < area.right - 30:
                effects.draw_flag(pen, (x, area.bottom - 2), area.height - 130)
                pen.badge("old record", 11, style.TEXT, midbottom=(x, area.top + 126))
        ages = (replay.tick - replay.outcomes["ticks"]) / replay.ticks_per_second + after
        fresh = (replay.outcomes["status"] == ENDED) & (ages < effects.BURST_SECONDS)
        for index in (fresh & (replay.outcomes["ticks"] <= replay.tick)).nonzero()[0].tolist():
            centre = head(replay.episodes.state(index)) + Vector2(0, 14)
            if index == replay.leader:
                effects.draw_burst(pen, area, centre, ages[index])
            else:
                effects.draw_burst(pen, area, centre, ages[index], self.colours[index], 0.4)

    def _draw_pointer(self, pen: Pen, area: FRect, zoom: float) -> None:
        """Mark the leader of a crowd. One that has left the picture is marked at its edge."""
        if place := self._shot.replay.leader_place:
            tip = FRect(Vector2(place) * zoom + area.topleft - (0, 4), (0, 0))
            size = POINTER_SHARE * max(area.size)
            effects.draw_pointer(
                pen, tip.clamp(area.inflate(-2 * size, -3 * size)).topleft, size=size
            )

    def _draw_side_by_side(self, pen: Pen, area: FRect) -> None:
        players: list[Replay] = [self._shot.replay, *self._shot.others]
        for index, replay in enumerate(players):
            cell = FRect(area.topleft, Vector2(area.size) / 2)
            cell = cell.move(index % 2 * cell.width, index // 2 * cell.height).inflate(-4, -4)
            if picture := replay.picture():
                pen.picture(picture, cell)
            words = figure(replay.total) if index else f"leader: {figure(replay.total)}"
            if replay.tick == replay.length:
                pen.veil(cell, 110)
                words += f", {replay.ending}"
            colour = style.TEXT if index else style.ACCENT
            pen.badge(words, 12, colour, topleft=cell.move(6, 6).topleft)


def _would_hide(replay: GameReplay, other: Record) -> bool:
    """Whether the ghost of the state `other` is so close that it would hide the leader."""
    if not (replay.game.look and (locate := replay.game.look.locate)):
        return False
    leader, ghost = (Vector2(locate(one, replay.params)) for one in (replay.state, other))
    return leader.distance_to(ghost) < LEADERS_ROOM
