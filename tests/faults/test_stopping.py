import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import neuroevo
from neuroevo.runs.folder import Run
from neuroevo.runtime.interrupts import Interrupts
from neuroevo.search.registry import ALGORITHMS
from tests.faults.harness import BACK_ENDS, ClassifierRun, GameRun, stop
from tests.helpers import COMMAND, cli_json, dask_cluster, history, start, wait_for


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("cluster"), workers=1) as (address, _):
        yield address


def kill_and_interrupt(run, seed):
    rng = random.Random(seed)
    assert stop(run, signal.SIGKILL, rng).code == -signal.SIGKILL
    stopped = stop(run, signal.SIGINT, rng)
    assert (stopped.code, stopped.workers_left) == (130, 0), stopped.error
    assert "saved" in stopped.error
    assert run.matches_an_unbroken_run()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("back_end", BACK_ENDS)
def test_kill_9_and_ctrl_c_lose_nothing(algorithm, back_end, request):
    address = request.getfixturevalue("scheduler") if back_end == "dask" else None
    kill_and_interrupt(GameRun(".", algorithm, back_end, address), algorithm + back_end)


@pytest.mark.parametrize("method", ["es", "backprop"])
def test_nor_do_they_lose_a_classifier(method):
    kill_and_interrupt(ClassifierRun(".", method), method)


def test_ctrl_c_while_starting_up_gives_no_traceback():
    run, rng = GameRun(".", "neat", "processes"), random.Random(0)
    for _ in range(3):
        stopped = stop(run, signal.SIGINT, rng, early=True)
        assert stopped.code in (130, -signal.SIGINT)  # the second, if Python itself was starting
        assert stopped.code < 0 or "Traceback" not in stopped.error


def test_ctrl_c_while_compiling_leaves_a_run_that_resumes(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "empty")
    process = start("train", "--out", "run")
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    next(line for line in process.stderr if line.startswith("Run:"))
    time.sleep(0.5)  # the episodes' kernel takes seconds
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert neuroevo.resume("run").solved


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_full_disk_gets_a_message_and_leaves_the_last_checkpoint(algorithm):
    """A limit on the size of files makes real writes fail halfway."""
    options = {"algorithm": algorithm, "population": 20, "keep_going": True}
    neuroevo.train(out="run", generations=3, **options)
    size = Run("run").checkpoints.file(3).stat().st_size // 2
    done = subprocess.run(
        [*COMMAND, "resume", "run", "--generations", "6"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: File too large: run")
    assert Run("run").checkpoints.generations()[-1] == 3
    assert not list(Path("run").rglob("*.partial"))
    neuroevo.resume("run", generations=6)
    assert history("run") == history(neuroevo.train(generations=6, **options).run)


def test_a_run_whose_first_checkpoint_did_not_fit_starts_again():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024_000, 1024_000))

    words = ["train", "--level", "endless", "--generations", "2", "--set=validation_episodes=4"]
    straight = cli_json(*words)  # which also compiles, while files may still be large
    quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # or Python leaves cut files behind
    command = [*COMMAND, *words, "--out", "run"]
    done = subprocess.run(command, preexec_fn=limit, env=quiet, capture_output=True, text=True)
    assert done.returncode == 1 and "File too large" in done.stderr
    assert not Run("run").checkpoints.generations()
    assert neuroevo.resume("run").best_fitness == straight["best_fitness"]
    assert history("run") == history(straight["run"])


def test_a_run_that_has_lost_its_checkpoints_is_not_started_again():
    neuroevo.train(out="run", generations=2)
    shutil.rmtree(Run("run").checkpoints.folder)
    with pytest.raises(neuroevo.InputError, match="--init"):
        neuroevo.resume("run")
    assert len(history("run")) == 3


def test_a_read_only_run_can_be_played_but_not_resumed(monkeypatch):
    run = neuroevo.train(generations=2, out="run")
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions would not stop root
    with pytest.raises(neuroevo.InputError, match="Cannot write into run"):
        neuroevo.resume("run", generations=4)
    assert neuroevo.evaluate("run").mean_return == run.best_fitness


def test_ctrl_c_in_a_finaliser_is_not_lost(capfd):
    class Finalised:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt), Interrupts():
        Finalised()
        wait_for(lambda: False, 10)
    assert not capfd.readouterr().err


HALF_BUILT = """
import signal, neuroevo.cli, neuroevo.cli.shell

class HalfBuilt:
    def __init__(self):
        signal.raise_signal(signal.SIGINT)
        self.handle = None

    def __del__(self):
        self.handle

def catching(app):
    try:
        HalfBuilt()
    except KeyboardInterrupt:
        pass
    raise KeyboardInterrupt

neuroevo.cli.shell.run = {}
neuroevo.cli.main()
"""


@pytest.mark.parametrize("command", ["catching", "lambda app: HalfBuilt()"])
def test_ctrl_c_within_a_constructor_gives_no_traceback(command):
    code = HALF_BUILT.format(command)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
