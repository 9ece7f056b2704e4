"""Draws levels from a style."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from neuroevo.meta.graphs import Part
from neuroevo.meta.levels import styles
from neuroevo.meta.levels.canvas import Canvas
from neuroevo.meta.levels.shapes import FLOOR_KINDS, HIGHEST_FLOOR, SLOPES, SOLID_KINDS, Shape
from neuroevo.meta.levels.styles import NEXT, Style, open_style, stretches
from neuroevo.runs.archive import PathLike, writing
from neuroevo.runs.outputs import check_free
from neuroevo_envs.errors import InputError, require_number
from neuroevo_envs.platformer import legend, solver
from neuroevo_envs.platformer.reader import build_level

COLUMNS = 150
MAX_COUNT = 100_000
RUN_UP = 8  # plain columns at each end
UNSEEN_HEIGHT = 1e-3  # its weight, against 1 for all the heights that were seen
STOREYS = 3  # of things on things
REDRAWS = 20
PATIENCE = 200

Way = tuple[str, int, int, float]  # a link: to which part, columns across, tiles up, its chance


class Drawn(NamedTuple):
    text: str
    shapes: list[Shape]
    gaps: int


class _Kind:
    """A part's counts, ready to draw from. Recombining can make some negative, or all zero."""

    def __init__(self, part: Part) -> None:
        counts = np.maximum(part.attributes, 0)
        self.kind = part.kind
        self.count = float(counts[styles.WIDTHS].sum())
        self.columns = float(counts[styles.WIDTHS] @ np.arange(styles.WIDTHS.stop))
        self.widths, self.thicknesses, self.tiles, self.tops = (
            list(accumulate(counts[one].tolist()))
            for one in (styles.WIDTHS, styles.THICKNESSES, styles.TILES, styles.TOPS)
        )
        self.likelihoods = (
            counts[styles.TOPS] / (counts[styles.TOPS].max() or 1) + UNSEEN_HEIGHT
        ).tolist()

    def shape(self, left: int, top: int, rng: Random) -> Shape:
        width, thickness = (max(1, _draw(one, rng)) for one in (self.widths, self.thicknesses))
        tiles = "".join(legend.KNOWN[_draw(self.tiles, rng)] for _ in range(width))
        return Shape(self.kind, left, width, top, tiles, thickness)


def _draw(running_totals: list[float], rng: Random) -> int:
    return (
        rng.choices(range(len(running_totals)), cum_weights=running_totals)[0]
        if running_totals[-1]
        else 0
    )


class Sampler:
    """The floor is a chain: each shape is drawn by its link from the last one, times how usual the
    height is that this would put it at. Then each thing above it appears by its link's chance."""

    def __init__(self, style: Style, columns: int = COLUMNS) -> None:
        self._known = set(style.known.tolist())
        self._columns = columns
        self._kinds = {name: _Kind(part) for name, part in style.graph.parts.items()}
        self._floors = [name for name, one in self._kinds.items() if one.kind in FLOOR_KINDS]
        self._next: dict[str, list[Way]] = defaultdict(list)
        self._above: dict[str, list[Way]] = defaultdict(list)
        for (source, target, (how, across, up)), weight in style.graph.links.items():
            kind = self._kinds[target].kind
            if weight > 0 and kind != "roof" and (how == NEXT) == (kind in FLOOR_KINDS):
                (self._next if how == NEXT else self._above)[source].append(
                    (target, across, up, weight)
                )
        self._choices: dict[tuple[str, int], list[float]] = {}

    def draw(self, seed: int) -> Drawn:
        """A level that repeats a stretch of the ones it was learnt from is drawn again."""
        rng = Random(seed)
        for _ in range(REDRAWS):
            canvas = self._paint(rng)
            if self._known.isdisjoint(stretches(canvas.grid()).tolist()):
                break
        return Drawn(canvas.text(), canvas.shapes, canvas.gaps)

    def _paint(self, rng: Random) -> Canvas:
        grounds = [name for name in self._floors if self._kinds[name].kind == "ground"]
        name = rng.choice(grounds or self._floors or [""])
        top = int(np.argmax(self._kinds[name].likelihoods)) if grounds else 1
        canvas = Canvas(self._columns, min(max(top, 1), HIGHEST_FLOOR), RUN_UP)
        placed = []
        while self._floors and canvas.end < self._columns - 2 * RUN_UP:
            name, gap, top = self._step(name, canvas.height, rng)
            placed.append((name, canvas.lay(self._kinds[name].shape(canvas.end + gap, top, rng))))
        canvas.finish()
        self._add_roof(canvas, rng)
        for _ in range(STOREYS):
            placed = [
                one for name, support in placed for one in self._furnish(canvas, name, support, rng)
            ]
        canvas.settle()
        return canvas

    def _step(self, name: str, height: int, rng: Random) -> tuple[str, int, int]:
        """(the next part, the gap before it, its top)"""
        links = self._next[name]
        if (name, height) not in self._choices:
            weights = [
                weight * self._kinds[target].likelihoods[height + up]
                if 0 < height + up <= HIGHEST_FLOOR
                else 0.0
                for target, _, up, weight in links
            ]
            self._choices[name, height] = list(accumulate(weights))
        if not links or not self._choices[name, height][-1]:  # a dead end: start afresh
            return rng.choice(self._floors), 0, max(1, height - 1)
        target, gap, up, _ = links[_draw(self._choices[name, height], rng)]
        return target, gap, height + up

    def _furnish(
        self, canvas: Canvas, name: str, support: Shape, rng: Random
    ) -> list[tuple[str, Shape]]:
        """Returns what was put on or above `support` and can bear more."""
        added = []
        for target, across, up, chance in self._above[name]:
            if across < support.width and rng.random() < chance:
                bottom = support.top + SLOPES.get(support.kind, 0) * across + up
                shape = self._kinds[target].shape(support.left + across, bottom, rng)
                shape = shape._replace(top=bottom + shape.thickness)
                if canvas.put(shape) and shape.kind in SOLID_KINDS:
                    added.append((target, shape))
        return added

    def _add_roof(self, canvas: Canvas, rng: Random) -> None:
        """It covers as much as the style's roofs did on average, but at least half a level."""
        for roof in (one for one in self._kinds.values() if one.kind == "roof"):
            share = min(roof.columns / 100, 1.0)
            if rng.random() < 2 * share:
                width = int(max(share, 0.5) * (self._columns - 2 * RUN_UP))
                left = rng.randint(RUN_UP, self._columns - RUN_UP - width)
                canvas.cover(roof.shape(left, _draw(roof.tops, rng), rng)._replace(width=width))
                return


def sample(
    style: Style | PathLike,
    count: int = 1,
    seed: int = 0,
    filtered: bool = True,
    columns: int = COLUMNS,
) -> list[str]:
    """The text of each level. Filtered, they are the first that the solver can finish."""
    require_number("count", count, 1, MAX_COUNT)
    require_number("columns", columns, 5 * RUN_UP, 2000)
    sampler = Sampler(open_style(style), columns)
    rng = Random(f"levels {seed}")
    levels: list[str] = []
    while len(levels) < count:
        texts = (sampler.draw(rng.getrandbits(63)).text for _ in range(PATIENCE))
        text = next(
            (one for one in texts if not filtered or solver.can_finish(build_level(one))), None
        )
        if text is None:
            raise InputError(
                f"None of {PATIENCE} levels in a row could be finished. See them with --unfiltered."
            )
        levels.append(text)
    return levels


def write_levels(levels: Sequence[str], folder: PathLike, force: bool = False) -> list[Path]:
    check_free(Path(folder), "levels", "*.txt", force=force)
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = [
        Path(folder, f"level-{number + 1:0{max(3, len(str(len(levels))))}}.txt")
        for number in range(len(levels))
    ]
    for path, text in zip(paths, levels, strict=True):
        with writing(path, durable=False) as file:
            file.write(text.encode())
    return paths
