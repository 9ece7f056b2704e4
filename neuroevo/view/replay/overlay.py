"""Makes one picture of many players, from a frame of each.

Whatever a player's frame shows that neither the leader's nor the empty scene does is its ghost.
Ghosts are tinted, and laid over the leader's frame wherever they would not hide the leader.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pygame

from neuroevo_envs.jit import inline, kernel

RGB = 0xFFFFFF  # the bits of a pixel that hold its colour
PAINTED = 1 << 24  # marks a pixel of a ghost, which may be black
OPACITY = 0.75  # of a ghost
DARKEST = 0.55  # the share of its tint that a black pixel gets. A white one gets all
CELL = 4  # px; parts of a player that are so close count as one
# A frame is cut into so many blocks each way. If more than these shares of the blocks, or of their
# columns, differ from the leader's, then it is the scene that differs and not just a player.
BLOCKS = 20
MOST_BLOCKS = 0.3
MOST_COLUMNS = 0.75


class Overlay:
    """One picture in the making.

    Args:
        leader: the leader's frame, on which the ghosts end up.
        scene: the same without any player.
        is_exact: false if the scene is only an estimate, which lacks whatever moves in it.
    """

    def __init__(self, leader: pygame.Surface, scene: pygame.Surface, is_exact: bool) -> None:
        self._leader = leader
        self._scene = scene
        self._is_exact = is_exact
        shape = leader.get_size()[::-1]
        self._ghosts = np.zeros(shape, np.uint32)
        self._differences = np.zeros(shape, np.uint16)  # of how many frames from the leader's
        self._frames = 0

    def fits(self, frame: pygame.Surface) -> bool:
        """Whether a frame shows the same scene as the leader's."""
        if frame.get_size() != self._leader.get_size():
            return False
        blocks = _ghost_blocks(*map(_pixels, (frame, self._leader, self._scene)))
        return bool(blocks.mean() <= MOST_BLOCKS and blocks.any(axis=0).mean() <= MOST_COLUMNS)

    def add(self, frame: pygame.Surface, colour: Any) -> None:
        """Takes the ghosts in a frame that `fits`."""
        tint = int(pygame.Color(colour)) >> 8
        pictures = _pixels(frame), _pixels(self._leader), _pixels(self._scene)
        _take_ghosts(*pictures, tint, self._ghosts, self._differences)
        self._frames += 1

    def finish(self, near: tuple[float, float] | None = None) -> tuple[float, float] | None:
        """Lays the ghosts over the leader's frame, and returns the top of the leader, if it shows.

        `near` is where that was a moment ago.
        """
        # Scenery that moves is not in an estimated scene either, but all frames agree on it.
        fewest = 0 if self._is_exact else (self._frames + 1) // 2
        pictures = _pixels(self._leader), _pixels(self._scene)
        body, moving = _lay_ghosts(*pictures, self._ghosts, self._differences, fewest)
        if body.any() and (self._is_exact or self._frames):
            return _top_of(body)
        return _top_of(moving, near) if moving.any() else None


def estimated_scene(frames: Sequence[pygame.Surface]) -> pygame.Surface:
    """The scene without its players: each pixel's median over frames in which they have moved."""
    size = frames[0].get_size()
    alike = (_pixels(frame) & RGB for frame in frames if frame.get_size() == size)
    distinct = list({pixels.tobytes(): pixels for pixels in alike}.values())
    scene = new_frame(size)
    _pixels(scene)[:] = np.sort(distinct, axis=0)[len(distinct) // 2]
    return scene


def share_changed(frame: pygame.Surface, scene: pygame.Surface) -> float:
    """The share of the pixels in which two frames differ."""
    return float(np.mean((_pixels(frame) ^ _pixels(scene)) & RGB != 0))


def new_frame(size: Sequence[int]) -> pygame.Surface:
    """A black surface of the one form that all of this module's frames have."""
    return pygame.Surface(size, depth=32, masks=(0xFF0000, 0xFF00, 0xFF, 0))


def _pixels(frame: pygame.Surface) -> np.ndarray:
    """A view of its pixels by (row, column). Nothing can be blitted on it while the view lives."""
    return pygame.surfarray.pixels2d(frame).T


def _top_of(cells: np.ndarray, near: tuple[float, float] | None = None) -> tuple[float, float]:
    """The top of the largest patch of cells in px, or of the one that is closest to `near`."""
    from scipy import ndimage

    patches = ndimage.label(cells, np.ones((3, 3)))[0]
    rows, columns = np.nonzero(patches)
    numbers = patches[rows, columns]
    if near:
        chosen = numbers[np.hypot(CELL * columns - near[0], CELL * rows - near[1]).argmin()]
    else:
        chosen = np.bincount(numbers).argmax()
    rows = rows[numbers == chosen]
    columns = columns[numbers == chosen]
    # A long body may curl round its own middle, so this takes the nearest column that it has.
    column = columns[np.abs(columns - columns.mean()).argmin()]
    return CELL * (column + 0.5), CELL * float(rows[columns == column].min())


@inline
def _differ(one: int, other: int) -> bool:
    return (one ^ other) & RGB != 0


@kernel
def _ghost_blocks(frame: np.ndarray, leader: np.ndarray, scene: np.ndarray) -> np.ndarray:
    rows, columns = frame.shape
    blocks = np.zeros((BLOCKS, BLOCKS), np.bool_)
    for y in range(0, rows, 2):
        for x in range(0, columns, 2):
            if _differ(frame[y, x], leader[y, x]) and _differ(frame[y, x], scene[y, x]):
                blocks[y * BLOCKS // rows, x * BLOCKS // columns] = True
    return blocks


@kernel
def _take_ghosts(
    frame: np.ndarray,
    leader: np.ndarray,
    scene: np.ndarray,
    tint: int,
    ghosts: np.ndarray,
    differences: np.ndarray,
) -> None:
    for y in range(frame.shape[0]):
        changed = np.uint32(0)
        for x in range(frame.shape[1]):  # most rows have nobody, and this loop is vectorised
            changed |= frame[y, x] ^ leader[y, x]
        for x in range(frame.shape[1] if changed & RGB else 0):
            pixel = frame[y, x]
            if _differ(pixel, leader[y, x]):
                differences[y, x] += 1
                if _differ(pixel, scene[y, x]):
                    light = max(pixel & 0xFF, (pixel >> 8) & 0xFF, (pixel >> 16) & 0xFF) / 0xFF
                    ghosts[y, x] = PAINTED | _mixed(tint, 0, DARKEST + (1 - DARKEST) * light)


@kernel
def _lay_ghosts(
    leader: np.ndarray, scene: np.ndarray, ghosts: np.ndarray, differences: np.ndarray, fewest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the cells of the leader's body, and those of all that is not in the scene."""
    rows, columns = leader.shape
    body = np.zeros((rows // CELL + 1, columns // CELL + 1), np.bool_)
    moving = np.zeros_like(body)
    for y in range(rows):
        for x in range(columns):
            moves = _differ(leader[y, x], scene[y, x])
            if moves:
                moving[y // CELL, x // CELL] = True
            if moves and differences[y, x] >= fewest:
                body[y // CELL, x // CELL] = True
            elif ghosts[y, x]:
                leader[y, x] = _mixed(ghosts[y, x], leader[y, x], OPACITY)
    return body, moving


@inline
def _mixed(one: int, other: int, share: float) -> int:
    """The colour that has this share of `one`, and the rest of `other`."""
    colour = 0
    for shift in (0, 8, 16):
        first = (np.int64(one) >> shift) & 0xFF
        second = (np.int64(other) >> shift) & 0xFF
        colour |= int(share * first + (1 - share) * second) << shift
    return colour
