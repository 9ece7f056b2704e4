import signal
import struct
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import neuroevo
from neuroevo import InputError
from neuroevo.runs.folder import Run
from neuroevo.view.charts.comparison import comparison_chart, group_runs
from tests.helpers import CASES, ROOT, cli, cli_json, history, start, wait_for
from tests.training.strategies import Climber


@pytest.mark.parametrize(
    ("env", "twin"), [("cartpole", "neuroevo/CartPole-v0"), ("CartPole-v1",) * 2]
)
def test_a_problem_scores_as_stepping_by_hand_does(env, twin):
    with neuroevo.Problem(env, hidden=0, episodes=2) as problem:
        vectors = np.random.default_rng(0).normal(size=(9, problem.size))
        outcome, agents = problem.evaluate(vectors, seed=5), list(map(problem.agent, vectors))
        with pytest.raises(InputError, match=r"\(vectors, 10\)"):
            problem.evaluate(vectors.T)
    plain = gymnasium.make(twin)
    for row, (vector, agent) in enumerate(zip(vectors, agents, strict=True)):
        for episode in range(2):
            (seen, _), steps, over = plain.reset(seed=5 + episode), 0, False
            while not over:
                outputs = np.append((seen - agent.shift) * agent.scale, 1) @ vector.reshape(5, 2)
                seen, _, terminated, truncated, _ = plain.step(int(outputs.argmax()))
                steps, over = steps + 1, terminated or truncated
            assert outcome.returns[row, episode] == outcome.steps[row, episode] == steps
        assert np.array_equal(outcome.last_observation[row], seen)
    assert np.array_equal(outcome.fitness, outcome.returns.mean(axis=1))


def test_a_problem_plays_each_of_a_few_levels():
    with neuroevo.Problem(levels=["treetop"], hidden=[4, 4]) as problem:
        outcome = problem.evaluate(np.ones((2, problem.size)))
        assert (
            outcome.returns[0].tolist()
            == neuroevo.evaluate(problem.agent(np.ones(problem.size))).returns
        )


def test_the_quality_diversity_example_runs():
    pytest.importorskip("ribs")
    example = [sys.executable, ROOT / "examples/quality_diversity.py", "--generations", "1"]
    subprocess.run(example, check=True)
    assert len(list(Path("elites").glob("*.gif"))) == 4


def test_callbacks_get_lasting_records_and_can_stop_a_run():
    class Log(list):
        __call__ = on_start = on_end = list.append

    log, options = Log(), {"keep_going": True, "generations": 9}
    callbacks = [lambda generation: generation.number == 4, lambda generation: 17, log]
    result = neuroevo.train("cartpole", callbacks=callbacks, **options)
    folder, *records, ending = log
    assert (folder, ending, result.generations) == (result.run, result, 4)
    assert [[str(one.number), str(one.best)] for one in records] == [
        row[:2] for row in history(folder)[1:]
    ]
    with pytest.raises(ValueError, match="read-only"):
        records[0].fitness[0] = 0
    neuroevo.resume(folder)
    assert history(folder) == history(neuroevo.train("cartpole", **options).run)


def test_tensorboard_gets_every_generation():
    from tensorboardX.proto.event_pb2 import Event

    cli("train", "--tensorboard", "--generations", 2, "--out", "run")
    neuroevo.resume("run", generations=3)
    found = {}
    for file in Path("run/tensorboard").iterdir():
        content = file.read_bytes()
        while content:
            (length,) = struct.unpack("<Q", content[:8])
            event, content = Event.FromString(content[12 : 12 + length]), content[16 + length :]
            for one in event.summary.value:
                if one.tag == "fitness/best":
                    found[event.step] = one.simple_value
    assert found == pytest.approx({int(row[0]): float(row[1]) for row in history("run")[1:]})


def test_steps_are_all_counted_and_end_the_run():
    env = f"{CASES}/edited.py:Counted"
    result = neuroevo.train(env, steps=6000, workers=1, validation_episodes=10, out="run")
    tested = 20 * (len(result.test_seeds) + 1)  # one of its episodes is played twice
    assert 5700 <= result.steps <= 6000 and tested <= 600
    assert result.frames + tested == Path("steps").stat().st_size
    assert neuroevo.resume("run", env, steps=9000).generations > result.generations


SWEEP = ["sweep", "cartpole", "--seeds", 2, "--vary", "es.hidden=0,[3,2]", "--algorithm", "es"]
SWEEP += ["--population", 10, "--keep-going", "--out", "study"]


def test_a_sweep_goes_on_where_it_was_interrupted():
    process = start(*SWEEP, "--generations", 10**6, "--set=checkpoint_seconds=0.1")
    wait_for(lambda: list(Path("study").rglob("champion.npz")))
    process.send_signal(signal.SIGINT)
    assert "same command" in process.communicate()[1]
    assert process.returncode == 130
    total = 3 + max(len(history(run.path)) for run in Run.all_below("study"))
    runs = cli_json(*SWEEP, "--generations", total)["runs"]
    assert [one["generations"] for one in runs] == [total] * 4
    options = {"algorithm": "es", "population": 10, "keep_going": True, "generations": total}
    assert history(runs[0]["run"]) == history(
        neuroevo.train("cartpole", es={"hidden": 0}, **options).run
    )
    assert runs[3]["run"] == "study/es.hidden=3_2/seed-1"
    written = {file: file.stat().st_mtime_ns for file in Path("study").rglob("*")}
    assert cli_json(*SWEEP, "--generations", total)["runs"] == runs
    assert written == {file: file.stat().st_mtime_ns for file in Path("study").rglob("*")}
    assert "episodes = 3" in cli(*SWEEP, "--episodes", 2, code=2).stderr


def test_a_sweep_checks_every_combination_first():
    with pytest.raises(InputError, match="no algorithm 'nope'"):
        neuroevo.sweep("cartpole", seeds=2, vary={"algorithm": ["es", "nope"]}, out="study")
    assert not list(Path().iterdir())


def test_a_report_of_fifty_runs_groups_them_and_stays_small():
    vary = {"algorithm": ["neat", Climber]}
    results = neuroevo.sweep(seeds=25, vary=vary, generations=3, population=10, out="study")
    neuroevo.report("study")
    assert Path("report.html").stat().st_size < 5e6
    runs = Run.all_below("study")
    groups = group_runs(runs, [run.path.name for run in runs])
    lines = comparison_chart(groups, "steps").get_lines()
    for group, line in zip(groups, lines, strict=True):
        median = np.median(
            [one.best_fitness for one in results if one.run.parent.name == group.name]
        )
        assert (len(group.runs), line.get_ydata()[-1]) == (25, median)
        assert f"{median:,.2f}" in Path("report.html").read_text("utf-8")
