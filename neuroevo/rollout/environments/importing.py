"""Imports the file or module that holds a user's environment, wrapper or strategy.

A `source` is the part of a name before its last colon: a path that ends in `.py`, or a module.
"""

import importlib
import sys
import sysconfig
import types
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from gymnasium.error import DependencyNotInstalled

from neuroevo.rollout.environments.headless import refusing_game_loop
from neuroevo_envs.errors import InputError, suggest

DEFAULT_NAME = "game"  # what `file.py` alone stands for
USER_MODULE = "neuroevo_user_"  # how the name of a module that was run from a file starts
MISSING_PACKAGE = (ModuleNotFoundError, DependencyNotInstalled)


def split_name(name: str) -> tuple[str, str]:
    """Splits `source:Name` into the source and the name. A file alone means `file.py:game`."""
    if name.lower().endswith(".py"):
        return name, DEFAULT_NAME
    source, _, inner = name.rpartition(":")
    return source, inner


def missing_package(name: str, error: Exception) -> str:
    """The message for an environment that needs a package which is not installed."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"{name} needs the package '{error.name}', which is not installed. Install it."
    return f"{name} needs another package. {error}"


@contextmanager
def naming_missing_packages(name: str) -> Iterator[None]:
    """Turns a failed import within the block into an `InputError` that names the package."""
    try:
        yield
    except (ImportError, DependencyNotInstalled) as error:
        raise InputError(missing_package(name, error)) from None


def import_folders(source: str) -> list[Path]:
    """Where a source's own imports are found: beside it, above its package, and in this folder."""
    if not source.lower().endswith(".py"):
        return [Path.cwd()]
    folder = Path(source).resolve().parent
    return list(dict.fromkeys([folder, _package_root(folder), Path.cwd()]))


def home_of(source: str) -> Path:
    """The highest of a source's `import_folders` that holds the source."""
    first, *others = import_folders(source)
    return min([first, *filter(first.is_relative_to, others)], key=lambda one: len(one.parts))


def _package_root(folder: Path) -> Path:
    """The nearest folder, from this one upwards, that is not a package."""
    return next((one for one in (folder, *folder.parents) if not _is_package(one)), folder)


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()


def import_source(source: str) -> types.ModuleType:
    """Imports a module, or runs a file afresh. Its `import_folders` stay in `sys.path`."""
    home, *others = (str(one) for one in import_folders(source))
    if home not in sys.path:
        sys.path.insert(0, home)
    sys.path += [one for one in others if one not in sys.path]
    # Cached bytecode hides an edit that keeps a file's size and comes within the same second.
    wrote_bytecode = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        if source.lower().endswith(".py"):
            return _run_file(Path(source))
        return importlib.import_module(source)
    except ModuleNotFoundError as error:
        if not f"{source}.".startswith(f"{error.name}."):  # One of its imports is missing.
            raise
        raise InputError(
            f"There is no module '{source}' in {home} or installed. Check the name."
        ) from None
    finally:
        sys.dont_write_bytecode = wrote_bytecode


def import_named(name: str) -> Any:
    """The class or function that `file.py:Name` or `module:Name` stands for."""
    source, inner = split_name(name)
    with naming_missing_packages(name):
        module = import_source(source)
    if not callable(found := getattr(module, inner, None)):
        known = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        hint = suggest(inner, known, f"{source}:")
        raise InputError(f"{source} has no class or function '{inner}'. {hint}")
    return found


def _run_file(path: Path) -> types.ModuleType:
    if not path.is_file():
        raise InputError(f"The file {path} does not exist. Check the path.")
    # The module gets a name of its own, so that a file called `random.py` shadows nothing.
    module = types.ModuleType(f"{USER_MODULE}{path.stem}".replace(".", "_"))
    module.__file__ = str(path.resolve())
    folder = path.resolve().parent
    module.__package__ = ".".join(folder.relative_to(_package_root(folder)).parts)
    sys.modules[module.__name__] = module
    code = compile(path.read_bytes(), module.__file__, "exec")
    with refusing_game_loop(str(path)) if "pygame" in code.co_names else nullcontext():
        exec(code, vars(module))
    return module


def imported_files(home: Path) -> dict[str, bytes]:
    """The user's Python files below `home` that are imported now, by their relative paths."""
    installed = [
        Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")
    ]
    installed += [
        Path(sys.modules[name].__path__[0]).resolve() for name in ("neuroevo", "neuroevo_envs")
    ]
    names = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    files = {
        Path(name).resolve() for name in names if isinstance(name, str) and name.endswith(".py")
    }
    return {
        file.relative_to(home).as_posix(): file.read_bytes()
        for file in sorted(files)
        if file.is_relative_to(home)
        and file.is_file()
        and not any(map(file.is_relative_to, installed))
    }
