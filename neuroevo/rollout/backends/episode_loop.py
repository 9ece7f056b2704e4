"""The episode loop of Python environments."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from neuroevo.network.policy.masks import FREE
from neuroevo.network.policy.policy import Policy
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.idling import FIRST_PATIENCE, IdleWatch
from neuroevo.rollout.jobs import CUT, IDLE, STOP, Play


class Episode(Protocol):
    """What the episode loop plays: a `LiveEpisode`, or a stand-in that has its methods."""

    def look(self, seen: np.ndarray) -> np.ndarray | None: ...

    def step(self, action: Any) -> tuple[float, int]: ...

    def step_flat(self, action: np.ndarray) -> tuple[float, int]: ...

    def digest(self, seen: np.ndarray) -> int: ...


class Played(NamedTuple):
    """What came of one episode."""

    total: float
    ticks: int
    status: int
    first_reward: float
    last_reward: float


class EpisodeLoop:
    """Has a policy of one lane play episodes of a Python environment."""

    def __init__(self, environment: Environment, policy: Policy, cursor: np.ndarray) -> None:
        self.policy = policy
        self._decision = policy.prepared()
        self._decision.call(0, False)  # compiles now, so that no episode seems to hang
        self._cursor = cursor.data
        actions = environment.actions
        self._takes_a_number = actions["kind"] == "choices" and not actions["shape"]

    def play(
        self,
        episode: Episode,
        most_ticks: int,
        job: Play | None = None,
        after_step: Callable[[int, float, int], int] | None = None,
    ) -> Played:
        """Plays until the episode ends, or for `most_ticks`.

        `job` says when an idle player is stopped. `after_step` gets the ticks so far, the reward
        and the status, and returns the status to go on with.
        """
        # Each lookup that is made here is spared at every step.
        decide = self._decision.call
        seen = self.policy.observations[0]
        masks = self.policy.masks
        action = self.policy.action
        cursor = self._cursor
        takes_a_number = self._takes_a_number
        watch = None
        if job and (job.patience or job.notes_idling):
            watch = IdleWatch(job.patience or FIRST_PATIENCE)
        total = 0.0
        first_reward = 0.0
        was_masked = True
        for tick in range(most_ticks):
            mask = episode.look(seen)
            is_masked = mask is not None
            if is_masked or was_masked:
                masks[0] = FREE if mask is None else mask
                was_masked = is_masked
            number = decide(tick, is_masked)
            reward, status = episode.step(number) if takes_a_number else episode.step_flat(action)
            total += reward
            if not tick:
                first_reward = total
            if after_step:
                status = after_step(tick + 1, reward, status)
            if status or cursor[STOP]:
                break
            idles = watch and reward <= 0 and watch.note(tick, reward, episode.digest(seen))
            if idles and job and job.patience and tick >= job.patient_until:
                total += reward * (job.max_ticks - tick - 1)
                break
        status = status or (IDLE if watch and watch.idles_at(tick) else CUT)
        return Played(total, tick + 1, status, first_reward, reward)

    def decide_only(self, episode: Episode, tick: int) -> None:
        """Has the policy look at the episode and decide, and takes no step."""
        episode.look(self.policy.observations[0])
        self._decision.call(tick, False)
