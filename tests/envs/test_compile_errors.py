"""A mistake in a user's compiled game gets a few lines: where it is, and why."""

from pathlib import Path

import pytest

import neuroevo
import neuroevo_envs
from tests.helpers import cli

STARTER = (
    Path(neuroevo_envs.__file__).parent.joinpath("starters/compiled_game.py").read_text("utf-8")
)
SOUND_LINE = "state.fruit_y = 1.0"


def write_game(old, new):
    assert old in STARTER
    helper = "import math\nimport numpy as np\ndef plain(x): return x"
    Path("game.py").write_text(STARTER.replace(old, new).replace("import numpy as np", helper))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("state.fruit_y = math.dist((0, 1), (1, 2))", "numba has no `math.dist`."),
        ("state.fruit_z = 1.0", "The state has no field `fruit_z`."),
        ("state.fruit_y = plain(1.0)", "`plain` needs @njit above it too."),
        ("state.fruit_y = height", "`height` is not defined."),
        ("import os", "Compiled code cannot have this kind of statement."),
    ],
)
def test_the_line_and_the_cause_are_shown(line, cause):
    write_game(SOUND_LINE, line)
    number = Path("game.py").read_text().splitlines().index(f"    {line}") + 1
    with pytest.raises(neuroevo.InputError) as refusal:
        neuroevo.train("game.py", out="run", workers=1)
    where, shown, said = str(refusal.value).splitlines()
    assert "`drop_fruit`" in where and where.endswith(f"game.py, line {number}:")
    assert (shown.strip(), said) == (line, cause)
    assert not Path("run").exists()


def test_a_function_with_other_parameters_is_told_the_contract():
    write_game("def observe(state: Any, params: Params,", "def observe(state: Any,")
    with pytest.raises(neuroevo.InputError, match=r"takes \(state.*\n.*observe\(state, params,"):
        neuroevo.train("game.py", workers=1)


def test_a_worker_process_and_check_say_the_same():
    write_game(SOUND_LINE, "state.fruit_y = math.dist((0, 1), (1, 2))")
    trained = cli("train", "game.py", "--set=backend=processes", "--workers", 1, code=2).stderr
    for said in (trained, cli("check", "game.py", code=1).stdout):
        assert "numba has no `math.dist`." in said and "Traceback" not in said
