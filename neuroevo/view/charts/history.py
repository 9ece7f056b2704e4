"""Charts of a run's history."""

from typing import Any

import numpy as np

from neuroevo.runs.archive import reading
from neuroevo.runs.curves import learning_curves
from neuroevo.runs.folder import Run
from neuroevo.search.registry import ALGORITHMS, how_it_learns
from neuroevo.view.charts.pages import new_chart
from neuroevo.view.gui import style

MOST_POINTS = 400  # on one curve


def fitness_chart(run: Run) -> Any:
    """Plot the champion's score, and each generation's best and mean if they are on its scale."""
    axes = new_chart("Fitness", "generation", "score")
    curves = learning_curves(run)
    generations = 1 + np.arange(len(curves.champion))
    _plot(axes, generations, curves.champion, "champion")
    for line in axes.get_lines():  # thick, so that it still shows where "best" lies on top of it
        line.set_linewidth(4)
    if curves.mean is not None:
        (best,) = run.history.numbers("best")
        _plot(axes, generations, best[: len(generations)], "best")
        _plot(axes, generations, curves.mean, "mean")
    return axes


def race_chart(run: Run) -> Any | None:
    """Plot each learner's return over its own steps. Returns None unless the run is a race."""
    if not run.race.path.exists():
        return None
    axes = new_chart("The race", "steps that each has had", "return in training")
    steps, returns = run.race.numbers("steps", "return")
    learners = np.array([row[1] for row in run.race.rows()][: len(steps)])
    for name in filter(set(learners).__contains__, ALGORITHMS):
        own = learners == name
        _plot(axes, steps[own], returns[own], how_it_learns(name), points=60)
    return axes


def validation_chart(run: Run) -> Any | None:
    """Plot the best candidate's score in training against its score in validation.

    Returns None where fitness is exact, since no episodes were held out.
    """
    generations, trained, held_out = run.details.numbers("generation", "training", "validation")
    if np.isnan(held_out).all():
        return None
    axes = new_chart("Training against validation", "generation", "the best candidate's score")
    _plot(axes, generations, trained, "training", points=60)
    _plot(axes, generations, held_out, "validation", points=60)
    return axes


def species_chart(run: Run) -> Any | None:
    """Plot the size of each species as a band. Returns None if the strategy has no species."""
    from matplotlib.collections import PolyCollection

    rows = run.details.rows()
    if not (rows and rows[-1][-1]):
        return None
    axes = new_chart("Species", "generation", "networks")
    rows = rows[:: len(rows) // MOST_POINTS + 1]
    # A long run has thousands of species, so each gets a polygon that spans only its own life.
    # A band is a list of (generation, bottom, top). A row's last cell is "number:size" pairs.
    bands: dict[int, list[tuple[int, int, int]]] = {}
    with reading(run.details.path, "a run's table"):
        for row, following in zip(rows, [*rows[1:], [str(int(rows[-1][0]) + 1)]], strict=True):
            floor = 0
            for number, size in sorted(tuple(map(int, one.split(":"))) for one in row[-1].split()):
                bands.setdefault(number, []).extend(
                    (int(at[0]), floor, floor + size) for at in (row, following)
                )
                floor += size
    outlines = [
        [(x, low) for x, low, _ in band] + [(x, high) for x, _, high in band[::-1]]
        for band in bands.values()
    ]
    colours = list(map(style.species_colours(bands).get, bands))
    axes.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0))
    axes.margins(0)
    axes.autoscale_view()
    return axes


def size_chart(run: Run) -> Any | None:
    """Plot the links and hidden nodes of each generation's best network.

    Returns None for a race, where that would only show whose turn it was.
    """
    if run.race.path.exists():
        return None
    axes = new_chart("Size of the best network", "generation", "")
    generations, nodes, links = run.details.numbers("generation", "nodes", "links")
    _plot(axes, generations, links, "links")
    _plot(axes, generations, nodes, "hidden nodes")
    return axes


def _plot(axes: Any, x: np.ndarray, y: np.ndarray, name: str, points: int = MOST_POINTS) -> None:
    """Plot the finite values of a series. A long series is averaged down to `points`."""
    is_finite = np.isfinite(y)
    x = x[is_finite]
    y = y[is_finite]
    if not len(x):
        return
    if len(x) > points:
        x, y = (np.array([part.mean() for part in np.array_split(one, points)]) for one in (x, y))
    axes.plot(x, y, gid=name, linewidth=1.6, marker="o" if len(x) < 3 else "")
