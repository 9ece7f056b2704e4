"""What each rule of `ars` is worth: its scores on several tasks, with one rule off at a time."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from benchmarks.common import require_module, table
from benchmarks.gymnasium_tasks.tasks import SEEDS, Task, figure, train_and_score

TASKS = (
    Task.plain("Hopper-v5", 500_000, 10),
    Task.plain("LunarLander-v3", 700_000, 50),
    Task.plain("MountainCar-v0", 700_000, 100),
    Task.plain("Pendulum-v1", 1_500_000, 100),
    Task.plain("FrozenLake-v1", 300_000, 500),
)
# The settings under `ars.` of each column.
VARIANTS = {
    "All rules": {},
    "`most_episodes=1`": {"most_episodes": 1},
    "`survival_discount=0`": {"survival_discount": 0},
    "`patience=0`": {"patience": 0},
    "`growth=0`": {"growth": 0},
}


def run() -> str:
    """A row for each task. Two runs go at once, since results depend only on seeds and steps."""
    for module in ("Box2D", "mujoco"):
        require_module(module)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        futures = {
            (task.env, name): [
                pool.submit(train_and_score, task._replace(options={"ars": own}), "ars", seed)
                for seed in SEEDS
            ]
            for task in TASKS
            for name, own in VARIANTS.items()
        }
    medians = {key: np.median([one.result().score for one in own]) for key, own in futures.items()}
    rows = [
        [
            task.title,
            f"{task.steps / 1e6:g} M",
            *(figure(medians[task.env, one]) for one in VARIANTS),
        ]
        for task in TASKS
    ]
    return table(["Task", "Steps", *VARIANTS], rows)
