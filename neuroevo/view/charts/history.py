"""Charts of a run's history."""

from typing import Any, NamedTuple

import numpy as np

from neuroevo.runs.archive import reading
from neuroevo.runs.folder import Run
from neuroevo.view.charts.pages import new_chart
from neuroevo.view.gui import style

MOST_POINTS = 400


class Curves(NamedTuple):
    """By generation."""

    champion: np.ndarray
    mean: np.ndarray | None  # None if training has another scale, as in a drill


def learning_curves(run: Run) -> Curves:
    champion = champion_curve(run)
    (mean,) = run.history.numbers("mean")
    training, validation = run.details.numbers("training", "validation")
    settings = run.read_settings()
    is_drilled = settings.es.retakes and settings.algorithm == "es"
    if is_drilled or settings.shaping or (np.isnan(training) > np.isnan(validation)).any():
        return Curves(champion, None)
    count = min(len(champion), len(mean))  # a live run writes one table before the other
    return Curves(champion[:count], mean[:count])


def fitness_chart(run: Run) -> Any:
    axes = new_chart("Fitness", "generation", "score")
    curves = learning_curves(run)
    generations = 1 + np.arange(len(curves.champion))
    _plot(axes, generations, curves.champion, "champion")
    for line in axes.get_lines():  # it has to show where "best" lies on it
        line.set_linewidth(4)
    if curves.mean is not None:
        (best,) = run.history.numbers("best")
        _plot(axes, generations, best[: len(generations)], "best")
        _plot(axes, generations, curves.mean, "mean")
    return axes


def validation_chart(run: Run) -> Any | None:
    """None where fitness is exact, so that nothing was held out."""
    generations, trained, held_out = run.details.numbers("generation", "training", "validation")
    if np.isnan(held_out).all():
        return None
    axes = new_chart("Training against validation", "generation", "the best candidate's score")
    _plot(axes, generations, trained, "training", points=60)
    _plot(axes, generations, held_out, "validation", points=60)
    return axes


def species_chart(run: Run) -> Any | None:
    """None for a strategy that has no species."""
    from matplotlib.collections import PolyCollection

    rows = run.details.rows()
    if not (rows and rows[-1][-1]):
        return None
    axes = new_chart("Species", "generation", "networks")
    rows = rows[:: len(rows) // MOST_POINTS + 1]
    # Filled one species at a time over its own life, since a long run has thousands of them.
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


def size_chart(run: Run) -> Any:
    axes = new_chart("Size of the best network", "generation", "")
    generations, nodes, links = run.details.numbers("generation", "nodes", "links")
    _plot(axes, generations, links, "links")
    _plot(axes, generations, nodes, "hidden nodes")
    return axes


def champion_curve(run: Run) -> np.ndarray:
    """The champion's validation score after each generation. The last one is in no table."""
    (curve,) = run.details.numbers("champion")
    curve[-1:] = last_score(run)
    return curve


def last_score(run: Run) -> float:
    """Of its champion in validation, or in the final test if the budget left no validation."""
    agent = run.agent()
    return agent.fitness if np.isnan(agent.validation_fitness) else agent.validation_fitness


def _plot(axes: Any, x: np.ndarray, y: np.ndarray, name: str, points: int = MOST_POINTS) -> None:
    """A long series is averaged down to `points`."""
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if not len(x):
        return
    if len(x) > points:
        x, y = (np.array([part.mean() for part in np.array_split(one, points)]) for one in (x, y))
    axes.plot(x, y, gid=name, linewidth=1.6, marker="o" if len(x) < 3 else "")
