"""Lays out the course, a section at a time.

A section is a row of manoeuvres: a jump, a slide, a double jump, a flip, or keeping low. Each is
given all the ground that it takes at the section's speed, with its obstacle in the middle, so one
never gets in the way of the next. What ground is left over is shared out at random between them.
"""

import math

import numpy as np

from neuroevo_envs.jit import Record, helper, inline
from neuroevo_envs.randomness import below, random
from neuroevo_envs.runner.state import (
    BARRED_MODES,
    CEILING,
    EXTRA_JUMP,
    FAST_SPEED,
    FLOOR,
    GRAVITY,
    HALVES,
    JUMP_TICKS,
    KEPT_COLUMNS,
    PLAIN,
    RUN_SPEED,
    SECTION_TILES,
    SLIDE_TICKS,
    SPEED,
    TILE,
    Options,
)

LEAD_IN, LEAD_OUT = 14, 5  # clear tiles, in which gravity and queued presses are reset
FIRST_OBSTACLES = 8
MOST_OBSTACLES = 14
HARDEST = 4  # sections after the first
FAST_PAIRS = 3  # at speed, so many manoeuvres clear two obstacles each, or 14 would not fit

GAP, WALL, RED_BLOCK, TUNNEL, RED_TUNNEL, RED_ROOF, HIGH_WALL = range(7)
KINDS = np.array([GAP, GAP, WALL, RED_BLOCK, RED_BLOCK, TUNNEL, RED_TUNNEL, RED_TUNNEL, RED_ROOF])
# By kind: the ticks that its manoeuvre takes, with a little to spare.
TICKS = np.array([JUMP_TICKS + 3] * 3 + [SLIDE_TICKS + 5] * 2 + [24, 60])


@helper
def add_section(runner: Record, options: Options, section: int, rng: np.ndarray) -> None:
    mode = PLAIN if section == 0 and not options.drill else _draw_mode(runner, options, rng)
    runner.next_mode = mode
    first = section * SECTION_TILES
    for column in range(first, first + SECTION_TILES):
        runner.plain[column % KEPT_COLUMNS] = FLOOR | (CEILING if mode == GRAVITY else 0)
        runner.red[column % KEPT_COLUMNS] = 0
    hardness = min(section + options.head_start, HARDEST) / HARDEST
    count = math.ceil(FIRST_OBSTACLES + hardness * (MOST_OBSTACLES - FIRST_OBSTACLES))
    pairs = FAST_PAIRS if mode == SPEED else 0
    kinds = np.zeros(count - pairs, np.int64)
    spaces = np.zeros(count - pairs + 1)
    spare = SECTION_TILES - LEAD_IN - LEAD_OUT
    for index in range(len(kinds)):
        kinds[index] = KINDS[below(rng, len(KINDS))]
        if mode in (EXTRA_JUMP, GRAVITY) and index % 5 == 2:
            kinds[index] = HIGH_WALL  # it can only be passed with what the mode gives
        elif index % 3 == 1 and index // 3 < pairs:
            kinds[index] = RED_BLOCK
        spare -= _span(kinds[index], mode)
    for index in range(len(spaces)):
        spaces[index] = random(rng) ** 2
    column = first + LEAD_IN
    total = spaces.sum() + 1e-9
    for index in range(len(kinds)):
        kind = kinds[index]
        column += int(spare * spaces[index] / total)
        middle = column + _span(kind, mode) // 2
        if index % 3 == 1 and index // 3 < pairs:
            _build(runner, middle - 2, 1, 0, 1 + below(rng, 2), True, mode)
            _build(runner, middle + 1 + below(rng, 2), 1, 0, 1 + below(rng, 2), True, mode)
        else:
            _add_obstacle(runner, kind, middle, mode, hardness, index, rng)
        column += _span(kind, mode)


@inline
def _draw_mode(runner: Record, options: Options, rng: np.ndarray) -> int:
    if len(options.modes) == 0:
        return PLAIN
    while True:
        mode = options.modes[below(rng, len(options.modes))]
        barred = False
        for age in range(min(BARRED_MODES, len(options.modes) - 1)):
            barred |= runner.recent_modes[age] == mode
        if not barred:
            break
    for age in range(BARRED_MODES - 1, 0, -1):
        runner.recent_modes[age] = runner.recent_modes[age - 1]
    runner.recent_modes[0] = mode
    return mode


@inline
def _span(kind: int, mode: int) -> int:
    return math.ceil(TICKS[kind] * (FAST_SPEED if mode == SPEED else RUN_SPEED) / TILE)


@helper
def _add_obstacle(
    runner: Record, kind: int, middle: int, mode: int, hardness: float, index: int, rng: np.ndarray
) -> None:
    """Heights are in half tiles above the floor."""
    room = HALVES - 4
    width = 1 + below(rng, 2 + int(hardness + 0.5))
    if kind == GAP:
        width += 1 + below(rng, 2)
        for column in range(middle - width // 2, middle - width // 2 + width):
            runner.plain[column % KEPT_COLUMNS] = 0
    elif kind == WALL:  # the wider the lower, so that one jump always clears it
        _build(runner, middle, width, 0, 1 + below(rng, 5 - width), False, mode)
    elif kind == RED_BLOCK:
        _build(runner, middle, width, 0, 1 + below(rng, 4 - width), True, mode)
    elif kind in (TUNNEL, RED_TUNNEL):
        top = room - 1 if mode == GRAVITY else room + 2
        _build(runner, middle, width, 1, top, kind == RED_TUNNEL, mode)
    elif kind == RED_ROOF:
        _build(runner, middle, width + 1, 3 + below(rng, 2), 6, True, mode)
    elif mode == EXTRA_JUMP:
        _build(runner, middle, 1, 0, 6 + below(rng, 2), False, mode)
    else:  # on the floor and the ceiling by turns, so that neither is safe for long
        bottom = index // 5 % 2 * (room - 8)
        _build(runner, middle, 1, bottom, bottom + 8, False, PLAIN)


@helper
def _build(
    runner: Record, middle: int, width: int, bottom: int, top: int, red: bool, mode: int
) -> None:
    mask = 0
    for half in range(bottom + 2, top + 2):
        mask |= 1 << half
        if mode == GRAVITY:  # the ceiling mirrors the floor
            mask |= 1 << (HALVES - 1 - half)
    for column in range(middle - width // 2, middle - width // 2 + width):
        if red:
            runner.red[column % KEPT_COLUMNS] |= mask
        else:
            runner.plain[column % KEPT_COLUMNS] |= mask
