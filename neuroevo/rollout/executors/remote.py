"""A Gymnasium environment that is stepped and drawn in a process of its own.

There it can open a window, empty the event queue or stop pygame, and the viewer is none the worse.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.policy.spaces import flatten, unflatten
from neuroevo.rollout.backends.single import SteppingBackEnd, status_of
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.frames import render_pixels
from neuroevo.rollout.environments.pace import measured_rate, start_counting
from neuroevo.rollout.executors.workers import ProcessWorker, Recipe
from neuroevo_envs.game import RUNNING


class Sight(NamedTuple):
    observation: np.ndarray  # flat
    mask: np.ndarray | None
    reward: float = 0.0
    status: int = RUNNING


class _Call(NamedTuple):
    function: Callable[..., Any]
    max_ticks: int
    arguments: tuple[Any, ...]

    def __call__(self, worker: Any) -> Any:
        if not worker.stepping.render:
            worker.stepping = SteppingBackEnd(worker.environment, render=True)
        return self.function(worker.stepping, self.max_ticks, *self.arguments)


def _start(stepping: SteppingBackEnd, max_ticks: int, seed: int, new_instance: bool) -> Sight:
    environment = stepping.environment
    env, observation, info = stepping.start(seed, max_ticks, new_instance)
    start_counting(env)
    return Sight(flatten(environment.observations, observation), environment.mask(info))


def _step(stepping: SteppingBackEnd, max_ticks: int, action: np.ndarray) -> Sight:
    environment = stepping.environment
    env = stepping.env(max_ticks)
    observation, reward, *ends, info = env.step(unflatten(environment.actions, action))
    seen = flatten(environment.observations, observation)
    won = environment.traits.win and info.get(environment.traits.win)
    return Sight(seen, environment.mask(info), float(reward), status_of(won, *ends))


def _render(stepping: SteppingBackEnd, max_ticks: int) -> np.ndarray | None:
    return render_pixels(stepping.env(max_ticks))


def _rate(stepping: SteppingBackEnd, max_ticks: int, steps: int) -> float:
    return measured_rate(stepping.env(max_ticks), steps)


class RemoteEnv:
    def __init__(self, environment: Environment) -> None:
        self._worker = ProcessWorker(Recipe.of(environment))
        self._max_ticks = 0

    def start(self, seed: int, max_ticks: int, new_instance: bool) -> Sight:
        self._max_ticks = max_ticks
        return self._call(_start, seed, new_instance)

    def step(self, action: np.ndarray) -> Sight:
        return self._call(_step, action)

    def render(self) -> np.ndarray | None:
        return self._call(_render)

    def rate(self, steps: int) -> float:
        """Steps a second of the game's own time, over the `steps` since `start`."""
        return self._call(_rate, steps)

    def close(self) -> None:
        self._worker.close()

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._worker.do(_Call(function, self._max_ticks, arguments))
