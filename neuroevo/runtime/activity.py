"""Tells a display how far a long piece of work has got. Nothing is shown unless one listens."""

import logging
import time

QUIET_SECONDS = 1.0  # work that is over sooner is never mentioned

log = logging.getLogger(__name__)
log.propagate = False  # these would flood a program's own log
log.setLevel(logging.INFO)


class Activity:
    def __init__(self, name: str, total: int | None, unit: str) -> None:
        self._name = name
        self._total = total
        self._unit = unit
        self._shown_from = time.monotonic() + QUIET_SECONDS

    def reached(self, count: int) -> None:
        if time.monotonic() >= self._shown_from:
            total = self._total
            done = f"{count:,}" if total is None else f"{min(count, total):,} of {total:,}"
            log.info("%s: %s %s", self._name, done, self._unit)
