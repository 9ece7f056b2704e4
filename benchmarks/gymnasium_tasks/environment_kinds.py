"""Default settings on three kinds of environment that users bring.

One has a vector form, one needs hidden units, and one offers save points as an emulator does.
"""

import numpy as np

import neuroevo
from benchmarks.common import ROOT, real_level, table, temporary_run, train

CASES = ROOT / "tests" / "cases"
SEEDS = range(5)
SPEED_SEEDS = range(3)
PERFECT_RETURNS = {3, 5}  # of `Reversed`, whose episodes start 3 or 5 steps from the goal


def vector_form() -> list[str]:
    """The row of CartPole's steps a second, with its vector form and without."""

    def speed(vector: bool, seed: int) -> float:
        result = train(
            "CartPole-v1", algorithm="ars", vector=vector, seed=seed, time=2, keep_going=True
        )
        return result.frames / result.seconds

    speeds = [[speed(True, seed), speed(False, seed)] for seed in SPEED_SEEDS]
    vector, single = np.median(speeds, axis=0)
    return [
        "`neuroevo train CartPole-v1 --algorithm ars --keep-going --time 2`",
        f"{vector:,.0f} steps a second: **{vector / single:.1f}×** those with `--set vector=false`",
    ]


def reversed_controls() -> list[str]:
    """The row of a task that no linear rule can do: how many seeds play it perfectly, and when."""
    env = f"{CASES / 'environments.py'}:Reversed"

    def is_perfect(generation: neuroevo.Generation) -> bool:
        champion = generation.champion
        return champion is not None and set(champion.validation.returns) <= PERFECT_RETURNS

    times = []
    for seed in SEEDS:
        with temporary_run(env, seed=seed, time=30, callbacks=[is_perfect]) as result:
            if set(neuroevo.evaluate(result.run, env).returns) <= PERFECT_RETURNS:
                times.append(f"{result.seconds:.0f} s")
        print("reversed", seed, times, flush=True)
    return [
        "`neuroevo train tests/cases/environments.py:Reversed --time 30`",
        f"Perfect for **{len(times)} of {len(SEEDS)}** seeds, after {', '.join(times)}",
    ]


def save_points() -> list[str]:
    """The row of the platformer as a Python environment with save points, against the game."""
    level = real_level("1-1")
    env = f"{CASES / 'plain.py'}:SavingPlatformer"
    traits = {"deterministic": True, "place": "cell", "win": "flag"}
    plain = [train(env, env_args={"level": level}, seed=seed, **traits) for seed in SEEDS]
    compiled = [train(levels=level, seed=seed) for seed in SEEDS]
    won = sum(one.solved for one in plain)
    evaluations = np.median([one.evaluations for one in plain])
    ratio = evaluations / np.median([one.evaluations for one in compiled])
    return [
        "`neuroevo train tests/cases/plain.py:SavingPlatformer --env-arg level=mario-1-1.txt "
        "--set deterministic=true --set place=cell --set win=flag`",
        f"{won} of {len(SEEDS)} seeds win, after a median of {evaluations:,.0f} evaluations: "
        f"**{ratio:.2f}×** the compiled path's",
    ]


def run() -> str:
    """A row for each kind."""
    rows = []
    for measure in (vector_form, reversed_controls, save_points):
        rows.append(measure())
        print(rows[-1], flush=True)
    return table(["Command", "Result"], rows)
