"""Stores a tree of plain values and arrays as one `.npz` file, without pickle."""

import csv
import json
import math
import os
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from neuroevo_envs.errors import InputError

PathLike = str | os.PathLike[str]

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = {
    "agent": 256 * 1024**2,
    "model": 512 * 1024**2,
    "style": 64 * 1024**2,
    "checkpoint": 8 * 1024**3,
}
MAX_JSON_BYTES = {"agent": 24 * 1024**2, "model": 8 * 1024**2, "style": 16 * 1024**2}
_VALUES = "values.json"
_ARRAY = "$array"

# All that a damaged or foreign file makes the libraries, or our own checks, raise.
_SYMPTOMS = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, EOFError, SyntaxError),
    *(RuntimeError, zipfile.BadZipFile, zlib.error, tokenize.TokenError, csv.Error, struct.error),
)


@contextmanager
def reading(path: Path, what: str, fix: str = "Restore it from a copy.") -> Iterator[None]:
    """Turns whatever goes wrong while a stored file is interpreted into one clear error."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. {fix}") from None
    except _SYMPTOMS as error:
        detail = (
            f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        )
        raise InputError(f"{path} is damaged, or is not {what}: {detail:.200}. {fix}") from None


@contextmanager
def writing(path: Path, durable: bool = True) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all. A durable one also survives a power cut."""
    partial = path.with_name(f".{path.name}.partial")
    with naming(path):
        try:
            with partial.open("wb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write does not say which file it was for."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def check_destination(path: Path, *suffixes: str) -> None:
    """For a file that the user has asked for, before any work goes into it."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: the name must end in {' or '.join(suffixes)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: give a file in a folder that exists.")


def check_folder(path: Path) -> None:
    """For a folder that the user has asked for, which need not exist yet."""
    nearest = next(one for one in (path, *path.absolute().parents) if one.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(
            f"Cannot write into {path}: {nearest} is not a folder that can be written."
        )


def claim(path: Path, alternative: str = "remove it") -> None:
    """For the result of long work, which must not replace that of other long work."""
    if path.exists():
        raise InputError(
            f"{path} already exists and is never overwritten. "
            f"Choose another --out, or {alternative}."
        )
    check_folder(path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)


def check_version(path: Path, stored: Mapping[str, Any]) -> None:
    if stored["format"] != FORMAT_VERSION:
        raise InputError(
            f"{path} has format {stored['format']!r:.20}, but neuroevo reads {FORMAT_VERSION}. "
            "Upgrade neuroevo."
        )


def save(path: Path, kind: str, tree: Mapping[str, Any], durable: bool = True) -> None:
    # Checkpoints are written often, and compressing them would take longer than evolving.
    method = zipfile.ZIP_STORED if kind == "checkpoint" else zipfile.ZIP_DEFLATED
    with (
        writing(path, durable) as file,
        zipfile.ZipFile(file, "w", method, compresslevel=1) as archive,
    ):

        def store(value: np.ndarray | np.generic) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
            return {_ARRAY: name}

        values = json.dumps({"format": FORMAT_VERSION, "kind": kind, **tree}, default=store)
        archive.writestr(_VALUES, values)


def load(path: Path, kind: str) -> dict[str, Any]:
    """Call it within `reading`."""
    limit = MAX_UNPACKED_BYTES[kind]
    if kind == "checkpoint":  # not compressed, so a small file has no business being large
        limit = min(limit, path.stat().st_size)
    with open_zip(path, limit) as archive:
        if archive.getinfo(_VALUES).file_size > (most := MAX_JSON_BYTES.get(kind, limit)):
            raise ValueError(f"its values take more than {most:,} bytes")
        unread = set(archive.namelist())

        def fetch(value: dict[str, Any]) -> Any:
            if value.keys() != {_ARRAY}:
                return value
            unread.remove(value[_ARRAY])  # or one array could be unpacked without end
            return read_array(archive, value[_ARRAY])

        tree = json.loads(archive.read(_VALUES), object_hook=fetch)
    check_version(path, tree)
    if tree["kind"] != kind:
        raise ValueError(f"it is of the kind {tree['kind']!r}")
    return tree


@contextmanager
def open_zip(path: Path, limit: int) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(path) as archive:
        if (size := sum(member.file_size for member in archive.filelist)) > limit:
            raise InputError(f"{path} would unpack to {size:,} bytes, over the limit of {limit:,}.")
        if any(
            one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            for one in archive.filelist
        ):
            raise ValueError("it is compressed in a way that NumPy never uses")
        yield archive


def read_array(archive: zipfile.ZipFile, name: str, most_values: float = math.inf) -> np.ndarray:
    """Checks the header's size against the member's, since NumPy allocates before it reads."""
    with archive.open(name) as member:
        old = np.lib.format.read_magic(member) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = read_header(member)
        if (
            member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size
            and not dtype.hasobject
        ):
            raise ValueError(f"the size of {name} does not match its shape")
        if math.prod(shape) > most_values:
            raise InputError(
                f"{archive.filename}: {name} has shape {shape}, "
                f"over the limit of {most_values:,} values."
            )
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
