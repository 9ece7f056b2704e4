"""CSV tables as spreadsheets save them: a row an example, with one column of labels."""

import csv
import io
import itertools
import logging
import re
import statistics
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import clevercsv
import numpy as np

from neuroevo.classify.data.dataset import Dataset, Intake, check_size, labelled, tidy
from neuroevo.classify.settings import ClassifierSettings
from neuroevo.runs.archive import reading
from neuroevo_envs.errors import InputError, read_text, suggest

log = logging.getLogger(__name__)

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
MAX_TABLE_BYTES = 512 * 1024**2
SAMPLE_LINES = 30
LABEL_NAMES = ("label", "labels", "class", "target", "category", "y")
ROW_NAMES = ("id", "index", "#")  # in a sorted table these give the label away

_NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # 1,234 may be 1234


class Table(NamedTuple):
    path: Path
    delimiter: str
    header: list[str]
    lines: list[int]  # of each row, in the file
    rows: list[list[str]]

    def find(self, name: str) -> int:
        names = [one.casefold() for one in self.header]
        if tidy(name) not in self.header and names.count(tidy(name).casefold()) != 1:
            raise InputError(f"{self.path} has no column '{name}'. {suggest(name, self.header)}")
        return (
            self.header.index(tidy(name))
            if tidy(name) in self.header
            else names.index(tidy(name).casefold())
        )

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def fault(self, column: int, cell: str, cause: str) -> InputError:
        line = self.lines[self.cells(column).index(cell)]
        return InputError(f"{self.path}, line {line}, column '{self.header[column]}': {cause}")


def read_table(path: Path, settings: ClassifierSettings, like: Intake | None) -> Dataset:
    table = _parse(path)
    if like and like.label:
        label, columns = table.find(like.label), [table.find(name) for name in like.columns]
    else:
        ignored = {table.find(name) for name in settings.ignore}
        for column, name in enumerate(table.header):
            if name.casefold() in ROW_NAMES and len(set(table.cells(column))) == len(table.rows):
                log.info("%s: left out the column '%s', which only names the rows.", path, name)
                ignored.add(column)
        label = table.find(settings.label) if settings.label else _label_column(table, ignored)
        columns = sorted(set(range(len(table.header))) - ignored - {label})
    x, names = _numbers(table, columns), [table.header[column] for column in columns]
    intake = Intake(shape=(len(columns),), columns=names, label=table.header[label])
    return labelled(str(path), intake, [(x, _labels(table, label))])


def read_rows(path: Path, intake: Intake) -> tuple[list[int], np.ndarray]:
    """The line and the values of each row of a table that needs no labels."""
    if not intake.columns:
        raise InputError(f"The model was not trained on a table, so it cannot read {path}.")
    table = _parse(path)
    return table.lines, _numbers(table, [table.find(name) for name in intake.columns])


def _parse(path: Path) -> Table:
    text = read_text(path, MAX_TABLE_BYTES)
    if "\0" in text:
        raise InputError(f"{path} holds a NUL character, so it is not plain text. Save it as CSV.")
    with reading(path, "a table", "Save it as CSV again."):
        lines = (line for line in io.StringIO(text, None) if line.strip(",;|\t\n "))
        sample = "".join(
            line[:500].rstrip() + "\n" for line in itertools.islice(lines, SAMPLE_LINES)
        )
        dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|") if sample else None
        if dialect is None or not dialect.delimiter:
            raise InputError(f"{path} has no columns. Part them by commas, semicolons or tabs.")
        records = list(_records(path, text, dialect.delimiter))
    # A title fills fewer cells than the table does. A header may leave one corner empty.
    widths = [sum(map(bool, row)) for _, row in records[:SAMPLE_LINES]]
    usual = max(statistics.multimode(widths[len(widths) // 2 :]))
    first = next(at for at, width in enumerate(widths) if width >= min(usual, max(2, usual - 1)))
    (line, header), *body = records[first:]
    if first:
        log.info("%s: the table begins at line %d, below a title.", path, line)
    if not body:
        raise InputError(f"{path} has no rows below its header, line {line}.")
    numbers = [name for name in header if _NUMBER.fullmatch(name)]
    is_numbered = len(numbers) > 2 and all(
        _value(b) - _value(a) == 1 for a, b in itertools.pairwise(numbers)
    )
    is_named = is_numbered or any(name.casefold() in LABEL_NAMES for name in header)
    if len(numbers) >= max(1, len(header) - 1) and not is_named:
        raise InputError(f"{path}, line {line}: this looks like data. Add a line of column names.")
    return _without_nameless_columns(_filled(Table(path, dialect.delimiter, header, [], []), body))


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Rows that hold anything, without the empty cells at their ends."""
    reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
    known: dict[str, str] = {}  # cells repeat, and one string for each saves much memory
    for row in reader:
        cells = [known.setdefault(cell, cell.strip()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _without_nameless_columns(table: Table) -> Table:
    """The first may hold row names, as pandas and R write them. Any other must be empty."""
    if all(table.header):
        return table
    for column, name in enumerate(table.header):
        if not name and any(table.cells(column)):
            if column or len(set(table.cells(0))) < len(table.rows):
                raise InputError(
                    f"{table.path}: column {column + 1} has no name. Name it, or remove it."
                )
            log.info("%s: left out the first column, which only names the rows.", table.path)
    named = [column for column, name in enumerate(table.header) if name]
    header, *rows = ([row[column] for column in named] for row in (table.header, *table.rows))
    return table._replace(header=header, rows=rows)


def _filled(table: Table, body: list[tuple[int, list[str]]]) -> Table:
    header = [tidy(name) for name in table.header]
    names = [name for name in header if name]
    if len(set(names)) < len(names):
        twice = next(a for a, b in itertools.pairwise(sorted(names)) if a == b)
        raise InputError(f"{table.path} has two columns called '{twice}'. Rename one.")
    check_size(table.path, len(body), len(header))
    for line, row in body:
        if len(row) > len(header):
            raise InputError(
                f"{table.path}, line {line}: the row has {len(row)} cells, but the header has "
                f"{len(header)}. Put quotes round a cell that holds a '{table.delimiter}'."
            )
        row += [""] * (len(header) - len(row))
    return table._replace(
        header=header, lines=[line for line, _ in body], rows=[row for _, row in body]
    )


def _label_column(table: Table, ignored: set[int]) -> int:
    columns = [column for column in range(len(table.header)) if column not in ignored]
    named = [one for one in columns if table.header[one].casefold() in LABEL_NAMES[:-1]]
    wordy = [one for one in columns if not _NUMBER.fullmatch(table.rows[0][one] or "0")]
    last = [one for one in columns[-1:] if table.header[one].casefold() == LABEL_NAMES[-1]]
    if len(found := named or wordy or last) != 1:
        raise InputError(
            f"{table.path}: cannot tell which column holds the labels. Name it with --label. "
            + suggest("", [table.header[one] for one in found or columns])
        )
    if not named:
        log.info("%s: the labels are in the column '%s'.", table.path, table.header[found[0]])
    return found[0]


def _labels(table: Table, column: int) -> list[str]:
    cells, spellings = table.cells(column), dict[object, str]()
    for cell in dict.fromkeys(cells):
        if not cell:
            raise table.fault(column, cell, "the label is missing. Fill it in, or remove the row.")
        if "\n" in cell:
            raise table.fault(column, cell, "a quote runs on over several rows. Close it.")
        meaning = _meaning(cell)
        if tidy(spellings.setdefault(meaning, cell)) != tidy(cell):
            cause = (
                f"'{cell}' may or may not be the class '{spellings[meaning]}'. Spell them alike."
            )
            raise table.fault(column, cell, cause)
    return cells


def _meaning(label: str) -> object:
    """What is left of a label without the slips of typing."""
    if _NUMBER.fullmatch(label):
        return _value(label)
    plain = unicodedata.normalize("NFKC", label)
    # Single letters of either case are classes of their own in handwriting.
    return plain.casefold().rstrip(".") if plain[1:] else plain


def _numbers(table: Table, columns: list[int]) -> np.ndarray:
    check_size(table.path, len(table.rows), len(columns))
    x = np.empty((len(table.rows), len(columns)), np.float32)
    marked: dict[str, dict[str, int]] = {".": {}, ",": {}}  # the cells with each mark, and where
    for place, column in enumerate(columns):
        cells, values = table.cells(column), {}
        for cell in dict.fromkeys(cells):
            if not _NUMBER.fullmatch(cell) or not abs(_value(cell)) < 1e30:
                cause = f"'{cell:.40}' is not a plain number." if cell else "the cell is empty."
                fix = f"Correct it, or leave the column out with --ignore '{table.header[column]}'."
                raise table.fault(column, cell, f"{cause} {fix}")
            values[cell] = _value(cell)
            for mark in marked.keys() & set(cell):
                marked[mark][cell] = column
        x[:, place] = [values[cell] for cell in cells]
    _check_marks(table, marked)
    return x


def _check_marks(table: Table, marked: dict[str, dict[str, int]]) -> None:
    """Every point or comma was read as a decimal mark. Refuse if some may part thousands."""
    sure = {mark for mark, cells in marked.items() if not all(map(_GROUPED.fullmatch, cells))}
    for mark in marked.keys() - (sure or {"," if table.delimiter == ";" else "."}):
        for cell, column in marked[mark].items():
            cause = f"the '{mark}' in {cell} may part decimals or thousands."
            raise table.fault(column, cell, f"{cause} Save numbers without thousands separators.")
    if len(sure) > 1:
        cell, column = next(iter(min(marked.values(), key=len).items()))
        raise table.fault(column, cell, "the table has both decimal points and commas. Use one.")


def _value(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))
