import os
import shutil
import signal
import time
from pathlib import Path

import pytest

import neuroevo
from neuroevo.runs.folder import Run
from neuroevo.runs.recorder import thin
from neuroevo.search.registry import ALGORITHMS
from neuroevo_envs.errors import InputError
from neuroevo_envs.platformer.generator import generate
from tests.helpers import cli, cli_json, history, start, wait_for


def rows(run):
    return (Path(run) / "history.csv").read_text().count("\n") - 1 if Path(run).exists() else -1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("env", ["platformer", "runner"])
def test_a_resumed_run_is_the_straight_one(algorithm, env):
    options = {
        "algorithm": algorithm,
        "population": 30,
        "keep_going": True,
        "validation_episodes": 5,
    }
    straight = neuroevo.train(env, generations=20, **options)
    neuroevo.train(env, generations=1, out="stopped", **options)
    neuroevo.resume("stopped", generations=11)
    resumed = neuroevo.resume("stopped", generations=20)
    assert history("stopped") == history(straight.run)
    assert (straight.run / "details.csv").read_text() == Path("stopped/details.csv").read_text()
    assert (resumed.best_fitness, resumed.evaluations) == (
        straight.best_fitness,
        straight.evaluations,
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_a_second_writer_is_refused(number):
    process = start(
        "train", "--out", "run", "--keep-going", "--time", 200, "--set", "checkpoint_seconds=999"
    )
    wait_for(lambda: rows("run") >= 1)
    with pytest.raises(InputError, match="Another process"):
        neuroevo.resume("run")
    time.sleep(0.3)
    process.send_signal(number)
    assert "resume run" in process.communicate()[1]
    assert process.returncode == 130
    saved = rows("run")
    assert Run("run").checkpoints.generations()[-1] == saved > 1
    neuroevo.resume("run", generations=saved + 3)
    assert history("run") == history(neuroevo.train(generations=saved + 3, keep_going=True).run)


def test_a_new_process_evaluates_to_exactly_the_trained_fitness(won_run):
    result = cli_json("eval", won_run.run)
    assert won_run.solved
    assert (result["episodes"], result["mean_return"], result["win_rate"]) == (
        1,
        won_run.best_fitness,
        1,
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_first_real_level_is_won(data, seed):
    assert neuroevo.train(
        levels=data / "levels/vglc-smb/mario-1-1.txt", seed=seed, generations=1000
    ).solved


def test_an_existing_folder_is_never_overwritten(won_run):
    before = history(won_run.run)
    with pytest.raises(InputError, match="never overwritten"):
        neuroevo.train(out=won_run.run)
    assert history(won_run.run) == before


@pytest.mark.parametrize("damage", ["cut", "altered"])
def test_a_damaged_newest_checkpoint_is_passed_over(damage, caplog):
    options = {"generations": 9, "keep_going": True, "checkpoint_seconds": 0}
    run = Run(neuroevo.train(**options).run)
    before, newest = history(run.path), run.checkpoints.file(9)
    assert run.checkpoints.generations() == [7, 8, 9]
    content = bytearray(newest.read_bytes())
    content[len(content) // 2] ^= 1
    newest.write_bytes(content[:999] if damage == "cut" else content)
    neuroevo.resume(run.path)
    assert "000009.npz is damaged" in caplog.text
    assert history(run.path) == before


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ("checkpoints/*", "resume"),
        ("settings.json", "resume"),
        ("history.csv", "resume"),
        ("task.json", "eval"),
        ("champion.npz", "eval"),
    ],
)
def test_a_damaged_run_gets_one_message_and_is_left_alone(won_run, files, command):
    shutil.copytree(won_run.run, "run")
    for file in Path("run").glob(files):
        os.truncate(file, file.stat().st_size // 2)
    before = {file: file.read_bytes() for file in Path("run").rglob("*.*")}
    error = cli(command, "run", code=2).stderr.splitlines()[-1]
    assert "damaged" in error
    assert files.rstrip("*") in error
    assert before == {file: file.read_bytes() for file in Path("run").rglob("*.*")}


def test_a_run_needs_neither_its_place_nor_its_level_files():
    Path("mine.txt").write_text(generate(3, 1))
    options = {"levels": "mine.txt", "keep_going": True}
    straight = neuroevo.train(generations=10, **options)
    neuroevo.train(generations=4, **options).run.rename("déplacé ici")
    Path("mine.txt").unlink()
    neuroevo.resume("déplacé ici", generations=10)
    assert history("déplacé ici") == history(straight.run)
    assert neuroevo.evaluate("déplacé ici/champion.npz").mean_return == straight.best_fitness


def test_resume_takes_safe_changes_and_refuses_others():
    straight = neuroevo.train(generations=8, keep_going=True)
    run = neuroevo.train(generations=3, keep_going=True).run
    for change in ({"population": 9}, {"es": {"hidden": 64}}, {"env_args": {"view": "channels"}}):
        with pytest.raises(InputError, match="cannot change"):
            neuroevo.resume(run, **change)
    neuroevo.resume(run, generations=8, neat={"add_link": 5})
    assert Run(run).read_settings().neat.add_link == 5
    assert history(run)[:4] == history(straight.run)[:4]
    assert history(run) != history(straight.run)


def test_the_nearest_kept_champion_is_taken(won_run):
    kept = Run(won_run.run).best.generations()
    assert neuroevo.load(won_run.run, generation=0).generation == kept[0] == 1
    assert (
        neuroevo.load(won_run.run, generation=10**6).generation == kept[-1] == won_run.generations
    )


def test_thinning_keeps_the_ends_and_more_of_the_early_ones():
    kept = thin(list(range(1, 2001)), 20)
    assert (len(kept), kept[0], kept[-1]) == (20, 1, 2000)
    assert 12 <= sum(generation <= 1000 for generation in kept) < 19
