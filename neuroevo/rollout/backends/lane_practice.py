"""Has an actor practise in a vector environment.

An actor follows one episode at a time, but lanes take each step together. So a copy of its network
plays all lanes, and the actor then goes through each lane's record.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.controls import Controls
from neuroevo.network.dense.backward import record
from neuroevo.network.dense.forward import clear_memory
from neuroevo.network.dense.network import DenseMemory, DenseNetworks
from neuroevo.network.policy.actor import Actor, Attempt, Learner, decision_ender
from neuroevo.network.policy.policy import Policy
from neuroevo.network.policy.spaces import flatten
from neuroevo.rollout.backends.base import Practise
from neuroevo.rollout.backends.practice import goes_on
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.jobs import CUT, Play
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED
from neuroevo_envs.jit import bind

# `bind` replaces this with that of a learner.
end_decision: Any = None


class _Decisions(NamedTuple):
    """Arrays with a row for each decision: of all lanes at one tick, or of one lane's episode."""

    observations: np.ndarray
    outputs: np.ndarray  # with their noise
    actions: np.ndarray
    masks: np.ndarray
    rewards: np.ndarray


class LanePractice:
    """Notes rounds of play, each of one episode a lane, and hands them to a learner."""

    def __init__(
        self, environment: Environment, job: Practise, actor: Actor, learner: Learner
    ) -> None:
        self.decisions = 0  # that have been handed over
        self.log_deviations = job.log_deviations
        self._environment = environment
        self._job = job
        self._actor = actor
        self._learner = learner
        self._memory = actor.new_memory()
        self._lanes: list[np.ndarray] = []  # that were still playing, at each decision of the round
        self._noted: list[_Decisions] = []
        self._last_seen: dict[int, np.ndarray] = {}  # of each lane that was truncated
        self._seen = np.zeros(0)  # by all lanes, after the latest step

    def next_round(self, seed: int) -> Play:
        """The job that plays a round. It stops before the job's decisions could run out."""
        job = self._job
        shape = job.network.shape
        left = job.most_decisions - self.decisions
        lanes = min(job.lanes, left)
        networks = DenseNetworks.of(job.network.weights[None, : shape.size], shape)
        return Play(
            networks=networks._replace(samples=True),
            members=np.zeros(lanes, np.int64),
            seeds=np.array([seed]),
            controls=job.controls,
            max_ticks=job.max_ticks,
            most_steps=max((left - 2 * lanes) * job.controls.interval, 1),
        )

    def note(
        self, policy: Policy, rewards: np.ndarray, seen: np.ndarray, truncated: Any, info: Any
    ) -> None:
        """Takes one step of all lanes, before those that it has ended stop playing."""
        if (policy.ticks - 1) % self._job.controls.interval == 0:
            lanes = np.flatnonzero(policy.playing)
            arrays = policy.observations, policy.outputs, policy.actions, policy.masks
            unpaid = np.zeros(len(rewards))
            self._lanes.append(lanes)
            self._noted.append(_Decisions._make(one[lanes] for one in (*arrays, unpaid)))
        lanes = self._lanes[-1]
        self._noted[-1].rewards[:] += np.where(policy.playing, rewards, 0)[lanes]
        self._seen = seen
        for lane in np.flatnonzero(truncated & policy.playing).tolist():
            self._last_seen[lane] = np.array(seen[lane], np.float32)
            if "final_obs" in info:
                layout = self._environment.observations
                self._last_seen[lane] = flatten(layout, info["final_obs"][lane])

    def hand_over(self, outcomes: np.ndarray) -> list[tuple[Any, ...]]:
        """Has the actor go through the round. Returns the fields of each lane's PRACTICE."""
        job = self._job
        must_win = self._environment.can_win
        retrace = bind(_retrace, end_decision=decision_ender(self._learner.learn))
        episodes = []
        for lane, (outcome, own) in enumerate(zip(outcomes, self._by_lane(), strict=False)):
            count = len(own.rewards)
            status = int(outcome["status"])
            ticks = int(outcome["ticks"])
            if goes_on(status, own.rewards[-1], must_win):
                last = self._last_seen.get(lane, self._seen[lane])
                own = _Decisions(*(np.concatenate([one, one[-1:]]) for one in own))
                own.observations[-1] = last
                own.rewards[-1] = 0
            elif status == TRUNCATED:  # it had to be won
                status = ENDED
            retrace(self._actor, self._learner, self._memory, job.controls, own, status)
            if status == CUT:
                status = TRUNCATED if ticks == job.max_ticks else RUNNING
            episodes.append((count, ticks, 1, status, float(outcome["reward"]), 0.0))
            self.decisions += count
        self._lanes = []
        self._noted = []
        self._last_seen = {}
        return episodes

    def _by_lane(self) -> Iterator[_Decisions]:
        lanes = np.concatenate(self._lanes)
        order = np.argsort(lanes, kind="stable")
        arrays = [np.concatenate(one)[order] for one in zip(*self._noted, strict=True)]
        first = 0
        for end in np.bincount(lanes).cumsum().tolist():
            yield _Decisions(*(one[first:end] for one in arrays))
            first = end


def _retrace(
    actor: Actor, learner: Any, memory: DenseMemory, controls: Controls, own: _Decisions, last: int
) -> None:
    """Has the actor see what a lane saw, and takes the lane's decisions for its own."""
    trajectory = actor.trajectory
    clear_memory(actor.network.shape, memory)
    for row in range(len(own.rewards)):
        step = trajectory.length[0]
        record(actor.network, memory, own.observations[row], controls, trajectory.tape, step)
        decided = own.outputs[row], own.actions[row], own.masks[row]
        attempt = Attempt(actor, learner, controls.decoders, *decided, False)
        status = last if row == len(own.rewards) - 1 else RUNNING
        if end_decision(attempt, own.rewards[row], status) != RUNNING:
            return
