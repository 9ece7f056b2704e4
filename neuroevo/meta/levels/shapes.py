"""Reads a level as shapes: a floor from left to right, and things that lie above it.

Heights count tiles up from the bottom of the level.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neuroevo_envs.platformer import legend

FLOOR_KINDS = ("ground", "platform", "pipe", "wall", "stairs up", "stairs down", "cannon")
SOLID_KINDS = ("bricks", "ledge")
KINDS = (*FLOOR_KINDS, *SOLID_KINDS, "coins", "enemies", "roof")
SLOPES = {"stairs up": 1, "stairs down": -1}
MAX_WIDTH, ROWS = 16, 16  # a wider shape is read as several
HIGHEST_FLOOR = 11
ROOF_HEIGHT, ROOF_WIDTH = 9, 20  # at least

_ENEMY = f"[{''.join(legend.ENEMIES | legend.WINGED_ENEMIES)}]"
_BLOCK = f"[{re.escape(legend.BRICKS + legend.PRIZE_BLOCKS)}]"
_ROWS = {"bricks": f"{_BLOCK}+", "ledge": f"[{legend.GROUND}]+|{legend.PLATFORM}+"}
_LOOSE = {"coins": f"{legend.COIN}+", "enemies": f"{_ENEMY}(-?{_ENEMY})*"}


class Shape(NamedTuple):
    kind: str
    left: int
    width: int
    top: int  # the height at which one stands on its left end
    tiles: str
    thickness: int = 1

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def exit(self) -> int:
        return self.top + SLOPES.get(self.kind, 0) * (self.width - 1)

    @property
    def bottom(self) -> int:
        return self.top - self.thickness


def find_shapes(grid: np.ndarray) -> tuple[list[Shape], list[Shape]]:
    """(the floor from left to right, all else)"""
    rising = grid[::-1].copy()
    tops = np.cumprod(legend.IS_SOLID[rising], axis=0).sum(axis=0)
    floor = list(_grounded(rising, np.where(tops <= HIGHEST_FLOOR, tops, 0)))
    rising[np.arange(len(rising))[:, None] < tops] = ord(" ")
    rows = [row.tobytes().decode() for row in rising[: ROWS - 1]]
    covered = tops > 0
    others = list(_runs(rows, _LOOSE))
    for shape in _stacked(_runs(rows, _ROWS)):
        free = np.flatnonzero(~covered[shape.left : shape.right])
        if shape.bottom >= ROOF_HEIGHT and shape.width >= ROOF_WIDTH:
            others.append(shape._replace(kind="roof"))
        elif len(free) > 0.6 * shape.width and shape.top <= HIGHEST_FLOOR:  # it bridges a pit
            covered[shape.left : shape.right] = True
            left = shape.left + int(free[0])
            width = int(free[-1] - free[0]) + 1
            floor.append(shape._replace(kind="platform", left=left, width=width))
        else:
            others.append(shape)
    return sorted(_cut(floor), key=lambda shape: shape.left), list(_cut(others))


def _grounded(rising: np.ndarray, tops: np.ndarray) -> Iterator[Shape]:
    runs: list[Shape] = []
    for (top, kind), group in itertools.groupby(
        range(len(tops)), lambda at: _column(rising, tops, at)
    ):
        columns = list(group)
        tiles = rising[max(top - 1, 0), columns].tobytes().decode()
        runs.append(Shape(kind, columns[0], len(columns), top, tiles))
    at = 0
    while at < len(runs):
        run = runs[at]
        steps = max(_steps(runs, at, slope) for slope in SLOPES.values())
        neighbours = [one.top for one in runs[max(at - 1, 0) : at + 2] if one is not run]
        if steps > 1:
            kind = "stairs up" if runs[at + 1].top > run.top else "stairs down"
            # Wide steps are narrowed toward the top, which is where the next shape begins.
            run = run._replace(kind=kind, left=runs[at + steps - 1].right - steps, width=steps)
        elif run.kind == "ground" and run.width <= 3 and run.top > max(2, *neighbours):
            run = run._replace(kind="wall")
        if run.top:
            yield run
        at += max(steps, 1)


def _column(rising: np.ndarray, tops: np.ndarray, at: int) -> tuple[int, str]:
    tile = chr(rising[max(tops[at] - 1, 0), at])
    return int(
        tops[at]
    ), "pipe" if tile in legend.PIPES else "cannon" if tile in legend.CANNONS else "ground"


def _steps(runs: list[Shape], first: int, slope: int) -> int:
    count = 0
    for run in runs[first : first + ROWS]:
        if (
            run.kind != "ground"
            or run.width > 2
            or run.top < 2
            or run.top != runs[first].top + slope * count
        ):
            break
        count += 1
    return count


def _runs(rows: list[str], patterns: dict[str, str]) -> Iterator[Shape]:
    for (height, row), (kind, pattern) in itertools.product(enumerate(rows), patterns.items()):
        for found in re.finditer(pattern, row):
            yield Shape(kind, found.start(), len(found[0]), height + 1, found[0].replace("-", ""))


def _stacked(rows: Iterator[Shape]) -> list[Shape]:
    """Equal rows on top of each other are one shape. The lowest come first."""
    by_top: dict[tuple[str, int, int, int], Shape] = {}
    for row in rows:
        below = by_top.pop((row.kind, row.left, row.width, row.bottom), None)
        by_top[row[:4]] = row._replace(thickness=below.thickness + 1) if below else row
    return sorted(by_top.values(), key=lambda shape: shape.bottom)


def _cut(shapes: list[Shape]) -> Iterator[Shape]:
    for shape in shapes:
        for start in range(0, shape.width, MAX_WIDTH):
            tiles = shape.tiles[start : start + MAX_WIDTH] or shape.tiles
            yield shape._replace(
                left=shape.left + start, width=min(MAX_WIDTH, shape.width - start), tiles=tiles
            )
