"""Looks up tiles, and moves bodies through them."""

import math

import numpy as np

from neuroevo_envs.jit import Record, inline
from neuroevo_envs.platformer.world import MARGIN, REMEMBERED_COLUMNS, TILE, Level

HALF_WIDTH = 4
SKIN = 1 / 64  # a body that touches a tile's edge is not in that tile
NO_ROW = -1


@inline
def tile_of(position: float) -> int:
    return math.floor(position * (1 / TILE))


@inline
def row_bit(row: int) -> int:
    return 1 << min(max(row, 0), 62)


@inline
def column_at(level: Level, column: int) -> Record:
    # An unsigned index spares numba's test for a negative one.
    return level.columns[np.uint64(column + MARGIN)]


@inline
def used_rows(world: Record, column: int) -> int:
    """The tiles of a column that were broken, emptied or collected."""
    slot = column & (REMEMBERED_COLUMNS - 1)
    return world.used_rows[slot] if world.used_columns[slot] == column else 0


@inline
def mark_used(world: Record, column: int, rows: int) -> None:
    slot = column & (REMEMBERED_COLUMNS - 1)
    world.used_rows[slot] = used_rows(world, column) | rows
    world.used_columns[slot] = column


@inline
def solid_rows(world: Record, level: Level, column: int) -> int:
    tiles = column_at(level, column)
    return tiles.solid ^ (tiles.flips & used_rows(world, column))


@inline
def floor_rows(world: Record, level: Level, column: int) -> int:
    return solid_rows(world, level, column) | column_at(level, column).platform


@inline
def ceiling_rows(world: Record, level: Level, column: int) -> int:
    return solid_rows(world, level, column) | column_at(level, column).hidden


@inline
def body_rows(y: float, height: int) -> int:
    return (row_bit(tile_of(y - SKIN)) << 1) - row_bit(tile_of(y - height))


@inline
def body_columns(x: float) -> tuple[int, int]:
    return tile_of(x - HALF_WIDTH), tile_of(x + (HALF_WIDTH - SKIN))


@inline
def move_sideways(world: Record, level: Level, body: Record, height: int) -> bool:
    """Returns whether a wall stopped the body. No sideways speed reaches a tile a tick."""
    x = body.x + body.vx
    left, right = body_columns(x)
    column = right if body.vx > 0 else left
    if body.vx != 0 and solid_rows(world, level, column) & body_rows(body.y, height):
        body.x = column * TILE - HALF_WIDTH if body.vx > 0 else (column + 1) * TILE + HALF_WIDTH
        return True
    body.x = x
    return False


@inline
def move_down(world: Record, level: Level, body: Record) -> None:
    """Fall by `vy`, which may be zero, and land on the first top edge that the feet cross."""
    left, right = body_columns(body.x)
    floors = floor_rows(world, level, left) | floor_rows(world, level, right)
    target = body.y + body.vy
    row = math.ceil(body.y * (1 / TILE))
    while row * TILE <= target:
        if floors & row_bit(row):
            body.y = row * TILE
            body.vy = 0.0
            body.standing = True
            return
        row += 1
    body.y = target
    body.standing = False


@inline
def move_up(world: Record, level: Level, body: Record, height: int) -> int:
    """Returns the row of the ceiling that stopped the body, or NO_ROW."""
    left, right = body_columns(body.x)
    row = tile_of(body.y + body.vy - height)
    body.standing = False
    if row < tile_of(body.y - height):
        ceilings = ceiling_rows(world, level, left) | ceiling_rows(world, level, right)
        if ceilings & row_bit(row):
            body.y = (row + 1) * TILE + height
            body.vy = 0.0
            return row
    body.y += body.vy
    return NO_ROW
