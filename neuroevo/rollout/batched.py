"""The back end for vector environments: all episodes of a job take each step together."""

from typing import Any

import numpy as np
from gymnasium.vector.utils import iterate

from neuroevo.network.batch_policy import BatchPolicy
from neuroevo.network.layouts import flatten, unflatten
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.input_sums import InputSums, detailed_outcome, stride_for
from neuroevo.rollout.jobs import CUT, OUTCOME, SEED, STARTED, STOP, Play
from neuroevo.rollout.stepping import SteppingBackEnd
from neuroevo.rollout.vectors import Vectors, info_of, step_all
from neuroevo_envs.game import ENDED, TRUNCATED, WON

SAMPLED_LANES = 16  # a step's inputs are counted once in so many lanes' worth of steps


class BatchedBackEnd:
    """Only training episodes are batched. Any other is played alone, so that its seed names it."""

    def __init__(self, environment: Environment) -> None:
        self._environment, self.stepping = environment, SteppingBackEnd(environment)
        self._max_ticks = 0
        self._vectors = Vectors(
            lambda lanes, seed: environment.maker.make_vector(lanes, seed, self._max_ticks)
        )

    @classmethod
    def open(cls, environment: Environment) -> "BatchedBackEnd | None":
        return cls(environment) if environment.has_vector_form else None

    def rollout(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        if not job.batched:
            return self.stepping.rollout(job, cursor)
        if job.max_ticks != self._max_ticks:
            self._vectors.close()
            self._max_ticks = job.max_ticks
        members, inputs = np.repeat(job.members, len(job.seeds)), self._environment.inputs
        outcomes = np.zeros(len(members), detailed_outcome(inputs) if job.detailed else OUTCOME)
        if not len(members):  # only compiles
            nothing = np.zeros((0, inputs), np.float32), np.zeros(0, bool)
            BatchPolicy(job.networks, members, job.controls).act(*nothing)
        first = 0
        while first < len(members) and not cursor[STOP]:
            name = (job.members if job.numbers is None else job.numbers)[0]
            seed = int(np.random.default_rng([job.seeds[0], name, first]).integers(2**30))
            cursor[SEED] = seed
            first += self._play(job, members[first:], seed, outcomes[first:], cursor)
        return outcomes.reshape(len(job.members), len(job.seeds))

    def close(self) -> None:
        self._vectors.close()
        self.stepping.close()

    def _play(
        self, job: Play, members: np.ndarray, seed: int, outcomes: np.ndarray, cursor: np.ndarray
    ) -> int:
        """Each lane's first episode. Returns how many members had a lane."""
        environment, win = self._environment, self._environment.traits.win
        env, observations, info = self._vectors.start(len(members), seed)
        lanes, count = env.num_envs, min(env.num_envs, len(members))
        policy = BatchPolicy(job.networks, np.resize(members, lanes), job.controls)
        playing, totals = np.ones(lanes, bool), np.zeros(lanes)
        ticks, statuses = np.full(lanes, job.max_ticks), np.full(lanes, CUT)
        sums = InputSums(job.controls, environment.inputs)
        stride = stride_for(environment.inputs) * (1 + lanes // SAMPLED_LANES)
        for tick in range(job.max_ticks):
            seen = self._flatten(env, observations)
            if job.detailed and tick % stride == seed % stride:
                sums.add(seen[playing])
            actions = policy.act(seen, playing, self._allowed(info, lanes))
            observations, rewards, terminated, truncated, info = step_all(
                env, unflatten(environment.actions, actions)
            )
            np.add(totals, rewards, out=totals, where=playing)
            if job.detailed and not tick:
                outcomes["first_reward"][:count] = totals[:count]
            over = terminated | truncated
            if win:
                won = np.array([bool(info_of(info, lane).get(win)) for lane in range(lanes)])
                over |= won
            if len(ended := np.flatnonzero(over & playing)):
                statuses[ended] = np.where(terminated[ended], ENDED, TRUNCATED)
                if win:
                    statuses[ended[won[ended]]] = WON
                ticks[ended], playing[ended] = tick + 1, False
                cursor[STARTED] += np.count_nonzero(ended < count)
                if not playing[:count].any():
                    break
            if cursor[STOP]:
                break
        for name, values in (("reward", totals), ("ticks", ticks), ("status", statuses)):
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

    def _allowed(self, info: dict[str, Any], lanes: int) -> np.ndarray | None:
        if "action_mask" not in info:
            return None
        masks = [self._environment.allowed(info_of(info, lane)) for lane in range(lanes)]
        everything = np.ones(self._environment.outputs, bool)
        return np.array([everything if one is None else one for one in masks])
