"""Real event queues and surfaces, on SDL's dummy display."""

from contextlib import closing

import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence

import neuroevo
from neuroevo.reopening import reopen
from neuroevo.rollout.environment import Environment, make_spec
from neuroevo.runs.folder import Run
from neuroevo.view import viewer as viewer_module
from neuroevo.view import window
from neuroevo.view.playing import Match, open_match
from neuroevo.view.viewer import STAGE, TIMELINE, Viewer
from tests.cases import plain
from tests.helpers import CASES


class Driver:
    def __init__(self, scene, size=None):
        pygame.display.init()
        pygame.display.set_mode(size or scene.canvas.get_size(), pygame.RESIZABLE)
        pygame.event.clear()
        self.scene = scene

    def send(self, kind, **details):
        pygame.event.post(pygame.event.Event(kind, **details))
        return self

    def tap(self, key):
        return self.send(pygame.KEYDOWN, key=key).send(pygame.KEYUP, key=key).frames(1)

    def frames(self, count):
        self.open = all(window.run_frame(self.scene) for _ in range(count))
        return self

    def pixels(self):
        return pygame.surfarray.array3d(
            self.scene.canvas.subsurface(STAGE.clip(self.scene.canvas.get_rect()))
        )


def view(path):
    agent = neuroevo.load(path)
    return Viewer(reopen(agent.spec), agent, Run(path), 0)


def test_pause_step_speed_restart_and_close(won_run):
    driver = Driver(viewer := view(won_run.run))
    assert driver.frames(5).scene.replay.tick == 5
    assert driver.tap(pygame.K_SPACE).frames(3).scene.replay.tick == 5
    at_five = driver.pixels()
    assert not np.array_equal(driver.tap(pygame.K_RIGHT).pixels(), at_five)
    assert np.array_equal(driver.tap(pygame.K_LEFT).pixels(), at_five)
    driver.tap(pygame.K_UP).tap(pygame.K_UP).tap(pygame.K_SPACE).frames(2)
    assert viewer.replay.tick == 5 + 3 * 4
    assert driver.tap(pygame.K_r).scene.replay.tick == 4
    assert not driver.tap(pygame.K_ESCAPE).open


def test_scrubbing_in_a_resized_window_reaches_the_win_and_comes_back(won_run):
    viewer = view(won_run.run)
    driver = Driver(viewer, [side // 2 for side in viewer.canvas.get_size()])
    middle = (TIMELINE.centerx // 2, TIMELINE.centery // 2)
    first_visit = driver.send(pygame.MOUSEBUTTONDOWN, pos=middle, button=1).frames(1).pixels()
    assert viewer.replay.tick == pytest.approx(viewer.replay.length / 2, abs=1)
    driver.send(pygame.MOUSEMOTION, pos=(9999, 0)).frames(1)
    assert (viewer.replay.ending, viewer.replay.total) == ("won", won_run.best_fitness)
    assert np.array_equal(
        driver.send(pygame.MOUSEMOTION, pos=middle).frames(1).pixels(), first_visit
    )


def test_generations_and_the_crowd(won_run):
    driver, kept = Driver(viewer := view(won_run.run)), Run(won_run.run).best.generations()
    assert driver.tap(pygame.K_LEFTBRACKET).scene.agent.generation == kept[-2]
    assert (
        driver.tap(pygame.K_RIGHTBRACKET).tap(pygame.K_RIGHTBRACKET).scene.agent.generation
        == kept[-1]
    )
    driver.tap(pygame.K_c)
    assert (viewer.crowd_generation, len(viewer.replay.alive)) == (won_run.generations + 1, 150)
    assert len(set(viewer.replay.species)) > 1
    viewer.seek(viewer.replay.length - 1)
    assert 0 < len(viewer.replay.alive) < 150
    assert driver.tap(pygame.K_c).scene.crowd_generation is None


def test_following_takes_up_a_live_runs_new_champion(monkeypatch):
    monkeypatch.setattr(viewer_module, "FOLLOW_SECONDS", 0.1)
    run = neuroevo.train(generations=1).run
    driver = Driver(viewer := view(run))
    viewer.following = True
    assert driver.frames(9).scene.agent.generation == 1
    best = neuroevo.resume(run, generations=20).best_fitness
    assert driver.frames(1).scene.agent.fitness == best


def test_a_gymnasium_environment_shows_its_own_frames():
    run = neuroevo.train("CartPole-v1", generations=1, population=20, validation_episodes=2).run
    driver = Driver(viewer := view(run))
    assert (driver.frames(3).pixels() == (202, 152, 101)).all(axis=2).any()  # Gymnasium's pole
    viewer.seek(10**6)
    assert viewer.replay.total == neuroevo.evaluate(run, episodes=1).mean_return


def test_recordings_show_the_viewer_at_its_true_pace(won_run):
    neuroevo.watch(won_run.run, record="a.gif", seconds=2)
    frames = [
        (frame.info["duration"], frame.convert("RGB"))
        for frame in ImageSequence.Iterator(Image.open("a.gif"))
    ]
    assert sum(duration for duration, _ in frames[:-1]) == 2000
    viewer = view(won_run.run)
    viewer.seek(60)
    viewer.draw()
    expected = pygame.surfarray.array3d(
        pygame.transform.smoothscale(viewer.canvas.subsurface(STAGE), frames[-1][1].size)
    )
    assert np.abs(np.asarray(frames[-1][1], int) - expected.swapaxes(0, 1)).mean() < 5
    neuroevo.watch(won_run.run, record="a.mp4", seconds=1)
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 31 + 45


def match(game, level=None, against=None):
    return Driver(Match(*open_match(game, level, against, {}), seed=0))


def test_playing_the_platformer_to_a_saved_best_score(tmp_path):
    (tmp_path / "flat.txt").write_text("M-------\nXXXXXXXX")
    driver = match("platformer", "flat.txt")
    player = driver.scene.episodes.states["player"]
    assert driver.frames(3).scene.waiting
    assert not driver.tap(pygame.K_SPACE).scene.episodes.states["player"]["standing"][0]
    moved = float(
        driver.send(pygame.KEYDOWN, key=pygame.K_RIGHT)
        .frames(4)
        .scene.episodes.states["player"]["x"][0]
    )
    assert driver.tap(pygame.K_p).frames(3).scene.paused
    assert player["x"][0] == moved > 8
    score = driver.tap(pygame.K_p).frames(30).scene.score
    assert driver.scene.over
    assert (driver.tap(pygame.K_r).scene.score, player["x"][0]) == (0, 8)
    assert match("platformer", "flat.txt").scene.best == score > 1000
    assert match("platformer").scene.best is None


@pytest.mark.parametrize(
    ("key", "field"), [(pygame.K_c, "y"), (pygame.K_SPACE, "y"), (pygame.K_DOWN, "sliding")]
)
def test_the_runners_keys(key, field):
    assert match("runner").tap(key).scene.episodes.state()[field] > 0


def test_a_ghost_races_on_its_own_level(won_run):
    driver = match(None, against=won_run.run).tap(pygame.K_LEFT)
    for _ in range(driver.scene.ghost.length):
        driver.scene.update()
    assert driver.scene.spec.title(0) == "overworld-1"
    assert driver.scene.ghost.total == won_run.best_fitness


@pytest.mark.parametrize("name", ["OwnWindow", "OneConsole"])
def test_a_game_cannot_disturb_the_viewer(name):
    env = f"{CASES}/environments.py:{name}"
    agent = neuroevo.load(neuroevo.train(env, generations=1, workers=1).run)
    with closing(Viewer(reopen(agent.spec, env), agent, None, 0)) as viewer:
        driver = Driver(viewer).frames(2).tap(pygame.K_n)
        driver.send(pygame.KEYDOWN, key=pygame.K_SPACE)
        viewer.draw()  # the game empties its own event queue here
        assert driver.frames(1).scene.paused
        assert (viewer.seed, pygame.display.get_surface().get_size()) == (1, viewer_module.SIZE)


def test_an_environment_names_its_grid_and_buttons():
    class Named(plain.Platformer):
        metadata = {"grid": (3, 4), "buttons": "abcde", "input_names": ["speed"]}  # noqa: RUF012

    look = Environment(make_spec("named:Named", {}, ()), Named).look
    assert (look.grid.size, look.output_names, look.input_names) == (12, list("abcde"), ["speed"])
