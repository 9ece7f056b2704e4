"""Paints shapes as tiles, and refuses what would not be a sound level."""

import numpy as np

from neuroevo.meta.levels.shapes import HIGHEST_FLOOR, ROOF_HEIGHT, ROWS, SLOPES, Shape
from neuroevo_envs.platformer import legend

EMPTY = ord("-")
HEADROOM = 2  # tiles between a block and anything below it
ROOF_HEADROOM = 4
SAFE_COLUMNS = 14  # with no enemy, from the start
ALLOWED = {  # the tiles of each kind; the first stands in for any other
    "pipe": "<tT",
    "cannon": "B*",
    "platform": legend.GROUND + legend.PLATFORM + legend.PLAIN_BRICK,
    "ledge": legend.GROUND + legend.PLATFORM,
    "bricks": legend.BRICKS + legend.PRIZE_BLOCKS,
    "roof": legend.PLAIN_BRICK,
    "coins": legend.COIN,
    "enemies": "".join(legend.ENEMIES | legend.WINGED_ENEMIES),
}


class Canvas:
    """`_tiles` is indexed by (column, height)."""

    def __init__(self, columns: int, height: int, run_up: int) -> None:
        self._tiles = np.full((columns, ROWS), EMPTY, np.uint8)
        self._base, self._run_up = (
            height,
            run_up,
        )  # the ground's height, on which other things stand
        self._loose: list[Shape] = []
        self.shapes: list[Shape] = []
        self.end = run_up
        self.height = height
        self.gaps = 0
        self._tiles[:run_up, :height], self._tiles[2, height] = ord("X"), ord(legend.START)

    def lay(self, shape: Shape) -> Shape:
        """The floor's next shape. Returns it as it was made to fit."""
        slope = SLOPES.get(shape.kind, 0)
        tile = _tiles(shape)[0]
        width = min(shape.width, len(self._tiles) - self._run_up - shape.left)
        width = min(
            width, HIGHEST_FLOOR + 1 - shape.top if slope > 0 else shape.top if slope else width
        )
        shape = shape._replace(width={"pipe": 2, "cannon": 1}.get(shape.kind, max(width, 1)))
        if shape.kind == "pipe":
            shape = shape._replace(top=max(shape.top, 2))
        self._base = shape.top if shape.kind == "ground" else self._base
        for step, column in enumerate(self._tiles[shape.left : shape.right]):
            top = shape.top + slope * step
            if shape.kind == "platform":
                column[: top - 1] = ord("|" if tile == legend.PLATFORM else "-")
                column[top - 1] = ord(tile)
                continue
            base = max(min(self._base, top - (2 if shape.kind == "pipe" else 1)), 0)
            body, cap = {"<": ("[]"[step % 2], "<>"[step % 2]), "B": ("b", "B")}.get(
                tile, (tile, tile)
            )
            column[:base], column[base:top], column[top - 1] = ord("X"), ord(body), ord(cap)
        self.gaps += shape.left > self.end
        self.end = shape.right
        self.height = shape.exit
        self.shapes.append(shape)
        return shape

    def finish(self) -> None:
        height = min(self._base, self.height)
        self._tiles[self.end :, :height], self._tiles[-3, height] = ord("X"), ord(legend.GOAL)

    def cover(self, roof: Shape) -> None:
        """It is open wherever the floor comes too near to jump under it."""
        row = min(max(roof.top, ROOF_HEIGHT + 1), ROWS - 1) - 1
        crowded = legend.IS_FLOOR[self._tiles[:, row - ROOF_HEADROOM :]].any(axis=1)
        free = np.convolve(crowded, np.ones(9), "same")[roof.left : roof.right] == 0
        self._tiles[roof.left + np.flatnonzero(free), row] = ord(legend.PLAIN_BRICK)
        self.shapes.append(roof)

    def put(self, shape: Shape) -> bool:
        """Blocks need clear air below and beside them. Coins and enemies wait for `settle`."""
        if shape.top >= ROWS or shape.bottom < 1 or shape.right > len(self._tiles) - self._run_up:
            return False
        if shape.kind in ("coins", "enemies"):
            self._loose.append(shape)
            return True
        around = self._tiles[
            shape.left - 2 : shape.right + 2, max(shape.bottom - HEADROOM, 0) : shape.top + 1
        ]
        if legend.IS_FLOOR[around].any():
            return False
        tiles = _tiles(shape) if shape.kind == "bricks" else _tiles(shape)[0]
        block = self._tiles[shape.left : shape.right, shape.bottom : shape.top]
        block[:] = ord(legend.PLAIN_BRICK if shape.kind == "bricks" else tiles)
        block[:, 0] = list(tiles.encode())
        self.shapes.append(shape)
        return True

    def settle(self) -> None:
        """Last of all, so that nothing is built over them."""
        for shape in self._loose:
            is_enemy = shape.kind == "enemies"
            placed = False
            for index, tile in enumerate(_tiles(shape)):
                at = shape.left + index * (2 if is_enemy else 1)
                if at >= len(self._tiles) - self._run_up or (is_enemy and at < SAFE_COLUMNS):
                    continue
                column = self._tiles[at]
                has_footing = (
                    legend.IS_FLOOR[column[shape.bottom - 1]] and column[shape.bottom + 1] == EMPTY
                )
                if column[shape.bottom] == EMPTY and (has_footing or not is_enemy):
                    column[shape.bottom] = ord(tile)
                    placed = True
            self.shapes += [shape] * placed

    def grid(self) -> np.ndarray:
        return self._tiles.T[::-1]

    def text(self) -> str:
        return "".join(row.tobytes().decode() + "\n" for row in self.grid())


def _tiles(shape: Shape) -> str:
    allowed = ALLOWED.get(shape.kind, legend.GROUND + legend.PLAIN_BRICK * (shape.kind == "wall"))
    return "".join(tile if tile in allowed else allowed[0] for tile in shape.tiles)
