"""Environments that keep state where it is easily missed, or that take their time."""

import random
import threading
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from numba import njit
from published import Aim, Boiler, MaskByMethod, MaskInObservation, Milestones, Shelf, Track

from neuroevo_envs.game import ENDED, RUNNING, Game


class Slotted(Milestones):
    __slots__ = ("paid",)


class Ledger:
    def __init__(self):
        self.tiles = np.zeros(10, bool)


class Nested(gymnasium.Wrapper):
    """As `Milestones`, in an array within an object that is made late, beside a lock."""

    lock = None

    def reset(self, **keywords):
        self.lock = self.lock or threading.Lock()
        vars(self).pop("ledger", None)
        return self.env.reset(**keywords)

    def step(self, action):
        seen, reward, *ends, info = self.env.step(action)
        if info["x"] >= 30:
            tiles = vars(self).setdefault("ledger", Ledger()).tiles
            reward += 10 * (not tiles[info["x"] // 10])
            tiles[info["x"] // 10] = True
        return seen, reward, *ends, info


def closed_over():
    paid = set()

    class Closure(gymnasium.Wrapper):
        def reset(self, **keywords):
            paid.clear()
            return self.env.reset(**keywords)

        def step(self, action):
            seen, reward, *ends, info = self.env.step(action)
            if info["x"] >= 30 and info["x"] // 10 not in paid:
                paid.add(info["x"] // 10)
                reward += 10
            return seen, reward, *ends, info

    return Closure(Track())


PAID = set()


class Global(gymnasium.Wrapper):
    """As `Milestones`, in a global variable, which no save point can carry."""

    def reset(self, **keywords):
        PAID.clear()
        return self.env.reset(**keywords)

    def step(self, action):
        seen, reward, *ends, info = self.env.step(action)
        if info["x"] >= 30 and info["x"] // 10 not in PAID:
            PAID.add(info["x"] // 10)
            reward += 10
        return seen, reward, *ends, info


def slotted():
    return Slotted(Track())


def nested():
    return Nested(Track())


def in_a_global():
    return Global(Track())


def clipped_boiler():
    """The wrappers of CleanRL's PPO, which read what the normalisers give."""
    env = wrappers.NormalizeObservation(Boiler())
    env = wrappers.TransformObservation(env, lambda seen: np.clip(seen, -10, 10), None)
    return wrappers.ClipReward(wrappers.NormalizeReward(env), -10, 10)


def normalised_lanes(num_envs):
    return wrappers.vector.NormalizeObservation(gymnasium.vector.SyncVectorEnv([Boiler] * num_envs))


class Generous(Aim):
    """Pays more with every episode that the instance has played."""

    played = 0

    def reset(self, **keywords):
        self.played += 1
        return super().reset(**keywords)

    def pay(self, action):
        return super().pay(action) * self.played


class Trophies(Aim):
    """Pays more once the instance has had a nearly perfect episode, as random play never does."""

    factor = 1

    def reset(self, **keywords):
        self.right = 0
        return super().reset(**keywords)

    def step(self, action):
        self.right += action == (self.x > 0)
        seen, reward, over, *rest = super().step(action)
        reward *= self.factor
        self.factor += over and self.right >= 18
        return seen, reward, over, *rest


EPISODES = [0]


class Inflating(Aim):
    """Pays a hundred times as much in a process that has played many episodes."""

    def reset(self, **keywords):
        EPISODES[0] += 1
        return super().reset(**keywords)

    def pay(self, action):
        return super().pay(action) * (100 if EPISODES[0] > 150 else 1)


class OwnDice(Aim):
    """Its `reset` ignores the seed, and it draws from four generators of its own."""

    def __init__(self):
        self.modern, self.old = np.random.default_rng(0), np.random.RandomState()
        self.plain = random.Random(1)

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return self.look(), {}

    def pay(self, action):
        luck = self.modern.random() + self.old.rand() + self.plain.random()
        return super().pay(action) + luck + self.observation_space.sample()[0]


class Patient(gymnasium.Env):
    """Waiting for 300 steps, with nothing to see, earns 10. Giving up earns 1."""

    observation_space = spaces.Box(0, 1, (1,), np.float32)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return np.zeros(1, "f4"), {}

    def step(self, action):
        self.t += 1
        reward = 1.0 if action else 10.0 * (self.t == 300)
        return np.zeros(1, "f4"), reward, reward > 0, False, {}


class Clocked(gymnasium.Env):
    """Nothing happens until action 1, but a clock in the observation never stands still."""

    observation_space = spaces.Box(0, np.inf, (1,), np.float32)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return np.zeros(1, "f4"), {}

    def step(self, action):
        self.t += 1
        return np.full(1, self.t * 1e-12, "f4"), -1.0, action == 1, False, {}


class Counted(gymnasium.Wrapper):
    """Adds the steps that it took to the file `steps`, when it is closed."""

    taken = 0

    def step(self, action):
        self.taken += 1
        return self.env.step(action)

    def close(self):
        with Path("steps").open("a") as file:
            file.write(f"{self.taken}\n")
        self.taken = 0


@njit
def _reset(state, params, rng):
    pass


@njit
def _step(state, params, action, rng):
    return -0.5, ENDED if action[0] == 1 else RUNNING


@njit
def _observe(state, params, observation):
    observation[0] = 1


waiting_game = Game(
    reset=_reset,
    step=_step,
    observe=_observe,
    state=np.dtype([("x", "f8")]),
    observation_space=spaces.Box(0, 1, (1,), np.float32),
    action_space=spaces.Discrete(2),
    max_ticks=100_000,
)


class Panel(gymnasium.Env):
    """Every kind of action at once. It refuses whatever its mask, in Gymnasium's form, forbids."""

    observation_space = spaces.Box(0, 1, (1,), np.float32)
    action_space = spaces.Dict(
        grid=spaces.MultiDiscrete([[2, 3], [4, 2]]),
        pair=spaces.Tuple((spaces.MultiBinary(3), spaces.Box(0, 1, (1,)))),
    )

    def show(self):
        rng = self.np_random
        self.cells = rng.integers(self.action_space["grid"].nvec)
        self.switches = rng.integers(3, size=3, dtype=np.int8)
        grid = tuple(
            tuple(np.eye(n, dtype=np.int8)[cell] for n, cell in zip(*row, strict=True))
            for row in zip(self.action_space["grid"].nvec, self.cells, strict=True)
        )
        return np.zeros(1, "f4"), {"action_mask": {"grid": grid, "pair": (self.switches, None)}}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        return self.show()

    def step(self, action):
        assert action in self.action_space and (action["grid"] == self.cells).all()
        assert ((self.switches == 2) | (action["pair"][0] == self.switches)).all()
        self.t += 1
        seen, info = self.show()
        return seen, float(action["pair"][1][0]), self.t == 5, False, info


def shelves(num_envs, form="method", mode="NextStep"):
    class Strict({"method": MaskByMethod, "observation": MaskInObservation}[form]):
        def step(self, action):
            assert not self.full[action]
            return Shelf.step(self, action)

    return gymnasium.vector.SyncVectorEnv([Strict] * num_envs, autoreset_mode=mode)


def limited_lanes(num_envs):
    return gymnasium.make_vec("MountainCar-v0", num_envs, "sync")
