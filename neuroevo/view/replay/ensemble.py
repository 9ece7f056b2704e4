"""A leader and its crowd, who play one episode side by side and are drawn in one picture.

An `Ensemble` lives in a worker process, where the viewer calls it through a `Remote`.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame

from neuroevo.network import Networks
from neuroevo.network.controls import Controls
from neuroevo.network.policy.policy import Policy
from neuroevo.rollout.backends.instance import Instance
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.pace import measured_rate, start_counting
from neuroevo.view.replay.overlay import Overlay, estimated_scene, new_frame, share_changed
from neuroevo.view.replay.player import Player, Sight, Terms

REHEARSED_FRAMES = 7  # of each player of a rehearsal
REHEARSED_TICKS = 1000
MOST_MISFITS = 0.25  # the share of those frames that may show another scene than the leader's
INSET_SHARE = 0.3  # of the picture's width, for a lone rival who is in another scene
UNUSUAL_COLOUR = (251, 3, 247)
# What each member has done so far.
STANDING = np.dtype([("total", "f8"), ("ticks", "i8"), ("last_change", "i8"), ("status", "i8")])


class Cast(NamedTuple):
    """Who plays. The first is the leader."""

    networks: Sequence[Networks | None]  # each a batch of one, or None for a person
    controls: Controls | None
    colours: Sequence[str] = ()  # of the ghosts, who are all but the leader


class Report(NamedTuple):
    """How things stand after some ticks."""

    standings: np.ndarray  # a STANDING for each member
    sights: list[Sight]  # the leader's new ones


class Picture(NamedTuple):
    """A frame on its way to another process."""

    pixels: bytes
    size: tuple[int, int]
    leader: tuple[float, float] | None  # the pixel above the leader, if that is known

    def surface(self) -> pygame.Surface:
        """The frame itself."""
        surface = new_frame(self.size)
        surface.get_buffer().write(self.pixels)
        return surface


class Ensemble:
    """Plays and draws a cast. It keeps its instances of the environment for the next one."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._instances: list[Instance] = []
        self._players: list[Player] = []
        self._colours: Sequence[str] = ()
        self._scene: pygame.Surface | None = None  # as a rehearsal has estimated it
        self._leader_was: tuple[float, float] | None = None
        self._has_person = False
        self._draws_on_scene = False

    def start(self, cast: Cast, terms: Terms) -> Report:
        """Starts the episode for every member."""
        while len(self._instances) < len(cast.networks):
            self._instances.append(Instance(self._environment))
            self._instances[-1].render = True
        self._players = [
            Player(instance, terms, self._policy(network, cast.controls))
            for instance, network in zip(self._instances, cast.networks, strict=False)
        ]
        self._colours = cast.colours
        self._has_person = cast.networks[0] is None
        self._leader_was = None
        self._draws_on_scene = _draws_on_scene(self._players[0])
        start_counting(self._players[0].episode.env)
        return self._report([self._players[0].sight])

    def play_to(self, tick: int, action: np.ndarray | None = None, sees: bool = True) -> Report:
        """Has all play on to a tick, or to their own end.

        `action` is the person's, if one leads. Unless it `sees`, the report has no sights.
        """
        leader, *others = self._players
        sights: list[Sight] = []
        leader.play_to(tick, action, sights if sees else None)
        for player in others:
            player.play_to(tick)
        return self._report(sights)

    def rate(self) -> float:
        """Steps a second of the game's own time, over the leader's episode so far."""
        leader = self._players[0]
        return measured_rate(leader.episode.env, leader.tick)

    def rehearse(self, cast: Cast, terms: Terms, length: int) -> float | None:
        """Finds the empty scene, from a few members who play for the leader's `length`.

        Returns the seconds that each ghost adds to a frame. None means that they cannot share a
        picture: their scenes differ, or their instances disturb each other.
        """
        ticks = np.linspace(0, min(length, REHEARSED_TICKS), REHEARSED_FRAMES).astype(int).tolist()
        self.start(cast._replace(networks=cast.networks[:1]), terms)
        self.play_to(ticks[-1], sees=False)
        alone = self._players[0]
        self.start(cast, terms)
        moments = []
        seconds = []
        for tick in ticks:
            self.play_to(tick, sees=False)
            started = time.perf_counter()
            frames = [one.frame() for one in self._players if one.tick == tick]
            seconds.append((time.perf_counter() - started) / max(len(frames), 1))
            moments.append([frame for frame in frames if frame])
        if not all(moments) or not _has_played_alike(alone, self._players[0]):
            return None
        if self._draws_on_scene:
            return 0.0
        self._scene = scene = estimated_scene([frame for frames in moments for frame in frames])
        misfits = [
            not Overlay(leader, scene, False).fits(frame)
            for leader, *others in moments[1:]
            for frame in others
            if leader.get_size() == scene.get_size()
        ]
        return None if misfits and np.mean(misfits) > MOST_MISFITS else float(np.median(seconds))

    def picture(self) -> Picture | None:
        """The leader's frame, with a ghost of each other member who is still playing."""
        leader, *others = self._players
        if (frame := leader.frame()) is None:
            return None
        pairs = zip(others, self._colours, strict=True)
        ghosts = [pair for pair in pairs if pair[0].tick == leader.tick or self._has_person]
        if self._draws_on_scene and (plain := leader.plain):
            scene = new_frame(plain.size)
            plain.draw_scene(scene)
            self._leader_was = _add_drawn_ghosts(frame, scene, ghosts)
        elif self._scene and self._scene.get_size() == frame.get_size():
            self._leader_was = self._add_framed_ghosts(frame, self._scene, ghosts)
        return Picture(frame.get_buffer().raw, frame.get_size(), self._leader_was)

    def close(self) -> None:
        """Closes the instances."""
        for instance in self._instances:
            instance.close()

    def _policy(self, network: Networks | None, controls: Controls | None) -> Policy | None:
        if network is None or controls is None:
            return None
        return Policy(network, controls, self._environment.inputs)

    def _report(self, sights: list[Sight]) -> Report:
        rows = [(one.total, one.tick, one.last_change, one.status) for one in self._players]
        return Report(np.array(rows, STANDING), sights)

    def _add_framed_ghosts(
        self, frame: pygame.Surface, scene: pygame.Surface, ghosts: list[tuple[Player, str]]
    ) -> tuple[float, float] | None:
        """Each ghost draws a whole frame. Returns where the leader is."""
        overlay = Overlay(frame, scene, is_exact=False)
        misfit = None
        # Many relatives play alike, so only one ghost is drawn for each distinct observation.
        for ghost, colour in {one[0].sight[0].tobytes(): one for one in ghosts}.values():
            if (own := ghost.frame()) and overlay.fits(own):
                overlay.add(own, colour)
            else:
                misfit = own
        place = overlay.finish(self._leader_was)
        if misfit and self._has_person:
            inset = pygame.transform.smoothscale_by(misfit, INSET_SHARE)
            area = frame.blit(inset, inset.get_rect(topright=frame.get_rect().topright))
            pygame.draw.rect(frame, self._colours[0], area, 2)
        return place


def _draws_on_scene(player: Player) -> bool:
    """Whether it is a plain game whose `draw` adds a player, and does not paint everything over."""
    if not ((plain := player.plain) and plain.render_mode):
        return False
    blank = new_frame(plain.size)
    blank.fill(UNUSUAL_COLOUR)
    drawn = blank.copy()
    plain.draw_player(drawn)
    return share_changed(drawn, blank) < 0.5


def _add_drawn_ghosts(
    frame: pygame.Surface, scene: pygame.Surface, ghosts: list[tuple[Player, str]]
) -> tuple[float, float] | None:
    """All ghosts of one colour draw themselves on one copy of the scene. Returns where the leader
    is."""
    overlay = Overlay(frame, scene, is_exact=True)
    by_colour = defaultdict(list)
    for ghost, colour in ghosts:
        by_colour[colour].append(ghost.plain)
    layer = scene.copy()
    for colour, games in by_colour.items():
        layer.blit(scene)
        for game in filter(None, games):
            game.draw_player(layer)
        overlay.add(layer, colour)
    return overlay.finish()


def _has_played_alike(one: Player, other: Player) -> bool:
    ends = [[player.tick, player.total, *player.sight.observation] for player in (one, other)]
    return np.array_equal(ends[0], ends[1], equal_nan=True)
