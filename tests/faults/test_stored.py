"""Files that released versions wrote keep opening. Never regenerate those in tests/stored."""

import importlib
import shutil
from pathlib import Path

import pytest

import neuroevo
from neuroevo import classify
from neuroevo.meta import levels
from neuroevo.runs.folder import Run
from tests.helpers import CASES, ROOT, history

STORED = ROOT / "tests/stored/format-1"
RUNS = {"neat": -11.25, "es": 67.18, "neat-python": 311.9305312736499}
RIGHT = {
    "threshold": 60,
    "perceptron": 103,
    "neat": 96,
    "es": 77,
    "backprop": 98,
    "conv": 95,
    "forest": 98,
}


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_plays_as_it_did_and_resumes(name):
    shutil.copytree(STORED / name, "run")
    agent, before = neuroevo.load("run"), history("run")
    assert neuroevo.evaluate(agent).mean_return == pytest.approx(RUNS[name])
    # Without its newest checkpoint, the run has to arrive at the same history again.
    Run("run").checkpoints.file(len(before) - 1).unlink()
    neuroevo.resume("run")
    assert history("run") == before


def test_a_stored_agent_plays_as_it_did():
    result = neuroevo.evaluate(STORED / "channels.npz", episodes=5)
    assert result.mean_return == pytest.approx(1070.522361895084)


@pytest.mark.parametrize("method", RIGHT)
def test_a_stored_model_scores_as_it_did_and_resumes(method):
    shutil.copy(STORED / f"{method}.model", "model")
    score = classify.evaluate("model")
    assert round(score.accuracy * score.examples) == RIGHT[method]
    total = classify.load("model").training["generation"] + (method != "threshold")
    assert classify.resume("model", generations=total, trees=3).generations == total


def test_a_stored_level_model_samples_as_it_did():
    assert levels.sample(STORED / "style.model", filtered=False) == [
        Path(STORED, "style.txt").read_text()
    ]


def test_a_stored_agent_that_ignored_its_action_mask_still_does():
    result = neuroevo.evaluate(STORED / "taxi.npz", episodes=6, workers=1)
    assert result.returns == [-2000, -2000, -1991, -200, -2000, -200]


@pytest.mark.parametrize(("name", "returns"), [("ars", [313, 191, 239]), ("cma", [11, 10, 10])])
def test_a_run_of_format_2_plays_as_it_did_and_resumes(name, returns):
    shutil.copytree(STORED.with_name("format-2") / name, "run")
    assert neuroevo.evaluate("run", episodes=3, workers=1).returns == returns
    before = history("run")
    assert neuroevo.resume("run", generations=4).generations == 4
    assert history("run")[:-1] == before


def test_a_run_of_format_2_on_many_levels_keeps_its_split(caplog):
    shutil.copytree(STORED.with_name("format-2") / "levels", "run")
    before = history("run")
    result = neuroevo.resume("run", generations=3)
    assert history("run")[:-1] == before and len(result.test_seeds) == 4
    assert "No level was kept for the final test" in caplog.text


@pytest.mark.parametrize(
    ("name", "env"),
    [
        ("levels", None),
        ("clipped", "stateful.py:clipped_boiler"),
        ("dial", "published.py:ChoiceAndDial"),
        ("plain-race", "plain_games.py:Walker"),
    ],
)
def test_a_run_of_format_3_gets_its_stored_score_and_resumes(name, env):
    shutil.copytree(STORED.with_name("format-3") / name, "run")
    env, before = env and f"{CASES}/{env}", history("run")
    scored = neuroevo.evaluate("run", env, final_test=True, workers=1)
    assert scored.mean_return == pytest.approx(neuroevo.load("run").fitness)
    assert neuroevo.resume("run", env, generations=len(before), workers=1).generations == len(
        before
    )
    assert history("run")[:-1] == before


def test_a_run_with_a_critic_evolved_levels_and_slips_plays_as_it_did_and_resumes():
    shutil.copytree(STORED.with_name("format-2") / "a2c", "run")
    assert neuroevo.evaluate("run", episodes=3).mean_return == pytest.approx(136.79962014315498)
    before = history("run")
    assert neuroevo.resume("run", generations=4).generations == 4
    assert history("run")[:-1] == before


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("neuroevo", "train resume sweep evaluate load watch film play report export evolve"),
        ("neuroevo", "Problem NeatEvaluator InputError"),
        ("neuroevo.classify", "train resume evaluate load fool DepthForest EsClassifier"),
        ("neuroevo.view.explaining", "explain"),
        ("neuroevo.view.sheets", "draw_sheet"),
        ("neuroevo.meta", "OPERATORS Domain Graph Part combine recombine"),
        ("neuroevo.meta.levels", "learn sample blend write_levels"),
        ("neuroevo.meta.pictures", "learn sample blend write_pictures"),
        ("neuroevo.meta.extending", "extend"),
        ("neuroevo_envs.game", "Game Look Retakes LevelEditing RUNNING ENDED WON TRUNCATED"),
        ("neuroevo_envs.gym_env", "GameEnv"),
        ("neuroevo_envs.randomness", "random uniform below bell"),
    ],
)
def test_names_that_a_released_manual_shows_are_still_there(module, names):
    found = importlib.import_module(module)
    assert [name for name in names.split() if not hasattr(found, name)] == []
