"""A run's tables, with a row a generation: `history.csv`, `details.csv` and `race.csv`."""

import csv
import io
import os
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.runs.archive import naming, reading, writing
from neuroevo.search.progress import Champion, Generation, Validation

HISTORY = (
    "generation",
    "best",
    "mean",
    "species",
    "population",
    "evaluations",
    "frames",
    "seconds",
)
# `training` and `validation` are empty for a generation that was not validated on other episodes.
# `members` has `species:size` for each species, with spaces between them.
DETAILS = ("generation", "champion", "training", "validation", "nodes", "links", "members")
# Only a race has this one. After the generation, it has the fields of a `Standing`.
RACE = ("generation", "learner", "steps", "return")


def history_row(generation: Generation) -> tuple[Any, ...]:
    """A generation's row of `history.csv`, in the order of HISTORY."""
    return (
        generation.number,
        generation.best,
        generation.mean,
        len(generation.species) or 1,
        len(generation.fitness),
        generation.evaluations,
        generation.frames,
        f"{generation.seconds:.4f}",
    )


def validation_cells(champion: Champion | None, validation: Validation | None) -> dict[str, Any]:
    """The cells of `details.csv` that a validation decides, by column. None is an empty cell."""
    held_out = validation if validation and validation.held_out else None
    return {
        "champion": champion and champion.fitness,
        "training": held_out and held_out.training,
        "validation": held_out and held_out.fitness,
    }


def details_row(generation: Generation) -> tuple[Any, ...]:
    """A generation's row of `details.csv`, in the order of DETAILS."""
    return (
        generation.number,
        *validation_cells(generation.champion, generation.validation).values(),
        *generation.candidates.extent(generation.best_index),
        " ".join(f"{number}:{size}" for number, size in generation.species.items()),
    )


class Table:
    """A CSV file with a row for each generation.

    New rows are appended to `waiting`. They go to the disk just before a checkpoint is written.
    """

    def __init__(self, path: Path, columns: tuple[str, ...]) -> None:
        self.path = path
        self.columns = columns
        self.waiting: list[tuple[Any, ...]] = []

    def flush(self) -> None:
        """Appends the waiting rows to the file, and waits until they are on the disk."""
        with naming(self.path), self.path.open("ab") as file:
            file.write(_encode(self.waiting))
            self.waiting = []
            file.flush()
            os.fsync(file.fileno())

    def create(self) -> None:
        """Writes the file with only its header."""
        self._replace([])

    def rows(self, generations: int | None = None) -> list[list[str]]:
        """The first `generations` rows, or all finished ones: a kill can cut the last short."""
        with reading(self.path, "a run's table"):
            text = self.path.read_text("utf-8-sig")
            header, *rows = csv.reader(text[: text.rfind("\n")].splitlines())
            rows = [row for row in rows if row][:generations]
            if tuple(header) != self.columns or any(len(row) != len(header) for row in rows):
                raise ValueError("its columns have been changed")
            if [int(row[0]) for row in rows] != list(range(1, (generations or len(rows)) + 1)):
                raise ValueError("generations are missing from it")
            return rows

    def rewind(self, generations: int) -> None:
        """Cuts the file back to its first `generations` rows."""
        self._replace(self.rows(generations))

    def amend_last_row(self, cells: dict[str, Any]) -> None:
        """Replaces some cells of the file's last row, by column."""
        *rows, last = self.rows()
        amended = dict(zip(self.columns, last, strict=True)) | cells
        self._replace([*rows, amended.values()])

    def numbers(self, *columns: str) -> list[np.ndarray]:
        """Some columns as floats, with NaN for an empty cell."""
        rows = self.rows()
        with reading(self.path, "a run's table"):
            places = [self.columns.index(column) for column in columns]
            return [np.array([float(row[place] or "nan") for row in rows]) for place in places]

    def totals(self, *columns: str) -> list[float]:
        """The last row of columns that are running totals, or zeros if there is no row yet."""
        return [float(column[-1]) if len(column) else 0.0 for column in self.numbers(*columns)]

    def _replace(self, rows: list[Any]) -> None:
        with writing(self.path) as file:
            file.write(_encode([self.columns, *rows]))


def _encode(rows: list[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
