import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroevo import InputError
from neuroevo.meta import OPERATORS, levels
from neuroevo.meta.levels.blending import Levels
from neuroevo.meta.levels.shapes import find_shapes
from neuroevo.meta.levels.styles import random_like
from neuroevo.meta.recipes import Recipes
from neuroevo_envs.platformer import legend, solver
from neuroevo_envs.platformer.library import load_levels
from neuroevo_envs.platformer.reader import build_level, parse_grid
from tests.helpers import cli_json

STYLES = {name: levels.open_style(name) for name in ("overworld", "underground", "treetop")}
ENEMIES = "".join(legend.ENEMIES | legend.WINGED_ENEMIES)


def assert_sound(text):
    rows = text.split()
    columns = ["".join(column) for column in zip(*rows, strict=True)]
    for row in rows:
        assert not re.search(r"<(?!>)|(?<!<)>|\[(?!\])|(?<!\[)\]", row)
    for column in columns:
        assert not re.search(r"(?<![<\[])\[|[<\[](?![\[X]|$)", column)
        for found in re.finditer(f"[{ENEMIES}]", column):
            assert column[found.end()] in legend.SOLID + legend.PLATFORM
            assert column[found.start() - 1] not in legend.SOLID
    build_level(text)


def test_a_level_is_read_as_its_shapes():
    picture = """
        ----S?S-------------------
        --------------X-----------
        --------<>---XX--%%%------
        --E-E---[]--XXX-----------
        XXXXXXXXXXXXXXX-------XXXX
    """
    floor, others = find_shapes(parse_grid("\n".join(picture.split()), ""))
    assert [one[:4] for one in floor] == [
        *(("ground", 0, 8, 1), ("pipe", 8, 2, 3), ("ground", 10, 2, 1), ("stairs up", 12, 3, 2)),
        *(("platform", 17, 3, 3), ("ground", 22, 4, 1)),
    ]
    assert [one[:5] for one in others] == [("enemies", 2, 3, 2, "EE"), ("bricks", 4, 3, 5, "S?S")]


@given(st.integers(0, 10**6))
def test_whatever_the_operators_make_can_be_sampled(seed):
    rng, graphs = np.random.default_rng(seed), [one.graph for one in STYLES.values()]
    recipes = Recipes(Levels([*STYLES.values()], 1), graphs, list(OPERATORS), 8)
    recipe = recipes.mutate(recipes.draw(rng), rng, 1)
    for graph in (recipes.model(recipe), random_like(graphs, rng)):
        assert_sound(
            levels.sample(STYLES["treetop"]._replace(graph=graph), 1, seed, filtered=False)[0]
        )


def test_samples_of_the_real_levels_are_sound_and_copy_nothing(data):
    def runs(rows):
        columns = ["".join(column).lstrip("-") for column in zip(*rows, strict=True)]
        windows = (tuple(columns[at : at + 32]) for at in range(len(columns) - 31))
        return {window for window in windows if len(set(window)) > 1}

    folder = data / "levels/vglc-smb"
    known = set().union(*(runs(file.read_text().split()) for file in folder.glob("*.txt")))
    samples = levels.sample(levels.learn([folder]), 60, filtered=False)
    for text in samples:
        assert_sound(text)
        assert known.isdisjoint(runs(text.split()))
    assert all(tile in "".join(samples) for tile in "<[ES?Qo")


def test_a_flat_level_scores_nothing():
    Path("flat.txt").write_text("-" * 60 + "\n" + "X" * 60)
    flat = levels.learn(["flat.txt"])
    assert Levels([flat, flat], 4).value(flat.graph) == 0
    assert Levels([STYLES["overworld"]] * 2, 4).value(flat.graph) == 0
    assert Levels([STYLES["overworld"]] * 2, 8).value(STYLES["overworld"].graph) > 0.5
    assert solver.falls_to_running(build_level(Path("flat.txt").read_text()))
    assert not solver.falls_to_running(build_level("------X-----\nXXXXXXXXXXXX"))


def test_a_saved_style_samples_the_same_and_old_levels_are_kept():
    STYLES["underground"].save("style")
    assert (
        levels.sample("style", 3, 5)
        == levels.sample("underground", 3, 5)
        != levels.sample("style", 3, 6)
    )
    levels.write_levels(["x"], "out")
    with pytest.raises(InputError, match="already holds"):
        levels.write_levels(["y"], "out")


def test_blend_writes_a_model_and_levels_that_can_be_finished():
    words = (
        "levels",
        "blend",
        "overworld",
        "treetop",
        "--count",
        4,
        "--generations",
        2,
        "--out",
        "out",
    )
    result = cli_json(*words)
    assert result["value"] > 0
    written = "".join(file.read_text() for file in Path("out").glob("*.txt"))
    assert "%%%" in written and "tt" in written.lower()
    assert set(result["operators"]) <= OPERATORS.keys()
    assert levels.open_style("out").recipe == result["recipe"]
    assert [solver.solve(level).solved for _, level in load_levels(["out"])] == [True] * 4
    assert Path("out/blend.png").stat().st_size > 10_000
