"""An episode of a compiled game that can be shown at any tick, forwards or backwards."""

from typing import Any

import numpy as np
import pygame

from neuroevo.network import Networks
from neuroevo.network.policy.policy import Policy
from neuroevo.rollout.backends.compiled.game_player import GamePlayer
from neuroevo.rollout.environments.pace import DEFAULT_RATE
from neuroevo.rollout.jobs import Play, new_cursor
from neuroevo.runs.agent import Agent
from neuroevo_envs.episodes import Episodes
from neuroevo_envs.game import ENDED, RUNNING, WON, Game
from neuroevo_envs.jit import Record

KEYFRAME_TICKS = 128
MOST_KEYFRAMES = 64


def progress_of(game: Game, state: Record, params: Any) -> float | None:
    """The share of the way that has been covered, if the game says that.

    It calls the game's plain function, since a call of the compiled one would compile it again.
    """
    return game.progress and float(getattr(game.progress, "py_func", game.progress)(state, params))


class GameReplay:
    """The replay of a compiled game, with one player or a crowd.

    One of a crowd leads: the camera follows it, and its network is the one shown. By default that
    is the best.
    """

    def __init__(
        self,
        game: Game,
        agent: Agent,
        seed: int,
        crowd: Networks | None = None,
        leader: int | None = None,
    ) -> None:
        networks = crowd or agent.network
        members = np.arange(networks.size)
        job = Play(networks, members, np.array([seed]), agent.controls, agent.max_ticks)
        self.outcomes = GamePlayer(game).play(job, new_cursor())[:, 0]
        best = int(np.nan_to_num(self.outcomes["reward"], nan=-np.inf).argmax())
        self.leader = best if leader is None else leader
        outcome = self.outcomes[self.leader]
        self.final_total = float(outcome["reward"])
        self.length = int(outcome["ticks"])
        self.status = int(outcome["status"])
        self.game = game
        self.tick = 0
        self.total = 0.0
        self.ticks_per_second = game.look.ticks_per_second if game.look else DEFAULT_RATE
        self.last_gain = 0  # the latest tick so far at which the leader was rewarded
        self.episodes = Episodes(game, networks.size, agent.max_ticks)
        self.policy = Policy(networks.select([self.leader]), agent.controls, agent.inputs)
        self._others = Policy(networks, agent.controls, agent.inputs, members) if crowd else None
        for policy in self._policies():
            policy.reset(seed)
        for index in range(networks.size):
            self.episodes.start(seed, index)
        self.params = self.episodes.params[0]
        self._decide()
        self._keyframe_ticks = max(KEYFRAME_TICKS, self.length // MOST_KEYFRAMES)
        self._keyframes = [self._snapshot()]
        self.seek(1)  # so that whoever makes a replay does the compiling, not whoever shows it
        self.seek(0)

    @property
    def observation(self) -> np.ndarray:
        """What the leader sees."""
        return self.episodes.observations[self.leader]

    @property
    def state(self) -> Record:
        """The leader's state of the game."""
        return self.episodes.state(self.leader)

    @property
    def progress(self) -> float | None:
        """The share of the way that the leader has covered."""
        return progress_of(self.game, self.state, self.params)

    @property
    def alive(self) -> np.ndarray:
        """The members that are still playing."""
        return np.flatnonzero(self.episodes.slots["status"] == RUNNING)

    @property
    def leader_place(self) -> tuple[float, float] | None:
        """The pixel above the leader in the `picture`, if the game has a way to tell."""
        look = self.game.look
        if look and look.on_screen:
            return look.on_screen(self.state, self.params, self.state)
        if not (look and look.draw_ghost):
            return None
        layer = pygame.Surface(look.size, pygame.SRCALPHA)
        look.draw_ghost(layer, self.state, self.params, self.state, "white")
        return body.midtop if (body := layer.get_bounding_rect()) else None

    @property
    def ending(self) -> str:
        """How the leader's episode ends, in words."""
        if self.status == WON or not self.game.endings:
            return ending_of(self.status)
        return f"ended: {self.game.endings[self.outcomes['ending'][self.leader]]}"

    def seek(self, tick: int) -> None:
        """Goes to this tick, from the nearest keyframe if it lies behind."""
        tick = min(max(tick, 0), self.length)
        keyframe = min(tick // self._keyframe_ticks, len(self._keyframes) - 1)
        if not keyframe * self._keyframe_ticks <= self.tick <= tick:
            self._rewind(*self._keyframes[keyframe])
        rewards = self.episodes.slots["reward"]
        while self.tick < tick:
            self.episodes.advance()
            self.tick += 1
            self.total += rewards[self.leader]
            if rewards[self.leader] > 0:
                self.last_gain = max(self.last_gain, self.tick)
            self._decide()
            if self.tick == len(self._keyframes) * self._keyframe_ticks:
                self._keyframes.append(self._snapshot())

    def picture(self) -> pygame.Surface | None:
        """The game as it is now, with the leader alone. None if the game has no look."""
        if (look := self.game.look) is None:
            return None
        surface = pygame.Surface(look.size)
        look.draw(surface, self.state, self.params)
        return surface

    def close(self) -> None:
        pass

    def _decide(self) -> None:
        episodes = self.episodes
        statuses = self.episodes.slots["status"]
        if self._others:
            self._others.playing[:] = statuses == RUNNING
            self._others.act(episodes.observations)
            episodes.actions[:] = self._others.actions
        if statuses[self.leader] == RUNNING:
            episodes.actions[self.leader] = self.policy.act(self.observation)

    def _arrays(self) -> tuple[np.ndarray, ...]:
        episodes = self.episodes
        return episodes.states, episodes.slots, episodes.observations, episodes.actions

    def _policies(self) -> list[Any]:
        return [self.policy, self._others] if self._others else [self.policy]

    def _snapshot(self) -> tuple[Any, ...]:
        memories = [policy.snapshot() for policy in self._policies()]
        return self.tick, self.total, [array.copy() for array in self._arrays()], memories

    def _rewind(
        self, tick: int, total: float, arrays: list[np.ndarray], memories: list[Any]
    ) -> None:
        self.tick = tick
        self.total = total
        for array, saved in zip(self._arrays(), arrays, strict=True):
            array[:] = saved
        for policy, memory in zip(self._policies(), memories, strict=True):
            policy.rewind(memory)


def ending_of(status: int) -> str:
    """An episode's last status in words."""
    return {WON: "won", ENDED: "ended"}.get(status, "time is up")
