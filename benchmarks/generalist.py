"""One player for levels that it has never seen."""

from pathlib import Path

import numpy as np

import neuroevo
from benchmarks.common import DOCS, data, save_chart, table, trained
from neuroevo.runs.folder import Run
from neuroevo.view.charts import validation_chart
from neuroevo_envs.platformer.library import load_levels
from neuroevo_envs.platformer.solver import solve

SHIPPED = DOCS.parent / "checkpoints" / "platformer-generalist.npz"


def run() -> str:
    levels = load_levels([data("levels/generated-test"), data("levels/vglc-smb")])
    names = [name for name, _ in levels]
    with trained(levels=data("levels/generated-train"), time=600) as result:
        save_chart(validation_chart(Run(result.run)), "generalist")
        columns = [neuroevo.evaluate(agent, levels=names).wins for agent in (result.run, SHIPPED)]
    columns.append([solve(level, 5).solved is True for _, level in levels])
    makers = np.array([Path(name).stem.split("-")[0] for name in names])
    groups = {f"`{maker}`": makers == maker for maker in sorted(set(makers) - {"mario"})}
    groups |= {
        "**All of `generated-test`**": makers != "mario",
        "The 15 real levels": makers == "mario",
    }
    rows = [
        [name, *(f"{np.mean(np.array(wins)[chosen]):.1%}" for wins in columns)]
        for name, chosen in groups.items()
    ]
    header = [
        "Unseen levels",
        "Ten minutes on `generated-train`",
        "The shipped generalist",
        "`levels solve`",
    ]
    return f"{table(header, rows)}\n\n![The generalist's learning](images/generalist.png)"
