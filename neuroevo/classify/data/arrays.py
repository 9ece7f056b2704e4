"""Data that is already in arrays: MNIST-style IDX files, and `.npz`."""

import gzip
import math
import re
import struct
from pathlib import Path

import numpy as np

from neuroevo.classify.data.dataset import (
    MAX_CLASSES,
    MAX_VALUES,
    Dataset,
    Intake,
    check_size,
    labelled,
    tidy,
)
from neuroevo.classify.data.pictures import usual_background
from neuroevo.runs.archive import open_zip, read_array, reading
from neuroevo_envs.errors import InputError

_IDX_NAME = re.compile(r"(.*)(images|labels)[-._]idx[1-4][-._]ubyte(\.gz)?", re.IGNORECASE)
_UNSIGNED_BYTES = b"\0\0\x08"
_TRAINING_KEYS = (("x_train", "y_train"), ("x", "y"), ("images", "labels"))
AGAIN = "Download or save it again."


def find_idx_files(folder: Path) -> list[Path]:
    return sorted(
        one for one in folder.glob("[!.]*") if _IDX_NAME.fullmatch(one.name) and one.is_file()
    )


def read_idx_folder(folder: Path, files: list[Path]) -> Dataset:
    parts = []
    for split in ("training", "test"):
        ours = [
            one
            for one in files
            if bool(re.search("t10k|test", one.name.lower())) == (split == "test")
        ]
        if ours or split == "training":
            images, labels = (_only(folder, ours, split, kind) for kind in ("images", "labels"))
            parts.append((read_idx(images), read_idx(labels)))
    return _from_arrays(folder, parts)


def _only(folder: Path, files: list[Path], split: str, kind: str) -> Path:
    """A file beside its own gzipped copy counts once."""
    by_stem = {
        one.name.lower().removesuffix(".gz"): one for one in files if kind in one.name.lower()
    }
    if len(by_stem) != 1:
        raise InputError(f"{folder} has {len(by_stem)} IDX files of {split} {kind}. It needs one.")
    return next(iter(by_stem.values()))


def read_idx(path: Path) -> np.ndarray:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with reading(path, "an IDX file", AGAIN), opener(path, "rb") as file:
        magic = file.read(4)
        if magic[:3] != _UNSIGNED_BYTES or not 1 <= magic[3] <= 4:
            raise ValueError("it does not begin as an IDX file of bytes does")
        shape = struct.unpack(f">{magic[3]}I", file.read(4 * magic[3]))
        check_size(path, shape[0], math.prod(shape[1:]))
        size = math.prod(shape)
        if len(body := file.read(size + 1)) != size:
            fault = f"it is cut off after {len(body):,}" if len(body) < size else "it holds more"
            raise ValueError(f"its header promises {size:,} values, but {fault}")
        return np.frombuffer(body, np.uint8).reshape(shape)


def read_npz(path: Path) -> Dataset:
    with reading(path, "an .npz file", AGAIN), open_zip(path, 4 * MAX_VALUES) as archive:
        members = {name.lower().removesuffix(".npy"): name for name in archive.namelist()}
        pairs = [pair for pair in _TRAINING_KEYS if pair[0] in members][:1]
        if not pairs:
            raise InputError(
                f"{path} holds {', '.join(members):.200}. It needs x_train and y_train, or x and y."
            )
        if {"x_test", "y_test"} & members.keys():
            pairs.append(("x_test", "y_test"))
        parts = [
            (
                read_array(archive, members[x], MAX_VALUES),
                read_array(archive, members[y], MAX_VALUES),
            )
            for x, y in pairs
        ]
        names = (
            read_array(archive, members["class_names"], MAX_CLASSES)
            if "class_names" in members
            else None
        )
        return _from_arrays(path, parts, names)


def _from_arrays(
    path: Path, parts: list[tuple[np.ndarray, np.ndarray]], names: np.ndarray | None = None
) -> Dataset:
    for x, y in parts:
        if (
            not 2 <= x.ndim <= 4
            or x.dtype.kind not in "buif"
            or x.shape[1:] != parts[0][0].shape[1:]
        ):
            raise InputError(
                f"{path}: examples must be rows or pictures of numbers, all of one size."
            )
        if y.shape not in ((len(x),), (len(x), 1)):
            raise InputError(
                f"{path} has {len(x):,} examples but labels of shape {y.shape}. Give one each."
            )
        check_size(path, len(x), math.prod(x.shape[1:]))
    order = [] if names is None else [tidy(name) for name in names.astype(str)]
    if len(set(order)) != len(order):
        raise InputError(f"{path}: class_names must all differ.")
    white = _white(path, [x for x, _ in parts])
    ready = [(_as_inputs(path, x, white), _as_labels(path, y.ravel(), order)) for x, y in parts]
    first = ready[0][0]
    background = usual_background(first) if first.ndim == 4 else 255
    return labelled(str(path), Intake(shape=first.shape[1:], background=background), ready, order)


def _white(path: Path, arrays: list[np.ndarray]) -> int:
    """What stands for full brightness."""
    if arrays[0].ndim == 2:
        return 1
    low, high = min(x.min() for x in arrays), max(x.max() for x in arrays)
    if arrays[0].dtype == np.uint16 and high > 255:
        return 65535
    if low < 0 or high > 255:
        raise InputError(f"{path} has pixels from {low} to {high}. Scale them to 0..1 or 0..255.")
    return 255 if high > 1 else 1


def _as_inputs(path: Path, x: np.ndarray, white: int) -> np.ndarray:
    x = x[..., None] if x.ndim == 3 else x
    if x.ndim == 4 and x.shape[3] not in (1, 3):
        if x.shape[1] not in (1, 3):
            raise InputError(f"{path} has pictures of shape {x.shape[1:]}. Give 1 or 3 channels.")
        x = x.transpose(0, 2, 3, 1)
    with np.errstate(over="ignore"):
        x = x.astype(np.float32, order="C")
    if len(bad := np.flatnonzero(~np.isfinite(x).reshape(len(x), -1).all(axis=1))):
        raise InputError(f"{path}: example {bad[0]} has a value that is missing or too large.")
    x /= white
    return x


def _as_labels(path: Path, y: np.ndarray, names: list[str]) -> np.ndarray:
    if y.dtype.kind == "f":
        if not (np.abs(y) < 2**53).all() or (y != np.round(y)).any():
            raise InputError(f"{path} has labels that are not whole numbers. Labels are classes.")
        y = y.astype(np.int64)
    if not names:
        return y.astype(str)
    if y.dtype.kind in "ui" and y.min() >= 0 and y.max() < len(names):
        return np.array(names)[y]
    if not np.isin(y.astype(str), names).all():
        raise InputError(f"{path} has labels that its {len(names)} class_names do not cover.")
    return y.astype(str)
