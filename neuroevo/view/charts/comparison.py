"""Groups runs that differ only in their seed, and compares the groups."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.runs.curves import champion_curve, last_score
from neuroevo.runs.folder import Run
from neuroevo.settings import dotted
from neuroevo.training.sweep.inputs import Inputs
from neuroevo.view.charts.pages import new_chart

POINTS = 200  # on each curve
MOST_CURVES = 12  # in one chart
# The column of the history that each chart runs along.
AXES = {"evaluations": "evaluations", "seconds": "seconds", "steps": "frames"}
# Runs that differ only in these settings belong to one group.
_IGNORED_SETTINGS = ("seed", "workers", "backend", "checkpoint_seconds", "tensorboard")


class Group(NamedTuple):
    """Runs that differ only in their seed."""

    name: str
    runs: list[Run]
    scores: np.ndarray  # of each run's champion, in its final test

    @property
    def median(self) -> float:
        """The median score. A run without a score counts as the worst."""
        return float(np.median(np.nan_to_num(self.scores, nan=-np.inf)))


def group_runs(runs: Sequence[Run], names: Sequence[str]) -> list[Group]:
    """Group the runs that have the same settings, budget and inputs. The best median is first.

    A group that has a sweep's folder to itself takes that folder's name, such as `population=50`.
    Any other group is called after its first run, by `names`.
    """
    members: dict[str, list[int]] = defaultdict(list)
    for at, run in enumerate(runs):
        settings = dotted(run.read_settings().model_dump())
        kept = {key: value for key, value in settings if key not in _IGNORED_SETTINGS}
        members[json.dumps([kept, sorted(Inputs.of_run(run).digests.values())])].append(at)
    parents = [{runs[at].path.resolve().parent for at in one} for one in members.values()]
    groups = []
    for indices, folders in zip(members.values(), parents, strict=True):
        has_own_folder = len(folders) == 1 and parents.count(folders) == 1
        if has_own_folder and "=" in min(folders).name:
            name = min(folders).name
        elif len(indices) > 1:
            name = f"{names[indices[0]]} and {len(indices) - 1} more"
        else:
            name = names[indices[0]]
        scores = np.array([runs[at].agent().fitness for at in indices])
        groups.append(Group(name, [runs[at] for at in indices], scores))
    return sorted(groups, key=lambda group: -group.median)


def final_scores(groups: Sequence[Group]) -> list[dict[str, str]]:
    """Return the report's table of scores: a row for each group, with its cells by heading."""
    rows = []
    for group in groups:
        worst, low, median, high, best = np.quantile(group.scores, [0, 0.25, 0.5, 0.75, 1])
        ends = [run.history.totals("frames", "seconds") for run in group.runs]
        steps, seconds = np.median(ends, axis=0)
        untested = sum(not run.agent().is_tested for run in group.runs)
        remark = f" ({untested} not tested)" if untested else ""
        rows.append(
            {
                "Group": group.name,
                "Seeds": f"{len(group.runs)}{remark}",
                "Median score": f"{median:,.2f}",
                "Quartiles": f"{low:,.2f} to {high:,.2f}",
                "Range": f"{worst:,.2f} to {best:,.2f}",
                "Median steps": f"{steps:,.0f}",
                "Median seconds": f"{seconds:,.1f}",
            }
        )
    return rows


def comparison_chart(groups: Sequence[Group], across: str) -> Any:
    """Plot each group's median validation score, in a band between its quartiles.

    `across` is a key of `AXES`. A run that has ended keeps its last score.
    """
    axes = new_chart(f"Champions by {across}", across, "validation score")
    for index, group in enumerate(groups[:MOST_CURVES]):
        curves = [_curve(run, AXES[across]) for run in group.runs]
        start = max(spent[0] for spent, _ in curves)  # from here on, every run has a score
        end = max(spent[-1] for spent, _ in curves)
        x = np.linspace(start, end, POINTS)
        scores = [fitness[spent.searchsorted(x, "right") - 1] for spent, fitness in curves]
        low, median, high = np.quantile(scores, [0.25, 0.5, 0.75], axis=0)
        marker = "o" if start == end else ""  # a line of no length would not show
        style = "--" if index >= MOST_CURVES // 2 else "-"  # the colours repeat from there
        (line,) = axes.plot(x, median, style, gid=group.name[-48:], linewidth=1.6, marker=marker)
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return axes


def _curve(run: Run, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Return what the run had spent of `column` after each generation, and its champion's score."""
    (spent,) = run.history.numbers(column)
    fitness = champion_curve(run)
    both = min(len(spent), len(fitness))  # a live run writes one table before the other
    if not both:
        return np.zeros(1), np.full(1, last_score(run))
    return spent[:both], fitness[:both]
