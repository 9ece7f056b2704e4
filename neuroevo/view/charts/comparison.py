"""Groups runs that differ only in their seed, and compares the groups."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.runs.folder import Run
from neuroevo.settings import dotted
from neuroevo.training.sweep.inputs import Inputs
from neuroevo.view.charts.history import champion_curve, last_score
from neuroevo.view.charts.pages import new_chart

POINTS = 200
MOST_CURVES = 12
# The column of the history that each chart runs along.
AXES = {"evaluations": "evaluations", "seconds": "seconds", "steps": "frames"}
_NO_DIFFERENCE = ("seed", "workers", "backend", "checkpoint_seconds", "tensorboard")


class Group(NamedTuple):
    name: str
    runs: list[Run]
    scores: np.ndarray  # each champion's, in its final test

    @property
    def median(self) -> float:
        return float(np.median(np.nan_to_num(self.scores, nan=-np.inf)))


def group_runs(runs: Sequence[Run], names: Sequence[str]) -> list[Group]:
    """Groups of runs that have the same settings, budget and inputs, with the best median first."""
    members: dict[str, list[int]] = defaultdict(list)
    for at, run in enumerate(runs):
        settings = dotted(run.read_settings().model_dump())
        kept = {key: value for key, value in settings if key not in _NO_DIFFERENCE}
        members[json.dumps([kept, sorted(Inputs.of_run(run).digests.values())])].append(at)
    homes = [{runs[at].path.resolve().parent for at in one} for one in members.values()]
    groups = []
    for one, folders in zip(members.values(), homes, strict=True):
        is_a_sweeps = len(folders) == 1 == homes.count(folders) and "=" in min(folders).name
        name = min(folders).name if is_a_sweeps else names[one[0]]
        name += f" and {len(one) - 1} more" * (len(one) > 1 and not is_a_sweeps)
        scores = np.array([runs[at].agent().fitness for at in one])
        groups.append(Group(name, [runs[at] for at in one], scores))
    return sorted(groups, key=lambda group: -group.median)


def final_scores(groups: Sequence[Group]) -> list[dict[str, str]]:
    rows = []
    for group in groups:
        worst, low, median, high, best = np.quantile(group.scores, [0, 0.25, 0.5, 0.75, 1])
        ends = [run.history.totals("frames", "seconds") for run in group.runs]
        steps, seconds = np.median(ends, axis=0)
        untested = sum(not run.agent().is_tested for run in group.runs)
        rows.append(
            {
                "Group": group.name,
                "Seeds": f"{len(group.runs)}{f' ({untested} not tested)' * bool(untested)}",
                "Median score": f"{median:,.2f}",
                "Quartiles": f"{low:,.2f} to {high:,.2f}",
                "Range": f"{worst:,.2f} to {best:,.2f}",
                "Median steps": f"{steps:,.0f}",
                "Median seconds": f"{seconds:,.1f}",
            }
        )
    return rows


def comparison_chart(groups: Sequence[Group], across: str) -> Any:
    """Each group's median, in a band between its quartiles. A run that is over keeps its score."""
    axes = new_chart(f"Champions by {across}", across, "validation score")
    for index, group in enumerate(groups[:MOST_CURVES]):
        curves = [_curve(run, AXES[across]) for run in group.runs]
        x = np.linspace(max(one[0][0] for one in curves), max(one[0][-1] for one in curves), POINTS)
        scores = [fitness[spent.searchsorted(x, "right") - 1] for spent, fitness in curves]
        low, median, high = np.quantile(scores, [0.25, 0.5, 0.75], axis=0)
        marker = "o" * bool(x[0] == x[-1])
        style = "--" if index >= MOST_CURVES // 2 else "-"
        (line,) = axes.plot(x, median, style, gid=group.name[-48:], linewidth=1.6, marker=marker)
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return axes


def _curve(run: Run, column: str) -> tuple[np.ndarray, np.ndarray]:
    (spent,) = run.history.numbers(column)
    fitness = champion_curve(run)
    both = min(len(spent), len(fitness))  # a live run writes one table before the other
    return (spent[:both], fitness[:both]) if both else (np.zeros(1), np.full(1, last_score(run)))
