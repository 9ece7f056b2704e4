"""Shows a search's progress: a live panel in a terminal or a notebook, and else plain lines."""

import logging
import math
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from neuroevo.runtime import activity
from neuroevo.search.progress import Generation
from neuroevo.training.notebook import LiveCell
from neuroevo_envs.notebook import in_notebook

LIVE_SECONDS = 0.1  # between two updates of the live panel
PLAIN_SECONDS = 2.0  # between two plain lines
CURVE_WIDTH = 48  # characters
BARS = "▁▂▃▄▅▆▇█"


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
    """The display of a search's progress, on standard error or in a notebook's cell.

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

    def __call__(self, generation: Generation) -> None:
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
            _say("  ".join([*shown, _achievement(self._latest)]).strip())
        if self._activity:
            _say(self._activity)

    def _figures(self, generation: Generation) -> dict[str, str]:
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
def showing_progress(is_wanted: bool) -> Iterator[list[Any]]:
    """Yields the callbacks that show a search's progress, which are none unless that is wanted."""
    with ProgressDisplay() if is_wanted else nullcontext() as display:
        yield [display] if display else []


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _live_display() -> Any:
    """Return a live display, or None if there is no notebook and no terminal that can redraw."""
    if in_notebook():
        return LiveCell()
    if not sys.stderr.isatty():
        return None
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    if console.is_dumb_terminal:
        return None
    return Live(console=console, auto_refresh=False, redirect_stdout=False)


def _achievement(generation: Generation | None) -> str:
    champion = generation.champion if generation else None
    if not champion or not champion.validation.achievement:
        return ""
    maker = f", made by {champion.learner}," if champion.learner else ""
    return f"The champion{maker} {champion.validation.achievement}."


def _number(value: float) -> str:
    return f"{value:,.1f}" if 100 <= abs(value) < 1e12 else f"{value:.4g}"
