"""An episode that can be shown at any tick, forwards or backwards."""

from typing import Any

import numpy as np
import pygame

from neuroevo.network import Networks
from neuroevo.network.policy import Policy
from neuroevo.rollout.compiled import CompiledBackEnd
from neuroevo.rollout.jobs import Play, new_cursor
from neuroevo.rollout.remote import RemoteEnv, Sight
from neuroevo.runs.agent import Agent
from neuroevo.view.style import species_colour
from neuroevo_envs.episodes import Episodes
from neuroevo_envs.game import RUNNING, WON, Game

KEYFRAME_TICKS = 128
MOST_KEYFRAMES = 64


class GameReplay:
    """Of a compiled game, with one player or a crowd. The best of a crowd leads: the camera follows
    it, and its network is the one shown."""

    def __init__(
        self,
        game: Game,
        agent: Agent,
        seed: int,
        crowd: Networks | None = None,
        species: np.ndarray | None = None,
    ) -> None:
        networks = crowd or agent.network
        job = Play(
            networks, np.arange(networks.size), np.array([seed]), agent.controls, agent.max_ticks
        )
        self.outcomes = CompiledBackEnd(game).rollout(job, new_cursor())[:, 0]
        self.leader = int(np.nan_to_num(self.outcomes["reward"], nan=-np.inf).argmax())
        self.length = int(self.outcomes["ticks"][self.leader])
        self.species = np.full(networks.size, agent.species) if species is None else species
        self.game, self.tick, self.total = game, 0, 0.0
        self.episodes = Episodes(game, networks.size, agent.max_ticks)
        self._policies = [
            Policy(networks.select([i]), agent.controls) for i in range(networks.size)
        ]
        self.policy = self._policies[self.leader]
        for index in range(networks.size):
            self.episodes.start(seed, index)
        self._decide()
        self._keyframe_ticks = max(KEYFRAME_TICKS, self.length // MOST_KEYFRAMES)
        self._keyframes = [self._snapshot()]

    @property
    def observation(self) -> np.ndarray:
        return self.episodes.observations[self.leader]

    @property
    def alive(self) -> np.ndarray:
        return np.flatnonzero(self.episodes.slots["status"] == RUNNING)

    @property
    def ending(self) -> str:
        outcome = self.outcomes[self.leader]
        if outcome["status"] == WON:
            return "won"
        return f"ended: {self.game.endings[outcome['ending']]}" if self.game.endings else "ended"

    def seek(self, tick: int) -> None:
        tick = min(max(tick, 0), self.length)
        keyframe = min(tick // self._keyframe_ticks, len(self._keyframes) - 1)
        if not keyframe * self._keyframe_ticks <= self.tick <= tick:
            self._rewind(*self._keyframes[keyframe])
        while self.tick < tick:
            self.episodes.advance()
            self.tick += 1
            self.total += self.episodes.slots["reward"][self.leader]
            self._decide()
            if self.tick == len(self._keyframes) * self._keyframe_ticks:
                self._keyframes.append(self._snapshot())

    def picture(self) -> pygame.Surface | None:
        look, params = self.game.look, self.episodes.params[0]
        if look is None:
            return None
        surface, state = pygame.Surface(look.size), self.episodes.state(self.leader)
        look.draw(surface, state, params)
        for index in self.alive:
            if look.draw_ghost and index != self.leader:
                colour = species_colour(int(self.species[index]))
                look.draw_ghost(surface, state, params, self.episodes.state(index), colour)
        return surface

    def _decide(self) -> None:
        for index in self.alive:
            self.episodes.actions[index] = self._policies[index].act(
                self.episodes.observations[index]
            )

    def _arrays(self) -> tuple[np.ndarray, ...]:
        episodes = self.episodes
        return episodes.states, episodes.slots, episodes.observations, episodes.actions

    def _snapshot(self) -> tuple[Any, ...]:
        memories = [policy.snapshot() for policy in self._policies]
        return self.tick, self.total, [array.copy() for array in self._arrays()], memories

    def _rewind(
        self, tick: int, total: float, arrays: list[np.ndarray], memories: list[Any]
    ) -> None:
        self.tick, self.total = tick, total
        for array, saved in zip(self._arrays(), arrays, strict=True):
            array[:] = saved
        for policy, memory in zip(self._policies, memories, strict=True):
            policy.rewind(memory)


class EnvReplay:
    """Of any other environment. Going back means starting again."""

    tick: int
    total: float

    def __init__(self, env: RemoteEnv, agent: Agent, seed: int) -> None:
        self._env, self._seed, self._max_ticks = env, seed, agent.max_ticks
        self.policy = Policy(agent.network, agent.controls)
        self.length, self.ending = agent.max_ticks, "ended"
        self._restart()
        self.seek(self.length)  # finds the real length
        self._restart()

    def seek(self, tick: int) -> None:
        if tick < self.tick:
            self._restart()
        while self.tick < min(tick, self.length):
            sight = self._env.step(self.policy.action)
            self.tick, self.total = self.tick + 1, self.total + sight.reward
            self._see(sight)
            if sight.status:
                self.length, self.ending = self.tick, "won" if sight.status == WON else "ended"

    def picture(self) -> pygame.Surface | None:
        if (frame := self._env.render()) is None:
            return None
        surface = pygame.Surface(frame.shape[1::-1])
        pygame.surfarray.blit_array(surface, frame[..., :3].swapaxes(0, 1))
        return surface

    def _restart(self) -> None:
        self.tick, self.total = 0, 0.0
        self.policy.reset()
        self._see(self._env.start(self._seed, self._max_ticks))

    def _see(self, sight: Sight) -> None:
        self.observation = sight.observation
        self.policy.act(sight.observation, sight.allowed)


Replay = GameReplay | EnvReplay
