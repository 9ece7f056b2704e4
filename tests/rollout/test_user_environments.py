import shutil
from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.rollout.jobs import RolloutError
from tests.helpers import cli, cli_json, history, play_episode
from tests.rollout import sample_envs

GUESS = "my env.py:Guess"
SMALL = {"population": 30, "validation_episodes": 30}


@pytest.fixture(autouse=True)
def users_file(elsewhere):
    shutil.copy(sample_envs.__file__, "my env.py")


def test_inputs_of_wild_scales_are_learnt_and_the_agent_keeps_its_scaling():
    result = neuroevo.train(GUESS, threshold=9, generations=40, **SMALL)
    assert result.solved
    agent = neuroevo.load(result.run)
    stepped = [play_episode(sample_envs.Guess(), agent, seed) for seed in range(20)]
    assert stepped == neuroevo.evaluate(agent, GUESS, episodes=20).returns
    assert np.mean(stepped) > 8.5


def test_luck_crowns_nobody():
    result = neuroevo.train("my env.py:Lottery", threshold=1, generations=10, episodes=1)
    assert max(float(row[1]) for row in history(result.run)[1:]) >= 3
    assert not result.solved
    assert result.best_fitness < 0.8


def test_an_endless_environment_gets_a_limit(caplog):
    run = neuroevo.train(
        GUESS,
        env_args={"steps": -1},
        generations=1,
        population=3,
        episodes=1,
        validation_episodes=2,
    ).run
    assert neuroevo.load(run).max_ticks == 1000
    assert "no time limit" in caplog.text
    assert "safety limit of 1,000 steps cut 5 of 5 episodes" in caplog.text
    assert neuroevo.evaluate(run, GUESS, episodes=3).cut == 3
    assert "cut 3 of 3 episodes" in caplog.text


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise", 'my env.py", line.*ZeroDivisionError'),
        ("die", "died with exit code 7"),
        ("hang", "taken to hang"),
    ],
)
def test_a_failing_environment_stops_the_run_after_saving(fault, message):
    def break_after_two(generation):
        if generation.number == 2:
            Path("break-now").touch()

    options = {"env_args": {"fault": fault}, "generations": 4, "episode_timeout": 2, **SMALL}
    with pytest.raises(RolloutError, match=rf"(?s){message}.*genome \d+ and seed \d+"):
        neuroevo.train(GUESS, out="broken", callbacks=[break_after_two], **options)
    assert len(history("broken")) == 1 + 2
    assert neuroevo.load("broken/failed.npz").inputs == 2
    Path("break-now").unlink()
    assert neuroevo.resume("broken", GUESS).generations == 4


def test_stored_data_never_chooses_code_to_run():
    result = cli_json("train", GUESS, "--generations", 1, "--population", 4)  # chatter and all
    Path("my env.py").write_text("open('ran', 'w')")
    for command in ("eval", "resume", "watch"):
        assert "--env" in cli(command, result["run"], code=2).stderr
    neuroevo.report(result["run"])
    neuroevo.export(result["run"], "network.svg")
    assert not Path("ran").exists()


def test_a_folder_with_its_own_envs_package():
    Path("envs").mkdir()
    Path("envs/__init__.py").touch()
    registration = "\ngymnasium.register('MyGame-v0', Guess, max_episode_steps=4)\n"
    Path("envs/my_game.py").write_text(Path("my env.py").read_text() + registration)
    assert (
        0
        < cli_json("train", "envs.my_game:MyGame-v0", "--generations", 2, "--population", 9)[
            "best_fitness"
        ]
        <= 4
    )


def test_a_class_that_exists_only_in_the_calling_program():
    class Doubled(sample_envs.Guess):
        def step(self, action):
            observation, reward, *rest = super().step(action)
            return observation, 2 * reward, *rest

    assert neuroevo.train(Doubled, generations=5, **SMALL).best_fitness > 10


@pytest.mark.parametrize(
    ("fault", "failed"), [("None", []), ("random", ["determinism"]), ("nan", ["numbers"])]
)
def test_check_finds_faults_in_a_gymnasium_environment(fault, failed):
    report = cli_json("check", GUESS, "--env-arg", f"fault={fault}", code=int(bool(failed)))
    assert [one["check"] for one in report["checks"] if not one["passed"]] == failed
    assert report["path"] == "gymnasium"


def test_a_new_game_trains_at_once_and_edits_to_its_helpers_are_picked_up():
    cli("new-env", "catch.py")
    assert "never overwritten" in cli("new-env", "catch.py", code=2).stderr
    game = (
        Path("catch.py").read_text().replace("return 1.0, RUNNING", "return prize.VALUE, RUNNING")
    )
    Path("catch.py").write_text(
        game.replace("import numpy as np", "import numpy as np\nimport prize")
    )
    Path("prize.py").write_text("VALUE = 1.0")
    result = cli_json("train", "catch.py", "--generations", 100)
    assert result["solved"]
    before = cli_json("eval", result["run"], "--env", "catch.py")["mean_return"]
    Path("prize.py").write_text("VALUE = 2.0")
    assert cli_json("eval", result["run"], "--env", "catch.py")["mean_return"] == 2 * before > 36


@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        ("observation[2] =", "observation[3] =", "bounds"),
        ("Box(-2, 2", "Box(-0.5, 0.5", "spaces"),
        ("reward_threshold=19", "deterministic=True", "contract"),
    ],
)
def test_check_finds_faults_in_a_compiled_game(old, new, failed):
    cli("new-env", "catch.py")
    Path("catch.py").write_text(Path("catch.py").read_text().replace(old, new))
    report = cli_json("check", "catch.py", code=1)
    assert [one["check"] for one in report["checks"] if not one["passed"]] == [failed]


@pytest.mark.parametrize("words", [["platformer", "--level", "endless"], ["runner"]])
def test_our_games_pass_with_bounds_checks_on(words):
    report = cli_json("check", *words)
    assert (report["passed"], report["path"]) == (True, "compiled")
