"""Vector environments: making one of a wanted size, seeding it, and playing one episode in it."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import iterate

from neuroevo.search.manners import seed_global_generators

MakeVector = Callable[[int, int], VectorEnv]  # (lanes, seed); it may ignore either
MOST_OPEN = 2


def is_seeded_once(env: VectorEnv) -> bool:
    """EnvPool takes its seed when it is made, and ignores that of `reset`."""
    return type(env).__name__.endswith("EnvPool")


class Vectors:
    """Keeps the sizes that were used last."""

    def __init__(self, make: MakeVector) -> None:
        self._make = make
        self._open: dict[int, VectorEnv] = {}

    def start(self, lanes: int, seed: int) -> tuple[VectorEnv, Any, dict[str, Any]]:
        """(the environment, its observations, its info)"""
        env = self._open.pop(lanes, None)
        if env is not None and is_seeded_once(env):
            env.close()
            env = None
        if len(self._open) >= MOST_OPEN:
            self._open.pop(next(iter(self._open))).close()
        seed %= 2**30  # lane n adds n to it, and the libraries take 31 bits
        seed_global_generators(seed)
        self._open[lanes] = env = self._make(lanes, seed) if env is None else env
        return env, *(env.reset() if is_seeded_once(env) else env.reset(seed=seed))

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


def step_all(env: VectorEnv, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Any]:
    """Whatever its rule for automatic resets, a lane that has ended can be stepped again."""
    observations, rewards, terminated, truncated, info = env.step(actions)
    mode = env.metadata.get("autoreset_mode")
    if mode == AutoresetMode.DISABLED and (over := terminated | truncated).any():
        observations, _ = env.reset(options={"reset_mask": over})
    return observations, rewards, terminated, truncated, info


def info_of(info: dict[str, Any], lane: int) -> dict[str, Any]:
    """Of one lane. Where it has just ended and been reset, that of its last step."""
    own = {
        key: info_of(values, lane) if isinstance(values, dict) else values[lane]
        for key, values in info.items()
        if not key.startswith("_") and (f"_{key}" not in info or info[f"_{key}"][lane])
    }
    return own | own.pop("final_info", {})


class FirstLane(gymnasium.Env):
    """A vector environment as a single one, for validating, `eval` and `watch`."""

    def __init__(self, make: MakeVector, sample: VectorEnv) -> None:
        self.observation_space = sample.single_observation_space
        self.action_space = sample.single_action_space
        self.metadata = {**sample.metadata, "render_modes": []}
        self._vectors, self._env = Vectors(make), sample
        self._info: dict[str, Any] = {}

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**30)) if seed is None else seed
        self._env, observations, self._info = self._vectors.start(1, seed)
        return self._first(observations), info_of(self._info, 0)

    def step(self, action: Any) -> Any:
        actions = np.array([action] * self._env.num_envs, self.action_space.dtype)
        if "action_mask" in self._info and actions.ndim == 1:  # other lanes have their own
            actions[1:] = np.argmax(self._info["action_mask"][1:], axis=1) + getattr(
                self.action_space, "start", 0
            )
        observations, rewards, terminated, truncated, info = step_all(self._env, actions)
        self._info = info
        ends = bool(terminated[0]), bool(truncated[0])
        return self._first(observations), float(rewards[0]), *ends, info_of(info, 0)

    def close(self) -> None:
        self._vectors.close()

    def _first(self, observations: Any) -> Any:
        return next(iter(iterate(self._env.observation_space, observations)))
