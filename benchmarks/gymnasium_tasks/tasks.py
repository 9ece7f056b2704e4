"""Tasks of many kinds, each with a budget of steps, and how an algorithm is scored on them."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import neuroevo
from benchmarks.common import table, temporary_run

SEEDS = (0, 1, 2)
MOST_PIPES = 200  # an episode of Flappy Bird ends there


class Task(NamedTuple):
    """An environment, with the only options that it is given."""

    title: str
    env: str
    steps: int
    episodes: int  # on which a champion is scored
    options: Mapping[str, Any] = {}

    @classmethod
    def plain(cls, env: str, steps: int, episodes: int) -> "Task":
        """One that needs nothing but its id."""
        return cls(f"`{env}`", env, steps, episodes)


class Trained(NamedTuple):
    """What came of one run."""

    score: float
    learner: str


FLAPPY_BIRD = Task(
    "Flappy Bird without lidar, in pipes",
    "FlappyBird-v0",
    1_500_000,
    25,
    {"env_args": {"use_lidar": False}},
)
ONLY_THE_GRID = {"wrappers": ["minigrid.wrappers:ImgObsWrapper"]}


def pipes_passed(agent: neuroevo.Agent, seed: int) -> int:
    """Flappy Bird's own score for one episode."""
    with gymnasium.make("FlappyBird-v0", use_lidar=False, score_limit=MOST_PIPES) as env:
        observation, info = env.reset(seed=seed)
        agent.reset(seed)
        over = False
        while not over:
            observation, _, terminated, truncated, info = env.step(agent.act(observation))
            over = terminated or truncated
    return info["score"]


def score_of(task: Task, agent: neuroevo.Agent) -> float:
    """The mean return on new episodes. For Flappy Bird it is the median of the pipes."""
    if task.env == FLAPPY_BIRD.env:
        return float(np.median([pipes_passed(agent, seed) for seed in range(task.episodes)]))
    wrappers = task.options.get("wrappers", ())
    played = neuroevo.evaluate(
        agent, task.env, wrappers=wrappers, episodes=task.episodes, workers=1
    )
    return played.mean_return


def train_and_score(task: Task, algorithm: str, seed: int) -> Trained:
    """Train on one core."""
    options = {"algorithm": algorithm, "seed": seed, "steps": task.steps, "workers": 1}
    with temporary_run(task.env, **options, **task.options) as result:
        score = score_of(task, neuroevo.load(result.run))
    print(task.env, algorithm, seed, f"{score:.5g} by {result.learner}", flush=True)
    return Trained(score, result.learner)


def figure(score: float) -> str:
    """A score with three digits, or as a whole number."""
    return (f"{score:,.0f}" if abs(score) >= 100 else f"{score:.3g}").replace("-", "−")


def race_table(tasks: Sequence[Task]) -> str:
    """A row for each task: `auto`, and each of its learners alone. Two runs go at once, since
    results depend only on seeds and steps."""
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        futures = [
            [
                [pool.submit(train_and_score, task, algorithm, seed) for seed in SEEDS]
                for algorithm in ("auto", "ars", "ppo")
            ]
            for task in tasks
        ]
        results = [[[one.result() for one in runs] for runs in own] for own in futures]
    header = ["Task", "Steps", "`auto`", "Its seeds", "Made by", "`ars` alone", "`ppo` alone"]
    return table(header, [_row(task, *own) for task, own in zip(tasks, results, strict=True)])


def _row(task: Task, auto: list[Trained], *alone: list[Trained]) -> list[str]:
    medians = [figure(float(np.median([one.score for one in runs]))) for runs in (auto, *alone)]
    learners = [f"`{one.learner}`" for one in auto]
    return [
        task.title,
        f"{task.steps / 1e6:g} M",
        f"**{medians[0]}**",
        "; ".join(figure(one.score) for one in auto),
        learners[0] if len(set(learners)) == 1 else ", ".join(learners),
        *medians[1:],
    ]
