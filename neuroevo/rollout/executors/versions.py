"""Tells whether another machine has the very same neuroevo."""

import types
from collections.abc import Callable
from typing import Any


def installed_version() -> str:
    """The release, and a digest of the sources. It uses no global, so it can be sent `by_value`."""
    import hashlib
    import importlib
    import importlib.metadata
    import pathlib

    try:
        packages = [importlib.import_module(name) for name in ("neuroevo", "neuroevo_envs")]
        release = importlib.metadata.version("neuroevo")
    except ImportError:
        return "none"
    if "_digest" not in vars(packages[0]):  # what was imported counts, not a later edit
        digest = hashlib.sha256()
        for package in packages:
            folder = pathlib.Path(package.__path__[0])
            for file in sorted(folder.rglob("*.py"), key=pathlib.Path.as_posix):
                digest.update(file.read_text("utf-8").encode())  # whatever its line endings
        vars(packages[0])["_digest"] = digest.hexdigest()[:8]
    return f"{release} (sources {vars(packages[0])['_digest']})"


def by_value(function: Callable[..., Any], **needs: Any) -> Callable[..., Any]:
    """A copy that is pickled as code and not by its name, with `needs` as its only globals."""
    return types.FunctionType(function.__code__, {"__name__": "__main__", **needs})
