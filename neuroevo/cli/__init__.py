"""The `neuroevo` command. Modules here import the heavy libraries only inside their commands."""

import gc
import os
import signal
import sys

from neuroevo.runtime.interrupts import INTERRUPTED, Interrupts


def main() -> None:
    """Ctrl-C is answered quietly from the first import on."""
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking reads every package's metadata
    try:
        with Interrupts(saves=False):
            from neuroevo.cli.app import make_app
            from neuroevo.cli.shell import run

            run(make_app(*sys.argv[1:2]))
    except KeyboardInterrupt:
        # Its traceback may hold objects that it left half built, whose finalisers fail.
        sys.unraisablehook = lambda _: None
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # one more ends the process without a word
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # or leaving searches all that numba and PyTorch made for cycles, several times
