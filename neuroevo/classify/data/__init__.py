"""Reads labelled data in each of the forms that people keep it in."""

from pathlib import Path

import numpy as np

from neuroevo.classify.data.arrays import find_idx_files, read_idx_folder, read_npz
from neuroevo.classify.data.dataset import Dataset, Intake, labelled
from neuroevo.classify.data.folders import read_folder
from neuroevo.classify.data.pictures import conform
from neuroevo.classify.data.tables import TABLE_SUFFIXES, read_table
from neuroevo.classify.settings import ClassifierSettings
from neuroevo.runs.archive import PathLike
from neuroevo_envs.errors import InputError

DIGITS = "scikit-learn's digits"


def read_data(
    source: PathLike | None, settings: ClassifierSettings, like: Intake | None = None
) -> Dataset:
    """With `like`, the examples come out as a model with that intake takes them."""
    data = _digits() if source is None else _read(Path(source), settings, like)
    if like is None or data.intake.shape == like.shape:
        return data
    if not (like.is_image and data.intake.is_image):
        raise InputError(
            f"{data.name} has examples of {data.intake}, but the model takes {like}. "
            "Give data of the kind that it was trained on."
        )
    train, test = (
        None if part is None else part._replace(x=conform(part.x, like))
        for part in (data.train, data.test)
    )
    assert train is not None
    return data._replace(train=train, test=test, intake=like)


def _read(path: Path, settings: ClassifierSettings, like: Intake | None) -> Dataset:
    if not path.exists():
        raise InputError(f"There is no data at {path}. Check the path.")
    if path.is_dir():
        idx_files = find_idx_files(path)
        return (
            read_idx_folder(path, idx_files, like)
            if idx_files
            else read_folder(path, settings, like)
        )
    if path.suffix.lower() == ".npz":
        return read_npz(path, settings.image_shape, like)
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_table(path, settings, like)
    raise InputError(
        f"Cannot read {path} as data. Give a folder with a subfolder for each class, a folder of "
        "IDX files, an .npz file or a table that ends in .csv, .tsv, .txt or .data."
    )


def _digits() -> Dataset:
    from sklearn.datasets import load_digits

    digits = load_digits()
    # Rounded to bytes, so that one saved as a picture is the very same input.
    pixels = (np.round(digits.images[..., None] * 255 / 16).astype(np.float32)) / 255
    return labelled(DIGITS, Intake(shape=(8, 8, 1)), [(pixels, digits.target)])
