"""When a search is saved: early, then now and then, and however it ends."""

import time
from collections.abc import Callable, Sequence

from neuroevo.search.progress import Generation

SAVING_SHARE = 0.1  # of the time at most, however much there is to save
FIRST_SECONDS = 1.0  # most levels are won by then, and are saved only once


class Checkpointer:
    def __init__(
        self,
        write: Callable[[], None] = lambda: None,
        every: float = 0.0,
        recorders: Sequence[Callable[[Generation], None]] = (),
    ) -> None:
        """With `every` at zero seconds, each generation is saved. `recorders` note what a
        checkpoint needs of a generation, and no signal comes between that and the strategy's
        update."""
        self._write = write
        self._every = every
        self._recorders = recorders
        self._due = time.monotonic() + min(every, FIRST_SECONDS)
        self.has_unsaved = False

    def after(self, generation: Generation) -> None:
        for record in self._recorders:
            record(generation)
        self.has_unsaved = True
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        if self.has_unsaved:
            self.has_unsaved, started = False, time.monotonic()  # a full disk is reported only once
            self._write()
            now = time.monotonic()
            self._due = now + (self._every and max(self._every, (now - started) / SAVING_SHARE))
