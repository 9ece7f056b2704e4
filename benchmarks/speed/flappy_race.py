"""The time from the command until the example's Flappy Bird is learnt, beside neat-python's."""

import subprocess
import sys
import tempfile
import time

import numpy as np

from benchmarks.common import ROOT, table

SEEDS = range(5)
SECONDS = 40
GOALS = {"first": "One bird passes 500 pipes", "solved": "It is solved"}
# As `neuroevo train` does it. For the first goal each network plays one episode, as the peer's do.
OURS = """
import sys, neuroevo
goal, seed, seconds, out = sys.argv[1:]
def has_passed(generation):
    return generation.best >= 500 and not print("first", flush=True)
options = {"episodes": 1, "callbacks": [has_passed]} if goal == "first" else {}
game = "examples/flappy.py:FlappyBird"
result = neuroevo.train(game, seed=int(seed), time=int(seconds), out=out, **options)
print("solved" * result.solved)
"""


def times_of(*words: object) -> list[float]:
    """The seconds after which a new Python process first prints each goal."""
    started = time.perf_counter()
    times: dict[str, float] = {}
    command = [sys.executable, *map(str, words)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            times.setdefault(line.strip(), time.perf_counter() - started)
    assert not process.returncode
    return [min(times.get(goal, SECONDS), SECONDS) for goal in GOALS]


def run() -> str:
    """A row for each goal. The sides take turns."""
    ours = []
    theirs = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            runs = [times_of("-c", OURS, goal, seed, SECONDS, f"{folder}/{goal}") for goal in GOALS]
        ours.append(np.diagonal(runs))
        theirs.append(times_of("-m", "benchmarks.speed.programs.neat_python_flappy", seed, SECONDS))
        print(seed, ours[-1], theirs[-1], flush=True)

    def cell(times: np.ndarray) -> str:
        return f"{np.median(times):.1f} s ({times.min():.1f} to {times.max():.1f})"

    rows = [
        [words, cell(own), cell(other), f"**{np.median(other) / np.median(own):.1f}×**"]
        for words, own, other in zip(
            GOALS.values(), np.transpose(ours), np.transpose(theirs), strict=True
        )
    ]
    return table(["Goal", "neuroevo", "neat-python", "Ratio"], rows)
