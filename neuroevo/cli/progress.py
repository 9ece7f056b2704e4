"""Shows a search's progress: a live panel in a terminal, and plain lines anywhere else."""

import math
import sys
import time
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from neuroevo.cli.shell import notify
from neuroevo.search.loop import Generation

LIVE_SECONDS, PLAIN_SECONDS = 0.1, 2.0
CURVE_WIDTH = 48
BARS = "▁▂▃▄▅▆▇█"


class Curve:
    """A bounded sample of a series of any length."""

    def __init__(self) -> None:
        self._values: list[float] = []
        self._stride, self._seen = 1, 0

    def add(self, value: float) -> None:
        if math.isfinite(value) and self._seen % self._stride == 0:
            self._values.append(value)
        self._seen += 1
        if len(self._values) > 2 * CURVE_WIDTH:
            self._values, self._stride = self._values[::2], self._stride * 2

    def __str__(self) -> str:
        count = min(len(self._values), CURVE_WIDTH)
        shown = [
            self._values[(index + 1) * len(self._values) // count - 1] for index in range(count)
        ]
        low, high = min(shown, default=0), max(shown, default=0)
        return "".join(
            BARS[round((value / 2 - low / 2) / ((high / 2 - low / 2) or 1) * 7)] for value in shown
        )


class ProgressDisplay:
    """An observer, and a context manager that leaves the last state on the screen."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        in_terminal = sys.stderr.isatty() and not console.is_dumb_terminal
        self._live = (
            Live(console=console, auto_refresh=False, redirect_stdout=False)
            if in_terminal
            else None
        )
        self._curves = {"best": Curve(), "training": Curve(), "validation": Curve()}
        self._judged: dict[str, str] = {}
        self._latest: Generation | None = None
        self._shown, self._due = 0, 0.0

    def __enter__(self) -> "ProgressDisplay":
        return self

    def __exit__(self, *error: Any) -> None:
        if self._latest and self._shown != self._latest.progress.generation:
            self._show(self._latest)
        if self._live:
            self._live.stop()

    def __call__(self, generation: Generation) -> None:
        self._latest = generation
        self._curves["best"].add(generation.best)
        if (verdict := generation.verdict) and verdict.held_out:
            for name, value in (("training", verdict.training), ("validation", verdict.fitness)):
                if value is not None:
                    self._curves[name].add(value)
                    self._judged[name] = _number(value)
        if time.monotonic() >= self._due:
            self._show(generation)

    def _show(self, generation: Generation) -> None:
        progress = generation.progress
        self._shown = progress.generation
        self._due = time.monotonic() + (LIVE_SECONDS if self._live else PLAIN_SECONDS)
        count, unit = (
            (progress.frames, "ticks") if progress.frames else (progress.evaluations, "evaluations")
        )
        figures = {
            "generation": f"{progress.generation:,}",
            "best": _number(generation.best),
            "mean": _number(generation.mean),
            **self._judged,
            "species": str(len(generation.species)),
            f"{unit}/s": f"{count / max(progress.seconds, 1e-9):,.0f}",
            "time": f"{progress.seconds:.2f} s",
        }
        if (
            len(generation.fitness) == 1
        ):  # a method that does not evolve has no population to tell of
            figures = {name: figures[name] for name in ("generation", *self._judged, "time")}
        if not self._live:
            notify("  ".join(f"{name} {value}" for name, value in figures.items()))
            return
        table = Table(*figures, box=None, header_style="dim", pad_edge=False)
        table.add_row(*figures.values(), style="bold")
        body = Table.grid()
        body.add_row(table)
        for name, curve in self._curves.items():
            if bars := str(curve):
                body.add_row(Text.assemble((f"{name:<12}", "dim"), (bars, "green")))
        self._live.start()
        self._live.update(Panel.fit(body, title="evolving", border_style="dim"), refresh=True)


def _number(value: float) -> str:
    return f"{value:,.1f}" if 100 <= abs(value) < 1e12 else f"{value:.4g}"
