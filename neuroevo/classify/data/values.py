"""Reads a sheet's columns as numbers or as words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from neuroevo.classify.data.cells import GAPS_AMONG_NUMBERS, is_gap, readings
from neuroevo.classify.data.dataset import tidy
from neuroevo.classify.data.sheets import Sheet

FEW_LEVELS = 12  # as in 2, 3, 4 and "5 or more"
MANY_WORDS, WORDY_SHARE = 10, 0.2  # as in ticket codes, many of which are only digits
LISTED_CELLS = 3


def holds_words(cells: Sequence[str]) -> bool:
    """A few words among numbers are not categories, but slips that have to be reported."""
    counts = Counter(cells)
    for cell in [one for one in counts if is_gap(one)]:
        del counts[cell]
    words = {cell: count for cell, count in counts.items() if not readings(cell)}
    if len(words) == len(counts):
        return bool(words)
    words = {cell: words[cell] for cell in words if cell.casefold() not in GAPS_AMONG_NUMBERS}
    share = sum(words.values()) / counts.total()
    are_levels = len(counts) <= FEW_LEVELS and min(words.values(), default=0) > 1
    return share > 0.5 or are_levels or (len(words) >= MANY_WORDS and share > WORDY_SHARE)


def read_words(cells: Sequence[str]) -> np.ndarray:
    """Objects, with an empty string for a gap."""
    words = {cell: "" if is_gap(cell) else tidy(cell) for cell in set(cells)}
    return np.array([words[cell] for cell in cells], object)


def read_numbers(sheet: Sheet, columns: Sequence[int], mark: str | None) -> dict[int, np.ndarray]:
    """float64, with NaN for a gap. `mark` parts decimals unless the table shows which does."""
    distinct = {column: list(dict.fromkeys(sheet.columns[column])) for column in columns}
    mark, numbers = _decimal_mark(sheet, distinct, mark), {}
    for column, cells in distinct.items():
        values = {cell: readings(cell).get(mark, np.nan) for cell in cells}
        strays = [
            one for one in cells if not readings(one) and one.casefold() not in GAPS_AMONG_NUMBERS
        ]
        if strays:
            shown = ", ".join(f"'{one:.30}'" for one in strays[:LISTED_CELLS])
            name = sheet.header[column]
            sheet.fault(
                column,
                strays,
                f"{shown} should be a number. Correct that, leave the column out with "
                f"--ignore '{name}', or give --set 'categories={name}'.",
            )
        numbers[column] = np.array([values[cell] for cell in sheet.columns[column]])
    return numbers


def _decimal_mark(sheet: Sheet, distinct: dict[int, list[str]], otherwise: str | None) -> str:
    shown: dict[str, list[tuple[int, str]]] = {}  # the cells that allow only this mark
    doubtful: list[tuple[int, str]] = []
    for column, cells in distinct.items():
        for cell in cells:
            if len(found := readings(cell)) == 1:
                shown.setdefault(next(iter(found)), []).append((column, cell))
            elif len(set(found.values())) > 1:
                doubtful.append((column, cell))
    if len(shown) > 1:
        column, cell = min(shown.values(), key=len)[0]
        sheet.fault(column, [cell], "the table has both decimal points and commas. Use one.")
    if shown or otherwise:
        return next(iter(shown or otherwise or ""))
    # Where commas part the cells, a point is a decimal point.
    for column, cell in [one for one in doubtful if sheet.delimiter != "," or "," in one[1]][:1]:
        sheet.fault(
            column,
            [cell],
            f"{cell} may have decimals or thousands. Say which mark parts decimals, with "
            "--set decimal=point or --set decimal=comma, or save it without thousands separators.",
        )
    return "."
