"""Tables as people have them: a row an example, with one column of labels."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.classify.data.arrays import as_pictures
from neuroevo.classify.data.cells import is_gap
from neuroevo.classify.data.dataset import Dataset, Intake, labelled
from neuroevo.classify.data.encoding import as_categories, encode, fit_encoding
from neuroevo.classify.data.roles import check_labels, find_label, only_names_rows
from neuroevo.classify.data.sheets import Sheet, name_lines, read_sheet
from neuroevo.classify.data.values import holds_words, read_numbers, read_words
from neuroevo.classify.settings import ClassifierSettings
from neuroevo_envs.errors import InputError

log = logging.getLogger(__name__)

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".dat", ".tab", ".test")
_MARKS = {None: None, "point": ".", "comma": ","}


def read_table(path: Path, settings: ClassifierSettings, like: Intake | None) -> Dataset:
    """Without `like`, the examples have no inputs until `fitted_on` encodes the columns."""
    like = like if like and like.label else None
    sheet = read_sheet(path, settings.header, like)
    if like and like.label:
        label, values = sheet.find(like.label), _known_values(sheet, settings, like)
    else:
        label, columns = _choose_columns(sheet, settings)
        forced = _found(sheet, settings.categories)
        words = {one for one in columns if one in forced or holds_words(sheet.columns[one])}
        values = _values(sheet, columns, set() if settings.image_shape else words, settings)
    if label is not None:
        check_labels(sheet, label)
    sheet.raise_problems()
    assert label is not None
    labels, kept = np.array(sheet.columns[label]), _labelled_rows(sheet, label)
    values = [one[kept] for one in values]
    intake = like or Intake(
        shape=(len(values),),
        columns=[sheet.header[one] for one in columns],
        label=sheet.header[label],
        header=sheet.header,
    )
    if settings.image_shape and not (like and not like.is_image):
        x, intake = as_pictures(path, np.column_stack(values), settings.image_shape, intake, like)
        return labelled(str(path), intake, [(x, labels[kept])])
    data = labelled(str(path), intake, [(np.zeros((len(values[0]), 0)), labels[kept])])
    data = data._replace(columns=values)
    if like:
        return data._replace(train=data.train._replace(x=_encoded(path, values, like)))
    return data


def fitted_on(data: Dataset, rows: np.ndarray) -> Dataset:
    """With the categories, and the values that fill gaps, taken from these rows alone."""
    encodings = [fit_encoding(values[rows]) for values in data.columns]
    x = encode(data.name, data.columns, encodings)
    intake = data.intake.model_copy(update={"encodings": encodings, "shape": x.shape[1:]})
    return data._replace(train=data.train._replace(x=x), intake=intake)


def announce_encodings(data: Dataset) -> None:
    named = list(zip(data.intake.columns, data.intake.encodings, strict=False))
    if wordy := [f"'{name}' ({len(one.categories)})" for name, one in named if one.categories]:
        log.info("Words are categories in: %.400s.", ", ".join(wordy))
    _announce_gaps(data.name, data.columns, data.intake)


def read_rows(
    path: Path, settings: ClassifierSettings, intake: Intake
) -> tuple[list[int], np.ndarray]:
    """The line and the inputs of each row of a table that needs no labels."""
    if not intake.columns:
        raise InputError(f"The model was not trained on a table, so it cannot read {path}.")
    sheet = read_sheet(path, None, intake)
    values = _known_values(sheet, settings, intake)
    sheet.raise_problems()
    if intake.is_image:
        return sheet.lines, as_pictures(
            path, np.column_stack(values), intake.shape, intake, intake
        )[0]
    return sheet.lines, _encoded(path, values, intake)


def encode_rows(rows: Any, intake: Intake) -> np.ndarray:
    """From an array with a value for each of the model's columns."""
    cells = np.asarray(rows, object)
    if cells.shape[1:] != (len(intake.columns),):
        raise InputError(
            f"The model takes rows of {', '.join(intake.columns):.300}, not {cells.shape}."
        )
    values = [
        read_words(["" if cell is None else str(cell) for cell in column])
        if one.categories
        else column.astype(float)
        for column, one in zip(cells.T, intake.encodings, strict=True)
    ]
    return encode("The array", values, intake.encodings)


def _choose_columns(sheet: Sheet, settings: ClassifierSettings) -> tuple[int | None, list[int]]:
    """(the labels, the features)"""
    ignored, kept = _found(sheet, settings.ignore), _found(sheet, settings.keep)
    columns = [one for one in range(len(sheet.header)) if one not in ignored]
    label = sheet.find(settings.label) if settings.label else find_label(sheet, columns)
    labels, features = () if label is None else sheet.columns[label], []
    if label is not None:
        log.info("%s: the labels are in the column '%s'.", sheet.path, sheet.header[label])
    for column in (one for one in columns if one != label):
        name = sheet.header[column]
        if column not in kept and only_names_rows(name, sheet.columns[column], labels):
            log.info(
                "%s: left out the column '%s', which only numbers or names the rows.%s",
                *(sheet.path, name, name and f" To learn from it, give --set 'keep={name}'."),
            )
        elif name:
            features.append(column)
        else:
            sheet.problems.append(f"Column {column + 1} has no name. Name it, or remove it.")
    if not features:
        sheet.problems.append("There is no column to learn from beside the labels.")
    if (
        settings.image_shape
        and math.prod(settings.image_shape) != len(features)
        and label is not None
    ):
        sheet.problems.append(
            f"image_shape is {settings.image_shape}, but a row has {len(features):,} values."
        )
    return label, features


def _found(sheet: Sheet, names: Sequence[str]) -> set[int | None]:
    return set(map(sheet.find, names))


def _values(
    sheet: Sheet, columns: Sequence[int], words: set[int], settings: ClassifierSettings
) -> list[np.ndarray]:
    numeric = [one for one in columns if one not in words]
    numbers = read_numbers(sheet, numeric, _MARKS[settings.decimal])
    return [numbers[one] if one in numbers else read_words(sheet.columns[one]) for one in columns]


def _known_values(sheet: Sheet, settings: ClassifierSettings, like: Intake) -> list[np.ndarray]:
    found = [sheet.find(name) for name in like.columns]
    pairs = zip(found, like.encodings, strict=False)
    words = {column for column, one in pairs if one.categories and column is not None}
    return _values(sheet, [one for one in found if one is not None], words, settings)


def _labelled_rows(sheet: Sheet, label: int) -> np.ndarray:
    gaps = set(filter(is_gap, set(sheet.columns[label])))
    kept = np.array([cell not in gaps for cell in sheet.columns[label]])
    if not kept.any():
        raise InputError(f"{sheet.path}: the column '{sheet.header[label]}' has no labels.")
    if gaps:
        lines = name_lines(np.array(sheet.lines)[~kept].tolist())
        log.warning("%s: left out the rows with no label: %s.", sheet.path, lines)
    return kept


def _encoded(path: Path, values: Sequence[np.ndarray], intake: Intake) -> np.ndarray:
    unseen = [
        f"'{word:.30}' in '{name}'"
        for name, column, one in zip(intake.columns, values, intake.encodings, strict=True)
        if one.categories
        for word in sorted(set(as_categories(column, one)) - set(one.categories))[:3]
    ]
    if unseen:
        log.info("%s: the model does not know, and so ignores, %.300s.", path, ", ".join(unseen))
    _announce_gaps(path, values, intake)
    return encode(path, values, intake.encodings)


def _announce_gaps(source: object, values: Sequence[np.ndarray], intake: Intake) -> None:
    filled = []
    for name, column, one in zip(intake.columns, values, intake.encodings, strict=False):
        count = np.sum(column == "" if one.categories else np.isnan(column))
        if count and one.fill is None:
            raise InputError(
                f"{source}: the column '{name}' has gaps, and this model stores nothing to fill "
                "them with. Fill them in, or train again."
            )
        if count:
            fill = f"'{one.fill}'" if one.categories else f"{one.fill:g}"
            filled.append(f"{count:,} in '{name}' with {fill}")
    if filled:
        log.info("%s: filled gaps from the training split: %.400s.", source, ", ".join(filled))
