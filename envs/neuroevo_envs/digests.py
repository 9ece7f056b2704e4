"""A digest of everything that decides what a function compiles to."""

import hashlib
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numba.extending import is_jitted

# numba's version is already part of its cache key, and these hold no user's code.
_LIBRARIES = {"numba", "llvmlite", "numpy", "math", "cmath", "operator", "_operator", "builtins"}
_CONSTANTS = (bool, int, float, complex, str, bytes, range, np.dtype, type(None))
_CODE_FIELDS = ("co_argcount", "co_names", "co_varnames", "co_freevars", "co_exceptiontable")


def digest(value: Any) -> str:
    walk = _Walk()
    walk.add(value)
    # With its length, or 1 then 11 would equal 11 then 1.
    text = "".join([f"{len(part)}:{part}" for part in walk.parts])
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


class _Walk:
    """Every value names its type, and every container its length, so no two read alike."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._seen: dict[int, tuple[int, Any]] = {}  # with the object, so that its id is not reused
        self._files: dict[str, str] = {}

    def add(self, value: Any) -> None:
        note = self.parts.append
        note(type(value).__qualname__)
        if isinstance(value, np.ndarray | np.generic):
            note(repr((value.dtype, value.shape, value.flags.c_contiguous)))
            note(hashlib.sha256(value.tobytes()).hexdigest())
        elif isinstance(value, _CONSTANTS):
            note(repr(value))
        elif isinstance(value, tuple):
            note(repr(getattr(value, "_fields", len(value))))
            for item in value:
                self.add(item)
        elif isinstance(value, frozenset):
            note(repr(sorted(map(repr, value))))
        elif id(value) in self._seen:
            note(f"again {self._seen[id(value)][0]}")
        else:
            self._seen[id(value)] = len(self._seen), value
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        if is_jitted(value):
            if value._cache.cache_path:
                value.recompile()  # empties the function's own cache, which may be stale
            declared = [] if value._can_compile else value.nopython_signatures
            options = sorted(value.targetoptions.items()), sorted(value.locals.items()), declared
            self.parts.append(repr(options))
            self.add(value.py_func)
        elif isinstance(value, types.FunctionType) and not _in_library(value.__module__):
            self._add_function(value)
        elif isinstance(value, type) and not _in_library(value.__module__):
            self.add((value.__qualname__, *vars(value).items()))
        elif isinstance(value, types.CodeType):
            self.parts += repr([getattr(value, name) for name in _CODE_FIELDS]), value.co_code.hex()
            self.add(value.co_consts)
        else:  # a library's function or type, an intrinsic around its definition, an enum's member
            wanted = ("__module__", "__name__", "name", "__wrapped__", "_value_")
            self.add(tuple(getattr(value, name, None) for name in wanted))

    def _add_function(self, function: types.FunctionType) -> None:
        # The file's text covers what cannot be traced, such as an overload beside its stub.
        if (file := function.__code__.co_filename) not in self._files:
            text = Path(file).read_bytes() if Path(file).is_file() else b""
            self._files[file] = hashlib.sha256(text).hexdigest()
        # Loading cached code imports its modules by name.
        self.parts += str(function.__module__), self._files[file]
        self.add((function.__code__, function.__defaults__))
        names = list(dict.fromkeys(_global_names(function.__code__)))
        reached = [("", cell.cell_contents) for cell in function.__closure__ or ()]
        reached += [
            (one, function.__globals__[one]) for one in names if one in function.__globals__
        ]
        modules: set[str] = set()
        for name, value in reached:  # grows while `module.attribute` chains are followed
            self.parts.append(name)
            self.add(value)
            is_module = isinstance(value, types.ModuleType)
            if is_module and value.__name__ not in modules and not _in_library(value.__name__):
                modules.add(value.__name__)
                reached += [(name, vars(value)[name]) for name in names if name in vars(value)]
        self.parts.append("end")


def _global_names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _global_names(constant)


def _in_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
