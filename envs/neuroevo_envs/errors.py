"""The error for input that a person can put right, and helpers that word it."""

import difflib
import importlib
from collections.abc import Iterable
from pathlib import Path

from neuroevo_envs.notebook import in_keywords, in_notebook


class InputError(ValueError):
    """Bad input. The message names the file or option, the cause and the fix."""

    def __str__(self) -> str:
        return in_keywords(super().__str__()) if in_notebook() else super().__str__()


def suggest(word: str, choices: Iterable[str], prefix: str = "") -> str:
    """A sentence that offers the choice nearest to `word`, or the first few if none is near.

    Each choice is shown behind `prefix`, such as the file that it is in.
    """
    known = list(choices)
    by_lower_case = {choice.lower(): choice for choice in known}
    if near := difflib.get_close_matches(word.lower()[:200], by_lower_case, n=1):
        return f"Did you mean '{prefix}{by_lower_case[near[0]]}'?"
    listed = ", ".join(prefix + choice for choice in known[:20])
    return f"Choose from: {listed}{', ...' if len(known) > 20 else '.'}"


def require_number(name: str, value: object, low: float, high: float) -> None:
    """Raises an `InputError` unless `value` is a number from `low` to `high`. A bool is not."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise InputError(f"{name} must be a number from {low:,} to {high:,}, not {value!r}.")


def require_flag(name: str, value: object) -> None:
    """Raises an `InputError` unless `value` is true or false."""
    if value not in (True, False):
        raise InputError(f"{name} must be true or false, not {value!r}.")


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Raises an `InputError` that says which extra to install, if `module` cannot be imported."""
    try:
        importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} needs the {extra} extra. In neuroevo's folder: pip install '.[{extra}]'"
        ) from None


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    """The contents of a file. One that cannot be read, or is too large, is an `InputError`."""
    try:
        with path.open("rb") as file:
            data = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit_bytes:
        raise InputError(f"{path} is larger than the limit of {limit_bytes:,} bytes.")
    return data


def read_text(path: Path, limit_bytes: int) -> str:
    """The text of a file that a person typed or saved."""
    try:
        return read_bytes(path, limit_bytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
