"""Environments that a test changes from outside, through files in the current folder."""

import os
import time
from pathlib import Path

import gymnasium
import numpy as np
from environments import Sign, Simulator


class Mendable(Sign):
    """Pays a hundred times too much until the file `mended` exists."""

    def pay(self, action):
        return super().pay(action) * (1 if Path("mended").exists() else 100)


class Gated(Sign):
    """Validation episodes stand still while the file `gate` exists."""

    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def pay(self, action):
        return float(action[0])

    def reset(self, *, seed=None, options=None):
        self.validating = 2**29 <= seed < 2**30
        self.training = seed >= 2**30
        return super().reset(seed=seed)

    def step(self, action):
        if Path("gate").exists() and self.validating:
            Path("waiting").touch()
            time.sleep(0.5)
        if Path("slow").exists():
            time.sleep(0.5)
        if Path("break").exists() and self.training:
            raise RuntimeError("broken")
        return super().step(action)


class Greedy(Sign):
    """One action pays more, but now and then ruins the return."""

    def pay(self, action):
        return 0.5 if action == 0 else np.inf if self.np_random.random() < 0.2 else 1.0


class Logged(Simulator):
    def __init__(self, render_mode=None):
        super().__init__(render_mode)
        Path(f"open-{self.child.pid}").touch()

    def close(self):
        super().close()
        Path(f"open-{self.child.pid}").unlink()


class Meddler(Sign):
    def __init__(self):
        super().__init__()
        np.random.seed(1)
        Path(f"threads-{os.environ['OMP_NUM_THREADS']}").touch()


def inner_limit():
    limited = gymnasium.wrappers.TimeLimit(Sign(), 7)
    return gymnasium.wrappers.TransformObservation(limited, lambda seen: seen, None)


def observed():
    return gymnasium.wrappers.FlattenObservation(gymnasium.make("CartPole-v1"))


def needy():
    import no_such_simulator  # noqa: F401


class Counted(Sign):
    def step(self, action):
        with Path("steps").open("a") as file:
            file.write(".")
        return super().step(action)
