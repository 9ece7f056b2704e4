"""A run reports what its saved agent really gets."""

import shutil
import signal
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

import neuroevo
from neuroevo.rollout.schedule import TEST_SEEDS, Schedule
from neuroevo.rollout.splits import TRAINED, UNUSED, split_levels
from neuroevo.runs.folder import Run
from neuroevo.search.registry import ALGORITHMS
from neuroevo_envs.platformer.generator import generate
from tests.cases import published
from tests.helpers import CASES, ROOT, cli, cli_json, play_episode

LEVELS = [f"endless-{seed}" for seed in range(20)]
NORMALISE = "gymnasium.wrappers:NormalizeObservation"
# One for each back end and each kind of schedule.
TASKS = [
    {"env": "cartpole"},
    {"env": "cartpole", "backend": "processes"},
    {"env": "platformer", "levels": ["overworld"]},
    {"env": "platformer", "levels": LEVELS, "sticky": 0.25},
    {"env": "CartPole-v1", "episodes": 8},
    {"env": f"{CASES}/published.py:keydoor"},
    {"env": f"{CASES}/published.py:picks"},
    {"env": f"{CASES}/published.py:Slide", "max_ticks": 400},
]
WRAPPERS = [[], [NORMALISE], ["gymnasium.wrappers:NormalizeReward", f"{CASES}/plain.py:Doubled"]]
BUDGETS = st.one_of(
    st.fixed_dictionaries({"generations": st.integers(1, 4)}),
    st.fixed_dictionaries({"steps": st.integers(500, 30_000)}),
    st.just({"time": 0.2}),
)


@settings(max_examples=12)
@given(
    st.sampled_from(list(ALGORITHMS)),
    st.sampled_from(TASKS),
    st.sampled_from(WRAPPERS),
    BUDGETS,
    st.integers(0, 2**40),
)
@example("a2c", TASKS[3], [], {"steps": 100_000}, 1)
@example("ars", TASKS[4], [], {"steps": 3000}, 2)
@example("cma", TASKS[1], [], {"time": 0.2}, 3)
@example("neat", TASKS[5], WRAPPERS[2], {"generations": 4}, 4)
@example("neat-python", TASKS[6], WRAPPERS[1], {"generations": 2}, 5)
@example("es", TASKS[7], [], {"steps": 9000}, 6)
def test_eval_on_the_seeds_of_the_final_test_gives_the_reported_score(
    algorithm, task, wrappers, budget, seed
):
    if "levels" in task or algorithm == "a2c":  # these are for compiled games
        wrappers = []
        task = task if task["env"].islower() and ":" not in task["env"] else TASKS[0]
    options = {"algorithm": algorithm, "population": 12, "seed": seed, "workers": 1}
    out = Path(tempfile.mkdtemp(dir="."))
    result = neuroevo.train(out=out, wrappers=wrappers, **task, **budget, **options)
    scored = neuroevo.evaluate(out, task["env"], wrappers=wrappers, final_test=True, workers=2)
    assert (scored.mean_return, scored.standard_error) == (
        result.best_fitness,
        result.standard_error,
    )
    assert scored.episodes == len(result.test_seeds)
    assert result.steps <= budget.get("steps", np.inf)


def test_the_score_is_that_of_a_plain_loop_on_episodes_that_chose_nothing():
    result = neuroevo.train("Blackjack-v1", generations=10, seed=3, workers=1)
    agent, env = neuroevo.load(result.run), gymnasium.make("Blackjack-v1")
    returns = [play_episode(env, agent, seed) for seed in result.test_seeds]
    assert len(returns) == 100 and max(result.test_seeds) < TEST_SEEDS[1]
    assert result.best_fitness == agent.fitness == np.mean(returns)
    assert result.standard_error == pytest.approx(stats.sem(returns))
    seeds = Schedule(3, 1, 100).validation_seeds(3200).tolist()  # since its episodes are so short
    validation = [play_episode(env, agent, seed) for seed in seeds]
    assert result.validation_fitness == np.mean(validation) != result.best_fitness


def test_on_noise_the_score_is_within_its_error_of_zero():
    """Each seed's test is its own, or all twenty would be lucky or unlucky together."""
    env = published.Noise()
    with neuroevo.Problem(published.Noise, hidden=0, workers=1) as problem:
        agent = problem.agent(np.ones(problem.size))
    tests = [Schedule(seed, 1, 100).test(100).tolist() for seed in range(20)]
    assert len(set(np.ravel(tests))) == 2000
    returns = np.array([[play_episode(env, agent, seed) for seed in one] for one in tests])
    assert np.sum(abs(returns.mean(axis=1)) <= 2 * stats.sem(returns, axis=1)) >= 17
    options = {"workers": 1, "validation_episodes": 10}  # so few that the champion is a lucky one
    result = neuroevo.train(f"{CASES}/published.py:Noise", steps=40_000, **options)
    assert abs(result.best_fitness) <= 2 * result.standard_error <= result.validation_fitness


def test_the_terminal_json_eval_and_the_report_all_give_the_one_score():
    done = cli("train", "cartpole", "--generations", 1, "--seed", 5, "--out", "run")
    result = cli_json("resume", "run")
    score = f"{result['best_fitness']:,.2f} ± {result['standard_error']:,.2f}"
    assert score in done.stdout and result["standard_error"] > 0
    scored = cli_json("eval", "run", "--seed", result["test_seeds"][0])
    assert scored["mean_return"] == result["best_fitness"] != result["validation_fitness"]
    assert (
        f"Standard error: {result['standard_error']:.2f}"
        in cli("eval", "run", "--final-test").stdout
    )
    neuroevo.report("run")
    assert score in Path("report.html").read_text("utf-8")


def test_a_run_that_only_seemed_solved_says_why_and_can_train_on(caplog):
    env = f"{CASES}/stateful.py:Inflating"
    options = {"threshold": 100, "workers": 1, "validation_episodes": 20}
    result = neuroevo.train(env, out="run", generations=30, **options)
    assert result.generations < 30 and result.validation_fitness > 100
    assert not result.solved and result.solved_generation is None and result.best_fitness <= 20
    assert "contradicts training" in caplog.text and "keeps state" in caplog.text
    assert neuroevo.resume("run", env).generations > result.generations


def test_a_run_is_tested_after_ctrl_c():
    with pytest.raises(KeyboardInterrupt):
        neuroevo.train(
            "cartpole", out="run", callbacks=[lambda _: signal.raise_signal(signal.SIGINT)]
        )
    agent = neuroevo.load("run")
    assert len(agent.test_seeds) == 100 and agent.fitness == neuroevo.evaluate("run").mean_return


def test_evolve_scores_a_noisy_champion_on_new_calls():
    def noise(network):
        return np.random.default_rng([np.random.randint(2**30), int(network([1])[0] > 0)]).normal()

    scores = [
        neuroevo.evolve(noise, 1, 1, generations=5, population=9, seed=n)[1] for n in range(30)
    ]
    assert abs(np.mean(scores)) < 2 * 0.1 / 30**0.5


@given(st.lists(st.sampled_from([0, 0, 1, 2]), min_size=10, max_size=60), st.randoms())
def test_a_split_tests_only_unused_levels_and_a_second_one_keeps_it(earlier, random):
    earlier, order = np.array(earlier), np.arange(len(earlier))
    split = split_levels(order, 100, 0.1, earlier)
    assert sorted(np.concatenate(split)) == list(order)
    assert (earlier[split.test] == UNUSED).all() and len(split.validation) >= 2
    first = split_levels(order, 100, 0.1, 0 * earlier)
    random.shuffle(order)
    assert list(map(set, split_levels(order, 100, 0.1, first.uses()))) == list(map(set, first))
    assert (first.uses() == TRAINED).mean() >= 0.6


def roles(run):
    agent = neuroevo.load(run)
    return set(agent.trained_levels), set(agent.validated_levels), agent.test_seeds.tolist()


def test_a_warm_start_keeps_the_levels_and_their_split(caplog):
    Path("levels").mkdir()
    for number in range(30):
        Path(f"levels/{number:02}.txt").write_text(generate(number, 0.2))
    first = neuroevo.train(levels="levels", out="first", generations=1)
    assert "of 3 unseen levels" in first.achievement
    assert [len(one) for one in roles("first")] == [21, 6, 3]
    shutil.copy("first/champion.npz", "alone.npz")
    for init, levels in (("first", None), ("first/champion.npz", None), ("alone.npz", "levels")):
        second = neuroevo.train(init=init, levels=levels, seed=1, generations=1)
        assert len(Run(second.run).task[0].levels) == 30
        assert roles(second.run) == roles("first")
    with pytest.raises(neuroevo.InputError, match=r"keeps only 16.*--level"):
        neuroevo.train(init="alone.npz")
    caplog.clear()
    neuroevo.evaluate("first", final_test=True)
    assert not caplog.text


def test_levels_that_a_forebear_trained_on_are_never_called_unseen(caplog):
    neuroevo.train(levels=LEVELS[:9], out="few", algorithm="es", generations=1, population=4)
    neuroevo.train(init="few", levels=["treetop-1"], out="other", generations=1, population=4)
    result = neuroevo.train(init="other", levels=LEVELS[:13], generations=1, population=4)
    assert set(result.test_seeds) < {9, 10, 11, 12}
    again = neuroevo.train(init=result.run, levels=LEVELS[:10], generations=1, test_share=0)
    assert "unseen" not in again.achievement and "No level was kept" in caplog.text


def test_a_warm_start_from_a_run_of_format_2_keeps_its_split():
    stored = ROOT / "tests/stored/format-2/levels"
    held_out = np.random.default_rng([Run(stored).read_settings().seed, 2, 0]).permutation(20)[:4]
    result = neuroevo.train(init=stored, seed=1, generations=1)
    agent, names = neuroevo.load(result.run), Run(stored).task[0].levels
    assert len(agent.trained_levels) == len(names) - len(held_out)
    assert result.test_seeds == sorted(held_out) and "unseen" not in result.achievement
