import os
import select
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import neuroevo
from neuroevo.runs.folder import Run
from neuroevo_envs.errors import InputError
from tests.helpers import COMMAND, cli, cli_json


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "neuroevo", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "train" in done.stdout
    assert not [
        name for name in ("numba", "pygame", "matplotlib", "sklearn") if name in done.stderr
    ]


def test_train_wins_says_what_to_try_next_and_compiles_only_once(won_run):
    done = cli("train")
    (run,) = Path("checkpoints").iterdir()
    assert done.stdout.startswith("Solved")
    assert done.stdout.endswith(f"neuroevo watch {run}\n")
    assert "generation 1  best" in done.stderr
    assert "Compiling" not in done.stderr
    assert (
        (run / "history.csv")
        .read_text()
        .startswith("generation,best,mean,species,population,evaluations,frames,seconds\n1,")
    )


def test_a_terminal_gets_a_live_panel(won_run):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    words, variables = [*COMMAND, "train", "--generations", "3"], os.environ | {"TERM": "xterm"}
    process, written = subprocess.Popen(words, stderr=theirs, env=variables), b""
    while (ready := select.select([ours], [], [], 0.1)[0]) or process.poll() is None:
        written += os.read(ours, 4096) if ready else b""
    shown = written.decode()
    assert process.returncode == 0 and "of the way" in shown
    assert "evolving" in shown
    assert "█" in shown


def test_json_has_the_promised_keys():
    result = cli_json("train", "--generations", 2, "--population", 10)
    assert result.keys() >= {"run", "solved", "best_fitness", "frames", "seconds"}
    assert (result["generations"], result["evaluations"]) == (2, 20)
    assert cli_json("resume", result["run"], "--generations", 5)["evaluations"] == 50
    several = cli_json("eval", result["run"], "--level", "treetop-1", "--level", "endless-4")
    assert (several["episodes"], several["levels"]) == (2, ["treetop-1", "endless-4"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train --level nope.txt", "nope.txt does not exist"),
        ("train --level overwold-1", "Did you mean 'overworld-1'"),
        ("train --set populaton=5", "Did you mean 'population'"),
        ("train --set add_link=2", "Did you mean 'neat.add_link'"),
        ("train --set neat.survival=3", "'neat.survival' cannot be 3"),
        ("train --set out=x", "no setting 'out'"),
        ("train --set seed", "KEY=VALUE"),
        ("train --time nan", "'time' cannot be nan"),
        ("train --env-arg veiw=tiles", "Did you mean 'view'"),
        ("train CartPol-v1", "Did you mean 'CartPole-v1'"),
        ("train CartPole-v1 --env-arg g=3", "no argument 'g'"),
        ("train missing_module:Thing", "no module 'missing_module'"),
        ("train runner --level treetop-1", "--level is for the platformer"),
        ("train --algorithm es --population 2", "3 or more"),
        ("watch", "no run in checkpoints"),
        ("levels solve endless", "endless-7"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(words, message):
    done = cli(*words.split(), code=2)
    assert message in done.stderr.splitlines()[-1]
    assert ("Traceback" in done.stderr, done.stdout, list(Path().glob("checkpoints/*"))) == (
        False,
        "",
        [],
    )


def test_options_outrank_a_config_file_whose_paths_are_its_own():
    Path("project").mkdir()
    Path("project/flat.txt").write_text("M-------\nXXXXXXXX")
    config = '\ufeffpopulation = 12  \r\nseed = 3\r\nlevels = ["flat.txt"]\r\n'
    config += "\r\n[neat]\r\nadd_link = 2\r\n"
    Path("project/my.toml").write_bytes(config.encode())
    run = neuroevo.train(
        config="project/my.toml", seed=4, generations=1, neat={"add_node": 0.5}
    ).run
    settings = Run(run).read_settings()
    assert (settings.population, settings.seed, settings.neat.add_link, settings.neat.add_node) == (
        12,
        4,
        2,
        0.5,
    )
    Path("project/my.toml").write_text("seed = \n")
    with pytest.raises(InputError, match=r"my\.toml is not valid TOML.*line 1"):
        neuroevo.train(config="project/my.toml")


def test_levels_list_show_and_solve():
    assert len(cli_json("levels", "list")["levels"]) == 9
    Path("copy.txt").write_text(cli("levels", "show", "treetop-1").stdout)
    Path("walled.txt").write_text("----#---\n" * 5 + "XXXXXXXX")
    original, copy, walled = cli_json("levels", "solve", "treetop-1", "copy.txt", "walled.txt")[
        "levels"
    ]
    assert copy == {"path": "copy.txt", "solved": True, "ticks": original["ticks"]}
    assert walled["solved"] is False
    cli("levels", "show", "walled.txt", "--out", "walled.png")
    assert Image.open("walled.png").size == (8 * 16, 6 * 16)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_watch_without_a_display_suggests_recording(won_run):
    headless = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))
    assert "--record" in cli("watch", won_run.run, code=2, env=headless).stderr
    cli("watch", won_run.run, "--record", "win.gif", "--seconds", 1, env=headless)
    assert Image.open("win.gif").n_frames == 32  # 2.5 s with the last picture, at 12.5 a second
