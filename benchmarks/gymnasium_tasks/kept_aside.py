"""The same as `suite`, on tasks that had no part in choosing any rule or default."""

from benchmarks.common import require_module
from benchmarks.gymnasium_tasks.tasks import ONLY_THE_GRID, Task, race_table

TASKS = (
    Task.plain("InvertedDoublePendulum-v5", 300_000, 20),
    Task.plain("Pusher-v5", 300_000, 100),
    Task.plain("CliffWalkingSlippery-v1", 200_000, 100),
    Task("MiniGrid's LavaGap S5", "MiniGrid-LavaGapS5-v0", 100_000, 100, ONLY_THE_GRID),
    Task("MinAtar's Space Invaders", "MinAtar/SpaceInvaders-v1", 500_000, 100),
)


def run() -> str:
    """A row for each task."""
    for module in ("mujoco", "minigrid", "minatar"):
        require_module(module)
    return race_table(TASKS)
