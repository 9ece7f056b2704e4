import re
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from PIL import Image

import neuroevo
from neuroevo.cli.app import make_app
from neuroevo.runs.folder import Run
from neuroevo.view.apps.viewer import BREEDING, STORY, Viewer
from neuroevo.view.replay import story
from tests.helpers import cli
from tests.view.driving import Driver, shots_of, view


def follow(run):
    driver = Driver(Viewer(shots_of(run), mode=STORY), (320, 180))
    driver.scene.speed = 16
    return driver


def watch_until(driver, generation):
    """What the window showed, in order."""
    shown = []

    def has_got_there():
        if driver.scene.stage and driver.scene.shot not in shown[-1:]:
            shown.append(driver.scene.shot)
        return shown and shown[-1].agent.generation == generation

    driver.until(has_got_there)
    return shown


def test_train_watch_shows_generation_1_and_every_record_up_to_the_win(monkeypatch):
    app, windows, commands = make_app(), [], []
    monkeypatch.setattr(
        "neuroevo.cli.train.subprocess.Popen", lambda words, **_: commands.append(words)
    )
    app(["train", "--watch", "--out", "run"], standalone_mode=False)
    (best,) = Run("run").history.numbers("best")
    records = 1 + np.flatnonzero(best > np.maximum.accumulate([-np.inf, *best[:-1]]))

    def show(viewer, title):
        viewer.speed = 16
        windows.extend(watch_until(Driver(viewer, (320, 180), owns=False), len(best)))

    monkeypatch.setattr("neuroevo.view.gui.window.show", show)
    words = list(map(str, commands[0]))
    app(words[words.index("watch") :], standalone_mode=False)
    assert [shot.agent.generation for shot in windows] == records.tolist() != [1]
    assert [shot.replay.final_total for shot in windows] == best[records - 1].tolist()
    assert all(len(shot.crowd.members) == 150 for shot in windows)
    assert windows[-1].replay.ending == "won"
    assert windows[-1].record.total == best[records[-2] - 1]


def test_a_story_catches_up_with_a_long_run_and_stays_live(monkeypatch):
    monkeypatch.setattr(story, "LIVE_SCENES", 3)
    run = Run(neuroevo.train(preset="textbook", neat={"add_link": 0.3}, generations=40).run)
    records = run.best.generations()
    with run.locked():  # as while it trains
        driver = follow(run.path)
        shown = [shot.agent.generation for shot in watch_until(driver, records[-1])]
    assert len(records) > len(shown) == 3 and shown[0] == 1
    newest = neuroevo.resume(run.path, generations=400).solved_generation
    assert watch_until(driver, newest)[-1].replay.ending == "won"


def test_the_breeding_view_answers_keys_and_clicks(won_run):
    from neuroevo.view.panels.breeding import box_of

    driver = view(won_run.run, BREEDING, 3)
    shown = driver.scene.breeding
    first = shown.inheritance.birth.child
    assert driver.tap(pygame.K_RIGHT) and shown.inheritance.birth.child.member == first.member + 1
    driver.drag(box_of(shown.tree[0]).center)
    assert shown.inheritance.birth.child.fitness == Run(won_run.run).history.numbers("best")[0][2]
    assert driver.tap(pygame.K_LEFTBRACKET).settle().scene.breeding.pedigree.generation == 2
    assert driver.tap(pygame.K_b).settle().scene.stage


def test_only_neat_shows_its_breeding():
    driver = view(neuroevo.train("cartpole", algorithm="es", generations=1).run)
    assert "Only --algorithm neat" in driver.tap(pygame.K_b).settle().scene.notice
    assert driver.scene.stage


def test_a_film_is_full_hd_and_as_long_as_asked(won_run):
    cli("film", won_run.run, "--out", "a.mp4", "--seconds", 2, env={"SDL_VIDEODRIVER": None})
    about = next(imageio_ffmpeg.read_frames("a.mp4"))
    assert (about["size"], about["duration"]) == ((1920, 1080), pytest.approx(2, abs=0.1))


@pytest.mark.parametrize("env", ["runner", "Acrobot-v1", "cartpole"])
def test_other_games_make_films_too(env):
    options = {"algorithm": "es"} if env == "runner" else {}
    run = neuroevo.train(env, generations=3, population=10, **options, validation_episodes=2).run
    length = neuroevo.film(run, "a.gif", size="320x180", seconds=2)
    with Image.open("a.gif") as film:
        assert (film.size, film.n_frames) == ((320, 180), round(12.5 * length))
    assert 0.5 < length <= 2.1


@pytest.mark.parametrize("size", ["1080p", "641x360", "0x0", "99999x99998"])
def test_a_film_names_a_bad_size(won_run, size):
    with pytest.raises(neuroevo.InputError, match=f"cannot be '{size}'"):
        neuroevo.film(won_run.run, size=size)


def test_the_terminal_and_the_report_speak_in_the_games_terms(won_run, monkeypatch):
    Path("wall.txt").write_text(
        "\n".join(["----------X--------"] * 9 + ["M---------X------F-", "X" * 19])
    )
    done = cli("train", "--level", "wall.txt", "--generations", 120)
    # From the middle of tile 0 to that of tile 17, the wall stops it at 9.75.
    assert "The champion gets 54% of the way." in done.stdout
    assert "the solver finds no way through wall" in done.stderr
    many = cli("train", "--level", "endless", "--generations", 1, "--set", "validation_episodes=5")
    assert re.search(r"wins \d of 5 unseen levels", many.stderr)
    assert " best " not in many.stderr.partition("generation 1")[2]
    monkeypatch.setattr("neuroevo.view.reports.report.RECORDED_SECONDS", 0.1)
    neuroevo.report(won_run.run, generation=2)
    page = Path("report.html").read_text()
    for words in (
        "platformer: overworld-1",
        "wins the level",
        "of generation 2 ended",
        "Each band",
    ):
        assert words in page
