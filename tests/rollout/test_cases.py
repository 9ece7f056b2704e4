"""Environments with the habits of real ones, from tests/cases."""

import os
import random
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import neuroevo
import neuroevo_envs
from neuroevo import classify
from neuroevo.rollout.environments.environment import Environment, make_spec
from neuroevo_envs import BUILT_IN
from neuroevo_envs.errors import InputError
from tests.cases import environments
from tests.helpers import (
    CASES,
    cli,
    cli_json,
    dask_cluster,
    history,
    play_episode,
    start,
    wait_for,
)

TINY = {"generations": 1, "population": 3, "validation_episodes": 2, "workers": 1}


def case(name, file="environments"):
    return f"{CASES}/{file}.py:{name}"


@pytest.mark.parametrize(("name", "value"), [("RareNan", "nan"), ("RareInf", "inf")])
def test_a_rare_bad_reward_neither_makes_nor_freezes_a_champion(name, value, caplog):
    result = neuroevo.train(case(name), generations=20, workers=1)
    assert result.best_fitness == 20
    assert play_episode(environments.Sign(), neuroevo.load(result.run), 0) == 20
    (warning,) = [one for one in caplog.messages if f"had a return of {value}" in one]
    seed = int(warning.split()[4])
    assert (
        str(play_episode(getattr(environments, name)(), neuroevo.load(result.run), seed)) == value
    )
    scored = neuroevo.evaluate(result.run, case(name), episodes=300, workers=1)
    assert scored.mean_return == 20
    assert scored.failed == (~np.isfinite(scored.returns)).sum() > 0


def test_a_player_whose_episodes_fail_is_no_champion():
    assert neuroevo.train(case("Greedy", "edited"), generations=15, workers=1).best_fitness == 10


@pytest.mark.parametrize("algorithm", ["es", "neat"])
@pytest.mark.parametrize("name", ["DeadSensor", "RangeFinder"])
def test_missing_readings_are_learnt_past_and_exported(name, algorithm, caplog):
    options = {"algorithm": algorithm, "population": 42, "threshold": 20, "workers": 1}
    result = neuroevo.train(case(name), generations=60, **options)
    assert result.best_fitness == 20
    assert caplog.text.count("Input 1 (observation[1]) can be") == 1
    neuroevo.export(result.run, "player.py")
    for agent in (neuroevo.load(result.run), runpy.run_path("player.py")["Agent"]()):
        assert play_episode(getattr(environments, name)(), agent, 0) == 20


@pytest.mark.parametrize(
    ("env", "options", "expected"),
    [
        (case("limited"), {}, 3000),
        (case("limited"), {"max_ticks": 3500}, 3500),
        (case("limited"), {"env_args": {"max_episode_steps": 3200}}, 3200),
        (case("Endless"), {"env_args": {"max_episode_steps": 30}}, 30),
        (case("PaysAtTheEnd"), {}, 100),
    ],
)
def test_episodes_are_as_long_as_the_user_says(env, options, expected, caplog):
    result = neuroevo.train(env, **TINY, **options)
    scored = neuroevo.evaluate(result.run, env, episodes=1, workers=1)
    assert result.best_fitness == scored.mean_return == expected
    assert "no time limit" not in caplog.text
    assert "safety" not in caplog.text


def test_a_limit_below_other_wrappers_is_found():
    assert Environment(make_spec(case("inner_limit", "edited"), {}, [])).limit == 7


def test_a_registered_limit_gives_way_and_eval_takes_that_of_its_environment():
    run = neuroevo.train("MountainCar-v0", max_ticks=260, **TINY).run

    def length(*words):
        return -cli_json("eval", run, "--episodes", 1, "--workers", 1, *words)["mean_return"]

    assert neuroevo.load(run).fitness == -260
    assert length() == 260
    assert length("--env-arg", "max_episode_steps=300") == 300
    assert length("--set", "max_ticks=40") == 40
    assert "only --set max_ticks" in cli("eval", run, "--set", "seed=1", code=2).stderr
    short = neuroevo.train("double-pole", env_args={"steps": 300})
    assert neuroevo.evaluate(short.run, env_args={"steps": 320}).mean_return > 300


@pytest.mark.parametrize("steps", [None, 12, 700, -1])
@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_our_cartpole_takes_max_episode_steps_as_gymnasiums_does(steps, mode):
    def first_truncation(name, mode):
        limit = {} if steps is None else {"max_episode_steps": steps}
        envs = gymnasium.make_vec(name, 1, vectorization_mode=mode, **limit)
        seen, _ = envs.reset(seed=0)
        for tick in range(1, 800):
            seen, _, terminated, truncated, _ = envs.step((seen @ [0.1, 0.3, 5, 1] > 0).astype(int))
            assert not terminated[0]
            if truncated[0]:
                return tick

    assert first_truncation("neuroevo/CartPole-v0", mode) == first_truncation("CartPole-v1", "sync")


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_vector_environment_takes_a_limit_and_declares_its_threshold(name):
    envs = gymnasium.make_vec(BUILT_IN[name].id, 2, max_episode_steps=3)
    envs.reset(seed=0)
    truncations = [envs.step(0 * envs.action_space.sample())[3].tolist() for _ in range(5)]
    assert truncations == [[tick == 2] * 2 for tick in range(5)]
    thresholds = {"platformer": None, "runner": 500_000, "cartpole": 475, "double-pole": 100_000}
    assert gymnasium.spec(BUILT_IN[name].id).reward_threshold == thresholds[name]


@pytest.mark.parametrize(
    ("env", "words", "threshold", "shown"),
    [
        (case("shaped"), [], None, "TransformReward may change"),
        (case("observed", "edited"), [], 475, "475 counts as solved"),
        ("Acrobot-v1", ["--set=max_ticks=50"], None, "at most 500 steps"),
    ],
)
def test_a_threshold_holds_only_for_the_task_that_declared_it(env, words, threshold, shown):
    done = cli("train", env, "--generations", 1, "--workers", 1, "--json", *words)
    assert f'"threshold": {"null" if threshold is None else float(threshold)}' in done.stdout
    assert '"solved": false' in done.stdout
    assert shown in done.stderr


def test_every_environment_is_closed():
    env = case("Logged", "edited")
    run = neuroevo.train(env, **TINY).run
    neuroevo.evaluate(run, env, episodes=2, workers=1)
    neuroevo.watch(run, env, record="replay.gif", seconds=0.2)
    cli("check", env)
    assert not list(Path().glob("open-*"))
    for number in (signal.SIGINT, signal.SIGKILL):
        process = start("train", env, "--out", number.name, "--set=checkpoint_seconds=0")
        wait_for(Path(number.name, "champion.npz").exists)
        assert list(Path().glob("open-*"))
        process.send_signal(number)
        process.communicate()  # which waits for the workers too, since they share the pipe
        assert not list(Path().glob("open-*"))


@pytest.mark.parametrize("name", ["Pendulum", "lab/Pendulum", "lab/Pendulum-v0", "Pendulum-v0"])
def test_a_files_own_id_is_not_mistaken_for_gymnasiums(name):
    assert Environment(make_spec(case(name), {}, [])).inputs == 2
    assert Environment(make_spec("Pendulum", {}, [])).inputs == 3
    with pytest.raises(InputError, match="no environment"):
        Environment(make_spec(case("Acrobot"), {}, []))


def test_a_file_inside_a_package_finds_its_package():
    shutil.copytree(CASES / "walker", "walker")
    Path("walker/envs/relative.py").write_text("from .game import make")
    for file in ("game", "relative"):
        words = ["--generations", 1, "--workers", 1]
        assert cli_json("train", f"walker/envs/{file}.py:make", *words)["best_fitness"] == 5


def test_a_missing_package_gets_a_message():
    Path("top.py").write_text("import no_such_simulator")
    for env in (case("needy", "edited"), "top.py"):
        with pytest.raises(InputError, match="needs the package 'no_such_simulator'"):
            neuroevo.train(env)


def test_the_callers_generators_and_threads_are_left_alone(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    random.seed(5), np.random.seed(5)
    expected = random.random(), np.random.random()
    random.seed(5), np.random.seed(5)
    torch = pytest.importorskip("torch")
    threads = torch.get_num_threads()
    neuroevo.train("cartpole", generations=1)
    run = neuroevo.train(case("Meddler", "edited"), **TINY).run
    neuroevo.watch(run, case("Meddler", "edited"), record="replay.gif", seconds=0.2)
    neuroevo.evolve(lambda network: random.random(), 1, 1, generations=1)
    classify.train(method="conv", channels=2, generations=1, workers=threads + 1)
    assert (random.random(), np.random.random()) == expected
    assert torch.get_num_threads() == threads
    assert Path("threads-1").exists()  # in the worker


def test_workers_limit_blas_threads():
    code = (
        "import neuroevo, numpy, threadpoolctl\n"
        "def show(_=None): print(max(x['num_threads'] for x in threadpoolctl.threadpool_info()))\n"
        "threadpoolctl.threadpool_limits(3)\n"
        "neuroevo.train('cartpole', generations=1, workers=1, callbacks=[show]); show()"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1", "3"]


def test_a_game_can_be_debugged_as_plain_python():
    cli("new-env", "catch.py")
    words = ["catch.py", "--generations", 2, "--population", 6, "--set=validation_episodes=3"]
    cli("train", *words, "--out", "compiled")
    marked = (
        Path("catch.py")
        .read_text()
        .replace(
            "    state.fruit_y = 1.0\n",
            "    state.fruit_y = 1.0\n    open('in-python', 'w').close()\n",
        )
    )
    Path("catch.py").write_text(marked)
    cli("train", *words, "--out", "plain", env={"NUMBA_DISABLE_JIT": "1"})
    assert Path("in-python").exists()
    assert history("plain") == history("compiled")


def test_a_dask_worker_with_other_rules_is_refused(tmp_path):
    other = tmp_path / "other"
    shutil.copytree(
        Path(neuroevo_envs.__file__).parent,
        other / "neuroevo_envs",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    rules = other / "neuroevo_envs/poles/cartpole.py"
    rules.write_text(rules.read_text("utf-8").replace("PUSH = 10.0", "PUSH = 11.0"), "utf-8")
    with (
        dask_cluster(tmp_path, 1, os.environ | {"PYTHONPATH": str(other)}) as (address, _),
        pytest.raises(InputError, match="another version of neuroevo"),
    ):
        neuroevo.train("cartpole", scheduler=address)
    assert not Path("checkpoints").exists()
