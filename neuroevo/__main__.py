"""Starts the command, with Ctrl-C answered quietly from the first import on."""

import sys

from neuroevo.search.interrupts import INTERRUPTED, Interrupts


def main() -> None:
    try:
        with Interrupts(saves=False):
            from neuroevo.cli import app
            from neuroevo.cli.shell import run

            run(app)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
