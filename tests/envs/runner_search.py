"""A depth-first search over the runner's real step function."""

import numpy as np

from neuroevo_envs.game import RUNNING
from neuroevo_envs.jit import kernel
from neuroevo_envs.runner import rules
from neuroevo_envs.runner.state import NOTHING, RUNNER, SECTION_TILES, TILE

TICKS_PER_CHOICE = 3  # coarser than the game allows, so no course needs a perfect tick
DEPTH = 256  # how far back the search may go


@kernel
def passes(options, seed, sections):
    """Whether some presses get through so many sections without ever being stopped by a wall."""
    states, rngs = np.zeros(DEPTH, RUNNER), np.zeros((DEPTH, 1), np.uint64)
    tried, action = np.zeros(DEPTH, np.int64), np.zeros(1, np.float32)
    rngs[0, 0] = seed
    rules.reset(states[0], options, rngs[0])
    depth = deepest = 0
    seen = {(0, 0, 0, 0, 0)}
    while depth >= 0 and depth > deepest - DEPTH + 2:
        here, there = depth % DEPTH, (depth + 1) % DEPTH
        press = tried[here]
        tried[here] += 1
        if press > 2:
            depth -= 1
            continue
        states[there], rngs[there, 0], tried[there] = states[here], rngs[here, 0], 0
        runner, alive = states[there], True
        for tick in range(TICKS_PER_CHOICE):
            action[0] = press if tick == 0 else NOTHING
            status = rules.step(runner, options, action, rngs[there])[1]
            alive &= status == RUNNING and runner.stuck_ticks == 0
        if alive and runner.x >= sections * SECTION_TILES * TILE:
            return True
        flags = (
            runner.flipped
            + 2 * runner.air_jump
            + 4 * runner.sliding * (1 + max(runner.slide_ticks, 0))
        )
        key = (
            depth + 1,
            round(runner.y * 20),
            round(runner.rise * 20),
            int(flags),
            int(np.int64(runner.queue)),
        )
        if alive and key not in seen:
            seen.add(key)
            depth += 1
            deepest = max(deepest, depth)
    return False
