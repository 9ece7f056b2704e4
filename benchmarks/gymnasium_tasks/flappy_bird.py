"""The pipes that evolution alone passes in Flappy Bird."""

import numpy as np

import neuroevo
from benchmarks.common import require_module, table, temporary_run
from benchmarks.gymnasium_tasks.tasks import FLAPPY_BIRD, score_of

SECONDS = 300
# The flags of each row, its options, and its seeds.
VARIANTS = (
    ("--algorithm cma", {"algorithm": "cma"}, (0, 1, 2)),
    ("--algorithm neat", {"algorithm": "neat"}, (0,)),
)


def run() -> str:
    """A row for each variant."""
    require_module("flappy_bird_gymnasium")
    rows = []
    for flags, options, seeds in VARIANTS:
        pipes = []
        steps = []
        for seed in seeds:
            settings = {"seed": seed, "time": SECONDS, **FLAPPY_BIRD.options, **options}
            with temporary_run(FLAPPY_BIRD.env, **settings) as result:
                pipes.append(score_of(FLAPPY_BIRD, neuroevo.load(result.run)))
            steps.append(result.steps)
            print(flags, seed, pipes[-1], result.steps, flush=True)
        each = ", ".join(f"{one:.0f}" for one in pipes)
        millions = f"{np.median(steps) / 1e6:.0f} M"
        rows.append([f"`{flags}`", f"**{np.median(pipes):.0f}**", each, millions])
    return table(["Flags", "Median pipes", "By seed", "Steps"], rows)
