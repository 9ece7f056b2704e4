"""Shows a search's progress: a live panel in a terminal, and plain lines anywhere else."""

import logging
import math
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

from neuroevo.cli.shell import notify
from neuroevo.runtime import activity

if TYPE_CHECKING:
    from neuroevo.search.progress import Generation

LIVE_SECONDS = 0.1  # between two updates of the live panel
PLAIN_SECONDS = 2.0  # between two plain lines
CURVE_WIDTH = 48  # characters
BARS = "▁▂▃▄▅▆▇█"
# By the module or package of a kernel that takes seconds to compile.
COMPILED_SUBJECTS = {
    "neuroevo.rollout.backends.compiled.practice": "the gradient learner for this game",
    "neuroevo.rollout.backends.compiled.retakes": "the retakes of this game",
    "neuroevo.rollout.backends.compiled": "this game with this kind of network",
    "neuroevo.search.gradient": "the gradient learner",
    "neuroevo.search": "the search strategy",
    "neuroevo.network.policy.policy": "the network's forward pass",
    "neuroevo.classify": "this classifier's method",
    "neuroevo_envs.episodes": "the game's single steps",
    "neuroevo_envs.platformer.solver": "the level solver",
}


class Curve:
    """A sparkline of a series of any length. It keeps only an evenly spaced sample."""

    def __init__(self) -> None:
        self._values: list[float] = []
        self._stride = 1
        self._seen = 0

    def add(self, value: float) -> None:
        """Append a value. Whenever the sample is full, every second value of it is dropped."""
        if math.isfinite(value) and self._seen % self._stride == 0:
            self._values.append(value)
        self._seen += 1
        if len(self._values) > 2 * CURVE_WIDTH:
            self._values = self._values[::2]
            self._stride *= 2

    def __str__(self) -> str:
        count = min(len(self._values), CURVE_WIDTH)
        shown = [
            self._values[(index + 1) * len(self._values) // count - 1] for index in range(count)
        ]
        # The values are halved, so that the difference of two huge ones cannot overflow.
        halves = [value / 2 for value in shown]
        low = min(halves, default=0)
        span = (max(halves, default=0) - low) or 1
        return "".join(BARS[round((half - low) / span * (len(BARS) - 1))] for half in halves)


class ProgressDisplay(logging.Handler):
    """The display of a search's progress, on standard error.

    It is a callback that takes each generation, and a logging handler that takes the news of long
    activities. As a context manager, it leaves the last state on the screen.
    """

    def __init__(self) -> None:
        super().__init__()
        self._live = _live_display()
        self._curves: dict[str, Curve] = defaultdict(Curve)
        self._validated: dict[str, str] = {}
        self._standings: dict[str, Any] = {}  # of each learner of a race
        self._latest: Generation | None = None
        self._activity = ""
        self._shown_generation = 0
        self._next_update = 0.0

    def __enter__(self) -> "ProgressDisplay":
        activity.log.addHandler(self)
        return self

    def __exit__(self, *error: Any) -> None:
        activity.log.removeHandler(self)
        self._activity = ""
        if self._latest and self._shown_generation != self._latest.number:
            self._show()
        if self._live and self._live.is_started:
            self._show()
            self._live.stop()

    def __call__(self, generation: "Generation") -> None:
        self._latest = generation
        self._activity = ""
        if standing := generation.standing:
            self._standings[standing.learner] = standing
            self._curves[standing.learner].add(standing.score)
        elif generation.in_returns:
            self._curves["best"].add(generation.best)
        if generation.champion and _achievement(generation):
            self._curves["champion"].add(generation.champion.fitness)
        elif (validation := generation.validation) and validation.held_out:
            for name, value in (
                ("training", validation.training),
                ("validation", validation.fitness),
            ):
                if value is not None:
                    self._curves[name].add(value)
                    self._validated[name] = _number(value)
        if time.monotonic() >= self._next_update or not self._shown_generation:
            self._show()

    def emit(self, record: logging.LogRecord) -> None:
        """Show the message of a long activity, such as compiling."""
        self._activity = record.getMessage()
        if time.monotonic() >= self._next_update:
            self._show()

    def _show(self) -> None:
        self._next_update = time.monotonic() + (LIVE_SECONDS if self._live else PLAIN_SECONDS)
        figures = self._figures(self._latest) if self._latest else {}
        number = self._latest.number if self._latest else 0
        is_new = number != self._shown_generation
        self._shown_generation = number
        if self._live:
            self._live.start()
            self._live.update(self._panel(figures), refresh=True)
            return
        if is_new:
            shown = [f"{name} {value}" for name, value in figures.items()]
            notify("  ".join([*shown, _achievement(self._latest)]).strip())
        if self._activity:
            notify(self._activity)

    def _figures(self, generation: "Generation") -> dict[str, str]:
        """Return the figures that suit this kind of search, as text, by their captions."""
        population = len(generation.fitness)
        count = generation.frames or generation.evaluations
        unit = "ticks" if generation.frames else "evaluations"
        figures = {
            generation.unit: f"{generation.number:,}",
            "best": _number(generation.best),
            "mean": _number(generation.mean),
            **self._validated,
            "species": str(len(generation.species)),
            "population": f"{population:,}",
            f"{unit}/s": f"{count / max(generation.seconds, 1e-9):,.0f}",
            "time": f"{generation.seconds:.2f} s",
        }
        if generation.unit != "generation":  # a method that does not evolve has no population
            shown = self._validated or ("best", "mean")
            return {name: figures[name] for name in (generation.unit, *shown, "time")}
        if generation.standing:
            standings = self._standings.values()
            scores = {one.learner: _number(one.score) for one in standings}
            steps = {f"{one.learner} steps": f"{one.steps:,}" for one in standings}
            pace = {name: figures[name] for name in (f"{unit}/s", "time")}
            return {"generation": figures["generation"], **scores, **steps, **pace}
        if not generation.in_returns:  # a drill's points are not the game's score
            del figures["best"], figures["mean"]
        if not generation.species:
            del figures["species"]
        if population == 1:
            del figures["population"]
        return figures

    def _panel(self, figures: dict[str, str]) -> Any:
        from rich.console import Group
        from rich.panel import Panel
        from rich.table import Table
        from rich.text import Text

        status = [Text(self._activity, "dim")] if self._activity else []
        if not figures:
            return Group(*status)
        table = Table(*figures, box=None, header_style="dim", pad_edge=False)
        table.add_row(*figures.values(), style="bold")
        title = "evolving" if "population" in figures else "learning"
        if self._standings:
            title = "racing evolution against a gradient"
        body = Table.grid()
        body.add_row(table)
        if words := _achievement(self._latest):
            body.add_row(Text(words, "bold yellow"))
        for name, curve in self._curves.items():
            if bars := str(curve):
                body.add_row(Text.assemble((f"{name:<12}", "dim"), (bars, "green")))
        return Group(Panel.fit(body, title=title, border_style="dim"), *status)


@contextmanager
def working() -> Iterator[list[Any]]:
    """Show the progress of slow work within this context: compiling, and long activities.

    Standard output goes to standard error meanwhile, so that nothing which a user's environment
    prints can mix with the result. Yields the callbacks that show a search's progress.
    """
    from numba.core import event

    class Compiling(event.Listener):
        """A listener to numba's compiler that tells the user what takes so long."""

        started = 0.0
        count = 0
        announced: ClassVar[set[str]] = set()

        def on_start(self, begun: Any) -> None:
            self.started = self.started or time.monotonic()
            subject = _subject_of(begun.data["dispatcher"].py_func)
            if subject and subject not in self.announced:
                self.announced.add(subject)
                notify(f"Compiling {subject}. Later starts reuse it.")

        def on_end(self, _: Any) -> None:
            self.count += 1
            if (seconds := time.monotonic() - self.started) >= activity.QUIET_SECONDS:
                activity.log.info("Compiling: %d functions in %.0f s", self.count, seconds)

    sys.stdout.flush()
    real_output = os.dup(1)
    os.dup2(2, 1)
    try:
        with event.install_listener("numba:compile", Compiling()), ProgressDisplay() as display:
            yield [display]
    finally:
        sys.stdout.flush()
        os.dup2(real_output, 1)
        os.close(real_output)


def _subject_of(function: Any) -> str:
    """Say in words what is being compiled with `function`. Empty if it is not worth a notice."""
    module = str(function.__module__)
    return next((words for name, words in COMPILED_SUBJECTS.items() if module.startswith(name)), "")


def _live_display() -> Any:
    """Return a live display of rich's, or None if standard error is no terminal that can redraw."""
    if not sys.stderr.isatty():
        return None
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    if console.is_dumb_terminal:
        return None
    return Live(console=console, auto_refresh=False, redirect_stdout=False)


def _achievement(generation: "Generation | None") -> str:
    champion = generation.champion if generation else None
    if not champion or not champion.validation.achievement:
        return ""
    maker = f", made by {champion.learner}," if champion.learner else ""
    return f"The champion{maker} {champion.validation.achievement}."


def _number(value: float) -> str:
    return f"{value:,.1f}" if 100 <= abs(value) < 1e12 else f"{value:.4g}"
