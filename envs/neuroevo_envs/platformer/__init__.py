"""A tile platformer: run and jump to the flag.

Actions: MultiBinary(5) for left, right, down, jump and run, which also throws fire.
Observation: 13 × 13 tiles around the player (solid 1, enemy −1, empty 0), then its sideways and
    vertical speed, whether it stands, whether it may jump, and its power.
Rewards: 1 for each px of new ground, −1/8 a tick, and a bonus at the goal.
Start: at the level's `M`, or on its first floor. Nothing is random.
End: terminated by the goal, an enemy or a fall; truncated by standing still or the tick limit.
Arguments: see `platformer`.
"""

from typing import Any

import numpy as np
from gymnasium import spaces

from neuroevo_envs.errors import require_number
from neuroevo_envs.game import Game, Look, late
from neuroevo_envs.platformer import rules, senses
from neuroevo_envs.platformer.library import DEFAULT_LEVEL, Levels, LevelText, find_levels
from neuroevo_envs.platformer.reader import PATIENCE_TICKS
from neuroevo_envs.platformer.world import BUTTONS, ENDINGS, SCREEN_WIDTH, TILE, WORLD

MAX_TICKS = 1_000_000  # each level has a lower limit of its own, from its length


def read_levels(level: Any, difficulty: float | None = None) -> list[LevelText]:
    if difficulty is not None:
        require_number("difficulty", difficulty, 0, 1)
    wanted = [] if level is None else level if isinstance(level, list) else [level]
    return find_levels(wanted or [DEFAULT_LEVEL], difficulty)


def platformer(
    level: Any = DEFAULT_LEVEL,
    difficulty: float | None = None,
    patience: int = PATIENCE_TICKS,
) -> Game:
    """
    Args:
        level: a built-in name, a file, a folder, `endless` or `endless-SEED`; or a list of them.
        difficulty: of endless levels, from 0 to 1. By default each has its own.
        patience: ticks without new ground before the episode is truncated.
    """
    require_number("patience", patience, 1, MAX_TICKS)
    texts = read_levels(level, difficulty)
    return Game(
        reset=rules.reset,
        step=rules.step,
        observe=senses.observe,
        observe_cells=senses.observe_cells,
        place=rules.place,
        ending=rules.ending,
        endings=ENDINGS,
        state=WORLD,
        levels=Levels(texts, difficulty, int(patience)),
        observation_space=spaces.Box(-1, 1, (senses.CELLS + len(senses.BODY),), np.float32),
        action_space=spaces.MultiBinary(len(BUTTONS)),
        max_ticks=MAX_TICKS,
        deterministic=True,
        can_win=True,
        normalised=True,
        look=Look(
            size=(SCREEN_WIDTH, 15 * TILE),
            draw=late(f"{__name__}.drawing:draw"),
            draw_ghost=late(f"{__name__}.drawing:draw_ghost"),
            draw_map=late(f"{__name__}.drawing:draw_map"),
            locate=late(f"{__name__}.drawing:locate"),
            grid=senses.GRID,
            input_names=senses.BODY,
            output_names=BUTTONS,
        ),
        settings={"decision_interval": 4},
    )
