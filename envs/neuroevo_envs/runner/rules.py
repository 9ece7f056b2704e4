"""The runner's reset and step."""

import math

import numpy as np

from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED
from neuroevo_envs.jit import Record, inline
from neuroevo_envs.runner.course import LEAD_OUT, add_section
from neuroevo_envs.runner.state import (
    CEILING,
    EXTRA_JUMP,
    FALL_PULL,
    FAST_SPEED,
    FINISHED,
    FLOOR,
    GRAVITY,
    HALF,
    HALVES,
    JUMP,
    JUMP_SPEED,
    KEPT_COLUMNS,
    LAG,
    LAG_TICKS,
    NOTHING,
    ROOM,
    RUN_SPEED,
    SECTION_TILES,
    SLIDE,
    SLIDE_TICKS,
    SPEED,
    TILE,
    Options,
)

POINTS = 100
TILES_PER_POINTS = 2
TOP_SCORE = 500_000
STUCK_TICKS = 300
DRILL_STUCK_TICKS = 60
TOP_FALL_SPEED = 7.9  # under half a tile a tick, so nothing is passed through
SKIN = 1 / 64  # touching an edge is not overlapping


@inline
def reset(runner: Record, options: Options, rng: np.ndarray) -> None:
    runner.standing = runner.air_jump = True
    add_section(runner, options, 0, rng)
    runner.mode = runner.next_mode
    add_section(runner, options, 1, rng)


@inline
def step(
    runner: Record, options: Options, action: np.ndarray, rng: np.ndarray
) -> tuple[float, int]:
    _act(runner, _press(runner, int(action[0])))
    _run(runner)
    _fall(runner)
    if runner.x >= (runner.section + 1) * SECTION_TILES * TILE:
        _enter_next_section(runner, options, rng)
    before = runner.score
    runner.score = POINTS * int(runner.x * (1 / (TILES_PER_POINTS * TILE)))
    in_gap = not -TILE < runner.y < ROOM + TILE - height_of(runner) + HALF
    dead = in_gap or _overlaps(runner.red, runner.x, runner.y, height_of(runner))
    if options.drill:
        return _judge_drill(runner, dead)
    if dead:
        return float(runner.score - before), ENDED
    over = runner.stuck_ticks >= STUCK_TICKS or runner.score >= TOP_SCORE
    return float(runner.score - before), TRUNCATED if over else RUNNING


@inline
def _judge_drill(runner: Record, dead: bool) -> tuple[float, int]:
    """A mistake costs one and the player goes on behind the obstacle, so all players meet every
    obstacle. That ranks them far better than the distance to their first mistake."""
    failed = dead or runner.stuck_ticks >= DRILL_STUCK_TICKS
    if failed:
        column = int(runner.x / TILE) + 1
        clear = FLOOR | CEILING * (runner.mode == GRAVITY)
        while runner.plain[column % KEPT_COLUMNS] != clear or runner.red[column % KEPT_COLUMNS]:
            column += 1
        runner.x = column * TILE
        runner.y = 0.0
        runner.rise = 0.0
        runner.standing = True
        runner.sliding = runner.flipped = False
        runner.queue = runner.stuck_ticks = 0
    return -1.0 * failed, TRUNCATED if runner.x >= (SECTION_TILES - LEAD_OUT) * TILE else RUNNING


@inline
def ending(runner: Record, options: Options) -> int:
    return FINISHED if runner.score >= TOP_SCORE else runner.mode


@inline
def height_of(runner: Record) -> int:
    return HALF if runner.sliding else TILE


@inline
def _press(runner: Record, held: int) -> int:
    """The press that acts now. Holding a button is one press."""
    press = held if held != runner.held else NOTHING
    runner.held = held
    if runner.mode != LAG:
        return press
    queue = runner.queue | press << 2 * LAG_TICKS
    runner.queue = queue >> 2
    return queue & 3


@inline
def _act(runner: Record, press: int) -> None:
    if runner.sliding:
        runner.slide_ticks -= 1
        if runner.slide_ticks <= 0 or (press == JUMP and runner.standing):
            _stand_up(runner)
    if press == SLIDE and runner.standing and not runner.sliding:
        runner.sliding = True
        runner.slide_ticks = SLIDE_TICKS
        runner.y += HALF * runner.flipped
    elif press == JUMP and runner.standing and not runner.sliding:
        runner.rise = JUMP_SPEED
    elif press == JUMP and not runner.standing and runner.air_jump:
        if runner.mode == EXTRA_JUMP:
            runner.rise = JUMP_SPEED
            runner.air_jump = False
        elif runner.mode == GRAVITY:
            runner.rise, runner.flipped, runner.air_jump = -runner.rise, not runner.flipped, False


@inline
def _stand_up(runner: Record) -> None:
    """A plain ceiling keeps the slide going. A red one does not, and so it kills."""
    y = runner.y - HALF * runner.flipped
    if not _overlaps(runner.plain, runner.x, y, TILE):
        runner.y = y
        runner.sliding = False


@inline
def _run(runner: Record) -> None:
    x = runner.x + (FAST_SPEED if runner.mode == SPEED else RUN_SPEED)
    if _overlaps(runner.plain, x, runner.y, height_of(runner)):
        runner.x = max(runner.x, math.floor(x * (1 / TILE)) * TILE)
        runner.stuck_ticks += 1
    else:
        runner.x = x
        runner.stuck_ticks = 0


@inline
def _fall(runner: Record) -> None:
    runner.rise = max(runner.rise - FALL_PULL, -TOP_FALL_SPEED)
    upward = -runner.rise if runner.flipped else runner.rise
    y = runner.y + upward
    runner.standing = False
    if _overlaps(runner.plain, runner.x, y, height_of(runner)):
        y = (math.floor(y * (1 / HALF)) if upward > 0 else math.ceil(y * (1 / HALF))) * HALF
        runner.standing = runner.rise < 0
        runner.rise = 0.0
        runner.air_jump |= runner.standing
    runner.y = y


@inline
def _overlaps(masks: np.ndarray, x: float, y: float, height: int) -> bool:
    left, right = int(x * (1 / TILE)), int((x + (TILE - SKIN)) * (1 / TILE))
    # Counted from well below the screen, so that they are never negative.
    low, high = int((y + 6 * HALF) * (1 / HALF)), int((y + height + (6 * HALF - SKIN)) * (1 / HALF))
    body = ((2 << high) - (1 << low)) >> 4 & (1 << HALVES) - 1
    return (masks[left & KEPT_COLUMNS - 1] | masks[right & KEPT_COLUMNS - 1]) & body != 0


@inline
def _enter_next_section(runner: Record, options: Options, rng: np.ndarray) -> None:
    runner.section += 1
    runner.mode = runner.next_mode
    runner.queue = 0
    if runner.flipped:
        runner.flipped, runner.rise, runner.standing = False, -runner.rise, False
    add_section(runner, options, runner.section + 1, rng)
