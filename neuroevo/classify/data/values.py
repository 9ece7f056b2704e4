"""Reads a sheet's columns as numbers, as dates or as words."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal

import numpy as np

from neuroevo.classify.data.cells import GAPS_AMONG_NUMBERS, is_gap, readings
from neuroevo.classify.data.dataset import tidy
from neuroevo.classify.data.dates import DAY_FIRST, MONTH_FIRST, possible_orders, read_date
from neuroevo.classify.data.sheets import Sheet

log = logging.getLogger(__name__)

FEW_LEVELS = 12  # as in 2, 3, 4 and "5 or more"
MANY_WORDS, WORDY_SHARE = 10, 0.2  # as in ticket codes, many of which are only digits
LISTED_CELLS = 3
SAMPLED_DATES = 200
DATED_SHARE = 0.8  # of a column's different cells; the rest are then slips
MARK_NAMES = {".": "point", ",": "comma"}

Kind = Literal["numbers", "dates", "words"]


def kind_of(cells: Sequence[str]) -> Kind:
    """What a column holds. A few words among numbers are slips, which have to be reported."""
    counts = Counter(cells)
    for cell in [one for one in counts if is_gap(one)]:
        del counts[cell]
    if len(counts) == 1 and counts.total() < len(cells):
        return "words"  # a tick box, even if its tick is a 1
    words = {cell: count for cell, count in counts.items() if not readings(cell)}
    has_numbers = len(words) < len(counts)
    proper = [cell for cell in words if cell.casefold() not in GAPS_AMONG_NUMBERS]
    sample = proper[:: len(proper) // SAMPLED_DATES + 1]
    dated = sum(read_date(cell) is not None for cell in sample)
    if 2 * len(words) > len(counts) and sample and dated >= DATED_SHARE * len(sample):
        return "dates"
    if not has_numbers:
        return "words" if words else "numbers"
    uses = [words[cell] for cell in proper]
    share = sum(uses) / counts.total()
    are_levels = len(counts) <= FEW_LEVELS and min(uses, default=0) > 1
    are_codes = len(proper) >= MANY_WORDS and share > WORDY_SHARE
    return "words" if share > 0.5 or are_levels or are_codes else "numbers"


def read_words(cells: Sequence[str]) -> np.ndarray:
    """An array of objects. A blank or `NA` stays as it is, since it may well mean something."""
    words = {cell: tidy(cell) for cell in set(cells)}
    return np.array([words[cell] for cell in cells], object)


def read_values(
    sheet: Sheet, kinds: Mapping[int, Kind], decimal: str | None, dates: str | None
) -> dict[int, np.ndarray]:
    """Each column as words, as float64 with NaN for a gap, or as datetime64 with NaT.

    `decimal` and `dates` say how to read cells such as 1,250 and 1/2/2024, unless other cells show
    it. What was settled is noted in the sheet.
    """
    distinct = {
        kind: {at: list(dict.fromkeys(sheet.columns[at])) for at in kinds if kinds[at] == kind}
        for kind in ("numbers", "dates")
    }
    sheet.decimal = _decimal_mark(sheet, distinct["numbers"], decimal)
    sheet.dates = _date_order(sheet, distinct["dates"], dates)
    mark = "," if sheet.decimal == "comma" else "."
    values = {at: read_words(sheet.columns[at]) for at in kinds if kinds[at] == "words"}
    for column, cells in distinct["numbers"].items():
        numbers = {one: found.get(mark, np.nan) for one in cells if (found := readings(one))}
        _report_strays(sheet, column, [one for one in cells if one not in numbers], "a number")
        values[column] = np.array([numbers.get(cell, np.nan) for cell in sheet.columns[column]])
    for column, cells in distinct["dates"].items():
        moments = {cell: read_date(cell, sheet.dates) for cell in cells}
        _report_strays(sheet, column, [one for one in cells if not moments[one]], "a date")
        values[column] = np.array([moments[cell] for cell in sheet.columns[column]], "M8[ms]")
    return values


def _report_strays(sheet: Sheet, column: int, unread: Sequence[str], expected: str) -> None:
    if strays := [one for one in unread if one.casefold() not in GAPS_AMONG_NUMBERS]:
        shown = ", ".join(f"'{one:.30}'" for one in strays[:LISTED_CELLS])
        name = sheet.header[column]
        sheet.fault(
            column,
            strays,
            f"{shown} should be {expected}. Correct that, or train with --ignore '{name}' or with "
            f"--set 'categories={name}'.",
        )


def _possible_marks(cell: str) -> list[str]:
    found = readings(cell)
    matters = len(found) == 1 or len(set(found.values())) > 1
    return [MARK_NAMES[mark] for mark in found] if matters else []


def _decimal_mark(
    sheet: Sheet, distinct: dict[int, list[str]], otherwise: str | None
) -> str | None:
    shown, doubtful = _evidence(distinct, _possible_marks)
    if len(shown) > 1:
        column, cell = min(shown.values(), key=len)[0]
        sheet.fault(column, [cell], "the table has both decimal points and commas. Use one.")
    if shown or not doubtful:
        return next(iter(shown), otherwise)
    if otherwise:
        cell = doubtful[0][1]
        value = readings(cell)["," if otherwise == "comma" else "."]
        other = "point" if otherwise == "comma" else "comma"
        log.info(
            "%s: %s is read as %.15g. If not, give --set decimal=%s.",
            sheet.path,
            cell,
            value,
            other,
        )
        return otherwise
    # Where commas part the cells, a point is a decimal point.
    for column, cell in [one for one in doubtful if sheet.delimiter != "," or "," in one[1]][:1]:
        sheet.fault(
            column,
            [cell],
            f"{cell} may have decimals or thousands. Say which mark parts decimals, with "
            "--set decimal=point or --set decimal=comma, or save it without thousands separators.",
        )
    return "point"


def _date_order(sheet: Sheet, distinct: dict[int, list[str]], otherwise: str | None) -> str | None:
    shown, doubtful = _evidence(distinct, possible_orders)
    if len(shown) > 1:
        column, cell = min(shown.values(), key=len)[0]
        sheet.fault(column, [cell], "some dates have the day first, and some the month. Use one.")
    if shown or not doubtful:
        return next(iter(shown), otherwise)
    column, cell = doubtful[0]
    if otherwise:
        other = MONTH_FIRST if otherwise == DAY_FIRST else DAY_FIRST
        log.info(
            "%s: %s is read %s. If not, give --set dates=%s.", sheet.path, cell, otherwise, other
        )
    else:
        sheet.fault(
            column,
            [cell],
            f"{cell} may have the day or the month first. Say which, with "
            f"--set dates={DAY_FIRST} or --set dates={MONTH_FIRST}.",
        )
    return otherwise


def _evidence(
    distinct: dict[int, list[str]], possible: Callable[[str], Collection[str]]
) -> tuple[dict[str, list[tuple[int, str]]], list[tuple[int, str]]]:
    """(for each convention, the cells that allow only it; the cells that allow either)"""
    shown: dict[str, list[tuple[int, str]]] = {}
    doubtful = []
    for column, cells in distinct.items():
        for cell in cells:
            if len(conventions := possible(cell)) == 1:
                shown.setdefault(next(iter(conventions)), []).append((column, cell))
            elif conventions:
                doubtful.append((column, cell))
    return shown, doubtful
