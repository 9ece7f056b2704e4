"""The cache of compiled code, across real processes."""

import math
import shutil
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import pytest
from numba import njit

from neuroevo.search.neat.strategy import Neat
from neuroevo_envs.digests import digest
from tests.helpers import CASES, cli

MAIN = """
import helpers
from neuroevo_envs.jit import bind
def template(): return value()
kernel = bind(template, value=helpers.value)
print(kernel(), sum(kernel.stats.cache_hits.values()))
"""
HELPERS = "from numba import njit\nimport deep\n@njit({})\ndef value(): return deep.inner()\n"
DEEP = "from numba import njit\nfrom numbers_ import N\n@njit({})\ndef inner(): return N + {}\n"


def run():
    return subprocess.check_output([sys.executable, "-B", "main.py"], text=True).split()


@pytest.mark.parametrize("option", ["", "cache=True"])
def test_a_kernel_is_reused_until_anything_that_it_reaches_changes(option):
    Path("main.py").write_text(MAIN)
    Path("helpers.py").write_text(HELPERS.format(option))
    Path("deep.py").write_text(DEEP.format(option, 1))
    Path("numbers_.py").write_text("N = 10")
    assert run() == ["11", "0"]
    assert run() == ["11", "1"]
    Path("deep.py").write_text(DEEP.format(option, 2))
    assert run() == ["12", "0"]
    Path("numbers_.py").write_text("N = 20")
    assert run() == ["22", "0"]


def test_an_emptied_cache_file_is_compiled_again():
    Path("main.py").write_text(MAIN)
    Path("helpers.py").write_text("from numba import njit\n@njit\ndef value(): return 5")
    for ending in ("nbc", "nbi"):
        run()
        for file in Path("__pycache__").glob(f"*.{ending}"):
            file.write_bytes(b"")
        assert [run(), run()] == [["5", "0"], ["5", "1"]]


def test_twin_games_each_get_their_own_code():
    shutil.copy(CASES / "twin_games.py", "twins.py")
    for words in (["1", "11"], ["11", "1"]):
        reward, *_, right = subprocess.check_output([sys.executable, "twins.py", *words]).split()
        assert float(reward) == float(right)


def closing_over(first, second):
    return lambda: (first, second)


def test_whatever_compiles_differently_has_another_digest():
    a, b = njit(lambda: 1), njit(lambda: 2)
    pairs = [
        *((1, 11), (11, 1), (1.0, 11), (True, 11), ("1", 11), ((1,), 11), ((1, 11), ())),
        *(((), (1, 11)), (np.float32(1), 11), (np.zeros(2), 0), (np.zeros((1, 2)), 0)),
        *((np.sin, 0), (np.cos, 0), (math.sin, 0), (np, 0), (math, 0), (np.int8, 0), (np.uint8, 0)),
        *((numba.int8, 0), (numba.uint8, 0), ((a, b), a), ((a, b), b), (min, 0), (max, 0)),
        *((namedtuple("P", "x y")(1, 2), 0), (namedtuple("P", "y x")(1, 2), 0)),
    ]
    assert len({digest(closing_over(*pair)) for pair in pairs}) == len(pairs)
    assert digest(closing_over(1, 11)) == digest(closing_over(1, 11))


LARGE_TWINS = """
import sys
from numba import njit
from neuroevo_envs.jit import bind
def template(x): return value(x) + value(x + 1)
def make(n):
    scope = {"n": float(n), "__name__": "__main__"}
    body = "".join(f"    x = x % (n + {line}) if x > {line} else x * n\\n" for line in range(60))
    exec(f"def value(x):\\n{body}    return x", scope)
    return scope["value"]
for n in sys.argv[1:]:
    plain = make(n)
    assert bind(template, value=njit(plain))(7.5) == plain(7.5) + plain(8.5)
"""


def test_twins_that_were_compiled_apart_can_be_loaded_together():
    """Their helpers are too large to be inlined, and have the same name."""
    Path("main.py").write_text(LARGE_TWINS)
    for words in (["2"], ["3"], ["2", "3"]):
        subprocess.run([sys.executable, "main.py", *words], check=True)


COUNTING = """
import sys, neuroevo
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    neuroevo.train(sys.argv[1], generations=2, keep_going=True)
compiled = {one.data["dispatcher"].py_func.__name__ for _, one in recorder.buffer}
print(*compiled, "scipy.linalg" in sys.modules)
"""


def compiled_by_training(env):
    return set(subprocess.check_output([sys.executable, "-c", COUNTING, env], text=True).split())


def test_an_edit_to_a_game_compiles_its_episodes_and_nothing_else(won_run):
    cli("new-env", "game.py")
    compiled_by_training("game.py")
    assert compiled_by_training("game.py") <= {"True", "False"}
    Path("game.py").write_text(Path("game.py").read_text() + "\n# edited\n")
    again = compiled_by_training("game.py")
    assert "_play" in again and not again & {"_breed", "_plan", "_compile", "_assign", "_digests"}


def test_a_later_start_compiles_nothing_and_leaves_scipy_alone(won_run):
    assert compiled_by_training("platformer") == {"False"}


def test_compiling_ahead_makes_the_kernels_that_a_run_needs(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "empty")
    subprocess.run([sys.executable, "-m", Neat.compile_ahead], check=True)
    breeding = {"_breed", "_plan", "_admit", "_choose", "_add_reflexes", "_digests"}
    assert compiled_by_training("platformer") & {"_play", *breeding} == {"_play"}
