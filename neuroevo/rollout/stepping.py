"""The back end for any Gymnasium environment: one step at a time."""

from typing import Any

import gymnasium
import numpy as np

from neuroevo.network.layouts import flatten, unflatten
from neuroevo.network.policy import Policy
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.input_sums import InputSums, detailed_outcome
from neuroevo.rollout.jobs import CUT, MEMBER, OUTCOME, SEED, STARTED, STOP, Play, with_last
from neuroevo.search.manners import seed_global_generators
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, WON
from neuroevo_envs.gym_env import GameEnv


def start_episode(env: gymnasium.Env, seed: int) -> tuple[Any, dict[str, Any]]:
    if not isinstance(env, GameEnv):  # many draw from the global generators, not from their own
        seed_global_generators(seed)
    return env.reset(seed=seed)


def status_of(won: Any, terminated: Any, truncated: Any) -> int:
    return WON if won else ENDED if terminated else TRUNCATED if truncated else RUNNING


class SteppingBackEnd:
    def __init__(self, environment: Environment, render: bool = False) -> None:
        self.environment, self.render, self._max_ticks = environment, render, 0
        self._envs: list[gymnasium.Env] = []  # the environment, and the same one shaped
        self.stepping = self

    @classmethod
    def open(cls, environment: Environment) -> "SteppingBackEnd | None":
        return cls(environment)

    def rollout(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        kind = detailed_outcome(self.environment.inputs) if job.detailed else OUTCOME
        outcomes = np.zeros((len(job.members), len(job.seeds)), kind)
        policy = Policy(job.networks, job.controls)
        policy.act(np.zeros(self.environment.inputs, np.float32))  # compiles, if it has to
        self.env(job.max_ticks)
        last = []
        for row, policy.index in enumerate(job.members.tolist()):
            for column, seed in enumerate(job.seeds.tolist()):
                if cursor[STOP]:
                    return outcomes
                cursor[[MEMBER, SEED, STARTED]] = row, seed, cursor[STARTED] + 1
                policy.reset()
                outcomes[row, column], seen = self.episode(job, policy, seed, cursor.data)
                if job.keeps_last:
                    last.append(flatten(self.environment.observations, seen))
        return with_last(outcomes, np.array(last)) if last else outcomes

    def env(self, max_ticks: int, shaped: bool = False) -> gymnasium.Env:
        if self.environment.limit and max_ticks != self._max_ticks:
            self.close()
        if not self._envs:
            self._envs, self._max_ticks = [self.environment.make(self.render, max_ticks)], max_ticks
            if self.environment.spec.shaping:
                self._envs.append(self.environment.maker.shape(self._envs[0]))
        return self._envs[shaped]

    def close(self) -> None:
        envs, self._envs = self._envs, []
        if envs:
            envs[-1].close()

    def episode(self, job: Play, policy: Policy, seed: int, cursor: memoryview) -> tuple[Any, Any]:
        """(its outcome, its last observation)"""
        environment, env = self.environment, self.env(job.max_ticks, job.shaped)
        layout, actions, win = environment.observations, environment.actions, environment.traits.win
        sums = InputSums(job.controls, environment.inputs)
        observation, info = start_episode(env, seed)
        total, first_reward, status = 0.0, 0.0, RUNNING
        for tick in range(job.max_ticks):
            seen = flatten(layout, observation)
            if job.detailed and not tick % sums.stride:
                sums.add(seen)
            action = policy.act(seen, environment.allowed(info) if "action_mask" in info else None)
            observation, reward, terminated, truncated, info = env.step(unflatten(actions, action))
            total += float(reward)
            first_reward = first_reward if tick else total
            if (status := status_of(win and info.get(win), terminated, truncated)) or cursor[STOP]:
                break
        place = environment.traits.place_in(info) if environment.traits.place else 0
        details = (first_reward, sums.total()) if job.detailed else ()
        return (total, policy.ticks, place, 0.0, 0, status or CUT, *details), observation
