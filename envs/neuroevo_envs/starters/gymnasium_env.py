"""Catch: move a paddle under falling fruit.

    neuroevo train THIS_FILE.py:Catch --set threshold=19
    neuroevo watch --env THIS_FILE.py:Catch
    neuroevo play THIS_FILE.py:Catch
    neuroevo check THIS_FILE.py:Catch          after each change

Draw random numbers only from `self.np_random`, and set all that changes in `reset`.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

# The field runs from -1 to 1 across, and from 0 at the paddle to 1 at the top.
PADDLE_SPEED = 0.08  # a tick
FALL_SPEED = 0.04  # a tick
REACH = 0.15  # half the paddle's width
FRUIT = 20  # after so many, the episode is over
LEFT, STAY, RIGHT = range(3)


class Catch(gymnasium.Env):
    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "render_fps": 30,
        # These three are optional. They name things in the viewer, and give `play` its keys.
        "input_names": ("offset", "height", "wind"),
        "buttons": ("left", "stay", "right"),
        "keys": ("left", "", "right"),
    }

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.observation_space = spaces.Box(-2, 2, (3,), np.float32)
        self.action_space = spaces.Discrete(3)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        """Begins an episode. Returns (observation, info)."""
        super().reset(seed=seed)
        self.paddle = 0.0
        self.caught = 0
        self.drop_fruit()
        return self.observe(), {}

    def step(self, action: Any) -> Any:
        """Plays one tick. Returns (observation, reward, terminated, truncated, info)."""
        self.paddle = min(max(self.paddle + (action - STAY) * PADDLE_SPEED, -1.0), 1.0)
        self.fruit_x += self.wind
        self.fruit_y -= FALL_SPEED
        if self.fruit_y > 0:
            return self.observe(), 0.0, False, False, {}
        if abs(self.fruit_x - self.paddle) > REACH:
            return self.observe(), 0.0, True, False, {}
        self.caught += 1
        self.drop_fruit()
        return self.observe(), 1.0, self.caught == FRUIT, False, {}

    def drop_fruit(self) -> None:
        """Puts a new fruit at the top."""
        self.fruit_x = self.np_random.uniform(-0.6, 0.6)
        self.fruit_y = 1.0
        self.wind = self.np_random.uniform(-0.015, 0.015)

    def observe(self) -> np.ndarray:
        """All that the player sees."""
        return np.array([self.fruit_x - self.paddle, self.fruit_y, self.wind], np.float32)

    def render(self) -> Any:
        """The picture, as (rows, columns, colours). A crowd is made from what differs in these."""
        import pygame

        surface = pygame.Surface((320, 240))
        surface.fill("#1c2547")
        fruit = (160 + 140 * self.fruit_x, 210 - 200 * self.fruit_y)
        pygame.draw.circle(surface, "#ff6b81", fruit, 8)
        paddle = (160 + 140 * (self.paddle - REACH), 218, 280 * REACH, 8)
        pygame.draw.rect(surface, "#ffd84d", paddle, border_radius=4)
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)
