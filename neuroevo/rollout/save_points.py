"""Saves and loads the state of a Gymnasium environment that can do so."""

from collections import deque
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from neuroevo.network.layouts import flatten
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.older import takes
from neuroevo.rollout.random_play import random_actions
from neuroevo.rollout.stepping import start_episode
from neuroevo.rollout.wrappers import layers_of

TRIAL_TICKS = 200
_PLAIN = (bool, int, float, str, np.generic, deque, type(None))


class SavePoints:
    """An emulator's state leaves out what its wrappers count, such as the steps so far or the last
    frames. So the plain attributes of every layer are saved with it."""

    def __init__(
        self, layers: list[Any], dump: Callable[[], Any], load: Callable[..., Any]
    ) -> None:
        self._layers, self._dump, self._load = layers, dump, load

    @classmethod
    def of(cls, env: gymnasium.Env) -> "SavePoints | None":
        layers: list[Any] = [*layers_of(env), env.unwrapped]
        for one in layers:
            if hasattr(one, "dump_state") and hasattr(one, "load_state"):
                return cls(layers, one.dump_state, one.load_state)
            if hasattr(one, "clone_state") and hasattr(one, "restore_state"):  # ale-py
                has_option = takes(one.clone_state, "include_rng")
                dump = partial(one.clone_state, **{"include_rng": True} if has_option else {})
                return cls(layers, dump, one.restore_state)
        return None

    def save(self) -> Any:
        return self._dump(), [_plain(vars(one)) for one in self._layers]

    def load(self, saved: Any) -> None:
        self._load(saved[0])
        for layer, attributes in zip(self._layers, saved[1], strict=True):
            vars(layer).update(_plain(attributes))

    def are_faithful(self, env: gymnasium.Env, environment: Environment) -> bool:
        """Whether a random episode goes on from its save points as it did the first time."""

        def step(action: Any) -> tuple[Any, ...]:
            observation, reward, terminated, truncated, info = env.step(action)
            seen = flatten(environment.observations, observation).tobytes()
            return seen, repr(float(reward)), bool(terminated or truncated), info

        choose, info = random_actions(env, environment, 0), start_episode(env, 0)[1]
        saved, actions, results, over = [], list[Any](), [], False
        while not over and len(actions) < TRIAL_TICKS:
            saved.append(self.save() if len(actions).bit_count() == 1 else None)
            actions.append(choose(info))
            *result, info = step(actions[-1])
            results.append(result)
            over = result[-1]
        for tick in [tick for tick, one in enumerate(saved) if one][-3:]:
            self.load(saved[tick])
            if any(list(step(actions[at])[:-1]) != results[at] for at in range(tick, len(actions))):
                return False
        return True


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: copy(value) for name, value in attributes.items() if isinstance(value, _PLAIN)}
