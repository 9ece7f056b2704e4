"""The cache of compiled code, across real processes."""

import subprocess
import sys
from pathlib import Path

import pytest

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
