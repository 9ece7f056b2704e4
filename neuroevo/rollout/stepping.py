"""The back end for any Gymnasium environment: one step at a time."""

from typing import Any

import gymnasium
import numpy as np

from neuroevo.network.layouts import flatten, unflatten
from neuroevo.network.policy import Policy
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import CUT, MEMBER, OUTCOME, SEED, STARTED, STOP, Play, with_last
from neuroevo.search.manners import seed_global_generators
from neuroevo_envs.game import ENDED, TRUNCATED
from neuroevo_envs.gym_env import GameEnv


def start_episode(env: gymnasium.Env, seed: int) -> Any:
    if not isinstance(env, GameEnv):  # many draw from the global generators, not from their own
        seed_global_generators(seed)
    return env.reset(seed=seed)[0]


class SteppingBackEnd:
    def __init__(self, environment: Environment) -> None:
        self._environment, self._max_ticks = environment, 0
        self._env: gymnasium.Env | None = None
        self.stepping = self

    @classmethod
    def open(cls, environment: Environment) -> "SteppingBackEnd":
        return cls(environment)

    def rollout(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        outcomes = np.zeros((len(job.members), len(job.seeds)), OUTCOME)
        policy = Policy(job.networks, job.controls)
        policy.act(np.zeros(self._environment.inputs, np.float32))  # compiles, if it has to
        self._open(job.max_ticks)
        last = []
        for row, policy.index in enumerate(job.members.tolist()):
            for column, seed in enumerate(job.seeds.tolist()):
                if cursor[STOP]:
                    return outcomes
                cursor[[MEMBER, SEED, STARTED]] = row, seed, cursor[STARTED] + 1
                outcomes[row, column], seen = self._episode(
                    policy, seed, job.max_ticks, cursor.data
                )
                if job.keeps_last:
                    last.append(flatten(self._environment.observations, seen))
        return with_last(outcomes, np.array(last)) if last else outcomes

    def start(self, seed: int, max_ticks: int) -> tuple[gymnasium.Env, Any]:
        """(the environment, its first observation)"""
        env = self._open(max_ticks)
        return env, start_episode(env, seed)

    def close(self) -> None:
        env, self._env = self._env, None
        if env is not None:
            env.close()

    def _open(self, max_ticks: int) -> gymnasium.Env:
        if self._environment.limit and max_ticks != self._max_ticks:
            self.close()
        if self._env is None:
            self._env, self._max_ticks = self._environment.make(max_ticks=max_ticks), max_ticks
        return self._env

    def _episode(
        self, policy: Policy, seed: int, max_ticks: int, cursor: memoryview
    ) -> tuple[tuple[float, int, int, int, int], Any]:
        """(its outcome, its last observation)"""
        observations, actions = self._environment.observations, self._environment.actions
        env, observation = self.start(seed, max_ticks)
        total, terminated, truncated = 0.0, False, False
        policy.reset()
        while not (terminated or truncated or cursor[STOP]) and policy.ticks < max_ticks:
            action = unflatten(actions, policy.act(flatten(observations, observation)))
            observation, reward, terminated, truncated, _ = env.step(action)
            total += float(reward)
        status = ENDED if terminated else TRUNCATED if truncated else CUT
        return (total, policy.ticks, 0, 0, status), observation
