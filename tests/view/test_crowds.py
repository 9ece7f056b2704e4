from contextlib import closing

import numpy as np
import pygame
import pytest
from PIL import Image

import neuroevo
from neuroevo.rollout.environments.environment import Environment, make_spec
from neuroevo.runs.curves import learning_curves
from neuroevo.runs.folder import Run
from neuroevo.spec import EnvSpec
from neuroevo.view.apps.keys import Keyboard
from neuroevo.view.apps.play import Match, open_match
from neuroevo.view.gui import style
from neuroevo.view.replay.overlay import Overlay, estimated_scene, new_frame
from neuroevo.view.replay.story import Story
from neuroevo.view.video.cards import usual_title
from tests.helpers import CASES
from tests.view.driving import Driver, shots_of

GAMES = f"{CASES}/plain_games.py"
CAR = f"{CASES}/car.py:Car"
SMALL = {"population": 30, "workers": 1, "validation_episodes": 4, "test_episodes": 4}


@pytest.fixture(scope="module")
def car_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("car") / "run"
    return neuroevo.train(CAR, out=out, generations=4, max_ticks=80, workers=1).run


def crowd_of(run, env, generation):
    shots = shots_of(run, env)
    return closing(shots), shots.crowd(shots.recall.exactly(generation), 0)


def test_all_150_cars_are_in_one_picture_and_score_as_the_history_says(car_run):
    closed, shot = crowd_of(car_run, CAR, 4)
    with closed as shots:
        shot.seek(40)
        pixels = pygame.surfarray.array3d(shot.replay.picture())
        x, y = map(int, shot.replay.leader_place)
        assert (pixels[x - 12 : x + 12, y : y + 24] == (230, 40, 40)).all(axis=2).sum() > 100
        assert len(np.unique(pixels.reshape(-1, 3), axis=0)) > 2 + shot.crowd.species_count
        shot.seek(80)
        totals = shot.replay.standings["total"]
        fitness = shots.recall.exactly(4).fitness
    best, mean = Run(car_run).history.numbers("best", "mean")
    assert (len(totals), shot.others, shot.replay.length) == (150, [], 80)
    assert totals.tolist() == fitness[shot.crowd.members].tolist()
    assert (totals.max(), totals.mean()) == (best[3], pytest.approx(mean[3]))


@pytest.mark.parametrize("name", ["Walker", "Painter"])
def test_each_of_a_crowd_has_the_luck_that_it_would_have_alone(name):
    env = f"{GAMES}:{name}"
    run = neuroevo.train(env, generations=3, **SMALL).run
    closed, shot = crowd_of(run, env, 3)
    with closed as shots:
        seen = {}
        for tick in [*range(12), 5, 12, 0, 30, 11]:
            shot.seek(tick)
            now = pygame.image.tobytes(shot.replay.picture(), "RGB"), shot.replay.policy.ticks
            assert seen.setdefault(tick, now) == now
        shot.seek(40)
        alone = shots.recall._search[1].evaluator.play(
            shots.recall.exactly(3).networks, np.arange(1)
        )
    ended = shot.replay.standings["status"] > 0
    returns = alone["reward"][shot.crowd.members, 0]
    assert shot.is_crowded and len(set(returns[ended])) > 2
    assert shot.replay.standings["total"][ended].tolist() == returns[ended].tolist()


def test_a_game_whose_drawing_clears_the_picture_still_shows_all_of_a_species():
    env = f"{GAMES}:Painter"
    closed, shot = crowd_of(neuroevo.train(env, generations=1, **SMALL).run, env, 1)
    with closed:
        shot.seek(10)
        row = pygame.surfarray.array3d(shot.replay.picture())[:, 20].any(axis=1)
    assert shot.crowd.species_count == 1 and row.sum() > 3 * 8


def test_an_emulator_that_allows_one_instance_plays_side_by_side():
    env = f"{CASES}/environments.py:OneConsole"
    closed, shot = crowd_of(neuroevo.train(env, generations=1, workers=1).run, env, 1)
    with closed:
        assert len(shot.others) == 3


def test_instances_that_disturb_each_other_play_side_by_side():
    env = f"{GAMES}:Sharing"
    closed, shot = crowd_of(neuroevo.train(env, generations=1, **SMALL).run, env, 1)
    with closed:
        shot.seek(5)
        assert [replay.total for replay in (shot.replay, *shot.others)] == [5] * 4


def frame(player_x, pipe_x=70, shift=0):
    surface = new_frame((100, 60))
    surface.fill("skyblue")
    for x in range(shift, 100, 10):
        surface.fill("gray", (x, 45, 5, 15))
    surface.fill("green", (pipe_x, 0, 6, 20))
    surface.fill("yellow", (player_x, 28, 8, 8))
    return surface


def test_only_what_differs_between_frames_becomes_a_ghost():
    scene = estimated_scene([frame(x, 90 - x) for x in range(0, 70, 10)])
    leader = frame(20, 33)
    overlay = Overlay(leader, scene, is_exact=False)
    assert overlay.fits(frame(60, 33)) and not overlay.fits(frame(60, 33, shift=3))
    overlay.add(frame(60, 33), "red")
    x, y = overlay.finish()
    changed = pygame.surfarray.array2d(leader) != pygame.surfarray.array2d(frame(20, 33))
    assert changed[60:68, 28:36].all() and changed.sum() == 64
    assert leader.get_at((62, 30)).r > 200 > 100 > leader.get_at((62, 30)).g
    assert 20 <= x <= 28 and y == 28


def test_no_ghost_is_white():
    assert all(min(pygame.Color(one)[:3]) < 210 for one in (*style.SPECIES_COLOURS, style.GHOST))


@pytest.mark.parametrize("algorithm", ["neat", "ppo"])
def test_a_story_shows_the_climb_and_announces_only_records_that_show(algorithm):
    env = f"{GAMES}:Walker"
    options = {"ppo": {"decisions": 256}} if algorithm == "ppo" else {"population": 12}
    settings = {"validation_episodes": 400, "test_episodes": 2, "workers": 1, **options}
    run = Run(neuroevo.train(env, algorithm=algorithm, generations=14, **settings).run)
    curves = learning_curves(run)
    assert (curves.best_so_far >= curves.mean).all()
    with closing(shots_of(run.path, env)) as shots:
        story = Story(shots, 0)
        chapters = story.chapters(6)
        best = -np.inf
        for generation in chapters[:-1]:
            with closing(story.scene(generation, False)) as shot:
                is_record = generation > 1 and shot.replay.final_total > best
                assert ("record" in shot.headline, shot.agent.generation) == (is_record, generation)
                best = max(best, shot.replay.final_total)
    assert set(chapters) - set(run.best.generations())  # validation has skipped these
    assert chapters[0] == 1 and chapters[-1] == run.agent().generation


@pytest.mark.parametrize(
    ("name", "game"),
    [
        ("LunarLander-v3", "Lunar Lander"),
        ("games/car_env2.py:CarEnv", "Car"),
        ("flappy.py:FlappyBird", "Flappy Bird"),
        ("ALE/Pong-v5", "Pong"),
        ("space_race.py", "Space Race"),
        ("snake.py:Game", "Snake"),
        ("FrozenLake8x8-v1", "Frozen Lake 8x8"),
    ],
)
def test_the_usual_title_is_what_a_person_would_write(name, game):
    assert usual_title(EnvSpec(name=name)) == f"A neural network learns to play {game}"


def test_the_game_layout_fills_an_upright_frame_under_its_title(car_run, monkeypatch):
    written = []
    lettering = style.lettering
    monkeypatch.setattr(
        "neuroevo.view.gui.canvas.lettering",
        lambda words, *rest: written.append(words) or lettering(words, *rest),
    )
    neuroevo.film(car_run, "a.gif", CAR, title="My car", layout="game", size="180x320", seconds=3)
    with Image.open("a.gif") as film:
        film.seek(film.n_frames // 2)
        pixels = np.asarray(film.convert("RGB"), int)
    is_game = (np.abs(pixels - (40, 130, 50)).max(axis=2) < 24) | (np.ptp(pixels, axis=2) < 12)
    assert is_game[72:248].mean() > 0.8 and "My car" in written
    with pytest.raises(neuroevo.InputError, match="Did you mean 'game'"):
        neuroevo.film(car_run, "a.gif", CAR, layout="games")


def keyboard(name):
    environment = Environment(make_spec(name, {}, ()))
    pygame.display.init()
    return Keyboard(environment)


@pytest.mark.parametrize(
    ("name", "keys", "action"),
    [
        (CAR, [pygame.K_UP, pygame.K_LEFT], [1, 0, 1, 0]),
        (f"{GAMES}:Walker", [], [1]),
        (f"{GAMES}:Walker", [pygame.K_LEFT, pygame.K_RIGHT], [2]),
        (f"{GAMES}:Dials", [pygame.K_LEFT, pygame.K_UP], [-1, 1]),
        ("MountainCar-v0", [pygame.K_LEFT], [0]),
        ("MountainCar-v0", [], [1]),
        ("Pendulum-v1", [pygame.K_RIGHT], [2]),
        ("Taxi-v4", [pygame.K_5], [5]),
    ],
)
def test_a_game_without_keys_gets_sensible_ones(name, keys, action):
    assert keyboard(name).action(keys).tolist() == action


def test_a_choice_that_cannot_rest_stays_as_it_was():
    keys = keyboard("cartpole")
    assert [keys.action(held)[0] for held in ([], [pygame.K_RIGHT], [])] == [0, 1, 1]


def test_racing_the_champion_of_a_plain_game(car_run):
    with pytest.raises(neuroevo.InputError, match="name it as the game to play"):
        open_match(None, None, car_run, {})
    environment, rival = open_match(CAR, None, car_run, {})
    pygame.display.init()
    driver = Driver(Match(environment, rival, None), (400, 330))
    race = driver.frames(2).scene
    assert race.waiting and race.attempts.to_beat.score == rival.fitness
    driver.send(pygame.KEYDOWN, key=pygame.K_UP).until(lambda: race.over)
    assert race.score == 2  # straight on, past two points of the track and into the grass
    assert race.attempts.ghost.ticks == race.attempts.player.ticks
    lead = rival.fitness - 2
    assert f"by {abs(lead):g} point" in race.result if lead else race.result == "A dead heat"
    assert (driver.tap(pygame.K_r).scene.score, race.best) == (0, 2)
