"""On a first start, a second process compiles a strategy's kernels while this one compiles the
game.

numba compiles under one lock, so threads would not help. The two share the cache on disk.
"""

import subprocess
import sys
from contextlib import suppress
from typing import Any

from numba.core import event


class CompilingAhead(event.Listener):
    """While it is entered, the first thing that has to be compiled starts the other process."""

    def __init__(self, module: str | None) -> None:
        """Running `module` compiles what is needed later."""
        self._module = module
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "CompilingAhead":
        event.register("numba:compile", self)
        return self

    def __exit__(self, *error: Any) -> None:
        event.unregister("numba:compile", self)
        if self._process:
            self._process.kill()  # the cache's files appear whole or not at all
            self._process.wait()

    def wait(self) -> None:
        """Whatever the other process has failed to compile is then compiled here."""
        self._module = None
        if self._process:
            self._process.wait()

    def on_start(self, _: Any) -> None:
        module = self._module
        self._module = None
        if module:
            with suppress(OSError):
                quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
                self._process = subprocess.Popen([sys.executable, "-P", "-m", module], **quiet)

    def on_end(self, _: Any) -> None:
        pass
