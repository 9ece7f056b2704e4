"""The back end for any Gymnasium environment: one step at a time."""

from typing import Any

import gymnasium
import numpy as np

from neuroevo.network.layouts import flatten, unflatten
from neuroevo.network.policy import decoded
from neuroevo.network.quick_policy import QuickPolicy
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.input_sums import InputSums, detailed_outcome, stride_for
from neuroevo.rollout.jobs import CUT, MEMBER, OUTCOME, SEED, STARTED, STOP, Play, with_last
from neuroevo.search.manners import seed_global_generators
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, WON
from neuroevo_envs.gym_env import GameEnv

SAMPLES = 1024  # observations that are summed up at once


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
        inputs = self.environment.inputs
        samples = np.empty((SAMPLES * job.detailed, inputs), np.float32)
        policy = QuickPolicy(job.networks, job.controls, samples, stride_for(inputs))
        policy.start()(0)  # compiles, if it has to
        self.env(job.max_ticks)
        last = []
        for row, policy.member in enumerate(job.members.tolist()):
            for column, seed in enumerate(job.seeds.tolist()):
                if cursor[STOP]:
                    return outcomes
                cursor[[MEMBER, SEED, STARTED]] = row, seed, cursor[STARTED] + 1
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

    def episode(
        self, job: Play, policy: QuickPolicy, seed: int, cursor: memoryview
    ) -> tuple[Any, Any]:
        """(its outcome, its last observation). All that is not needed at every step stays out of
        the loop."""
        environment, env = self.environment, self.env(job.max_ticks, job.shaped)
        layout, actions, win = environment.observations, environment.actions, environment.traits.win
        _, _, _, controls, seen, outputs, action, samples, stride = policy.arguments
        is_plain = len(layout) == 1 and layout[0]["kind"] == "values" and not layout[0]["path"]
        shape = seen.shape if is_plain else None
        is_number = actions["kind"] == "choices" and not actions["shape"]
        sums, full = InputSums(controls, len(seen)), SAMPLES * stride
        observation, info = start_episode(env, seed)
        act, step, total, first_reward = policy.start(), env.step, 0.0, 0.0
        for tick in range(job.max_ticks):
            if type(observation) is np.ndarray and observation.shape == shape:
                seen[...] = observation
            else:
                seen[...] = flatten(layout, observation)
            chosen = act(tick)
            if "action_mask" in info and (allowed := environment.allowed(info)) is not None:
                action[:] = decoded(controls.decoders, np.where(allowed, outputs, -np.inf))
                chosen = unflatten(actions, action)
            elif not is_number:
                chosen = unflatten(actions, action)
            observation, reward, terminated, truncated, info = step(chosen)
            total += float(reward)
            if not tick:
                first_reward = total
            if terminated or truncated or (win and info.get(win)) or cursor[STOP]:
                break
            if (tick + 1) % full == 0 and job.detailed and tick + 1 < job.max_ticks:
                sums.add(samples)
        status = status_of(win and info.get(win), terminated, truncated) or CUT
        place = environment.traits.place_in(info) if environment.traits.place else 0
        if not job.detailed:
            return (total, tick + 1, place, 0.0, 0, status), observation
        sums.add(samples[: 1 + tick % full // stride])
        return (total, tick + 1, place, 0.0, 0, status, first_reward, sums.total), observation
