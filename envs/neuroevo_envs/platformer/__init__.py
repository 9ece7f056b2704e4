"""A tile platformer: run and jump to the flag.

The physics has the numbers of the Mario AI Framework, for which the public levels were made.

Actions: MultiBinary(5) for left, right, down, jump and run, which also throws fire.
Observation: 13 × 13 tiles around the player (solid 1, enemy −1, empty 0), then its sideways and
    vertical speed, whether it stands, whether it may jump, and its power.
Rewards: 1 for each px of new ground, −1/8 a tick, and a bonus at the goal.
Start: at the level's `M`, or on its first floor. Nothing is random.
End: terminated by the goal, an enemy or a fall; truncated by standing still or the tick limit.
Arguments: `level`, `difficulty`, `patience` and `view`; see `platformer`.
"""

from typing import Any

import numpy as np
from gymnasium import spaces

from neuroevo_envs.errors import InputError, require_number, suggest
from neuroevo_envs.game import Game, LevelEditing, Look, Retakes, late
from neuroevo_envs.platformer import rules
from neuroevo_envs.platformer.library import DEFAULT_LEVEL, Levels, LevelText, find_levels
from neuroevo_envs.platformer.observations import channels, motion, phases, tiles, wide
from neuroevo_envs.platformer.reader import PATIENCE_TICKS
from neuroevo_envs.platformer.world import BUTTONS, ENDINGS, SCREEN_SIZE, WORLD, Level

MAX_TICKS = 1_000_000  # each level has a lower limit of its own, from its length
VIEWS = {"tiles": tiles, "channels": channels, "motion": motion, "wide": wide, "phases": phases}


def read_levels(level: Any, difficulty: float | None = None) -> list[LevelText]:
    """The name and the text of each level that the game's argument `level` asks for."""
    if difficulty is not None:
        require_number("difficulty", difficulty, 0, 1)
    if level is None:
        level = DEFAULT_LEVEL
    wanted = level if isinstance(level, list) else [level]
    return find_levels(wanted or [DEFAULT_LEVEL], difficulty)


def _as_drill(level: Level, turn: int) -> Level:
    return level._replace(drill=True)


def platformer(
    level: Any = DEFAULT_LEVEL,
    difficulty: float | None = None,
    patience: int = PATIENCE_TICKS,
    view: str = "tiles",
) -> Game:
    """Makes the platformer. The package's docstring describes the game.

    Args:
        level: a built-in name, a file, a folder, `endless` or `endless-SEED`; or a list of them.
        difficulty: how hard endless levels are, from 0 to 1. By default each draws its own.
        patience: the ticks without new ground after which the episode is truncated.
        view: what the player sees: `tiles`, `channels`, `motion`, `wide` or `phases`. Each is a
            module of `observations`.
    """
    require_number("patience", patience, 1, MAX_TICKS)
    if str(view) not in VIEWS:
        raise InputError(f"The platformer has no view '{view}'. {suggest(str(view), VIEWS)}")
    observer = VIEWS[view]
    sets = getattr(observer, "SETS", 1)
    levels = Levels(read_levels(level, difficulty), difficulty, int(patience))
    return Game(
        name="platformer",
        reset=rules.reset,
        step=rules.step,
        observe=observer.observe,
        place=rules.place,
        progress=rules.progress,
        solver=late(f"{__name__}.solver:solve"),
        ending=rules.ending,
        endings=ENDINGS,
        state=WORLD,
        levels=levels,
        drill=_as_drill,
        retakes=Retakes(rules.trouble_ticks, rules.is_past),
        editing=LevelEditing(
            cut=late(f"{__name__}.edits:cut"),
            edit=late(f"{__name__}.edits:edit"),
            build=late(f"{__name__}.edits:build"),
            can_finish=late(f"{__name__}.solver:can_finish_soon"),
        ),
        observation_space=spaces.Box(
            -1, 1, (sets * (observer.GRID.size + len(observer.NAMES)),), np.float32
        ),
        action_space=spaces.MultiBinary(len(BUTTONS)),
        max_ticks=MAX_TICKS,
        deterministic=True,
        can_win=True,
        input_scale=1.0,
        look=Look(
            size=SCREEN_SIZE,
            draw=late(f"{__name__}.drawing:draw"),
            draw_ghost=late(f"{__name__}.drawing:draw_ghost"),
            on_screen=late(f"{__name__}.drawing:on_screen"),
            draw_map=late(f"{__name__}.drawing:draw_map"),
            locate=late(f"{__name__}.drawing:locate"),
            grid=observer.GRID,
            input_names=observer.NAMES,
            input_sets=sets,
            output_names=BUTTONS,
            keys=(
                ("left", "a"),
                ("right", "d"),
                ("down", "s"),
                ("space", "z", "up", "w"),
                ("left shift", "x", "right shift"),
            ),
        ),
    )
