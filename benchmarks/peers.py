"""CartPole from the command to solved, beside TensorNEAT, evosax and neat-python."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import COMMAND, table
from neuroevo.runs.folder import Run

POPULATION, EPISODES, SOLVED, SEEDS = 1000, 5, 475, range(3)
PROGRAMS = Path(__file__).with_name("programs")
OUR_LINE = re.compile(r"generation (?P<time>\S+) (?P<mean>\S+) (?P<best>\S+)")
TENSORNEAT_LINES = re.compile(
    r"Cost time: (?P<time>[\d.]+)ms.*?fitness: .*?max: (?P<best>[\d.]+).*?mean: (?P<mean>[\d.]+)",
    re.S,
)
Figures = tuple[float, float, float]  # steps a second; seconds to solved, compiling and not


def ours(seed: int) -> Figures:
    words = [
        "train",
        "cartpole",
        "--population",
        POPULATION,
        "--episodes",
        EPISODES,
        "--seed",
        seed,
    ]
    with tempfile.TemporaryDirectory() as folder:
        waits = []
        for name, more in (
            ("first", ()),
            ("later", ()),
            ("long", ("--keep-going", "--generations", 10)),
        ):
            started = time.perf_counter()
            subprocess.run(
                list(map(str, [*COMMAND, *words, "--out", name, *more])),
                env=os.environ | {"NUMBA_CACHE_DIR": folder},
                cwd=folder,
                capture_output=True,
                check=True,
            )
            waits.append(time.perf_counter() - started)
        means, seconds = Run(Path(folder, "long")).history.numbers("mean", "seconds")
    return means[1:].sum() * POPULATION * EPISODES / (seconds[-1] - seconds[0]), *waits[:2]


def peer(words: list[object], pattern: re.Pattern, unit: float, caches: bool) -> Figures:
    """A step is worth 1, so returns count the steps. JAX keeps what it compiles, if it `caches`."""
    waits = []
    with tempfile.TemporaryDirectory() as folder:
        variables = {"JAX_PLATFORMS": "cpu", "JAX_COMPILATION_CACHE_DIR": folder}
        variables |= {"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0", "PYTHONUNBUFFERED": "1"}
        for _ in range(1 + caches):
            started, text, solved = time.perf_counter(), "", np.nan
            options = {"env": os.environ | variables, "stdout": subprocess.PIPE, "text": True}
            with subprocess.Popen(list(map(str, words)), **options) as process:
                for line in process.stdout:
                    text += line
                    if np.isnan(solved) and any(
                        float(one["best"]) >= SOLVED for one in pattern.finditer(text)
                    ):
                        solved = time.perf_counter() - started
            if process.returncode or not pattern.search(text):
                raise RuntimeError(f"{words} failed, or printed no generation")
            waits.append(solved)
    lines = list(pattern.finditer(text))
    times, means = np.array([(one["time"], one["mean"]) for one in lines[1:] or lines], float).T
    return means.sum() * POPULATION * EPISODES / (times.sum() * unit), waits[0], waits[-1]


def run() -> str:
    home, sizes = Path(os.environ.get("NEUROEVO_PEERS", "peers")), (POPULATION, EPISODES)
    evosax, tensorneat = (home / name / "bin/python" for name in ("evosax", "tensorneat"))
    example = home / "tensorneat/source/examples/gymnax/cartpole.py"
    figures = {"neuroevo": [ours(seed) for seed in SEEDS]}
    programs = [("neat-python", sys.executable, "neat_python"), ("evosax", evosax, "evosax")]
    for name, python, stem in programs:
        if Path(python).exists():
            words = [python, PROGRAMS / f"{stem}_cartpole.py"]
            figures[name] = [
                peer([*words, seed, *sizes], OUR_LINE, 1, python is evosax) for seed in SEEDS
            ]
    if tensorneat.exists() and example.exists():  # it has its own seed, and these very sizes
        figures["TensorNEAT"] = [peer([tensorneat, example], TENSORNEAT_LINES, 0.001, True)]
    rows, our_pace = [], np.median(figures["neuroevo"], axis=0)[0]
    for name in ("neuroevo", "neat-python", "evosax", "TensorNEAT"):
        if name not in figures:
            print(f"Skipped {name}: it is not installed in {home}.")
            rows.append([name, "not installed", "", "", ""])
            continue
        pace, first, later = np.median(figures[name], axis=0)
        ratio = f"**{our_pace / pace:,.0f}×**" * (name != "neuroevo")
        rows.append([name, f"{pace:,.0f}", ratio, f"{first:.1f} s", f"{later:.1f} s"])
    return table(["", "Steps a second", "Ours is", "Command to solved, compiling", "Later"], rows)
