import gzip
import os
import pickle
import shutil
import signal
import stat
import time
from pathlib import Path

import pytest

import neuroevo
from neuroevo import classify
from neuroevo.cli.shell import command_line
from neuroevo.meta import extending, levels
from neuroevo.runs import archive
from neuroevo.runs.folder import Run
from neuroevo.runtime.clock import Clock
from neuroevo_envs.errors import InputError
from tests.faults.test_stored import STORED
from tests.helpers import cli, start

MODEL = STORED / "backprop.model"


@pytest.mark.parametrize(
    ("words", "file"),
    [
        ("export RUN --out my_game.py", "my_game.py"),
        ("export RUN --out RUN/settings.json", "RUN/settings.json"),
        ("report RUN", "report.html"),
        ("watch RUN --record a.gif --seconds 0.1", "a.gif"),
        ("levels show treetop-1 --out a.png", "a.png"),
        ("levels learn treetop --out style", "style"),
        ("levels blend treetop overworld --out RUN --generations 1 --count 1", "RUN/blend.png"),
        ("new-env mine.py", "mine.py"),
        ("classify train --method threshold --out mine", "mine"),
        ("classify fool model --images 2 --queries 2 --out RUN", "RUN/01-after.png"),
    ],
)
def test_no_command_replaces_someone_elses_file_without_force(won_run, words, file):
    shutil.copytree(won_run.run, "RUN")
    shutil.copy(MODEL, "model")
    Path(file).write_bytes(mine := Path("RUN/settings.json").read_bytes())
    assert "--force" in cli(*words.split(), code=2).stderr
    assert Path(file).read_bytes() == mine
    cli(*words.split(), "--force")
    assert Path(file).read_bytes() != mine


def test_an_export_is_replaced_until_it_is_edited(won_run):
    neuroevo.export(won_run.run, "player.py")
    first = Path("player.py").read_text("utf-8")
    neuroevo.export(STORED / "es", "player.py")
    assert Path("player.py").read_text("utf-8") != first
    with Path("player.py").open("a") as file:
        file.write("# my own addition")
    with pytest.raises(InputError, match="--force"):
        neuroevo.export(won_run.run, "player.py")


@pytest.mark.parametrize("command", ["blend", "fool", "patch"])
def test_ctrl_c_writes_the_best_so_far(command):
    fool = ["classify", "fool", MODEL, "--queries", 10**8, "--time", 10**4]
    words = {
        "blend": ["levels", "blend", "treetop", "overworld", "--count", 2, "--time", 10**4],
        "fool": [*fool, "--epsilon", 0.004],
        "patch": [*fool, "--kind", "patch"],
    }[command]
    process = start(*words, "--out", "out")
    next(line for line in process.stderr if line.startswith(("generation", "step")))
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=200)[0]
    assert process.returncode == 130
    if command == "blend":
        assert len(levels.sample("out/model", filtered=False)) == 1
        assert len(list(Path("out").iterdir())) == 4
    else:
        assert Path("out/sheet.png").exists()
        assert "Random    not measured" in said


def test_ctrl_c_saves_an_extended_model():
    cli("classify", "fool", MODEL, "--images", 2, "--queries", 2, "--out", "pictures")
    stop = [lambda generation: signal.raise_signal(signal.SIGINT)]
    with pytest.raises(KeyboardInterrupt):
        extending.extend(MODEL, "new", "pictures", out="more", time=10**4, callbacks=stop)
    assert classify.load("more").classes[-1] == "new"


def test_the_folder_is_flushed_after_the_rename(monkeypatch):
    flushed = []

    def note(handle):
        flushed.append((stat.S_ISDIR(os.fstat(handle).st_mode), Path("file").exists()))

    monkeypatch.setattr(os, "fsync", note)
    with archive.writing(Path("file")) as file:
        file.write(b"x")
    assert flushed == [(False, False), (True, True)]


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_free(monkeypatch):
    refusals, replace = [PermissionError()] * 3, Path.replace

    def as_on_windows(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    assert neuroevo.train(generations=1).generations == 1
    assert not refusals


def test_commands_are_quoted_for_the_system(monkeypatch):
    assert command_line("watch", "my runs/a") == "neuroevo watch 'my runs/a'"
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("sys.platform", "win32")
    assert command_line("watch", r"my runs\a", r"b\c") == r'neuroevo watch "my runs\a" b\c'


def test_a_follower_can_tell_whether_a_run_is_training(won_run):
    run = Run(shutil.copytree(won_run.run, "run"))
    with Run("run").locked():
        assert run.is_training
    assert not run.is_training


@pytest.mark.parametrize("protocol", [0, 2, 5, "checkpoint"])
def test_a_pickle_is_named_as_one(protocol):
    import neat

    content = pickle.dumps(neat.DefaultGenome(1), 5 if protocol == "checkpoint" else protocol)
    Path("winner").write_bytes(gzip.compress(content) if protocol == "checkpoint" else content)
    with pytest.raises(InputError, match=r"Pickles are never opened.*NeatEvaluator") as raised:
        neuroevo.load("winner")
    assert "damaged" not in str(raised.value)


def test_compiling_does_not_count_as_time():
    from numba import njit

    started, clock = time.perf_counter(), Clock()
    njit(lambda x: sorted([x, 1.0]))(2.0)
    assert clock.seconds < (time.perf_counter() - started) / 2
