"""Saves the levels that evolved in a run, and draws some from early to late."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pygame

from neuroevo.meta.levels.sampling import write_levels
from neuroevo.runs import archive
from neuroevo.runs.folder import Run
from neuroevo.runs.outputs import check_free
from neuroevo.search.level_population import LevelPopulation
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen, as_png
from neuroevo.view.replay.story import counted
from neuroevo_envs.errors import InputError
from neuroevo_envs.platformer import edits
from neuroevo_envs.platformer.drawing import draw_map
from neuroevo_envs.platformer.world import TILE, Level

SHEET = "evolution.png"
SHEET_ROWS = 4
ACROSS = 2
GAP = 10
TITLE = 34
CAPTION = 22
SHOWN_COLUMNS = edits.GOAL + 3


class Evolved(NamedTuple):
    level: Level
    edits: int
    win_rate: float | None  # of the player in training; None if it has not played it yet


def save_evolved(
    path: Path, out: Path, count: int, generation: int | None, force: bool
) -> tuple[int, list[Path]]:
    """(the generation, the files)"""
    run = Run.open(path)
    check_free(out, "levels", "*.txt", SHEET, force=force)
    saved = {
        one: part.file(one) for part in (run.past, run.checkpoints) for one in part.generations()
    }
    nearest = min(saved, key=lambda one: abs(one - (generation or max(saved))), default=0)
    if not (saved and (chosen := _read(saved[nearest], run, count))):
        raise InputError(
            f"{path} has no evolved levels. They come with training on the platformer's `endless`, "
            "or on ten levels or more."
        )
    earlier = sorted(one for one in saved if one <= nearest)
    # Levels change fastest early on.
    wanted = np.geomspace(earlier[0], nearest, SHEET_ROWS)
    shown = sorted({earlier[np.abs(np.log(earlier / one)).argmin()] for one in wanted})
    files = write_levels([edits.text(one.level.characters) for one in chosen], out, force)
    _draw({one: _read(saved[one], run, ACROSS) for one in shown}, out / SHEET)
    return nearest, files


def _read(file: Path, run: Run, count: int) -> list[Evolved]:
    """Those that the player wins about as often as it loses come first."""
    population = LevelPopulation(run.read_settings().evolved_levels)
    with archive.reading(file, "a checkpoint"):
        if "genomes" in (state := archive.load(file, "checkpoint").get("objective", {})):
            population.restore(state)
        records = population.records
        rates = population.win_rates
        order = np.lexsort((-population.fitness, records["plays"] < 4))[:count]
        return [
            Evolved(
                edits.build(population.genomes[slot]),
                int(records["edits"][slot]),
                float(rates[slot]) if records["plays"][slot] else None,
            )
            for slot in order
        ]


def _draw(rows: dict[int, list[Evolved]], path: Path) -> None:
    width, height = SHOWN_COLUMNS * TILE, edits.ROWS * TILE
    step = TITLE + height + CAPTION
    pen = Pen(pygame.Surface((ACROSS * (width + GAP) + GAP, len(rows) * step + GAP)))
    pen.clear()
    for row, (generation, levels) in enumerate(rows.items()):
        top = row * step + TITLE
        pen.write(f"Generation {generation:,}", 18, style.ACCENT, True, bottomleft=(GAP, top - 4))
        for column, (level, count, rate) in enumerate(levels):
            area = pygame.FRect(GAP + column * (width + GAP), top, width, height)
            pen.picture(draw_map(level, 0, SHOWN_COLUMNS), area)
            played = "Not played yet." if rate is None else f"The player wins about {rate:.0%}."
            words = f"{counted(count, 'edit')}. {played}"
            pen.write(words, 14, style.DIM, topleft=(area.left, area.bottom + 3))
    with archive.writing(path) as file:
        file.write(as_png(pen.surface))
