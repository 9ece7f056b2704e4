"""The back end for vector environments: all episodes of a job take each step together."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector.utils import iterate

from neuroevo.network.policy.batch import BatchPolicy
from neuroevo.network.policy.masks import mask_of_outputs
from neuroevo.network.policy.spaces import flatten, unflatten
from neuroevo.rollout.backends.input_sums import InputSums, detailed_outcome, stride_for
from neuroevo.rollout.backends.single import SteppingBackEnd
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.vector_envs import Lanes, Vectors, info_of
from neuroevo.rollout.idling import IdleWatch
from neuroevo.rollout.jobs import CUT, IDLE, OUTCOME, SEED, STARTED, STOP, Play
from neuroevo_envs.game import ENDED, TRUNCATED, WON

SAMPLED_LANES = 16  # a step's inputs are counted once in so many lanes' worth of steps


class BatchedBackEnd:
    """Only training episodes are batched. Any other is played alone, so that its seed names it."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self.stepping = SteppingBackEnd(environment)
        self._made_with = {"max_ticks": 0, "threads": 1}
        self._vectors = Vectors(
            lambda lanes, seed: environment.maker.make_vector(lanes, seed, **self._made_with)
        )

    @classmethod
    def open(cls, environment: Environment) -> "BatchedBackEnd | None":
        return cls(environment) if environment.has_vector_form else None

    def rollout(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        if not job.batched:
            return self.stepping.rollout(job, cursor)
        if (wanted := {"max_ticks": job.max_ticks, "threads": job.threads}) != self._made_with:
            self._vectors.close()
            self._made_with = wanted
        members = np.repeat(job.members, len(job.seeds))
        inputs = self._environment.inputs
        outcomes = np.zeros(len(members), detailed_outcome(inputs) if job.detailed else OUTCOME)
        if not len(members):  # only compiles
            nothing = np.zeros((0, inputs), np.float32), np.zeros(0, bool)
            BatchPolicy(job.networks, members, job.controls).act(*nothing)
        first = 0
        while first < len(members) and job.most_steps > 0 and not cursor[STOP]:
            name = (job.members if job.numbers is None else job.numbers)[0]
            seed = int(np.random.default_rng([job.seeds[0], name, first]).integers(2**30))
            cursor[SEED] = seed
            if job.new_instances:
                self._vectors.close()
            count = self._play(job, members[first:], seed, outcomes[first:], cursor)
            job = job._replace(most_steps=job.most_steps - int(outcomes["ticks"][first:].sum()))
            first += count
        return outcomes.reshape(len(job.members), len(job.seeds))

    def close(self) -> None:
        self._vectors.close()
        self.stepping.close()

    def _play(
        self, job: Play, members: np.ndarray, seed: int, outcomes: np.ndarray, cursor: np.ndarray
    ) -> int:
        """Each lane's first episode. Returns how many members had a lane."""
        environment = self._environment
        win = self._environment.traits.win
        lanes, observations, info = self._vectors.start(len(members), seed)
        size = lanes.env.num_envs
        count = min(size, len(members))
        policy = BatchPolicy(job.networks, np.resize(members, size), job.controls)
        playing = np.ones(size, bool)
        totals = np.zeros(size)
        ticks = np.zeros(size, np.int64)
        statuses = np.full(size, CUT)
        watches: dict[int, IdleWatch] = defaultdict(partial(IdleWatch, job.patience))
        sums = InputSums(job.controls, environment.inputs)
        stride = stride_for(environment.inputs) * (1 + size // SAMPLED_LANES)
        steps = 0
        going = count
        for tick in range(job.max_ticks):
            seen = self._flatten(lanes.env, observations)
            if job.detailed and tick % stride == seed % stride:
                sums.add(seen[playing])
            actions = policy.act(seen, playing, self._masks(lanes))
            # Some environments write the next observations into the same array.
            seen = seen.copy() if job.patience else seen
            observations, rewards, terminated, truncated, info = lanes.step(
                unflatten(environment.actions, actions)
            )
            np.add(totals, rewards, out=totals, where=playing)
            steps += going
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
                idle = _idle_lanes(watches, unpaid, tick, rewards, seen)
                statuses[idle] = IDLE
                totals[idle] += rewards[idle].astype(float) * (job.max_ticks - tick - 1)
                ended = np.concatenate([ended, idle])
            if len(ended):
                ticks[ended] = tick + 1
                playing[ended] = False
                finished = int(np.count_nonzero(ended < count))
                cursor[STARTED] += finished
                going -= finished
            if not going or steps >= job.most_steps or cursor[STOP]:
                break
        ticks[playing] = tick + 1
        fields = {"reward": totals, "ticks": ticks, "simulated": ticks, "status": statuses}
        for name, values in fields.items():
            outcomes[name][:count] = values[:count]
        if job.detailed:
            outcomes["input_sums"][0] = sums.total
        return count

    def _flatten(self, env: Any, observations: Any) -> np.ndarray:
        layout = self._environment.observations
        if layout[0]["kind"] == "values" and not layout[0]["path"]:
            rows = np.ascontiguousarray(observations, np.float32)
            return rows.reshape(env.num_envs, self._environment.inputs)
        return np.array(
            [flatten(layout, one) for one in iterate(env.observation_space, observations)]
        )

    def _masks(self, lanes: Lanes) -> np.ndarray | None:
        if lanes.masks is None or not self._environment.spec.action_mask:
            return None
        return np.array([mask_of_outputs(self._environment.actions, one) for one in lanes.masks])


def _idle_lanes(
    watches: dict[int, IdleWatch],
    lanes: np.ndarray,
    tick: int,
    rewards: np.ndarray,
    seen: np.ndarray,
) -> np.ndarray:
    steps = zip(lanes.tolist(), rewards[lanes].tolist(), seen[lanes], strict=True)
    idle = [at for at, reward, one in steps if watches[at].note(tick, reward, hash(one.tobytes()))]
    return np.array(idle, np.int64)
