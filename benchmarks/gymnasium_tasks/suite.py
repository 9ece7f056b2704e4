"""What default settings learn on tasks of every kind, beside evolution alone and `ppo` alone."""

from benchmarks.common import require_module
from benchmarks.gymnasium_tasks.tasks import FLAPPY_BIRD, ONLY_THE_GRID, Task, race_table

MODULES = ("Box2D", "mujoco", "minigrid", "minatar", "gymnasium_2048", "flappy_bird_gymnasium")
TASKS = (
    Task.plain("BipedalWalker-v3", 1_500_000, 30),
    Task.plain("Walker2d-v5", 1_500_000, 30),
    Task.plain("HalfCheetah-v5", 1_500_000, 20),
    Task.plain("Swimmer-v5", 1_500_000, 20),
    Task.plain("Reacher-v5", 700_000, 300),
    Task.plain("Pendulum-v1", 200_000, 300),
    Task.plain("Blackjack-v1", 300_000, 20_000),
    Task.plain("FrozenLake8x8-v1", 500_000, 1000),
    Task.plain("Taxi-v4", 1_000_000, 1000),
    Task("MiniGrid's DoorKey 5×5", "MiniGrid-DoorKey-5x5-v0", 200_000, 100, ONLY_THE_GRID),
    Task("MinAtar's Breakout", "MinAtar/Breakout-v1", 3_000_000, 200),
    Task("gymnasium-2048", "gymnasium_2048:gymnasium_2048/TwentyFortyEight-v0", 1_000_000, 200),
    FLAPPY_BIRD,
)


def run() -> str:
    """A row for each task."""
    for module in MODULES:
        require_module(module)
    return race_table(TASKS)
