"""How this project compiles: inlined helpers, and kernels that are cached safely on disk.

numba watches only the file that defines a cached function, and never finds a cached function that
takes another as an argument. So a kernel here is a clone of a plain template, with other functions
bound as its globals, and with a digest of everything that it reaches in its name.
"""

import hashlib
import types
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array; compiled code reads its fields as attributes

# numba's version is already part of its cache key, and these hold no user's code.
_LIBRARIES = {"numba", "llvmlite", "numpy", "math", "builtins"}
_CONSTANTS = (bool, int, float, complex, str, bytes, np.generic, np.dtype, type(None))
_HELPER_OPTIONS = {
    "nopython": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}


class _Helper(CPUDispatcher):
    """As `njit`, less what would make a first start half as long again."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Once for each type, and not again for each constant that is passed."""
        return super().get_call_template(tuple(map(numba.types.unliteral, args)), kws)

    def __call__(self, *arguments: Any) -> Any:
        return self._for_python(*arguments)

    @cached_property
    def _for_python(self) -> Any:
        """Few are ever called from Python, so only those get the code that unpacks its objects."""
        options = self.targetoptions | {"no_cpython_wrapper": False}
        return CPUDispatcher(self.py_func, targetoptions=options)


def inline(function: Function) -> Function:
    """Compile a helper into its callers. It may not allocate, nor return an array."""
    # Without numba's runtime, arrays are passed with no atomic reference counting.
    options = _HELPER_OPTIONS | {"forceinline": True, "_nrt": False}
    return cast(Function, _Helper(function, targetoptions=options))


def helper(function: Function) -> Function:
    """Compile a helper that is too large to copy into each caller, or that allocates."""
    options = _HELPER_OPTIONS | {"forceinline": False, "_nrt": True}
    return cast(Function, _Helper(function, targetoptions=options))


@inline
def copy_into(source: np.ndarray, target: np.ndarray) -> int:
    """To the start of `target`, and return the count. Assigning a slice may allocate."""
    for index in range(len(source)):
        target[index] = source[index]
    return len(source)


@cache
def bind(template: Function, **bindings: Any) -> Function:
    """Compile `template`, releasing the GIL, with `bindings` in place of its globals."""
    clone = types.FunctionType(template.__code__, {**template.__globals__, **bindings})
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for part in _fingerprint(clone, set()):
        digest.update(part)
    clone.__qualname__ = f"{template.__name__}_{digest.hexdigest()[:16]}"
    compiled = numba.njit(nogil=True, error_model="numpy")(clone)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles anew
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel(template: Function) -> Function:
    """Make a compiled entry point that Python calls, and that has nothing to bind."""

    @wraps(template)
    def call(*arguments: Any) -> Any:
        return bind(template)(*arguments)  # late, once the rest of its module is defined

    return cast(Function, call)


def _fingerprint(value: Any, seen: set[int]) -> Iterator[bytes]:
    """Bytes that change whenever `value` would compile to something else."""
    if isinstance(value, _CONSTANTS):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple):
        for item in value:
            yield from _fingerprint(item, seen)
    elif id(value) not in seen:
        seen.add(id(value))
        if is_jitted(value):
            if value.stats.cache_path:
                value.recompile()  # empties the function's own cache, which may be stale
            yield repr(sorted(value.targetoptions.items())).encode()
            yield from _fingerprint(value.py_func, seen)
        elif isinstance(value, type):
            yield from _fingerprint(tuple(vars(value).items()), seen)
        elif isinstance(value, types.FunctionType) and not _in_library(value.__module__):
            yield from _fingerprint_function(value, seen)
        else:  # an intrinsic wraps its definition, and an enum member has a value
            yield from _fingerprint(getattr(value, "__wrapped__", None), seen)
            yield from _fingerprint(getattr(value, "_value_", None), seen)


def _fingerprint_function(function: types.FunctionType, seen: set[int]) -> Iterator[bytes]:
    names: list[str] = []
    yield str(function.__module__).encode()  # loading cached code imports its modules by name
    for code in _nested_code(function.__code__):
        names += code.co_names
        yield code.co_code + repr(code.co_names).encode()
        yield from _fingerprint(code.co_consts, seen)
    # The file's text covers what cannot be traced, such as an overload beside its stub.
    source = Path(function.__code__.co_filename)
    yield hashlib.sha256(source.read_bytes()).digest() if source.is_file() else b""
    yield from _fingerprint(function.__defaults__, seen)
    reached = [cell.cell_contents for cell in function.__closure__ or ()]
    reached += [function.__globals__[name] for name in names if name in function.__globals__]
    modules: set[str] = set()
    for value in reached:  # grows while `module.attribute` chains are followed
        if not isinstance(value, types.ModuleType):
            yield from _fingerprint(value, seen)
        elif value.__name__ not in modules and not _in_library(value.__name__):
            modules.add(value.__name__)
            reached += [vars(value)[name] for name in names if name in vars(value)]


def _nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested_code(constant)


def _in_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
