"""Plays an environment at random. Each step counts as progress in the worker's cursor.

The classes are jobs. Each returns its result, and the steps that it took.
"""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.policy.normalisers import Statistics
from neuroevo.network.policy.single import allowed_action
from neuroevo.network.policy.spaces import flatten, make_decoders, unflatten
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.running_statistics import current_statistics
from neuroevo.rollout.environments.save_points import SavePoints
from neuroevo.rollout.environments.seeding import start_episode
from neuroevo.rollout.idling import IdleWatch
from neuroevo.rollout.jobs import SEED, STARTED, STOP

CHANGE_CHANCE = 0.1  # random play holds its actions, which takes it further than jitter does
ENOUGH_EPISODES, ENOUGH_TICKS = 5, 100  # a survey that has had both is over
SAVE_POINT_TRIAL_TICKS = 200


class Survey(NamedTuple):
    """The result is float32 (at most `ticks`, inputs): what was observed."""

    seed: int
    ticks: int
    max_ticks: int  # of each episode
    new_instances: bool

    def __call__(self, worker: Any) -> tuple[np.ndarray, int]:
        rng = np.random.default_rng(self.seed)
        layout = worker.environment.observations
        seen: list[np.ndarray] = []
        for episodes in count(1):
            room = min(self.max_ticks + 1, self.ticks - len(seen))
            episode = random_episode(worker, rng, self.max_ticks, self.new_instances)
            seen += [flatten(layout, one) for one, _ in islice(episode, room)]
            enough = episodes >= ENOUGH_EPISODES and len(seen) >= ENOUGH_TICKS
            if enough or len(seen) >= self.ticks or worker.cursor[STOP]:
                break
        return np.array(seen), len(seen) - episodes


class EpisodeLength(NamedTuple):
    """The result is the steps of one episode, or one more than `most` if it goes on."""

    seed: int
    most: int
    new_instances: bool

    def __call__(self, worker: Any) -> tuple[int, int]:
        rng = np.random.default_rng(self.seed)
        episode = random_episode(worker, rng, self.most, self.new_instances)
        steps = sum(1 for _ in islice(episode, self.most + 2)) - 1
        return steps, steps


class IdlesAtRandom(NamedTuple):
    """The result is whether a player who tries everything seems to idle, within `most` steps."""

    patience: int
    most: int
    max_ticks: int
    new_instances: bool

    def __call__(self, worker: Any) -> tuple[bool, int]:
        rng = np.random.default_rng(0)
        episode = random_episode(worker, rng, self.max_ticks, self.new_instances, change_chance=1)
        watch = IdleWatch(self.patience)
        steps = 0
        for steps, (observation, reward) in enumerate(islice(episode, 1, self.most + 1), 1):
            digest = hash(flatten(worker.environment.observations, observation).tobytes())
            if reward <= 0 and watch.note(steps, float(reward), digest):
                return True, steps
        return False, steps


class MeasureStatistics(NamedTuple):
    """The result is what the normalisers that are `wanted` measure in so many steps."""

    wanted: list[bool]
    ticks: int
    max_ticks: int

    def __call__(self, worker: Any) -> tuple[Statistics, int]:
        rng = np.random.default_rng(0)
        shaped = bool(worker.environment.spec.shaping)
        episodes = (random_episode(worker, rng, self.max_ticks, shaped=shaped) for _ in count())
        for _ in islice((step for episode in episodes for step in episode), self.ticks):
            pass
        env = worker.stepping.env(self.max_ticks, shaped)
        return current_statistics(env, self.wanted), self.ticks


def random_episode(
    worker: Any,
    rng: np.random.Generator,
    max_ticks: int,
    new_instance: bool = False,
    shaped: bool = False,
    change_chance: float = CHANGE_CHANCE,
    seed: int | None = None,
) -> Iterator[tuple[Any, Any]]:
    """Each observation, with the reward that came with it. The first has a reward of 0."""
    seed = int(rng.integers(2**31)) if seed is None else seed
    cursor = worker.cursor
    cursor[[SEED, STARTED]] = seed, cursor[STARTED] + 1
    env, observation, info = worker.stepping.start(seed, max_ticks, new_instance, shaped)
    yield observation, 0.0
    choose = random_actions(env, worker.environment, seed, rng, change_chance)
    over = False
    while not (over or cursor[STOP]):
        observation, reward, terminated, truncated, info = env.step(choose(info))
        over = terminated or truncated
        cursor[STARTED] = cursor[STARTED] + 1
        yield observation, reward


def random_actions(
    env: Any,
    environment: Environment,
    seed: int,
    rng: np.random.Generator | None = None,
    change_chance: float = CHANGE_CHANCE,
) -> Callable[[Any], Any]:
    """A player, which takes `info` and gives an action that it allows."""
    space = env.action_space
    rng = rng or np.random.default_rng(seed)
    space.seed(seed)
    held = space.sample()
    decoders = make_decoders(environment.actions, (-1, 1))

    def choose(info: Any) -> Any:
        nonlocal held
        if (mask := environment.mask(info)) is not None:
            outputs = rng.normal(size=len(mask))
            return unflatten(environment.actions, allowed_action(decoders, outputs, mask))
        held = space.sample() if rng.random() < change_chance else held
        return held

    return choose


def save_points_are_faithful(save_points: SavePoints, env: Any, environment: Environment) -> bool:
    """Whether a random episode goes on from its save points as it did the first time."""

    def step(action: Any) -> tuple[Any, ...]:
        observation, reward, terminated, truncated, info = env.step(action)
        seen = flatten(environment.observations, observation).tobytes()
        return seen, repr(float(reward)), bool(terminated or truncated), info

    info = start_episode(env, 0)[1]
    choose = random_actions(env, environment, 0)
    saved = []
    actions = list[Any]()
    results = []
    over = False
    while not over and len(actions) < SAVE_POINT_TRIAL_TICKS:
        saved.append(save_points.save() if len(actions).bit_count() == 1 else None)
        actions.append(choose(info))
        *result, info = step(actions[-1])
        results.append(result)
        over = result[-1]
    for tick in [tick for tick, one in enumerate(saved) if one][-3:]:
        save_points.load(saved[tick])
        if any(list(step(actions[at])[:-1]) != results[at] for at in range(tick, len(actions))):
            return False
    return True
