"""A run's two tables, with a row a generation: `history.csv` and `details.csv`."""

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
# Two are empty where nobody was validated. `members` is `species:size`, space-separated.
DETAILS = ("generation", "champion", "training", "validation", "nodes", "links", "members")


def history_row(generation: Generation) -> tuple[Any, ...]:
    return (
        *(generation.number, generation.best, generation.mean, len(generation.species) or 1),
        *(len(generation.fitness), generation.evaluations, generation.frames),
        f"{generation.seconds:.4f}",
    )


def validation_cells(champion: Champion | None, validation: Validation | None) -> dict[str, Any]:
    held_out = validation if validation and validation.held_out else None
    return {
        "champion": champion and champion.fitness,
        "training": held_out and held_out.training,
        "validation": held_out and held_out.fitness,
    }


def details_row(generation: Generation) -> tuple[Any, ...]:
    return (
        generation.number,
        *validation_cells(generation.champion, generation.validation).values(),
        *generation.candidates.extent(generation.best_index),
        " ".join(f"{number}:{size}" for number, size in generation.species.items()),
    )


class Table:
    """Rows wait in memory until a checkpoint is written, and go to disk just before it."""

    def __init__(self, path: Path, columns: tuple[str, ...]) -> None:
        self.path = path
        self.columns = columns
        self.waiting: list[tuple[Any, ...]] = []

    def flush(self) -> None:
        with naming(self.path), self.path.open("ab") as file:
            file.write(_encode(self.waiting))
            self.waiting = []
            file.flush()
            os.fsync(file.fileno())

    def create(self) -> None:
        self._replace([])

    def rows(self, generations: int | None = None) -> list[list[str]]:
        """The first `generations` rows, or all whole ones: a kill can leave the last unfinished."""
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
        self._replace(self.rows(generations))

    def amend_last_row(self, cells: dict[str, Any]) -> None:
        *rows, last = self.rows()
        self._replace([*rows, (dict(zip(self.columns, last, strict=True)) | cells).values()])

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
