from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroevo_envs.errors import InputError
from neuroevo_envs.platformer.generator import generate
from neuroevo_envs.platformer.library import built_in_names, find_levels, load_levels
from neuroevo_envs.platformer.reader import THEMES, build_level
from neuroevo_envs.platformer.solver import solve
from tests.helpers import CASES

CLEAN = "------?-----\n-M------g--F\nXXXX--XXXXXX\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", " \t\n"),
        "\n \n" + CLEAN + "\n\n",
        CLEAN.rstrip(),
    ],
)
def test_a_file_as_people_save_it_is_the_same_level(saved):
    Path("nïce level.TXT").write_bytes(saved.encode())
    ((_, level),) = load_levels(["."])
    assert np.array_equal(level.characters, build_level(CLEAN).characters)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n----\n--z-\nXXXX", "line 3, column 3: 'z'"),
        (b"World 1\n----\nXXXX", "line 1, column 1"),
        (b"-----\n----\nXXXXX", "line 2: the row has 4 tiles"),
        (b"----\n\nXXXX", "line 2"),
        (b"", "empty"),
        (b" \n", "empty"),
        (b"----\n----", "no floor"),
        (b"M-M-\nXXXX", "2 starts"),
        (b"F-M-\nXXXX", "to the right"),
        (b"----\n" * 41, "at most 40 rows"),
        (b"-" * 1_000_001, "limit"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_explained(content, message):
    Path("bad.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.txt.*{message}"):
        load_levels(["bad.txt"])


@pytest.mark.parametrize(
    ("rows", "column", "height"),
    [
        (["--------------", "---XXXXXXXXXXX"], 3, 1),
        (["#####---------", "#---#---------", "XXXXXXXXXXXXXX"], 0, 3),  # on the castle's wall
        (["----#---------"] * 6 + ["XXXXXXXXXXXXXX"], 0, 1),  # a wall is for the player to find
        (["-------", *["S------"] * 8, "XXXXXXX"], 1, 1),
        (["-------", *["-#-----"] * 6, "XXXXXXX"], 2, 1),
        (["######--------", "-----#--------", "XXXXXXXXXXXXXX"], 5, 3),  # not in the closed room
    ],
)
def test_the_start_is_the_first_floor_with_a_way_out(rows, column, height):
    level = build_level("\n".join(["-" * len(rows[0]), *rows]))
    assert (level.start_x // 16, 56 - level.start_y / 16) == (column, height)


@pytest.mark.parametrize("name", built_in_names())
def test_built_in_levels_are_won_by_the_solvers_buttons(name):
    ((_, level),) = load_levels([name])
    assert name.startswith(THEMES[level.theme])
    env = gymnasium.make("neuroevo/Platformer-v0", level=name)
    env.reset()
    assert [env.step(buttons)[4]["is_success"] for buttons in solve(level).buttons][-2:] == [
        False,
        True,
    ]


def test_the_solver_takes_enemies_into_account():
    """A wall of five is too high, except by bouncing off a tall enemy."""
    text = "\n".join(["-----------#----"] * 4 + ["-M-------{}-#--F-", "X" * 16])
    assert solve(build_level(text.format("-"))).solved is False
    assert solve(build_level(text.format("k"))).solved is True


def test_the_solver_says_when_its_budget_ran_out():
    rows = ["-" * 400 + "#---"] * 6 + ["M" + "--------g" * 44 + "---#---", "X" * 404]
    assert solve(build_level("\n".join(rows)), seconds=0).solved is None


@given(st.integers(0, 2**40), st.sampled_from([None, 0, 0.5, 1]))
def test_generated_levels_repeat_and_can_be_won(seed, difficulty):
    text = generate(seed, difficulty)
    assert text == generate(seed, difficulty) != generate(seed + 1, difficulty)
    assert solve(build_level(text)).solved


def test_difficulty_adds_enemies():
    easy, hard = (
        sum(len(build_level(generate(seed, d)).spawns) for seed in range(20)) for d in (0, 1)
    )
    assert hard > 1.5 * easy


def test_every_real_level_loads(data):
    for folder in (data / "levels").glob("*/"):
        assert len(load_levels([folder])) == len(list(folder.glob("*.txt"))) > 0


def test_every_original_level_is_solved(data):
    levels = load_levels([data / "levels/vglc-smb", data / "levels/maf-original"])
    assert [name for name, level in levels if not solve(level).solved] == []


def test_endless_stands_alone():
    with pytest.raises(InputError, match="alone"):
        find_levels(["endless", "treetop-1"])


def test_route_marks_are_empty():
    text = (CASES / "path-marks.txt").read_text()
    marked, plain = build_level(text), build_level(text.replace("x", "-"))
    assert (marked.characters == plain.characters).all()
    with pytest.raises(InputError, match="capital 'X'"):
        build_level("M-----\nxxxxxx")
