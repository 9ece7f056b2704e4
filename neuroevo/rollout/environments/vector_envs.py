"""Vector environments: making one of a wanted size, seeding it, and playing one episode in it.

A lane is one of the environments that a vector environment steps together.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from neuroevo.network.policy.masks import mask_of_outputs, obeys
from neuroevo.network.policy.policy import allowed_action
from neuroevo.network.policy.spaces import describe_actions, make_decoders, unflatten
from neuroevo.runtime.global_state import seed_global_generators
from neuroevo_envs.game import MOST_TICKS

MakeVector = Callable[[int, int], VectorEnv]  # (lanes, seed); it may ignore either
MOST_OPEN = 2  # vector environments that one worker keeps
SEED_RANGE = 2**30  # Lane n adds n to the seed, and the libraries take only 31 bits.


def is_seeded_once(env: VectorEnv) -> bool:
    """Whether it is EnvPool's, which takes a seed when it is made and ignores that of `reset`."""
    return type(env.unwrapped).__name__.endswith("EnvPool")


def vector_limit(env: Any) -> int | None:
    """The steps after which a vector environment ends its episodes, if that can be found."""
    inner = env.unwrapped
    if is_seeded_once(inner):
        limit = inner.spec.config.max_episode_steps
    elif _lanes_have(inner, "_max_episode_steps"):
        limit = min(inner.get_attr("_max_episode_steps"))
    else:
        limit = getattr(inner, "max_episode_steps", None)
    return limit if limit and 0 < limit < MOST_TICKS else None


def lift_vector_limit(env: Any) -> None:
    """Removes the limit of steps, for a caller that counts them. EnvPool's cannot be removed."""
    inner = env.unwrapped
    if _lanes_have(inner, "_max_episode_steps"):
        inner.set_attr("_max_episode_steps", MOST_TICKS)
    elif hasattr(inner, "max_episode_steps"):
        inner.max_episode_steps = MOST_TICKS


def _lanes_have(env: Any, name: str) -> bool:
    """Whether the lanes are ordinary environments that all have this attribute."""
    has_lanes = isinstance(env, SyncVectorEnv | AsyncVectorEnv)
    return has_lanes and all(env.call("has_wrapper_attr", name))


class Lanes:
    """A vector environment whose lanes can always be stepped, whatever its rule for resets.

    `masks` has each lane's action mask for the next step, as the environment gives it, or is None.
    """

    def __init__(self, env: VectorEnv) -> None:
        self.env = env
        self.masks: list[Any] | None = None
        mode = getattr(env.unwrapped, "autoreset_mode", env.metadata.get("autoreset_mode"))
        self._needs_resets = mode in (AutoresetMode.DISABLED, AutoresetMode.DISABLED.value)
        self._ask_for_masks = _mask_method(env)

    def start(self, seed: int) -> tuple[Any, dict[str, Any]]:
        """Resets all lanes, and returns their observations and `info`."""
        seed_global_generators(seed)
        env = self.env
        observations, info = env.reset() if is_seeded_once(env) else env.reset(seed=seed)
        self.masks = self._find_masks(observations, info)
        return observations, info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Any]:
        """Steps all lanes, and resets those that have ended if the environment does not.

        Where a lane has been reset within the step, `info` has its `final_obs`.
        """
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self.masks = self._find_masks(observations, info)
        if self._needs_resets and (over := terminated | truncated).any():
            final = deepcopy(list(iterate(self.env.observation_space, observations)))
            info = info | {"final_obs": final, "_final_obs": over}
            observations, restarted = self.env.reset(options={"reset_mask": over})
            if self.masks and (new := self._find_masks(observations, restarted)):
                for lane in np.flatnonzero(over):
                    self.masks[lane] = new[lane]
        return observations, rewards, terminated, truncated, info

    def _find_masks(self, observations: Any, info: dict[str, Any]) -> list[Any] | None:
        """Each lane's action mask, from `info`, the observations or a method, or else None."""
        if "action_mask" in info:  # A mask in `final_info` is left out: its episode is over.
            own = {key: value for key, value in info.items() if key.endswith("action_mask")}
            return [info_of(own, lane).get("action_mask") for lane in range(self.env.num_envs)]
        if isinstance(observations, dict) and "action_mask" in observations:
            lanes = iterate(self.env.observation_space, observations)
            return [one["action_mask"] for one in lanes]
        return list(self._ask_for_masks()) if self._ask_for_masks else None


def _mask_method(env: Any) -> Callable[[], Any] | None:
    """A function that asks sb3-contrib's `action_masks`, of the whole or of each lane, or None."""
    inner = env.unwrapped
    if hasattr(inner, "action_masks"):
        return inner.action_masks
    if _lanes_have(inner, "action_masks"):
        return lambda: inner.call("action_masks")
    return None


class Vectors:
    """Makes vector environments of any size, and keeps the `MOST_OPEN` last used ones open."""

    def __init__(self, make: MakeVector) -> None:
        self._make = make
        self._open: dict[int, Lanes] = {}  # by size, with the last used at the end

    def start(self, count: int, seed: int) -> tuple[Lanes, Any, dict[str, Any]]:
        """Starts episodes in `count` lanes. Returns the lanes, their observations and `info`."""
        lanes = self._open.pop(count, None)
        if lanes and is_seeded_once(lanes.env):
            lanes.env.close()
            lanes = None
        if len(self._open) >= MOST_OPEN:
            oldest = next(iter(self._open))
            self._open.pop(oldest).env.close()
        seed %= SEED_RANGE
        if lanes is None:
            seed_global_generators(seed)
            lanes = Lanes(self._make(count, seed))
        self._open[count] = lanes
        observations, info = lanes.start(seed)
        return lanes, observations, info

    def close(self) -> None:
        """Closes all that are open."""
        while self._open:
            self._open.popitem()[1].env.close()


def info_of(info: dict[str, Any], lane: int) -> dict[str, Any]:
    """One lane's part of `info`. If the lane has just been reset, its last step's values win."""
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
        self._vectors = Vectors(make)
        self._actions = describe_actions(self.action_space)
        self.env = sample  # the vector environment in use, under the name that wrappers use
        self._lanes: Lanes

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(SEED_RANGE)) if seed is None else seed
        self._lanes, observations, info = self._vectors.start(1, seed)
        self.env = self._lanes.env
        return self._first(observations), self._info(info)

    def step(self, action: Any) -> Any:
        count = self.env.num_envs
        masks = self._lanes.masks
        each = [action] * count
        if masks:  # An environment of a fixed size has other lanes, with masks of their own.
            each[1:] = [self._allowed_action(action, mask) for mask in masks[1:]]
        empty: Any = create_empty_array(self.action_space, count)
        actions = concatenate(self.action_space, each, empty)
        observations, rewards, terminated, truncated, info = self._lanes.step(actions)
        own = self._info(info)
        observation = own["final_obs"] if "final_obs" in own else self._first(observations)
        return observation, rewards[0], bool(terminated[0]), bool(truncated[0]), own

    def close(self) -> None:
        self._vectors.close()

    def _first(self, observations: Any) -> Any:
        return next(iter(iterate(self.env.observation_space, observations)))

    def _info(self, info: dict[str, Any]) -> dict[str, Any]:
        masks = self._lanes.masks
        return info_of(info, 0) | ({"action_mask": masks[0]} if masks else {})

    def _allowed_action(self, wanted: Any, given_mask: Any) -> Any:
        """The wanted action if the mask allows it, and else one that it does allow."""
        actions = self._actions
        mask = mask_of_outputs(actions, given_mask)
        if obeys(actions, mask, wanted):
            return wanted
        decoders = make_decoders(actions, (-1, 1))
        return unflatten(actions, allowed_action(decoders, np.zeros(len(mask)), mask))
