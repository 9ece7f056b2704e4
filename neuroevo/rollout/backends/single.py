"""The back end for any Gymnasium environment: one step at a time."""

from typing import Any

import gymnasium
import numpy as np

from neuroevo.network.policy.quick import QuickPolicy
from neuroevo.network.policy.single import allowed_action
from neuroevo.network.policy.spaces import flatten, unflatten
from neuroevo.rollout.backends.input_sums import InputSums, detailed_outcome, stride_for
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.seeding import start_episode
from neuroevo.rollout.idling import FIRST_PATIENCE, IdleWatch
from neuroevo.rollout.jobs import CUT, IDLE, MEMBER, OUTCOME, SEED, STARTED, STOP, Play, with_last
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, WON

SAMPLES = 1024  # observations that are summed up at once


def status_of(won: Any, terminated: Any, truncated: Any) -> int:
    return WON if won else ENDED if terminated else TRUNCATED if truncated else RUNNING


class SteppingBackEnd:
    def __init__(self, environment: Environment, render: bool = False) -> None:
        self.environment = environment
        self.render = render
        self._max_ticks = 0
        self._envs: list[gymnasium.Env] = []  # the environment, and the same one shaped
        self._has_played = False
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
        steps = 0
        for row, policy.member in enumerate(job.members.tolist()):
            for column, seed in enumerate(job.seeds.tolist()):
                if cursor[STOP] or steps > job.enough_steps:
                    return outcomes
                cursor[[MEMBER, SEED, STARTED]] = row, seed, cursor[STARTED] + 1
                most = min(job.max_ticks, job.most_steps - steps)
                outcome, seen = self.episode(job, policy, seed, most, cursor.data)
                outcomes[row, column] = outcome
                steps += outcome[1]
                if job.keeps_last:
                    last.append(flatten(self.environment.observations, seen))
        return with_last(outcomes, np.array(last)) if last else outcomes

    def env(self, max_ticks: int, shaped: bool = False) -> gymnasium.Env:
        """The instance in use. It is made when it is first needed."""
        if self.environment.limit and max_ticks != self._max_ticks:
            self.close()
        if not self._envs:
            self._envs = [self.environment.make(self.render, max_ticks)]
            self._max_ticks = max_ticks
            if self.environment.spec.shaping:
                self._envs.append(self.environment.maker.shape(self._envs[0]))
        return self._envs[shaped]

    def start(
        self, seed: int, max_ticks: int, new_instance: bool = False, shaped: bool = False
    ) -> tuple[gymnasium.Env, Any, dict[str, Any]]:
        """Starts an episode. Returns the instance that plays it, its observation and its info."""
        if new_instance and self._has_played:
            self._close_instance()
        env = self.env(max_ticks, shaped)
        self._has_played = True
        return env, *start_episode(env, seed)

    def close(self) -> None:
        self._close_instance()

    def episode(
        self, job: Play, policy: QuickPolicy, seed: int, most: int, cursor: memoryview
    ) -> tuple[Any, Any]:
        """Plays for at most `most` steps, and returns the outcome and the last observation.

        All that is not needed at every step stays out of the loop.
        """
        environment = self.environment
        layout = environment.observations
        actions = environment.actions
        win = environment.traits.win
        _, _, _, controls, seen, outputs, action, samples, stride = policy.arguments
        is_plain = len(layout) == 1 and layout[0]["kind"] == "values" and not layout[0]["path"]
        shape = seen.shape if is_plain else None
        is_number = actions["kind"] == "choices" and not actions["shape"]
        sums = InputSums(controls, len(seen))
        full = SAMPLES * stride
        watch = (
            IdleWatch(job.patience or FIRST_PATIENCE) if job.patience or job.notes_idling else None
        )
        env, observation, info = self.start(seed, job.max_ticks, job.new_instances, job.shaped)
        act = policy.start()
        step = env.step
        total = 0.0
        first_reward = 0.0
        for tick in range(most):
            if type(observation) is np.ndarray and observation.shape == shape:
                seen[...] = observation
            else:
                seen[...] = flatten(layout, observation)
            chosen = act(tick)
            if "action_mask" in info and (mask := environment.mask(info)) is not None:
                action[:] = allowed_action(controls.decoders, outputs, mask)
                chosen = unflatten(actions, action)
            elif not is_number:
                chosen = unflatten(actions, action)
            observation, reward, terminated, truncated, info = step(chosen)
            reward = float(reward)
            total += reward
            if not tick:
                first_reward = total
            if terminated or truncated or (win and info.get(win)) or cursor[STOP]:
                break
            idles = watch and reward <= 0 and watch.note(tick, reward, hash(seen.tobytes()))
            if idles and job.patience and tick >= job.patient_until:
                total += reward * (job.max_ticks - tick - 1)
                break
            if (tick + 1) % full == 0 and job.detailed and tick + 1 < most:
                sums.add(samples)
        status = status_of(win and info.get(win), terminated, truncated)
        status = status or (IDLE if watch and watch.idles_at(tick) else CUT)
        place = environment.traits.place_in(info) if environment.traits.place else 0
        outcome = (total, tick + 1, tick + 1, place, 0.0, 0, status)
        if not job.detailed:
            return outcome, observation
        sums.add(samples[: 1 + tick % full // stride])
        return (*outcome, first_reward, sums.total), observation

    def _close_instance(self) -> None:
        envs = self._envs
        self._envs = []
        self._has_played = False
        if envs:
            envs[-1].close()
