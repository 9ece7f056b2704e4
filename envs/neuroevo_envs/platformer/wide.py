"""The view of players that learn by gradient: the channels, further in every direction.

One more channel shows where each enemy is heading, which tells its direction and its gait.
"""

import math

import numpy as np

from neuroevo_envs.game import Grid
from neuroevo_envs.intrinsics import lowest_bit
from neuroevo_envs.jit import Record, inline
from neuroevo_envs.platformer.actors import PLANT_RISE, PLANT_WAIT_TICKS, height_of
from neuroevo_envs.platformer.channels import DEEP, LOWEST_ROW
from neuroevo_envs.platformer.contacts import SAFE_TICKS
from neuroevo_envs.platformer.player import JUMP_TICKS, SHORT
from neuroevo_envs.platformer.senses import BODY, BODY_MIDDLE, write_body
from neuroevo_envs.platformer.terrain import floor_rows, solid_rows, tile_of
from neuroevo_envs.platformer.world import BULLET, CANNON, PLANT, SPIKY, TILE, Level

BEHIND, AHEAD, ABOVE, BELOW = 4, 11, 6, 7
ROWS, COLUMNS = ABOVE + 1 + BELOW, BEHIND + 1 + AHEAD
AREA = ROWS * COLUMNS
CHANNELS = ("floors", "walls", "enemies", "spikes", "heading")
GRID = Grid(ROWS, COLUMNS, CHANNELS, ABOVE * COLUMNS + BEHIND)
FLOORS, WALLS, ENEMIES, SPIKES, HEADING = (channel * AREA for channel in range(len(CHANNELS)))
CELLS = GRID.size
NAMES = (*BODY, "drop", "thrust", "holds jump", "safe", "tall", "across", "down")
DROP, THRUST, HOLDS_JUMP, SAFE, TALL, ACROSS, DOWN = range(CELLS + len(BODY), CELLS + len(NAMES))
LEAD_TICKS = 6.0


@inline
def observe(world: Record, level: Level, observation: np.ndarray) -> None:
    for cell in range(CELLS):
        observation[cell] = 0
    _mark_terrain(world, level, observation)
    _mark_enemies(world, observation)
    player = world.player
    write_body(player, observation, CELLS)
    observation[THRUST] = player.jump_ticks * (1 / (JUMP_TICKS + 1))
    observation[HOLDS_JUMP] = player.holding_jump
    observation[SAFE] = player.safe_ticks * (1 / SAFE_TICKS)
    observation[TALL] = player.height > SHORT
    observation[ACROSS] = _within_tile(player.x)
    observation[DOWN] = _within_tile(player.y - BODY_MIDDLE)


@inline
def _within_tile(position: float) -> float:
    return 2 * (position * (1 / TILE) - tile_of(position)) - 1


@inline
def _mark_terrain(world: Record, level: Level, observation: np.ndarray) -> None:
    """As in `channels`."""
    across = world.player.x * (1 / TILE) - 0.5
    first, top = math.floor(across) - BEHIND, max(0, tile_of(world.player.y - BODY_MIDDLE) - ABOVE)
    passed, in_view = np.float32(across - math.floor(across)), (1 << ROWS) - 1
    before = solid_rows(world, level, first - 1)
    for column in range(COLUMNS + 1):
        solid = solid_rows(world, level, first + column)
        floors = floor_rows(world, level, first + column)
        tops, walls = floors & ~(solid << 1), solid & ~(before & (solid >> 1 | LOWEST_ROW))
        _share(tops >> top & in_view, 1.0, FLOORS, column, passed, observation)
        _share(walls >> top & in_view, 1.0, WALLS, column, passed, observation)
        if floors >> top + ABOVE == 0:
            _share(1 << ROWS - 1, -1.0, FLOORS, column, passed, observation)
        if column == BEHIND + (passed >= 0.5):
            under = tops >> top + ABOVE + 1
            drop = (top + ABOVE + 1 + lowest_bit(under)) * TILE - world.player.y if under else DEEP
            observation[DROP] = min(drop / DEEP, 1.0)
        before = solid


@inline
def _share(
    rows: int, value: float, channel: int, column: int, passed: np.float32, out: np.ndarray
) -> None:
    while rows:
        cell = channel + lowest_bit(rows) * COLUMNS + column
        if column > 0:
            out[np.uint64(cell - 1)] += np.float32(value) * passed
        if column < COLUMNS:
            out[np.uint64(cell)] += np.float32(value) * (np.float32(1) - passed)
        rows &= rows - 1


@inline
def _mark_enemies(world: Record, observation: np.ndarray) -> None:
    """An enemy is marked at its head. A cannon, and a plant that is about to rise or is rising,
    show only as something on its way."""
    for index in range(world.actor_count):
        actor = world.actors[index]
        if actor.kind > CANNON:
            continue
        height = height_of(actor)
        x, y = actor.x - world.player.x, actor.y - height + SHORT - world.player.y
        if actor.kind <= BULLET and height > 0:
            _mark(x, y, SPIKES if actor.kind in (SPIKY, PLANT) else ENEMIES, observation)
        if actor.kind != PLANT:
            _mark(x + actor.vx * LEAD_TICKS, y + actor.vy * LEAD_TICKS / 2, HEADING, observation)
        elif PLANT_WAIT_TICKS < actor.timer <= PLANT_WAIT_TICKS + PLANT_RISE:
            _mark(x, y - LEAD_TICKS, HEADING, observation)


@inline
def _mark(x: float, y: float, channel: int, observation: np.ndarray) -> None:
    across, down = x * (1 / TILE) + BEHIND, y * (1 / TILE) + ABOVE
    for row in range(max(math.floor(down), 0), min(math.floor(down) + 2, ROWS)):
        for column in range(max(math.floor(across), 0), min(math.floor(across) + 2, COLUMNS)):
            cell = np.uint64(channel + row * COLUMNS + column)
            share = (1 - abs(down - row)) * (1 - abs(across - column))
            observation[cell] = min(observation[cell] + share, 1.0)
