"""Jobs that play an environment at random. Each step counts as progress in the cursor.

Each returns its result, and the steps that it took.
"""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.layouts import flatten, make_decoders, unflatten
from neuroevo.network.policy import decoded
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import SEED, STARTED, STOP
from neuroevo.rollout.stepping import start_episode

CHANGE_CHANCE = 0.1  # random play holds its actions, which takes it further than jitter does
ENOUGH_EPISODES, ENOUGH_TICKS = 5, 100  # a survey that has had both is over


class Survey(NamedTuple):
    """The result is float32 (at most `ticks`, inputs): what was observed."""

    seed: int
    ticks: int
    max_ticks: int  # of each episode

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

    def __call__(self, worker: Any) -> tuple[int, int]:
        episode = _episode(worker, np.random.default_rng(self.seed), self.most)
        steps = sum(1 for _ in islice(episode, self.most + 2)) - 1
        return steps, steps


def _episode(worker: Any, rng: np.random.Generator, max_ticks: int) -> Iterator[Any]:
    """Its observations."""
    seed, cursor = int(rng.integers(2**31)), worker.cursor
    cursor[[SEED, STARTED]] = seed, cursor[STARTED] + 1
    env = worker.stepping.env(max_ticks)
    observation, info = start_episode(env, seed)
    yield observation
    choose, over = random_actions(env, worker.environment, seed, rng), False
    while not (over or cursor[STOP]):
        observation, _, terminated, truncated, info = env.step(choose(info))
        over, cursor[STARTED] = terminated or truncated, cursor[STARTED] + 1
        yield observation


def random_actions(
    env: Any,
    environment: Environment,
    seed: int,
    rng: np.random.Generator | None = None,
    change_chance: float = CHANGE_CHANCE,
) -> Callable[[Any], Any]:
    """A player, which takes `info` and gives an action that it allows."""
    space, rng = env.action_space, rng or np.random.default_rng(seed)
    space.seed(seed)
    held, decoders = space.sample(), make_decoders(environment.actions, (-1, 1))

    def choose(info: Any) -> Any:
        nonlocal held
        if (allowed := environment.allowed(info)) is not None:
            outputs = np.where(allowed, rng.normal(size=len(allowed)), -np.inf)
            return unflatten(environment.actions, decoded(decoders, outputs))
        held = space.sample() if rng.random() < change_chance else held
        return held

    return choose
