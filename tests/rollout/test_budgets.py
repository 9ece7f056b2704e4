"""A budget of steps is kept, and is not eaten by players that idle."""

import signal
from pathlib import Path

import gymnasium
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.rollout.idling import QUIET_FACTOR, IdleWatch
from neuroevo.runs.folder import Run
from neuroevo.search.registry import ALGORITHMS
from neuroevo.view.charts.comparison import comparison_chart, group_runs
from tests.helpers import CASES, cli, history, start, wait_for

PUBLISHED, STATEFUL = f"{CASES}/published.py", f"{CASES}/stateful.py"


def outcome(result):
    return history(result.run), result.steps, result.best_fitness, result.solved


@pytest.mark.parametrize(
    ("env", "steps"),
    [
        ("platformer", 110_000),
        ("platformer", 5000),
        (f"{PUBLISHED}:milestones", 9000),
        (f"{PUBLISHED}:Slide", 30_000),
        ("CartPole-v1", 150_000),
    ],
)
def test_neither_workers_nor_caches_nor_a_break_change_where_a_run_stops(env, steps):
    one = neuroevo.train(env, steps=steps, workers=1, keep_going=True)
    neuroevo.train(env, steps=steps * 2 // 3 if steps > 100_000 else steps, out="two", workers=2)
    two = neuroevo.resume("two", env, steps=steps, keep_going=True)
    assert outcome(one) == outcome(two)
    assert 0.95 * steps <= one.steps <= steps and one.frames <= 1.01 * steps


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("steps", [3000, 50_000])
def test_every_algorithm_ends_within_a_tenth_of_its_budget_with_an_agent(algorithm, steps):
    result = neuroevo.train("cartpole", algorithm=algorithm, steps=steps, keep_going=True)
    assert 0.9 * steps <= result.steps <= steps and result.frames <= 1.01 * steps
    assert neuroevo.evaluate(result.run).mean_return == result.best_fitness
    unbounded = neuroevo.train(
        "cartpole", algorithm=algorithm, generations=result.generations + 1, keep_going=True
    )
    assert steps < 10_000 or history(result.run) == history(unbounded.run)[:-1]


def test_retakes_end_within_a_tenth_too():
    levels = [f"endless-{seed}" for seed in range(40)]
    result = neuroevo.train(levels=levels, algorithm="es", steps=300_000)
    assert result.generations and 270_000 <= result.frames <= 330_000


@pytest.mark.parametrize(("env", "steps"), [(f"{PUBLISHED}:Boiler", 2500), ("Pendulum-v1", 12_000)])
def test_the_environment_itself_counts_no_more_than_a_tenth_over(env, steps):
    result = neuroevo.train(env, wrappers=[f"{STATEFUL}:Counted"], steps=steps, workers=2)
    taken = sum(map(int, Path("steps").read_text().split()))
    assert 0.9 * steps <= result.frames < taken <= 1.1 * steps


def test_a_budget_below_one_generation_leaves_the_best_so_far_and_can_be_raised():
    done = cli("train", "--steps", 4000, "--out", "run")
    assert "ran out in the first generation" in done.stderr and "Watch it with" in done.stdout
    first = neuroevo.train(generations=1)
    assert float(history(first.run)[1][2]) < neuroevo.load("run").fitness <= first.best_fitness
    neuroevo.report("run")
    (line,) = comparison_chart(group_runs([Run("run")], ["run"]), "steps").get_lines()
    assert (line.get_ydata() == neuroevo.load("run").fitness).all()
    neuroevo.watch("run", record="run.gif", seconds=0.1)
    neuroevo.resume("run", generations=1)
    assert history("run") == history(first.run)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_generation_that_was_played_leaves_an_agent_though_its_validation_never_ends(number):
    Path("gate").touch()
    process = start(
        "train",
        f"{CASES}/edited.py:Gated",
        "--out",
        "run",
        "--set=normalise=false",
        "--set=max_ticks=20",
    )
    wait_for(Path("waiting").exists)
    process.send_signal(number)
    if number == signal.SIGINT:
        wait_for(Run("run").checkpoints.file(1).exists)
        process.send_signal(number)
    process.communicate()
    assert neuroevo.load("run").generation == 1
    Path("gate").unlink()
    assert neuroevo.resume("run", f"{CASES}/edited.py:Gated", generations=2).generations == 2


def test_a_game_that_waits_for_a_button_gets_many_generations_and_a_player_that_presses_it():
    result = neuroevo.train(f"{PUBLISHED}:NeedsFire", steps=10_000, workers=1)
    assert 9000 <= result.frames <= 11_000 and result.generations >= 3
    assert neuroevo.evaluate(result.run, f"{PUBLISHED}:NeedsFire", episodes=1, workers=1).cut == 0


def test_moves_that_change_nothing_are_named_and_do_not_eat_the_budget(caplog):
    result = neuroevo.train(f"{PUBLISHED}:Slide", algorithm="ars", steps=100_000, workers=1)
    assert result.best_fitness == 50 and result.generations > 15
    assert "repeated moves that change nothing" in caplog.text and "max_ticks" not in caplog.text
    caplog.clear()
    first = neuroevo.load(result.run, generation=1)
    assert neuroevo.evaluate(first, f"{PUBLISHED}:Slide", episodes=2, workers=1).cut == 2
    assert "idled in 2 of 2" in caplog.text and "max_ticks" not in caplog.text


@pytest.mark.parametrize("algorithm", ["ppo", "auto"])
def test_validating_a_gradient_learner_that_idles_does_not_eat_the_budget(algorithm):
    result = neuroevo.train(f"{PUBLISHED}:Slide", algorithm=algorithm, steps=60_000, workers=1)
    assert result.best_fitness == 50 and result.generations > 8


def clocked_lanes(num_envs):
    from stateful import Clocked

    return gymnasium.vector.SyncVectorEnv([Clocked] * num_envs)


@pytest.mark.parametrize(
    ("env", "options", "whole"),
    [
        (f"{STATEFUL}:Clocked", {}, -100_000),
        (f"{STATEFUL}:Clocked", {"deterministic": True}, -100_000),
        (clocked_lanes, {}, -100_000),
        (f"{STATEFUL}:waiting_game", {}, -50_000),
    ],
)
def test_an_idle_episode_scores_as_if_it_were_played_out(env, options, whole, monkeypatch):
    monkeypatch.syspath_prepend(CASES)
    records = []
    options |= {
        "algorithm": "es",
        "population": 12,
        "episodes": 1,
        "es": {"sigma": 3.0, "hidden": 0},
    }
    options |= {
        "max_ticks": 100_000,
        "validation_episodes": 2,
        "test_episodes": 2,
        "normalise": False,
        "workers": 1,
    }
    neuroevo.train(env, generations=2, callbacks=[records.append], **options)
    assert records[0].fitness.min() == whole
    assert records[1].steps - records[0].steps < 30_000


def test_a_game_that_pays_for_waiting_is_waited_for():
    options = {"algorithm": "neat", "population": 20, "episodes": 1, "workers": 1}
    result = neuroevo.train(f"{STATEFUL}:Patient", generations=12, **options)
    assert result.best_fitness == result.validation_fitness == 10
    neuroevo.train(f"{STATEFUL}:Patient", generations=2, out="parted", **options)
    assert outcome(neuroevo.resume("parted", f"{STATEFUL}:Patient", generations=12)) == outcome(
        result
    )


@given(
    st.lists(st.tuples(st.sampled_from([0.0, 0.0, 0.0, -1.0, 1.0]), st.integers(0, 2))),
    st.integers(1, 3),
)
def test_idling_is_as_its_definition_says(steps, patience):
    watch = IdleWatch(patience)
    for tick, (reward, seen) in enumerate(steps):
        first = tick
        while first and steps[first - 1][0] == reward:
            first -= 1
        sights = [one[1] for one in steps[first : tick + 1]]
        since_news = len(sights) - 1 - max(map(sights.index, sights))
        idles = reward <= 0 and (since_news >= patience or tick - first >= QUIET_FACTOR * patience)
        assert (reward <= 0 and watch.note(tick, reward, seen)) == idles
