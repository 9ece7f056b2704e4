"""Jobs that play an environment at random. Each step counts as progress in the cursor.

Each returns its result, and the steps that it took.
"""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.layouts import flatten
from neuroevo.rollout.jobs import SEED, STARTED, STOP

CHANGE_CHANCE = 0.1  # random play holds its actions, which takes it further than jitter does
ENOUGH_EPISODES, ENOUGH_TICKS = 5, 100  # a survey that has had both is over


class Survey(NamedTuple):
    """The result is float32 (at most `ticks`, inputs): what was observed."""

    seed: int
    ticks: int
    max_ticks: int  # of each episode

    def packed(self) -> "Survey":
        return self

    def __call__(self, worker: Any) -> tuple[np.ndarray, int]:
        rng, layout = np.random.default_rng(self.seed), worker.environment.observations
        seen: list[np.ndarray] = []
        for episodes in count(1):
            room = min(self.max_ticks + 1, self.ticks - len(seen))
            seen += [
                flatten(layout, one) for one in islice(_episode(worker, rng, self.max_ticks), room)
            ]
            enough = episodes >= ENOUGH_EPISODES and len(seen) >= ENOUGH_TICKS
            if enough or len(seen) >= self.ticks or worker.cursor[STOP]:
                break
        return np.array(seen), len(seen) - episodes


class EpisodeLength(NamedTuple):
    """The result is the steps of one episode, or one more than `most` if it goes on."""

    seed: int
    most: int

    def packed(self) -> "EpisodeLength":
        return self

    def __call__(self, worker: Any) -> tuple[int, int]:
        episode = _episode(worker, np.random.default_rng(self.seed), self.most)
        steps = sum(1 for _ in islice(episode, self.most + 2)) - 1
        return steps, steps


def _episode(worker: Any, rng: np.random.Generator, max_ticks: int) -> Iterator[Any]:
    """Its observations."""
    seed, cursor = int(rng.integers(2**31)), worker.cursor
    cursor[[SEED, STARTED]] = seed, cursor[STARTED] + 1
    env, observation = worker.stepping.start(seed, max_ticks)
    yield observation
    env.action_space.seed(seed)
    action, over = env.action_space.sample(), False
    while not (over or cursor[STOP]):
        action = env.action_space.sample() if rng.random() < CHANGE_CHANCE else action
        observation, _, terminated, truncated, _ = env.step(action)
        over, cursor[STARTED] = terminated or truncated, cursor[STARTED] + 1
        yield observation
