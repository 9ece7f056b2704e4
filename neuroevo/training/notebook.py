"""What a notebook shows of training: notices, live progress, and a result with its curve."""

import html
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from neuroevo.rollout.achievements import figure
from neuroevo_envs.notebook import in_keywords, in_notebook

# The curve's picture, and the corners of its plot, in px.
WIDTH = 520
HEIGHT = 190
LEFT, TOP, RIGHT, BOTTOM = 60, 24, 510, 166
MOST_POINTS = 400


class LiveCell:
    """Redraws one output of a notebook's cell, as rich's `Live` redraws a part of a terminal.

    rich's own needs ipywidgets there, which many notebooks lack.
    """

    def __init__(self) -> None:
        self._handle: Any = None

    @property
    def is_started(self) -> bool:
        """Whether it has shown anything."""
        return self._handle is not None

    def start(self) -> None:
        """Makes the output, unless that exists."""
        from IPython.display import display

        self._handle = self._handle or display({"text/plain": ""}, raw=True, display_id=True)

    def update(self, renderable: Any, refresh: bool) -> None:
        """Shows something that rich can draw."""
        from rich.padding import Padding

        self._handle.update(Padding(renderable))  # unlike a `Group`, this knows of notebooks

    def stop(self) -> None:
        """Leaves the last state in the cell."""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(in_keywords(record.getMessage()))


@contextmanager
def showing_notices() -> Iterator[None]:
    """In a notebook, prints the notices within this block, as the command line would."""
    logger = logging.getLogger("neuroevo")
    if not in_notebook() or logger.hasHandlers() or logger.level:  # the user has set logging up
        yield
        return
    logger.addHandler(handler := _Notices())
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def result_html(words: str, curve: np.ndarray) -> str:
    """A sentence over the curve of the best score so far, which has one for each generation."""
    sentence = f"<p>{html.escape(words)}</p>"
    if not len(known := np.flatnonzero(np.isfinite(curve))):
        return sentence
    low = curve[known].min()
    high = curve[known].max()
    at = np.linspace(0, len(curve) - 1, min(max(len(curve), 2), MOST_POINTS))
    # The scores are halved, so that the difference of two huge ones cannot overflow.
    heights = (np.interp(at, known, curve[known]) / 2 - low / 2) / (high / 2 - low / 2 or 1)
    across = np.linspace(LEFT, RIGHT, len(at))
    down = BOTTOM - (BOTTOM - TOP) * heights
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
    labels = (
        (LEFT, TOP - 10, "start", "best score so far"),
        (LEFT - 6, TOP + 4, "end", figure(high)),
        (LEFT - 6, BOTTOM + 4, "end", figure(low)),
        (LEFT, HEIGHT - 6, "start", "generation 1"),
        (RIGHT, HEIGHT - 6, "end", f"{len(curve):,}"),
    )
    texts = (f'<text x="{x}" y="{y}" text-anchor="{to}">{text}</text>' for x, y, to, text in labels)
    return (
        f'{sentence}<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'font-family="sans-serif" font-size="12" fill="currentColor">{"".join(texts)}'
        f'<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="gray"/>'
        f'<polyline points="{points}" fill="none" stroke="#e69f00" stroke-width="2.5"/></svg>'
    )
