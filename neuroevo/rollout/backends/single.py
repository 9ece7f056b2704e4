"""The back end for any Gymnasium environment: one episode at a time, step by step."""

from typing import Any

import numpy as np

from neuroevo.network.policy.actor import Learner
from neuroevo.network.policy.policy import Policy, counting_stride
from neuroevo.rollout.backends.base import BackEnd, Practise, Save, Saved
from neuroevo.rollout.backends.copies import copy_of, episode_from
from neuroevo.rollout.backends.episode_loop import EpisodeLoop, Played
from neuroevo.rollout.backends.instance import LiveEpisode
from neuroevo.rollout.backends.practice import Practice
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.jobs import (
    CUT,
    OUTCOME,
    STOP,
    Play,
    Start,
    detailed_outcome,
    note_episode,
    with_last,
)
from neuroevo.runtime.global_state import seed_global_generators
from neuroevo_envs.game import TRUNCATED


class SingleBackEnd(BackEnd):
    """Plays any environment, in the worker's one instance of it."""

    @classmethod
    def suits(cls, environment: Environment) -> bool:
        return True

    def play(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        inputs = self.environment.inputs
        kind = detailed_outcome(inputs) if job.detailed else OUTCOME
        outcomes = np.zeros((len(job.members), len(job.seeds)), kind)
        stride = counting_stride(inputs) if job.detailed else 0
        policy = Policy(job.networks, job.controls, inputs, counting_stride=stride)
        loop = EpisodeLoop(self.environment, policy, cursor)
        if not job.starts:
            self.instance.env(job.max_ticks)  # made now, so that this counts as starting up
        last_observations = []
        steps = 0
        for row, member in enumerate(job.members.tolist()):
            policy.members[0] = member
            for column, seed in enumerate(job.seeds.tolist()):
                if cursor[STOP] or steps > job.enough_steps:
                    return outcomes
                note_episode(cursor, seed, row)
                policy.seeds[0] = seed
                episode = self._retake(job.starts[column]) if job.starts else self._start(job, seed)
                if job.detailed:
                    policy.input_sums[:] = 0
                played = loop.play(episode, min(job.max_ticks, job.most_steps - steps), job)
                steps += played.ticks
                simulated = self._simulated(episode, played)
                place = episode.place()
                is_at_horizon = job.starts and played.ticks == job.max_ticks
                status = TRUNCATED if is_at_horizon and played.status == CUT else played.status
                rewards = played.total, played.last_reward
                outcome = *rewards, played.ticks, simulated, place, 0.0, 0, status
                details = (played.first_reward, policy.input_sums) if job.detailed else ()
                outcomes[row, column] = outcome + details
                if job.keeps_last:
                    last_observations.append(episode.flat_observation())
        return with_last(outcomes, np.array(last_observations)) if last_observations else outcomes

    def save(self, job: Save, cursor: np.ndarray) -> Saved:
        """A save point is a copy of the whole environment. It counts as faithful if it goes on as
        the original did, even after the original has started another episode."""
        play = job.play
        seed = int(play.seeds[0])
        policy = Policy(play.networks, play.controls, self.environment.inputs, play.members)
        policy.reset(seed)
        loop = EpisodeLoop(self.environment, policy, cursor)
        note_episode(cursor, seed)
        original = self.instance.start(seed, play.max_ticks, play.new_instances, play.shaped)
        before = loop.play(original, job.tick)
        copy = copy_of(original) if before.status == CUT else None
        if copy is None or not job.checked_ticks:
            return Saved(copy, before.ticks)
        seed_global_generators(seed)
        expected = loop.play(original, job.checked_ticks)
        last_seen = original.flat_observation()
        self.instance.start(seed + 1, play.max_ticks, play.new_instances, play.shaped)
        ticks = before.ticks + expected.ticks
        try:
            retake = self._retake(Start(seed, save_point=copy))
            found = loop.play(retake, expected.ticks)
            sees_the_same = np.array_equal(retake.flat_observation(), last_seen, equal_nan=True)
        except Exception:  # whatever a broken copy raises
            return Saved(None, ticks + expected.ticks)
        return Saved(copy if found == expected and sees_the_same else None, ticks + found.ticks)

    def practice(self, job: Practise, learner: Learner, cursor: np.ndarray) -> Any:
        actor = self.actor_for(job)
        return Practice(self.instance, job, actor, learner, cursor).play

    def _retake(self, start: Start) -> LiveEpisode:
        seed_global_generators(start.seed)
        return episode_from(self.environment, start.save_point)

    def _start(self, job: Play, seed: int) -> Any:
        return self.instance.start(seed, job.max_ticks, job.new_instances, job.shaped)

    def _simulated(self, episode: Any, played: Played) -> int:
        """The steps that the environment really took for this episode."""
        return played.ticks
