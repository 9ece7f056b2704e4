"""Makes a plain game's class into a Gymnasium environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from neuroevo.rollout.environments.headless import start_pygame
from neuroevo.rollout.environments.plain.contract import (
    AMOUNTS,
    BUTTONS,
    CHOICES,
    check_arguments,
    check_start,
    contract_of,
    score_of,
)
from neuroevo.rollout.environments.plain.senses import SenseReader
from neuroevo.rollout.environments.plain.source import CHANCE
from neuroevo.runtime.global_state import seed_global_generators
from neuroevo_envs.game import ENDED, RUNNING, WON

USUAL_SIZE = (800, 600)  # of a game that has no `size`, and has opened no window


class PlainEnv(gymnasium.Env):
    """Each `reset` makes a new instance of the class. A step's reward is the change of its score.

    Attributes:
        game: the instance of the episode that is under way.
        sensed: what its `sense` last gave, which `reader` can read.
        size: of its picture.
    """

    def __init__(self, kind: type, args: Mapping[str, Any]) -> None:
        self.contract = contract = contract_of(kind)
        self._kind = kind
        self._args = dict(args)
        window = start_pygame(contract.size or USUAL_SIZE)
        self.size = contract.size or window
        seed_global_generators(0)
        check_arguments(kind, self._args)
        self.game = kind(**self._args)
        check_start(self.game)
        self.sensed = self.game.sense()
        self.reader = SenseReader(contract.name, self.sensed)
        labels = self.reader.labels
        self._can_win = hasattr(self.game, "won") or "won" in contract.names_used
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (len(labels),), np.float32)
        self.action_space = contract.action_space
        draws = hasattr(kind, "draw") or hasattr(kind, "draw_scene")
        self.render_mode = "rgb_array" if draws else None
        self.metadata = {
            "render_modes": ["rgb_array"] if draws else [],
            "render_fps": contract.fps,
            "buttons": contract.action_names,
            "keys": contract.keys,
            "input_names": labels if all(labels) else [],
            # Training puts this to the test, in case the game has some other source of chance.
            "deterministic": CHANCE not in contract.names_used,
            "win": "won" if self._can_win else None,
        }

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.begin(seed)
        return self.reader.as_array(self.sensed), self._info(RUNNING)

    def step(self, action: Any) -> Any:
        reward, status = self.advance(self.arguments_for(action))
        return (
            self.reader.as_array(self.sensed),
            reward,
            status != RUNNING,
            False,
            self._info(status),
        )

    def begin(self, seed: int | None) -> None:
        """Starts an episode."""
        if seed is not None:
            seed_global_generators(seed)
        self.game = self._kind(**self._args)
        self.sensed = self.game.sense()
        self._score = 0.0  # so that the return is the last score, whatever the first one is

    def arguments_for(self, action: Any) -> Sequence[Any]:
        """What `update` gets for an action."""
        types = {BUTTONS: bool, CHOICES: int, AMOUNTS: float}
        return np.asarray(action, types[self.contract.action_kind]).ravel().tolist()

    def advance(self, arguments: Sequence[Any]) -> tuple[float, int]:
        """Plays one tick, and returns (reward, status)."""
        game = self.game
        game.update(*arguments)
        reward = 0.0
        if game.score != self._score:
            score = score_of(game)
            reward = score - self._score
            self._score = score
        if self._can_win and getattr(game, "won", False):
            return reward, WON
        if not game.alive:  # it may have left the board, where `sense` would fail
            return reward, ENDED
        self.sensed = game.sense()
        return reward, RUNNING

    def render(self) -> Any:
        import pygame

        surface = pygame.Surface(self.size, depth=32)
        self.draw_scene(surface)
        self.draw_player(surface)
        width, height = self.size
        pixels = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
        return pixels.reshape(height, width, 3).copy()

    def draw_scene(self, surface: Any) -> None:
        """Draws what all players share, on black."""
        surface.fill("black")
        if hasattr(self.game, "draw_scene"):
            self.game.draw_scene(surface)

    def draw_player(self, surface: Any) -> None:
        """Draws this episode's player."""
        if hasattr(self.game, "draw"):
            self.game.draw(surface)

    def _info(self, status: int) -> dict[str, Any]:
        return {"won": status == WON} if self._can_win else {}


def plain_env_in(env: gymnasium.Env) -> PlainEnv | None:
    """The plain game inside all wrappers, if it is one."""
    return env.unwrapped if isinstance(env.unwrapped, PlainEnv) else None
