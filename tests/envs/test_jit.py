"""The cache of compiled code, across real processes."""

import copy
import functools
import importlib
import itertools
import math
import pkgutil
import shutil
import subprocess
import sys
import types
import uuid
from collections import namedtuple
from fractions import Fraction
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numba.extending import is_jitted

import neuroevo
import neuroevo_envs
from neuroevo.search.neat.strategy import Neat
from neuroevo_envs import jit
from neuroevo_envs.catalogue import make_game
from neuroevo_envs.digests import UNIQUE, digest
from tests.helpers import CASES, cli

PACKAGES = (neuroevo, neuroevo_envs)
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
    # The checkout's cache outlives this test, so the edit has to be a new one each time.
    Path("game.py").write_text(f"{Path('game.py').read_text()}\n# {uuid.uuid4()}\n")
    again = compiled_by_training("game.py")
    assert "_play" in again and not again & {"_breed", "_plan", "_compile", "_assign", "_digests"}


def test_a_later_start_compiles_nothing_and_leaves_scipy_alone(won_run):
    assert compiled_by_training("platformer") == {"False"}


def test_compiling_ahead_makes_the_kernels_that_a_run_needs(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "empty")
    subprocess.run([sys.executable, "-m", Neat.compile_ahead], check=True)
    breeding = {"_breed", "_plan", "_admit", "_choose", "_add_reflexes", "_digests"}
    assert compiled_by_training("platformer") & {"_play", *breeding} == {"_play"}


def test_two_savers_at_once_leave_no_key_on_the_wrong_code():
    shutil.copy(CASES / "cache_race.py", "race.py")
    subprocess.run([sys.executable, "race.py", "save"], check=True)
    for _ in range(2):  # compiled again, and then loaded
        said = subprocess.check_output([sys.executable, "race.py", "load"], text=True)
        assert said.split()[-1] == "4.0"


def test_a_cell_that_is_edited_only_in_a_slice_runs_its_new_code():
    for part, total in (("0:1", "1.0"), ("0:3", "111.0")):
        said = subprocess.check_output([sys.executable, CASES / "edited_cell.py", part], text=True)
        assert said.split()[-1] == total


def with_constant(constant):
    """As Python 3.14 compiles `array[0:3]`: the slice is one of the code's constants."""
    code = (lambda: 1).__code__.replace(co_consts=(None, constant))
    return types.FunctionType(code, {"__name__": "cell"})


LEAVES = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([..., 1.0, "1", b"1"])
CONSTANTS = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3).map(tuple) | st.builds(slice, inner, inner, inner),
)


@given(st.lists(CONSTANTS, max_size=20))
def test_constants_share_a_digest_only_if_they_are_the_same(constants):
    digests = {repr(one): digest(with_constant(one)) for one in constants}
    assert len(set(digests.values())) == len(digests)
    assert all(digest(with_constant(copy.deepcopy(one))) == digests[repr(one)] for one in constants)


@pytest.mark.parametrize(
    "unknown",
    [
        object(),
        [1],
        {"a": 1},
        Fraction(1, 3),
        functools.partial(min, 1),
        types.SimpleNamespace(name="a"),
        np.array([None]),
        np.poly1d([1]),
        type("Mine", (), {}),
        frozenset([(Fraction(1, 3),)]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_of_an_unknown_kind_is_equal_to_nothing(unknown):
    for holder in (with_constant(unknown), closing_over(unknown, 0)):
        assert digest(holder) != digest(holder)


def test_a_kernel_that_reaches_an_unknown_kind_runs_and_fills_no_cache():
    Path("main.py").write_text(MAIN)
    ufunc = "import numba\n@numba.vectorize\ndef twice(x): return 2 * x\n"
    Path("helpers.py").write_text(f"{ufunc}@numba.njit\ndef value(): return twice(4)")
    assert run() == ["8", "0"]
    assert not list(Path().rglob("*.nb?"))


USUAL_GAME = """
import enum, random, typing, numpy as np
from math import hypot
from random import randint
class Move(enum.IntEnum):
    LEFT = {}
class Point(typing.NamedTuple):
    x: float = {}
class Stuck(Exception): pass
clock = object()
def step(state):
    if state.clock > hypot(random.random(), randint(1, 2)) + np.random.rand() + Move.LEFT:
        raise Stuck
    return Point(), np.float32(1)
"""


def test_what_games_usually_reach_is_known():
    def digest_of(*numbers):
        exec(USUAL_GAME.format(*numbers), scope := {"__name__": "cell"})
        return digest(scope["step"])

    assert digest_of(1, 1) == digest_of(1, 1)
    assert len({digest_of(1, 1), digest_of(1, 2), digest_of(2, 1)}) == 3


def test_all_of_our_own_compiled_code_can_be_cached():
    pytest.importorskip("torch", reason="every module is imported, the conv extra's too")
    packages = (pkgutil.walk_packages(one.__path__, f"{one.__name__}.") for one in PACKAGES)
    names = [one.name for one in itertools.chain(*packages) if "__main__" not in one.name]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    entry_code = jit.kernel(lambda: None).__code__
    compiled = [one for one in values if is_jitted(one)]
    compiled += [one.__wrapped__ for one in values if getattr(one, "__code__", 0) is entry_code]
    for game in map(make_game, neuroevo_envs.BUILT_IN):
        compiled += game.reset, game.step, game.observe
    assert len(compiled) > 100
    assert [one for one in compiled if digest(one).startswith(UNIQUE)] == []
