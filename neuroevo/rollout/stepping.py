"""Plays any Gymnasium environment, one step at a time."""

import random
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from neuroevo.network.layouts import flatten, unflatten
from neuroevo.network.policy import Policy
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import MEMBER, OUTCOME, SEED, STARTED, Play, Survey
from neuroevo_envs.game import ENDED, TRUNCATED

CHANGE_CHANCE = 0.1  # random play holds its actions, which takes it further than jitter does


def start_episode(env: gymnasium.Env, seed: int) -> Any:
    # Many environments draw from the global generators rather than from their own.
    random.seed(seed)
    np.random.seed(seed % 2**32)
    return env.reset(seed=seed)[0]


class SteppingPlayer:
    def __init__(self, environment: Environment) -> None:
        self._environment, self._env = environment, environment.make()

    def play(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        outcomes = np.zeros((len(job.members), len(job.seeds)), OUTCOME)
        policy = Policy(job.networks, job.controls)
        policy.act(np.zeros(self._environment.inputs, np.float32))  # compiles, if it has to
        for row, policy.index in enumerate(job.members.tolist()):
            for column, seed in enumerate(job.seeds.tolist()):
                cursor[[MEMBER, SEED, STARTED]] = row, seed, cursor[STARTED] + 1
                outcomes[row, column] = self._episode(policy, seed, job.max_ticks)
        return outcomes

    def survey(self, job: Survey, cursor: np.ndarray) -> np.ndarray:
        seen = self._play_at_random(job, cursor)
        return np.array(
            [flatten(self._environment.observations, next(seen)) for _ in range(job.ticks)]
        )

    def _episode(
        self, policy: Policy, seed: int, max_ticks: int
    ) -> tuple[float, int, int, int, int]:
        env = self._env
        observations = self._environment.observations
        actions = self._environment.actions
        observation, total, terminated, truncated = start_episode(env, seed), 0.0, False, False
        policy.reset()
        while not (terminated or truncated) and policy.ticks < max_ticks:
            action = unflatten(actions, policy.act(flatten(observations, observation)))
            observation, reward, terminated, truncated, _ = env.step(action)
            total += float(reward)
        return total, policy.ticks, 0, 0, ENDED if terminated else TRUNCATED

    def _play_at_random(self, job: Survey, cursor: np.ndarray) -> Iterator[Any]:
        env, rng = self._env, np.random.default_rng(job.seed)
        space = env.action_space
        space.seed(job.seed)
        while True:
            seed = int(rng.integers(2**31))
            cursor[[SEED, STARTED]] = seed, cursor[STARTED] + 1
            yield start_episode(env, seed)
            action = space.sample()
            for _ in range(min(job.max_ticks, job.ticks // 5)):
                action = space.sample() if rng.random() < CHANGE_CHANCE else action
                observation, _, terminated, truncated, _ = env.step(action)
                yield observation
                if terminated or truncated:
                    break
