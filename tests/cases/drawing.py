"""Small environments that draw, or keep time, as real ones do."""

import gymnasium
import numpy as np


class FloatFrames(gymnasium.Env):
    """Its frames run from 0 to 1: white, with a red half."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 40}
    observation_space = gymnasium.spaces.Box(0, 1, (1,), np.float32)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.count += 1
        return np.zeros(1, np.float32), float(action), self.count >= 40, False, {}

    def render(self):
        frame = np.ones((10, 10, 3))
        frame[:, :5, 1:] = 0
        return frame


class Twice(gymnasium.Wrapper):
    """Skips every other frame, and does not say so."""

    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class TwiceAndSaysSo(Twice):
    def __init__(self, env):
        super().__init__(env)
        self.metadata = {**env.metadata, "render_fps": 20}


def collecting():
    """Its `render` gives a list of all frames since the last call."""
    return gymnasium.wrappers.RenderCollection(FloatFrames("rgb_array"))
