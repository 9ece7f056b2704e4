"""Other people's environments are shown in their own colours and at their own pace."""

import base64
import io
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium import wrappers
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import neuroevo
from neuroevo.rollout.environments import pace
from neuroevo.rollout.environments.frames import as_pixels
from neuroevo.view.video.recording import GIF_RATE, LINGER_SECONDS
from tests.cases import drawing
from tests.helpers import CASES, ROOT, cli

QUICK = {"generations": 1, "population": 4, "validation_episodes": 2, "workers": 1}


def share_of(colour, gif):
    """In the frame in the middle of a GIF."""
    with Image.open(gif) as film:
        film.seek(film.n_frames // 2)
        pixels = np.asarray(film.convert("RGB"), int)
    return (np.abs(pixels - pygame.Color(colour)[:3]).max(axis=2) < 16).mean()


def played_seconds(gif):
    with Image.open(gif) as film:
        return pytest.approx(film.n_frames / GIF_RATE - LINGER_SECONDS, abs=1 / GIF_RATE)


FORMS = {
    "bytes": lambda pixels: pixels,
    "fractions": lambda pixels: pixels / 255,
    "half floats": lambda pixels: (pixels / 255).astype(np.float16),
    "floats to 255": lambda pixels: pixels.astype(np.float32),
    "integers": lambda pixels: pixels.astype(int),
    "16 bits": lambda pixels: pixels.astype(np.uint16) * 257,
    "alpha": lambda pixels: np.dstack([pixels / 255, np.ones(pixels.shape[:2])]),
    "channels first": lambda pixels: pixels.transpose(2, 0, 1) / 255,
    "nested lists": lambda pixels: pixels.tolist(),
    "a list of rows": list,
    "a list of frames": lambda pixels: [0 * pixels, pixels],
    "a pile of frames": lambda pixels: np.stack([0 * pixels, pixels]),
    "an image": Image.fromarray,
    "a surface": lambda pixels: pygame.image.frombytes(pixels.tobytes(), (7, 6), "RGB"),
}
GREY_FORMS = {
    "plain": lambda grey: grey,
    "one channel": lambda grey: grey[..., None] / 255,
    "channel first": lambda grey: grey[None],
    "alpha": lambda grey: np.dstack([grey, 0 * grey + 255]),
    "a list of frames": lambda grey: [0 * grey, 0 * grey, grey],
    "a palette": lambda grey: Image.fromarray(grey).convert("P"),
}


@given(arrays(np.uint8, (6, 7, 3), elements=st.integers(0, 255)))
def test_every_form_of_a_frame_gives_the_same_picture(pixels):
    pixels[0, 0] = 255
    for name, form in FORMS.items():
        assert np.array_equal(as_pixels(form(pixels)), pixels), name
    for name, form in GREY_FORMS.items():
        assert np.array_equal(as_pixels(form(pixels[..., 0])), pixels[..., [0, 0, 0]]), name


def test_odd_values_are_clipped_and_what_is_no_picture_is_left_out():
    assert as_pixels([[1.02, -0.1, np.nan, np.inf, 0.2]])[0, :, 0].tolist() == [255, 0, 0, 255, 51]
    assert as_pixels(np.eye(5, dtype=bool))[0, :2, 0].tolist() == [255, 0]
    assert [as_pixels(one) for one in (None, [], "text", np.zeros((0, 5, 3)))] == [None] * 4


@pytest.mark.parametrize(
    ("env", "around"), [(drawing.FloatFrames, [drawing.Twice]), (drawing.collecting, [])]
)
def test_float_frames_are_recorded_red_and_white_at_the_games_pace(env, around):
    run = neuroevo.train(env, wrappers=around, **QUICK).run
    neuroevo.watch(run, env, wrappers=around, record="a.gif")
    assert share_of("red", "a.gif") > 0.1 and share_of("white", "a.gif") > 0.1
    assert played_seconds("a.gif") == 1


def rate_of(env, steps=300):
    with closing(env):
        env.reset(seed=0)
        pace.start_counting(env)
        for _ in range(steps):
            env.step(0)
        return pace.measured_rate(env, steps)


@pytest.mark.parametrize("wrapper", [drawing.Twice, drawing.TwiceAndSaysSo])
def test_a_wrappers_skipping_counts_once(wrapper):
    assert rate_of(wrapper(drawing.FloatFrames())) == 20


@pytest.mark.parametrize(
    ("name", "skip"),
    [("ALE/Pong-v5", 1), ("Pong-v4", 1), ("PongNoFrameskip-v4", 1), ("PongNoFrameskip-v4", 5)],
)
def test_ataris_pace_is_that_of_the_emulators_own_frame_counter(name, skip):
    pytest.importorskip("ale_py")
    env = gymnasium.make(name, obs_type="ram")
    ale = env.unwrapped.ale
    rate = rate_of(wrappers.MaxAndSkipObservation(env, skip) if skip > 1 else env)
    assert 300 / rate == pytest.approx(ale.getEpisodeFrameNumber() / 60, rel=0.05)


def test_an_atari_replay_lasts_as_long_as_the_game():
    pytest.importorskip("ale_py")
    options = {"env_args": {"obs_type": "ram"}, "max_ticks": 30, "normalise": False, **QUICK}
    neuroevo.watch(neuroevo.train("ALE/Pong-v5", **options).run, record="a.gif")
    assert played_seconds("a.gif") == 30 * 4 / 60


@pytest.mark.parametrize("file", ["own_screen.py", "quitting_screen.py"])
def test_a_display_that_is_opened_at_import_is_recorded(file):
    env = f"{CASES / file}:E"
    run = neuroevo.train(env, **QUICK).run
    cli("film", run, "--env", env, "--out=a.gif", "--seconds=1", env={"SDL_VIDEODRIVER": None})
    neuroevo.report(run, env=env)
    (recorded,) = re.findall(r'image/gif;base64,([^"]*)', Path("report.html").read_text("utf-8"))
    assert share_of("red", "a.gif") > 0.1
    assert share_of("red", io.BytesIO(base64.b64decode(recorded))) > 0.1


AFTERWARDS = """
import pygame
from neuroevo.rollout.environments.environment import Environment, make_spec
quit = pygame.quit
for _ in range(2):  # a module is imported only once
    Environment(make_spec("tests.cases.quitting_screen:E", {}, ()))
pygame.display.init()
print(pygame.display.get_driver(), pygame.quit is quit)
"""


def test_a_games_hidden_display_does_not_hide_the_programs_own(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "offscreen")
    said = subprocess.check_output([sys.executable, "-c", AFTERWARDS], cwd=ROOT, text=True)
    assert said.split()[-2:] == ["offscreen", "True"]
