"""One player's episode, which can go on by turns with those of others in the same process."""

from typing import NamedTuple

import numpy as np
import pygame

from neuroevo.network.policy.policy import Policy
from neuroevo.rollout.backends.instance import Instance
from neuroevo.rollout.environments.frames import render_pixels
from neuroevo.rollout.environments.plain.env import PlainEnv
from neuroevo.runtime.global_state import random_state, set_random_state
from neuroevo.view.replay.overlay import new_frame
from neuroevo_envs.game import RUNNING, TRUNCATED


class Terms(NamedTuple):
    """What the episodes of all players have in common."""

    seed: int
    max_ticks: int
    new_instance: bool = False  # whether an episode needs an instance that has played no other


class Sight(NamedTuple):
    """What a player got to see before a decision."""

    observation: np.ndarray  # flat
    mask: np.ndarray | None


class Player:
    """An episode in an instance of its own, played by a `policy`, or else by a person.

    A game may draw from the global random generators. So each player has their state as it left
    them, and neither the others nor any drawing can change its luck.
    """

    def __init__(self, instance: Instance, terms: Terms, policy: Policy | None) -> None:
        self._policy = policy
        self._max_ticks = terms.max_ticks
        self.episode = instance.start(*terms)
        self._luck = None if instance.environment.deterministic else random_state()
        self.tick = 0
        self.total = 0.0
        self.last_change = 0  # the latest tick that changed the total
        self.status = RUNNING
        self.sight = self._look()
        if policy:
            policy.reset(terms.seed)

    @property
    def plain(self) -> PlainEnv | None:
        """Its plain game, if it has one and no wrapper may draw otherwise."""
        inner = getattr(self.episode.env, "env", None)
        return inner if isinstance(inner, PlainEnv) else None

    def play_to(
        self, tick: int, action: np.ndarray | None = None, sights: list[Sight] | None = None
    ) -> None:
        """Plays on to a tick, and adds each new sight to `sights`. A person holds `action`."""
        if self.status or self.tick >= tick:
            return
        if self._luck:
            set_random_state(self._luck)
        while self.tick < tick and not self.status:
            chosen = self._policy.act(*self.sight) if self._policy else action
            assert chosen is not None
            reward, status = self.episode.step_flat(chosen)
            self.tick += 1
            self.total += reward
            self.last_change = self.tick if reward else self.last_change
            self.status = status or (TRUNCATED if self.tick >= self._max_ticks else RUNNING)
            self.sight = self._look()
            if sights is not None:
                sights.append(self.sight)
        self._luck = self._luck and random_state()

    def frame(self) -> pygame.Surface | None:
        """The game with this player alone, if the environment draws one."""
        if (plain := self.plain) and plain.render_mode:
            frame = new_frame(plain.size)
            plain.draw_scene(frame)
            plain.draw_player(frame)
            return frame
        if (pixels := render_pixels(self.episode.env)) is None:
            return None
        frame = new_frame(pixels.shape[1::-1])
        pygame.surfarray.blit_array(frame, pixels.swapaxes(0, 1))
        return frame

    def _look(self) -> Sight:
        return Sight(self.episode.flat_observation(), self.episode.mask())
