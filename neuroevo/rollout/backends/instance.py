"""The one instance of a Gymnasium environment that a worker steps, and an episode of it."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from neuroevo.network.policy.spaces import flatten, unflatten
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.plain.contract import BUTTONS
from neuroevo.rollout.environments.plain.env import PlainEnv
from neuroevo.rollout.environments.seeding import start_episode
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, WON


class LiveEpisode:
    """An episode that is under way in a Gymnasium environment.

    `observation` and `info` are the latest, as the environment gave them.
    """

    def __init__(self, environment: Environment, env: gymnasium.Env, seed: int | None) -> None:
        """Starts the episode. With no seed, it goes on from wherever `env` is."""
        self.env = env
        self.observation: Any = None
        self.info: dict[str, Any] = {}
        if seed is not None:
            self.observation, self.info = start_episode(env, seed)
        self._environment = environment
        self._win = environment.traits.win
        layout = environment.observations
        is_array = len(layout) == 1 and layout[0]["kind"] == "values" and not layout[0]["path"]
        self._plain_shape = (environment.inputs,) if is_array else None
        actions = environment.actions
        is_row = len(actions["shape"]) == 1 and actions["kind"] != "parts"
        needs_rounding = actions["kind"] == "amounts" and actions["dtype"] != "float32"
        # The usual actions need only a cast, which takes a fifth of the time of `unflatten`.
        self._action_type = np.dtype(actions["dtype"]) if is_row and not needs_rounding else None

    def step(self, action: Any) -> tuple[float, int]:
        """Takes an action in the environment's own form, and returns (reward, status)."""
        self.observation, reward, terminated, truncated, info = self.env.step(action)
        self.info = info
        if self._win and info.get(self._win):
            return float(reward), WON
        return float(reward), ENDED if terminated else TRUNCATED if truncated else RUNNING

    def step_flat(self, action: np.ndarray) -> tuple[float, int]:
        """As `step`, for a flat action."""
        if self._action_type is not None:
            return self.step(action.astype(self._action_type))
        return self.step(unflatten(self._environment.actions, action))

    def look(self, seen: np.ndarray) -> np.ndarray | None:
        """Writes the flat observation into `seen`, and returns the action mask if there is one."""
        observation = self.observation
        if type(observation) is np.ndarray and observation.shape == self._plain_shape:
            seen[...] = observation
        else:
            seen[...] = self.flat_observation()
        return self.mask() if "action_mask" in self.info else None

    def flat_observation(self) -> np.ndarray:
        """The latest observation, as a new float32 vector."""
        return flatten(self._environment.observations, self.observation)

    def mask(self) -> np.ndarray | None:
        """What the next action may be, as a value for each output. None allows any."""
        return self._environment.mask(self.info)

    def digest(self, seen: np.ndarray) -> int:
        """A hash of the observation before the last step, which `look` wrote into `seen`."""
        return hash(seen.tobytes())

    def place(self) -> int:
        """Where the player is, or 0 if the environment does not say."""
        traits = self._environment.traits
        return traits.place_in(self.info) if traits.place else 0


class PlainEpisode(LiveEpisode):
    """An episode of a plain game that has no wrapper but its time limit.

    A tick of such a game often takes less time than Gymnasium's arrays, dictionaries and layers of
    calls around it. So this goes to the game directly.
    """

    def __init__(self, environment: Environment, env: Any, seed: int | None) -> None:
        super().__init__(environment, env, None)
        self._plain: PlainEnv = env.env
        self._write = self._plain.reader.write
        self._repeats_actions = self._plain.contract.action_kind == BUTTONS
        self._arguments: dict[bytes, Any] = {}  # for `update`, by the flat action
        if seed is not None:
            env._elapsed_steps = 0
            self._plain.begin(seed)
            self.observation = self.flat_observation()  # only the first one is kept so

    def step(self, action: Any) -> tuple[float, int]:
        return self._advance(
            (action,) if type(action) is int else self._plain.arguments_for(action)
        )

    def step_flat(self, action: np.ndarray) -> tuple[float, int]:
        if (arguments := self._arguments.get(key := action.tobytes())) is None:
            arguments = self._plain.arguments_for(action)
            if self._repeats_actions:
                self._arguments[key] = arguments
        return self._advance(arguments)

    def look(self, seen: np.ndarray) -> np.ndarray | None:
        self._write(self._plain.sensed, seen)
        return None

    def flat_observation(self) -> np.ndarray:
        return self._plain.reader.as_array(self._plain.sensed)

    def _advance(self, arguments: Any) -> tuple[float, int]:
        limit: Any = self.env
        limit._elapsed_steps += 1
        reward, status = self._plain.advance(arguments)
        if not status and limit._elapsed_steps >= limit._max_episode_steps:
            return reward, TRUNCATED
        return reward, status


def live_episode(environment: Environment, env: gymnasium.Env, seed: int | None) -> LiveEpisode:
    """Starts an episode in `env`. With no seed, it goes on from wherever `env` is."""
    is_bare = type(env) is gymnasium.wrappers.TimeLimit and type(env.env) is PlainEnv
    return (PlainEpisode if is_bare else LiveEpisode)(environment, env, seed)


class Instance:
    """Makes the environment when it is first needed, and keeps it. An emulator may allow only one
    instance in a process."""

    episode: LiveEpisode  # the latest

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.render = False  # whether it is made to draw itself
        self.on_close: Callable[[], None] | None = None  # for whoever holds its save points
        self._max_ticks = 0
        self._envs: list[gymnasium.Env] = []  # the environment, and the same one shaped
        self._has_played = False

    def env(self, max_ticks: int, shaped: bool = False) -> gymnasium.Env:
        """The instance, with this limit of steps, and inside the shaping wrapper if `shaped`."""
        if self.environment.limit and max_ticks != self._max_ticks:
            self.close()
        if not self._envs:
            self._envs = [self.environment.make(self.render, max_ticks)]
            self._max_ticks = max_ticks
            if self.environment.spec.shaping:
                self._envs.append(self.environment.maker.shape(self._envs[0]))
        return self._envs[1 if shaped else 0]

    def start(
        self, seed: int, max_ticks: int, new_instance: bool = False, shaped: bool = False
    ) -> LiveEpisode:
        """Starts an episode. With `new_instance`, it is in one that has played no other."""
        if new_instance and self._has_played:
            self.close()
        env = self.env(max_ticks, shaped)
        self._has_played = True
        self.episode = live_episode(self.environment, env, seed)
        return self.episode

    def close(self) -> None:
        """Closes the environment. The next episode makes a new one."""
        envs = self._envs
        self._envs = []
        self._has_played = False
        if self.on_close:
            self.on_close()
        if envs:
            envs[-1].close()
