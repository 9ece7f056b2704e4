"""A folder with a subfolder of pictures for each class."""

import logging
from pathlib import Path

import numpy as np

from neuroevo.classify.data import pictures
from neuroevo.classify.data.dataset import Dataset, Intake, check_size, labelled
from neuroevo.classify.settings import ClassifierSettings
from neuroevo_envs.errors import InputError

log = logging.getLogger(__name__)

TRAIN_NAMES, TEST_NAMES = ("train", "training"), ("test", "testing")
VALIDATION_NAMES = ("val", "valid", "validation")
LISTED_STRAYS = 5


def read_folder(path: Path, settings: ClassifierSettings, like: Intake | None) -> Dataset:
    strays: list[Path] = []
    splits = _split_roots(path)
    parts = [[pair for root in roots for pair in _labelled_files(root, strays)] for roots in splits]
    if not like:
        _check_nesting(splits[0][0], parts[0], confirmed=bool(settings.classes))
    report_strays(strays)
    files = [file for part in parts for file, _ in part]
    if like:
        x, intake = pictures.read_pictures(files, like), like
    else:
        rows, columns = _common_size(files[: len(parts[0])], settings.size)
        check_size(path, len(files), 3 * rows * columns)
        ranges = pictures.find_ranges(files)
        layers = pictures.read_layers(files, rows, columns, ranges)
        intake = _suitable_intake(layers[: len(parts[0])]).model_copy(update={"ranges": ranges})
        x = pictures.flatten_layers(layers, intake)
    labels = [[label for _, label in part] for part in parts]
    return labelled(
        str(path), intake, list(zip(np.split(x, [len(parts[0])]), labels, strict=False))
    )


def picture_files(folder: Path, strays: list[Path]) -> list[Path]:
    """All that lie in a folder or below it. Other files are added to `strays`."""
    found = []
    for entry in _visible(folder):
        if entry.is_dir():
            found += picture_files(entry, strays)
        else:
            (found if entry.suffix.lower() in pictures.SUFFIXES else strays).append(entry)
    return found


def report_strays(strays: list[Path]) -> None:
    if strays:
        names = ", ".join(map(str, strays[:LISTED_STRAYS])) + ", ..." * (
            len(strays) > LISTED_STRAYS
        )
        log.warning("Left out %d that are not pictures in a class's folder: %s", len(strays), names)


def _visible(folder: Path) -> list[Path]:
    return sorted(one for one in folder.iterdir() if not one.name.startswith((".", "__MACOSX")))


def _split_roots(path: Path) -> list[list[Path]]:
    """The folders that hold the training classes, and any that hold the test classes."""
    folders = [one for one in _visible(path) if one.is_dir()]
    train, validation, test = (
        [one for one in folders if one.name.lower() in names]
        for names in (TRAIN_NAMES, VALIDATION_NAMES, TEST_NAMES)
    )
    # A class may be called "train" too, and then it holds pictures and no folders.
    if not train or not any(one.is_dir() for one in _visible(train[0])):
        return [[path]]
    if others := sorted(set(folders) - {*train, *validation, *test}):
        raise InputError(
            f"{others[0]} lies beside {train[0].name}/, so it is neither a class nor a split. "
            "Name it test or validation, or move it away."
        )
    return [part for part in ([train + validation, test] if test else [train, validation]) if part]


def _labelled_files(root: Path, strays: list[Path]) -> list[tuple[Path, str]]:
    found = []
    for entry in _visible(root):
        if not entry.is_dir():
            strays.append(entry)
        elif files := picture_files(entry, strays):
            found += [(file, entry.name) for file in files]
        else:
            raise InputError(f"The class {entry} is empty. Add pictures, or remove the folder.")
    if not found:
        raise InputError(f"{root} has no subfolders. Put each class's pictures in one of its own.")
    return found


def _check_nesting(root: Path, files: list[tuple[Path, str]], confirmed: bool) -> None:
    """The folders of the real classes may lie one level further down."""
    inner: dict[str, set[str]] = {}  # of each class; "" stands for pictures that lie in it directly
    for file, label in files:
        if file.is_relative_to(root):
            *folders, _ = file.relative_to(root / label).parts
            inner.setdefault(label, set()).add(folders[0] if folders else "")
    if not (
        nested := {label: sorted(names - {""}) for label, names in inner.items() if names != {""}}
    ):
        return
    label, names = next(iter(nested.items()))
    example = f"{root / label} holds the folders {', '.join(names):.100}"
    shared = set.intersection(*inner.values()) - {""}
    if len(shared) > 1 and not confirmed:
        others = ", and so do its neighbours" * (len(inner) > 1)
        raise InputError(
            f"{example}{others}, so those may be the real classes. Give the folder above them, "
            f"or name the outer ones with --classes {','.join(inner):.100}."
        )
    log.warning("%s. Pictures in such folders count as the class above them.", example)


def _common_size(files: list[Path], longest: int) -> list[int]:
    sample = files[:: len(files) // 200 + 1]
    size = np.median([pictures.upright_size(file) for file in sample], axis=0)
    return [max(1, round(side * min(1, longest / size.max()))) for side in size]


def _suitable_intake(layers: np.ndarray) -> Intake:
    """Transparency shows the other pictures' background or, with no others, one that contrasts."""
    colours, opaque = layers[..., :3], layers[..., 3].min(axis=(1, 2)) == 255
    if opaque.any():
        background = pictures.usual_background(colours[np.flatnonzero(opaque)[:1000]] / 255)
    else:
        seen = colours[layers[..., 3] > 127]
        background = 0 if len(seen) and seen.mean() > 192 else 255
    coloured = (np.ptp(colours, axis=3) > 0)[layers[..., 3] > 0].any()
    return Intake(shape=(*layers.shape[1:3], 3 if coloured else 1), background=background)
