"""Decides what a sheet's columns are for: the labels, the features, or only naming the rows."""

import itertools
import logging
import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np

from neuroevo.classify.data.cells import is_gap, readings
from neuroevo.classify.data.dataset import tidy
from neuroevo.classify.data.sheets import LABEL_NAMES, Sheet
from neuroevo.classify.data.values import holds_words

log = logging.getLogger(__name__)

SURE_NAMES = ("label", "labels", "target")
MOST_LIKELY_CLASSES = 30  # of a column of numbers that is taken for labels without being told
FEWEST_ROWS = 10  # in fewer, any column may count up by chance
_ROW_NAME = re.compile(r"(?i:|#|index|unnamed: 0|(.*[\W_])?id)|.*[a-z]I[dD]")


def find_label(sheet: Sheet, columns: Sequence[int]) -> int | None:
    names = {column: sheet.header[column].casefold() for column in columns}
    sure = [one for one in columns if names[one] in SURE_NAMES]
    sure = sure or [one for one in columns[-1:] if names[one] in ("y", "class")]
    sure = sure or [one for one in columns[:1] if names[one] == "class"]
    wordy = [
        one for one in columns if _repeats(sheet.columns[one]) and holds_words(sheet.columns[one])
    ]
    named = [one for one in columns if names[one] in LABEL_NAMES and _repeats(sheet.columns[one])]
    ends = [*(() if wordy or named else columns[:1]), *columns[-1:]]
    likely = sure or sorted(
        {*wordy, *named, *(one for one in ends if _has_levels(sheet.columns[one]))}
    )
    if len(likely) == 1:
        return likely[0]
    choices = ", ".join(f"'{sheet.header[one]}'" for one in (likely or columns)[:20])
    sheet.problems.append(
        f"It is not clear which column holds the labels. Name it with --label: one of {choices}."
    )
    return None


def only_names_rows(name: str, cells: Sequence[str], labels: Sequence[str]) -> bool:
    """In a table that is sorted by class, such a column gives the label away."""
    distinct = len(set(cells))
    if _ROW_NAME.fullmatch(name) and distinct > 0.9 * len(cells):
        return True
    if distinct < max(len(cells), FEWEST_ROWS):
        return False
    numbers = np.array([readings(cell).get(".", np.nan) for cell in cells])
    if np.isnan(numbers).any() or (numbers % 1).any():
        return holds_words(cells)
    steps, span = np.diff(numbers), np.ptp(numbers) + 1
    counts = ((steps > 0).all() or (steps < 0).all()) and span <= 2 * len(cells)
    is_sorted = sum(1 for _ in itertools.groupby(labels)) == len(set(labels))
    return bool(span == len(cells) or counts or (is_sorted and not np.ptp(steps)))


def check_labels(sheet: Sheet, column: int) -> None:
    spellings: dict[object, str] = {}
    for cell in dict.fromkeys(sheet.columns[column]):
        if "\n" in cell:
            sheet.fault(column, [cell], "a quote runs on over several rows. Close it.")
        elif not is_gap(cell) and tidy(first := spellings.setdefault(_meaning(cell), cell)) != tidy(
            cell
        ):
            cause = f"'{cell}' may or may not be the class '{first}'. Spell them alike."
            sheet.fault(column, [cell], cause)


def _repeats(cells: Collection[str]) -> bool:
    return 1 < len(set(cells)) < len(cells)


def _has_levels(cells: Sequence[str]) -> bool:
    values = [readings(cell).get(".", 0.5) for cell in set(cells) if not is_gap(cell)]
    return 1 < len(values) <= min(MOST_LIKELY_CLASSES, len(cells) / 2) and not np.any(
        np.mod(values, 1)
    )


def _meaning(label: str) -> object:
    """What is left of a label without the slips of typing."""
    if found := readings(label):
        return min(found.values(), key=abs)
    plain = unicodedata.normalize("NFKC", label)
    # Single letters of either case are classes of their own in handwriting.
    return plain.casefold().rstrip(".") if plain[1:] else plain
