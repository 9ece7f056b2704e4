"""Has an actor play episodes of a Python environment, one at a time."""

import math
from typing import Any

import numpy as np

from neuroevo.network.policy.actor import ACTOR_PASSES, Actor, Attempt, Learner, decision_ender
from neuroevo.network.policy.policy import Policy
from neuroevo.network.policy.prepared_call import PreparedCall
from neuroevo.rollout.backends.base import Practise
from neuroevo.rollout.backends.episode_loop import EpisodeLoop
from neuroevo.rollout.backends.instance import Instance
from neuroevo.rollout.jobs import CUT, Start, note_episode
from neuroevo_envs.game import RUNNING, TRUNCATED


class Practice:
    """Tells an actor the reward of each of its decisions. It makes no retries."""

    def __init__(
        self, instance: Instance, job: Practise, actor: Actor, learner: Learner, cursor: np.ndarray
    ) -> None:
        environment = instance.environment
        policy = Policy(actor, job.controls, environment.inputs, passes=ACTOR_PASSES)
        latest = policy.outputs[0], policy.action, policy.masks[0]
        attempt = Attempt(actor, learner, job.controls.decoders, *latest, environment.can_win)
        self._end_decision = PreparedCall(decision_ender(learner.learn), attempt)
        self._loop = EpisodeLoop(environment, policy, cursor)
        self._instance = instance
        self._job = job
        self._cursor = cursor
        self._most_ticks = 0  # these three are of the episode under way
        self._unreported_reward = 0.0
        self._looks_again = False

    def play(self, start: Start, most_decisions: int) -> tuple[Any, ...]:
        """Plays one episode, and returns the fields of its PRACTICE."""
        job = self._job
        interval = job.controls.interval
        note_episode(self._cursor, start.seed)
        episode = self._instance.start(start.seed, job.max_ticks, job.new_instances, job.shaped)
        self._most_ticks = min(job.max_ticks, most_decisions * interval)
        self._looks_again = False
        played = self._loop.play(episode, self._most_ticks, None, self._after_step)
        if self._looks_again:
            self._loop.decide_only(episode, interval)
            self._end_decision.call(0.0, CUT)
        status = played.status
        if status == CUT:
            status = TRUNCATED if played.ticks == job.max_ticks else RUNNING
        return -(-played.ticks // interval), played.ticks, 1, status, played.total, 0.0

    def _after_step(self, ticks: int, reward: float, status: int) -> int:
        self._unreported_reward += reward
        if ticks == self._most_ticks:
            status = status or CUT
        if status or ticks % self._job.controls.interval == 0:
            reward = self._unreported_reward
            self._unreported_reward = 0.0
            if status >= TRUNCATED and goes_on(status, reward, self._instance.environment.can_win):
                self._looks_again = True
                self._end_decision.call(reward, RUNNING)
            else:
                status = self._end_decision.call(reward, status)
        return status


def goes_on(status: int, reward: float, must_win: bool) -> bool:
    """Whether an episode that has stopped so is neither won nor lost, and so has a future."""
    return (status == CUT or (status == TRUNCATED and not must_win)) and math.isfinite(reward)
