"""A file that the user asks for is written whole, or the old one stays."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pygame
import pytest

import neuroevo
from neuroevo.view.video import encoder
from tests.helpers import COMMAND

LATIN_1 = os.fsdecode("café".encode("latin-1"))


@pytest.mark.skipif(sys.platform == "win32", reason="it needs ulimit")
@pytest.mark.parametrize(
    "words",
    [
        "film RUN --size 320x180 --seconds 1 --out old.mp4",
        "film RUN --size 320x180 --seconds 1 --out old.gif",
        "levels show overworld-1 --out old.png",
        "export RUN --out old.py",
    ],
)
def test_a_failed_write_is_an_error_and_the_old_file_stays(won_run, words):
    *words, name = (str(won_run.run) if word == "RUN" else word for word in words.split())
    Path(name).write_text("old")
    limited = ["sh", "-c", 'ulimit -f 2 && exec "$@"', "sh", *COMMAND, *words, name, "--force"]
    # Under the limit, Python would leave its cached bytecode cut short.
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(limited, capture_output=True, text=True, env=variables)
    assert done.returncode == 1 and f"{name}." in done.stderr and "Traceback" not in done.stderr
    assert [file.read_text() for file in Path().iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a shell")
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('cat > /dev/null; for last; do :; done; echo half > "$last"; exit 3', "exit status 3"),
        ("echo Unknown encoder >&2; exit 1", "Unknown encoder"),
        ("exit 0", "exit status 0"),  # before it has had the frames
    ],
)
def test_however_ffmpeg_fails_the_cause_is_named(won_run, monkeypatch, script, cause):
    Path("ffmpeg").write_text(f"#!/bin/sh\n{script}\n")
    Path("ffmpeg").chmod(0o755)
    monkeypatch.setattr(encoder, "_find_ffmpeg", lambda: "./ffmpeg")
    with pytest.raises(OSError, match=cause):
        neuroevo.film(won_run.run, "a.mp4", size="320x180", seconds=1)
    assert not Path("a.mp4").exists()


def test_a_missing_ffmpeg_is_named(won_run, monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", "nowhere")
    with pytest.raises(neuroevo.InputError, match="ffmpeg, which was not found"):
        neuroevo.film(won_run.run, "a.mp4", seconds=1)


def test_an_output_keeps_its_mode_and_a_read_only_one_needs_force(won_run):
    neuroevo.export(won_run.run, out := Path("a.json"))
    out.chmod(0o600)
    neuroevo.export(won_run.run, out)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    out.chmod(0o400)
    with pytest.raises(neuroevo.InputError, match="read-only"):
        neuroevo.export(won_run.run, out)
    neuroevo.export(won_run.run, out, force=True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always Unicode")
def test_names_that_are_not_utf_8_work_everywhere(won_run, monkeypatch):
    monkeypatch.setattr("neuroevo.view.reports.report.RECORDED_SECONDS", 0.1)
    run = shutil.copytree(won_run.run, LATIN_1)
    Path(level := f"{LATIN_1}.txt").write_text("M------F\nXXXXXXXX")
    study = f"{LATIN_1}=study"
    for seeds in (1, 2):
        results = neuroevo.sweep(levels=[level], seeds=seeds, generations=1, out=study, workers=1)
    neuroevo.report([run, study], page := Path(f"{LATIN_1}.html"))
    assert "<h2>café</h2>" in page.read_text("utf-8") and "café=study" in page.read_text("utf-8")
    for ending in ("mp4", "gif"):
        assert neuroevo.film(results[0].run, f"{LATIN_1}.{ending}", size="160x90", seconds=1)
    for ending in ("py", "json", "svg"):
        neuroevo.export(results[0].run, out := Path(f"{LATIN_1}.{ending}"))
        assert out.read_text("utf-8")
    titles = []
    monkeypatch.setattr(
        "neuroevo.view.gui.window.run_frame",
        lambda *_: titles.append(pygame.display.get_caption()[0]),
    )
    neuroevo.watch(run)
    assert titles == ["neuroevo: café"]
