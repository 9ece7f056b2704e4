"""Finds the names that a plain game's code uses, without running it."""

import random
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

CHANCE = "random"  # stands in the names for any module, function or generator of random numbers
_CHANCE_MODULES = ("random", "numpy.random", "secrets", "uuid")
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def names_used(kind: type, methods: tuple[str, ...]) -> set[str]:
    """Every name in these methods, and in whatever code of the user's they may call."""
    names = set(methods)
    seen: dict[int, Any] = {id(kind): kind}  # the user's classes, modules, objects and functions
    count = 0
    while count != len(names) + len(seen):
        count = len(names) + len(seen)
        for value in [one for owner in list(seen.values()) for one in _reached(owner, names)]:
            if _is_chance(value):
                names.add(CHANCE)
            elif _is_users(value, kind):
                seen[id(value)] = value
    return names


def _reached(owner: Any, names: set[str]) -> Iterator[Any]:
    """What a function refers to, or those attributes of anything else that are in `names`.

    A function's own names are added to `names`.
    """
    if isinstance(owner, FunctionType):
        own = set(_names_in(owner.__code__))
        names |= own
        yield from (owner.__globals__[name] for name in own & owner.__globals__.keys())
        for cell in owner.__closure__ or ():
            with suppress(ValueError):  # the cell is empty
                yield cell.cell_contents
        yield from owner.__defaults__ or ()
        return
    if not isinstance(owner, type | ModuleType):
        yield type(owner)
    for holder in getattr(owner, "__mro__", [owner]):
        for name, value in getattr(holder, "__dict__", {}).items():
            if name in names or name.startswith("__"):
                yield getattr(value, "__func__", None) or getattr(value, "fget", None) or value


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _module_name(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    return str(getattr(value, "__module__", None) or type(value).__module__)


def _is_chance(value: Any) -> bool:
    is_generator = isinstance(getattr(value, "__self__", value), _GENERATORS)
    return is_generator or _module_name(value) in _CHANCE_MODULES


def _is_users(value: Any, kind: type) -> bool:
    """Whether a value is from the game's own package, or from a file that is not installed."""
    name = _module_name(value)
    if name.partition(".")[0] == kind.__module__.partition(".")[0]:
        return True
    file = getattr(sys.modules.get(name), "__file__", None)
    return isinstance(file, str) and not file.startswith(_LIBRARY_FOLDERS)
