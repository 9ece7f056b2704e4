import threading

import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence

import neuroevo
from neuroevo.rollout.environments.environment import Environment, make_spec
from neuroevo.runs.folder import Run
from neuroevo.view.apps.play import Match, open_match
from neuroevo.view.apps.viewer import CROWD, TIMELINE, Viewer
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.panels.layout import BRAIN, SIZE, Stage
from neuroevo.view.replay.shots import Shots
from neuroevo_envs.platformer.drawing import draw_map
from neuroevo_envs.platformer.reader import build_level
from tests.cases import plain
from tests.helpers import CASES
from tests.view.driving import Driver, shots_of, view


def count(driver, colour):
    return int((driver.pixels() == pygame.Color(colour)[:3]).all(axis=2).sum())


def test_pause_step_speed_restart_and_close(won_run):
    driver = view(won_run.run)
    replay = driver.tap(pygame.K_r).scene.shot.replay
    assert (driver.frames(4).open, replay.tick) == (True, 5)
    assert driver.tap(pygame.K_SPACE).frames(3) and replay.tick == 5
    at_five = driver.pixels()
    assert not np.array_equal(driver.tap(pygame.K_RIGHT).pixels(), at_five)
    assert np.array_equal(driver.tap(pygame.K_LEFT).pixels(), at_five)
    driver.tap(pygame.K_UP).tap(pygame.K_UP).tap(pygame.K_SPACE).frames(2)
    assert replay.tick == 5 + 3 * 4
    assert not driver.tap(pygame.K_ESCAPE).open


def test_scrubbing_in_a_resized_window_reaches_the_win_and_comes_back(won_run):
    driver = view(won_run.run, size=[side // 2 for side in SIZE])
    replay, middle = driver.scene.shot.replay, (TIMELINE.centerx // 2, TIMELINE.centery // 2)
    first_visit = driver.send(pygame.MOUSEBUTTONDOWN, pos=middle, button=1).frames(1).pixels()
    assert replay.tick == pytest.approx(replay.length / 2, abs=1)
    driver.send(pygame.MOUSEMOTION, pos=(9999, 0)).frames(1)
    assert (replay.ending, replay.total, replay.progress) == ("won", won_run.best_fitness, 1)
    driver.send(pygame.MOUSEMOTION, pos=middle).frames(1)
    assert np.array_equal(driver.pixels(), first_visit)


def test_keys_step_through_champions_and_through_every_generations_crowd(won_run):
    driver, kept = view(won_run.run), Run(won_run.run).best.generations()
    viewer = driver.scene
    assert driver.tap(pygame.K_LEFTBRACKET).settle().scene.shot.agent.generation == kept[-2]
    driver.tap(pygame.K_RIGHTBRACKET).tap(pygame.K_RIGHTBRACKET).settle()
    assert viewer.shot.agent.generation == kept[-1]
    driver.tap(pygame.K_c).settle().tap(pygame.K_LEFTBRACKET).settle()
    assert (viewer.generation, len(viewer.shot.crowd.members)) == (won_run.generations - 1, 150)
    viewer.seek(viewer.shot.replay.length - 1)
    assert 0 < len(viewer.shot.replay.alive) < 150
    assert driver.tap(pygame.K_c).settle().scene.shot.crowd is None


def test_a_crowds_species_have_distinct_colours():
    numbers = [1, 21, 41, 2, 7, *range(100, 115)]
    assert len(set(style.species_colours(numbers).values())) == len(numbers)


def test_a_window_answers_while_it_waits(won_run, monkeypatch):
    go_on, champion = threading.Event(), Shots.champion
    monkeypatch.setattr(Shots, "champion", lambda *all: go_on.wait() and champion(*all))
    driver = Driver(Viewer(shots_of(won_run.run), neuroevo.load(won_run.run))).frames(3)
    assert driver.scene.is_waiting and count(driver, style.TEXT)
    assert not driver.tap(pygame.K_ESCAPE).open
    go_on.set()
    assert driver.settle().scene.shot.replay.ending == "won"


def test_watched_tiles_are_marked_and_the_mouse_picks_a_nodes_links(won_run):
    driver = view(won_run.run).tap(pygame.K_SPACE)
    brain, graph = driver.scene.stage.brain, neuroevo.load(won_run.run).network.graph(174)
    assert set(brain.watched) == {one for one in graph.sources if one < 169} != set()
    node, before = int(graph.targets[0]), driver.pixels()
    place = tuple(int(one) for one in brain._diagram.places[node] + BRAIN.topleft)
    assert not np.array_equal(driver.send(pygame.MOUSEMOTION, pos=place).frames(1).pixels(), before)
    assert brain.node_at(pygame.Vector2(*place) - BRAIN.topleft) == node
    touching = np.flatnonzero((graph.sources == node) | (graph.targets == node))
    assert sorted(brain.links_of(node)) == touching.tolist()


def test_a_pit_is_dark():
    level = draw_map(build_level("\n".join(["--------"] * 12 + ["M------F", *["XXX--XXX"] * 2])))
    assert max(level.get_at((56, 236))[:3]) < 30 < min(level.get_at((56, 200))[:3])


def test_a_gymnasium_environment_shows_its_own_frames_and_a_crowd_in_one_picture():
    options = {"algorithm": "ars", "population": 20, "validation_episodes": 2}
    run = neuroevo.train("CartPole-v1", generations=2, **options).run
    driver = view(run)
    assert count(driver.frames(3), (202, 152, 101))  # Gymnasium's pole
    driver.scene.seek(10**6)
    assert driver.scene.shot.replay.total == neuroevo.evaluate(run, episodes=1).mean_return
    shot = driver.tap(pygame.K_c).settle().scene.shot
    assert (driver.scene.mode, shot.is_crowded, shot.notice) == (CROWD, True, "")


def test_recordings_show_the_viewer_at_its_true_pace(won_run):
    neuroevo.watch(won_run.run, record="a.gif", seconds=2)
    frames = [
        (frame.info["duration"], frame.convert("RGB"))
        for frame in ImageSequence.Iterator(Image.open("a.gif"))
    ]
    assert sum(duration for duration, _ in frames) == pytest.approx(2000 + 1500, abs=80)
    shots, surface = shots_of(won_run.run), pygame.Surface(frames[-1][1].size)
    shot, pen = shots.champion(neuroevo.load(won_run.run), 0), Pen.fitting(surface, SIZE)
    shot.seek(60)
    pen.clear()
    Stage(shots.environment, shot).draw(pen)
    expected = pygame.surfarray.array3d(surface).swapaxes(0, 1)
    assert np.abs(np.asarray(frames[-1][1], int) - expected).mean() < 3
    neuroevo.watch(won_run.run, record="a.mp4", seconds=1)
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 30 + 45


def match(game, level=None, against=None):
    pygame.display.init()
    return Driver(Match(*open_match(game, level, against, {}), seed=0))


def test_playing_the_platformer_to_a_saved_best_score(tmp_path):
    (tmp_path / "flat.txt").write_text("M-------\nXXXXXXXX")
    driver = match("platformer", "flat.txt")
    player = driver.scene.attempts.episodes.states["player"]
    assert driver.frames(3).scene.waiting
    assert not driver.tap(pygame.K_SPACE).scene.attempts.episodes.states["player"]["standing"][0]
    moved = float(
        driver.send(pygame.KEYDOWN, key=pygame.K_RIGHT)
        .frames(4)
        .scene.attempts.episodes.states["player"]["x"][0]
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
    assert match("runner").tap(key).scene.attempts.episodes.state()[field] > 0


def test_a_ghost_races_on_its_own_level_to_a_result(won_run):
    driver = match(None, against=won_run.run).tap(pygame.K_LEFT)
    race, at_the_start = driver.scene, count(driver, style.POSITIVE)
    for _ in range(race.attempts.to_beat.ticks):
        race.update()
    assert (race.spec.title(0), race.attempts.ghost.score) == ("overworld-1", won_run.best_fitness)
    assert count(driver.frames(1), style.POSITIVE) > at_the_start + 200  # the arrow
    assert not race.result
    driver.send(pygame.KEYDOWN, key=pygame.K_RIGHT).frames(1)
    while not race.over:
        race.update()
    assert race.result == f"The ghost wins by {won_run.best_fitness - race.score:,.0f} points"


@pytest.mark.parametrize("name", ["OwnWindow", "OneConsole"])
def test_a_game_cannot_disturb_the_viewer(name):
    env = f"{CASES}/environments.py:{name}"
    driver = view(neuroevo.train(env, generations=1, workers=1).run, env=env)
    viewer = driver.frames(2).tap(pygame.K_n).settle().scene
    driver.send(pygame.KEYDOWN, key=pygame.K_SPACE)
    viewer.seek(0)
    viewer.shot.replay.picture()  # the game empties its own event queue here
    assert driver.frames(1).scene.paused
    assert (viewer.shot.seed, pygame.display.get_surface().get_size()) == (1, SIZE)


def test_an_environment_names_its_grid_and_buttons():
    class Named(plain.Platformer):
        metadata = {"grid": (3, 4), "buttons": "abcde", "input_names": ["speed"]}  # noqa: RUF012

    look = Environment(make_spec("named:Named", {}, ()), Named).look
    assert (look.grid.size, look.output_names, look.input_names) == (12, list("abcde"), ["speed"])
