"""An episode that can be shown at any tick, forwards or backwards."""

from typing import Any

import numpy as np
import pygame

from neuroevo.network import Networks
from neuroevo.network.layouts import flatten, unflatten
from neuroevo.network.policy import Policy
from neuroevo.rollout.compiled import CompiledBackEnd
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import Play, new_cursor
from neuroevo.rollout.stepping import start_episode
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

    def close(self) -> None:
        pass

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
    """Of any other environment. It has no save points, so going back means starting again."""

    ending = "ended"
    tick: int
    total: float

    def __init__(self, environment: Environment, agent: Agent, seed: int) -> None:
        self._env = environment.make(render=True, max_ticks=agent.max_ticks)
        self._agent, self._seed = agent, seed
        self.policy = Policy(agent.network, agent.controls)
        self.length = agent.max_ticks
        self._restart()
        self.seek(self.length)  # finds the real length
        self._restart()

    def seek(self, tick: int) -> None:
        if tick < self.tick:
            self._restart()
        while self.tick < min(tick, self.length):
            action = unflatten(self._agent.actions, self.policy.action)
            observation, reward, terminated, truncated, _ = self._env.step(action)
            self.tick, self.total = self.tick + 1, self.total + float(reward)
            self._see(observation)
            if terminated or truncated:
                self.length = self.tick

    def picture(self) -> pygame.Surface | None:
        frame: Any = self._env.render() if self._env.render_mode == "rgb_array" else None
        if frame is None:
            return None
        surface = pygame.Surface(frame.shape[1::-1])
        pygame.surfarray.blit_array(surface, np.asarray(frame, np.uint8)[..., :3].swapaxes(0, 1))
        return surface

    def close(self) -> None:
        self._env.close()

    def _restart(self) -> None:
        self.tick, self.total = 0, 0.0
        self.policy.reset()
        self._see(start_episode(self._env, self._seed))

    def _see(self, observation: Any) -> None:
        self.observation = flatten(self._agent.observations, observation)
        self.policy.act(self.observation)


Replay = GameReplay | EnvReplay


def open_replay(environment: Environment, agent: Agent, seed: int) -> Replay:
    if environment.game:
        return GameReplay(environment.game, agent, seed)
    return EnvReplay(environment, agent, seed)
