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

Seen = dict[int, tuple[int, Any]]  # by id: (its number, the object, so that the id is not reused)


def digest(value: Any) -> str:
    total = hashlib.sha256()
    for part in _parts(value, {}):
        encoded = part if isinstance(part, bytes) else part.encode(errors="backslashreplace")
        total.update(b"%d:%b" % (len(encoded), encoded))  # or 1 then 11 would equal 11 then 1
    return total.hexdigest()[:16]


def _parts(value: Any, seen: Seen) -> Iterator[str | bytes]:
    """Every value names its type, and every container its length, so no two read alike."""
    yield type(value).__qualname__
    if isinstance(value, np.ndarray | np.generic):
        yield repr((value.dtype, value.shape, value.flags.c_contiguous))
        yield value.tobytes()
    elif isinstance(value, _CONSTANTS):
        yield repr(value)
    elif isinstance(value, tuple):
        yield repr(getattr(value, "_fields", len(value)))
        for item in value:
            yield from _parts(item, seen)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value)))
    elif id(value) in seen:
        yield f"again {seen[id(value)][0]}"
    else:
        seen[id(value)] = len(seen), value
        yield from _object_parts(value, seen)


def _object_parts(value: Any, seen: Seen) -> Iterator[str | bytes]:
    if is_jitted(value):
        if value.stats.cache_path:
            value.recompile()  # empties the function's own cache, which may be stale
        declared = [] if value._can_compile else value.nopython_signatures
        yield repr((sorted(value.targetoptions.items()), sorted(value.locals.items()), declared))
        yield from _parts(value.py_func, seen)
    elif isinstance(value, types.FunctionType) and not _in_library(value.__module__):
        yield from _function_parts(value, seen)
    elif isinstance(value, type) and not _in_library(value.__module__):
        yield from _parts((value.__qualname__, *vars(value).items()), seen)
    elif isinstance(value, types.CodeType):
        yield repr([getattr(value, field) for field in _CODE_FIELDS])
        yield from _parts((value.co_code, value.co_consts), seen)
    else:  # a library's function or type, an intrinsic around its definition, an enum's member
        wanted = ("__module__", "__name__", "name", "__wrapped__", "_value_")
        yield from _parts(tuple(getattr(value, name, None) for name in wanted), seen)


def _function_parts(function: types.FunctionType, seen: Seen) -> Iterator[str | bytes]:
    yield str(function.__module__)  # loading cached code imports its modules by name
    # The file's text covers what cannot be traced, such as an overload beside its stub.
    source = Path(function.__code__.co_filename)
    yield source.read_bytes() if source.is_file() else b""
    yield from _parts((function.__code__, function.__defaults__), seen)
    names = list(dict.fromkeys(_global_names(function.__code__)))
    reached = [("", cell.cell_contents) for cell in function.__closure__ or ()]
    reached += [
        (name, function.__globals__[name]) for name in names if name in function.__globals__
    ]
    modules: set[str] = set()
    for name, value in reached:  # grows while `module.attribute` chains are followed
        yield from _parts((name, value), seen)
        is_module = isinstance(value, types.ModuleType)
        if is_module and value.__name__ not in modules and not _in_library(value.__name__):
            modules.add(value.__name__)
            reached += [(name, vars(value)[name]) for name in names if name in vars(value)]
    yield "end"


def _global_names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _global_names(constant)


def _in_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
