"""Environments as users write them, with faults that can be switched on."""

import os
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


class Guess(gymnasium.Env):
    """Say whether a tiny number is positive, beside a huge one that means nothing."""

    observation_space = spaces.Dict(
        tiny=spaces.Box(-np.inf, np.inf, (1,)), huge=spaces.Box(-np.inf, np.inf, (1,))
    )
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, fault=None, steps=10):
        self.fault, self.steps = fault, steps
        print("chatter from the environment")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tick = 0
        return self.draw(), {}

    def draw(self):
        self.tiny, huge = self.np_random.normal([0, 3e6], [1e-4, 1e6]).astype(np.float32)
        if self.fault == "random":
            huge += np.float32(time.perf_counter_ns() % 1000)
        return {"tiny": np.array([self.tiny]), "huge": np.array([huge])}

    def step(self, action):
        assert action in self.action_space
        if Path("break-now").exists():
            {"raise": lambda: 1 / 0, "die": lambda: os._exit(7), "hang": lambda: time.sleep(99)}[
                self.fault
            ]()
        self.tick += 1
        reward = float("nan") if self.fault == "nan" else float((action == 6) == (self.tiny > 0))
        return self.draw(), reward, self.tick == self.steps, False, {}


class Lottery(gymnasium.Env):
    """Nothing can be learnt, but somebody is always lucky."""

    observation_space = spaces.Discrete(2)
    action_space = spaces.MultiBinary(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, float(self.np_random.choice([-1, 1], 4) @ action), True, False, {}
