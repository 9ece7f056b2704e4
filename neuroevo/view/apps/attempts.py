"""A person's attempts at a game, each beside the ghost of a rival if there is one."""

from typing import NamedTuple

import numpy as np
import pygame

from neuroevo.network.policy.masks import obeys
from neuroevo.network.policy.spaces import unflatten
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.executors.remote import Remote
from neuroevo.runs.agent import Agent
from neuroevo.view.gui import style
from neuroevo.view.replay.ensemble import Cast, Ensemble, Report
from neuroevo.view.replay.player import Terms
from neuroevo.view.replay.replays import GameReplay, progress_of
from neuroevo_envs.episodes import Episodes
from neuroevo_envs.errors import InputError
from neuroevo_envs.game import MOST_TICKS, RUNNING, Game

Place = tuple[float, float]  # a pixel of the game's picture


class Standing(NamedTuple):
    """What one side of a race has done."""

    score: float
    ticks: int
    status: int
    progress: float | None = None  # the share of the way, if the game has one


class View(NamedTuple):
    """The game as it is now."""

    picture: pygame.Surface
    player: Place | None
    ghost: Place | None = None  # which may lie outside the picture


class CompiledAttempts:
    """Attempts at a compiled game that draws its own ghosts.

    Attributes:
        player, ghost: how each stands now.
        to_beat: how the ghost's episode ends.
    """

    def __init__(self, game: Game, rival: Agent | None) -> None:
        self._game = game
        self._rival = rival
        self.episodes = Episodes(game)
        self.episodes.start(0)
        self.episodes.advance()  # compile now, so that the first key press does not stall

    def start(self, seed: int) -> None:
        """Begin an attempt at an episode."""
        self._score = 0.0
        self.episodes.start(seed)
        replay = GameReplay(self._game, self._rival, seed) if self._rival else None
        self._replay = replay
        self.to_beat = (
            Standing(replay.final_total, replay.length, replay.status) if replay else None
        )

    def step(self, action: np.ndarray) -> None:
        """Play one tick."""
        self.episodes.actions[0] = action
        self.episodes.advance()
        self._score += float(self.episodes.slots["reward"][0])
        if self._replay:
            self._replay.seek(self._replay.tick + 1)

    @property
    def player(self) -> Standing:
        slot = self.episodes.slots[0]
        progress = progress_of(self._game, self.episodes.state(), self.episodes.params[0])
        return Standing(self._score, int(slot["ticks"]), int(slot["status"]), progress)

    @property
    def ghost(self) -> Standing | None:
        replay = self._replay
        return Standing(replay.total, replay.tick, RUNNING, replay.progress) if replay else None

    def view(self) -> View:
        """Draw the game."""
        look = self._game.look
        assert look and look.draw_ghost
        picture = pygame.Surface(look.size)
        state = self.episodes.state()
        params = self.episodes.params[0]
        look.draw(picture, state, params)
        if self._replay:
            look.draw_ghost(picture, state, params, self._replay.state, style.POSITIVE)
        if not look.on_screen:
            return View(picture, None)
        ghost = look.on_screen(state, params, self._replay.state) if self._replay else None
        return View(picture, look.on_screen(state, params, state), ghost)

    def close(self) -> None:
        pass


class RemoteAttempts:
    """The same for any other game, which plays in a worker process."""

    def __init__(self, environment: Environment, rival: Agent | None) -> None:
        self._environment = environment
        self._rival = rival
        self._remote = Remote(environment, Ensemble)
        self._seed: int | None = None  # of the last attempt
        self._view: View | None = None
        self.to_beat: Standing | None = None

    def start(self, seed: int) -> None:
        """Begin an attempt at an episode."""
        call = self._remote.call
        rival = self._rival
        terms = Terms(seed, self._environment.limit or MOST_TICKS)
        cast = Cast([None], None)
        if rival:
            terms = Terms(seed, rival.max_ticks, rival.new_instances)
            if seed != self._seed:
                self._try_rival(Cast([rival.network], rival.controls), terms)
            cast = Cast([None, rival.network], rival.controls, [style.POSITIVE])
        self._take(call(Ensemble.start, cast, terms))
        self._seed = seed
        self.view()

    def step(self, action: np.ndarray) -> None:
        """Play one tick. If the game's mask forbids the action, it waits for another."""
        actions = self._environment.actions
        if self._mask is None or obeys(actions, self._mask, unflatten(actions, action)):
            self._take(self._remote.call(Ensemble.play_to, self.player.ticks + 1, action))

    def view(self) -> View:
        """Draw the game."""
        if self._view is None:
            if (picture := self._remote.call(Ensemble.picture)) is None:
                self.close()
                name = self._environment.spec.name
                raise InputError(f"{name} draws no picture, so there is nothing to play on.")
            self._view = View(picture.surface(), picture.leader)
        return self._view

    def close(self) -> None:
        """End the worker process."""
        self._remote.close()

    def _try_rival(self, rival: Cast, terms: Terms) -> None:
        """Find how the rival's episode ends, and what the scene looks like without it."""
        call = self._remote.call
        call(Ensemble.start, rival, terms)
        self.to_beat = _standing(call(Ensemble.play_to, terms.max_ticks, None, False), 0)
        call(Ensemble.rehearse, rival, terms, self.to_beat.ticks)

    def _take(self, report: Report) -> None:
        self.player = _standing(report, 0)
        self.ghost = _standing(report, 1) if self._rival else None
        self._mask = report.sights[-1].mask
        self._view = None


def attempts_at(environment: Environment, rival: Agent | None) -> CompiledAttempts | RemoteAttempts:
    """Return the kind of attempts that suits an environment."""
    game = environment.game
    if game and game.look and game.look.draw_ghost:
        return CompiledAttempts(game, rival)
    return RemoteAttempts(environment, rival)


def _standing(report: Report, member: int) -> Standing:
    total, ticks, _, status = report.standings[member].tolist()
    return Standing(total, ticks, status)
