"""The back end for vector environments: all episodes of a job take each step together."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector.utils import iterate

from neuroevo.network.policy.actor import Learner
from neuroevo.network.policy.masks import mask_of_outputs
from neuroevo.network.policy.policy import NO_SPREAD, Policy, counting_stride
from neuroevo.network.policy.spaces import flatten, unflatten
from neuroevo.rollout.backends.base import Practise
from neuroevo.rollout.backends.lane_practice import LanePractice
from neuroevo.rollout.backends.single import SingleBackEnd
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.vector_envs import Lanes, Vectors, info_of
from neuroevo.rollout.idling import IdleWatch
from neuroevo.rollout.jobs import (
    CUT,
    IDLE,
    OUTCOME,
    SEED,
    STARTED,
    STOP,
    Play,
    Start,
    detailed_outcome,
)
from neuroevo_envs.game import ENDED, TRUNCATED, WON


class VectorBackEnd(SingleBackEnd):
    """Plays jobs that are `batched` in a vector environment.

    Only training's are. Any other episode is played alone, so that its seed names it.
    """

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self._made_with = {"max_ticks": 0, "threads": 1}
        self._vectors = Vectors(
            lambda lanes, seed: environment.maker.make_vector(lanes, seed, **self._made_with)
        )

    @classmethod
    def suits(cls, environment: Environment) -> bool:
        return environment.has_vector_form

    def play(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        if not job.batched:
            return super().play(job, cursor)
        self._make_with(job.max_ticks, job.threads)
        members = np.repeat(job.members, len(job.seeds))
        inputs = self.environment.inputs
        outcomes = np.zeros(len(members), detailed_outcome(inputs) if job.detailed else OUTCOME)
        if not len(members):  # such a job only compiles
            Policy(job.networks, job.controls, inputs).act(np.zeros(inputs))
        first = 0
        # An environment of a fixed size may have fewer lanes than there are episodes.
        while first < len(members) and job.most_steps > 0 and not cursor[STOP]:
            name = (job.members if job.numbers is None else job.numbers)[0]
            seed = int(np.random.default_rng([job.seeds[0], name, first]).integers(2**30))
            cursor[SEED] = seed
            if job.new_instances:
                self._vectors.close()
            count = self._play_lanes(job, members[first:], seed, outcomes[first:], cursor)
            job = job._replace(most_steps=job.most_steps - int(outcomes["ticks"][first:].sum()))
            first += count
        return outcomes.reshape(len(job.members), len(job.seeds))

    def practise(
        self, job: Practise, learner: Learner, cursor: np.ndarray
    ) -> tuple[list[tuple[Any, ...]], list[Start]]:
        if not job.lanes:
            return super().practise(job, learner, cursor)
        self._make_with(job.max_ticks, job.threads)
        practice = LanePractice(self.environment, job, self.actor_for(job), learner)
        rng = np.random.default_rng(job.seed)
        episodes: list[tuple[Any, ...]] = []
        starts: list[Start] = []
        while practice.decisions < job.stints[-1].until and not cursor[STOP]:
            seed = int(rng.integers(2**30))
            cursor[SEED] = seed
            if job.new_instances:
                self._vectors.close()
            play = practice.next_round(seed)
            outcomes = np.zeros(len(play.members), OUTCOME)
            count = self._play_lanes(play, play.members, seed, outcomes, cursor, practice)
            episodes += practice.hand_over(outcomes[:count])
            starts += [Start(seed)] * count
        return episodes, starts

    def close(self) -> None:
        self._vectors.close()
        super().close()

    def _make_with(self, max_ticks: int, threads: int) -> None:
        if (wanted := {"max_ticks": max_ticks, "threads": threads}) != self._made_with:
            self._vectors.close()
            self._made_with = wanted

    def _play_lanes(
        self,
        job: Play,
        members: np.ndarray,
        seed: int,
        outcomes: np.ndarray,
        cursor: np.ndarray,
        practice: LanePractice | None = None,
    ) -> int:
        """Plays each lane's first episode. Returns how many of the members had a lane."""
        environment = self.environment
        win = environment.traits.win
        lanes, observations, info = self._vectors.start(len(members), seed)
        size = lanes.env.num_envs
        count = min(size, len(members))
        stride = counting_stride(environment.inputs) if job.detailed else 0
        filled = np.resize(members, size)
        policy = Policy(
            job.networks,
            job.controls,
            environment.inputs,
            filled,
            counting_stride=stride,
            log_deviations=practice.log_deviations if practice else NO_SPREAD,
        )
        policy.seeds[:] = seed * size + np.arange(size)
        seen = self._flatten(lanes.env, observations)
        playing = policy.playing
        totals = np.zeros(size)
        last_rewards = np.zeros(size)
        ticks = np.zeros(size, np.int64)
        statuses = np.full(size, CUT)
        watches: dict[int, IdleWatch] = defaultdict(partial(IdleWatch, job.patience))
        steps = 0
        unfinished = count
        for tick in range(job.max_ticks):
            policy.act(seen, self._masks(lanes))
            actions = unflatten(environment.actions, policy.actions)
            observations, rewards, terminated, truncated, info = lanes.step(actions)
            seen = self._flatten(lanes.env, observations)
            if practice:
                practice.note(policy, rewards, seen, truncated, info)
            np.add(totals, rewards, out=totals, where=playing)
            steps += unfinished
            if job.detailed and not tick:
                outcomes["first_reward"][:count] = totals[:count]
            over = terminated | truncated
            if win:
                won = np.array([bool(info_of(info, lane).get(win)) for lane in range(size)])
                over |= won
            ended = np.flatnonzero(over & playing)
            if len(ended):
                statuses[ended] = np.where(terminated[ended], ENDED, TRUNCATED)
                if win:
                    statuses[ended[won[ended]]] = WON
            if job.patience and len(unpaid := np.flatnonzero(playing & ~over & (rewards <= 0))):
                idle = _idle_lanes(watches, unpaid, tick, rewards, policy.observations)
                statuses[idle] = IDLE
                totals[idle] += rewards[idle].astype(float) * (job.max_ticks - tick - 1)
                ended = np.concatenate([ended, idle])
            if len(ended):
                last_rewards[ended] = rewards[ended]
                ticks[ended] = tick + 1
                playing[ended] = False
                finished = int(np.count_nonzero(ended < count))
                cursor[STARTED] += finished
                unfinished -= finished
            if not unfinished or steps >= job.most_steps or cursor[STOP]:
                break
        last_rewards[playing] = rewards[playing]
        ticks[playing] = tick + 1
        fields = {"reward": totals, "ticks": ticks, "simulated": ticks, "status": statuses}
        fields["last_reward"] = last_rewards
        for name, values in fields.items():
            outcomes[name][:count] = values[:count]
        if job.detailed:  # only their total is ever used
            outcomes["input_sums"][0] = policy.input_sums
        return count

    def _flatten(self, env: Any, observations: Any) -> np.ndarray:
        """A row for each lane."""
        layout = self.environment.observations
        if layout[0]["kind"] == "values" and not layout[0]["path"]:
            return np.reshape(observations, (env.num_envs, self.environment.inputs))
        return np.array(
            [flatten(layout, one) for one in iterate(env.observation_space, observations)]
        )

    def _masks(self, lanes: Lanes) -> np.ndarray | None:
        if lanes.masks is None or not self.environment.spec.action_mask:
            return None
        return np.array([mask_of_outputs(self.environment.actions, one) for one in lanes.masks])


def _idle_lanes(
    watches: dict[int, IdleWatch],
    lanes: np.ndarray,
    tick: int,
    rewards: np.ndarray,
    seen: np.ndarray,
) -> np.ndarray:
    """Tells the watches of these lanes about a step, and returns the lanes that idle."""
    steps = zip(lanes.tolist(), rewards[lanes].tolist(), seen[lanes], strict=True)
    idle = [at for at, reward, one in steps if watches[at].note(tick, reward, hash(one.tobytes()))]
    return np.array(idle, np.int64)
