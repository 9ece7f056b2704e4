import os
import random
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.rollout.environments.environment import Environment, make_spec
from neuroevo.rollout.environments.plain.senses import SenseReader
from neuroevo.rollout.probes import checks
from tests.cases import plain_games
from tests.helpers import CASES, ROOT, cli, cli_json, history

GAMES = f"{CASES}/plain_games.py"
SMALL = {"population": 12, "generations": 3, "validation_episodes": 4, "test_episodes": 4}


def environment_of(name):
    return Environment(make_spec(name if ":" in name else f"{GAMES}:{name}", {}, ()))


def own_loop(kind, agent, seed):
    """A person's own game loop, which knows nothing of Gymnasium."""
    random.seed(seed)
    np.random.seed(seed)
    game = kind()
    agent.reset(seed)
    for _ in range(kind.max_ticks):
        if game.alive:
            game.update(agent.act(game.sense()))
    return game.score


@pytest.mark.parametrize("algorithm", [None, "auto", "es", "cma", "ppo", "neat-python"])
def test_any_algorithm_trains_it_and_scores_are_those_of_a_plain_loop(algorithm):
    options = SMALL | ({"ppo": {"decisions": 64}} if algorithm in ("auto", "ppo") else {})
    result = neuroevo.train(plain_games.Walker, algorithm=algorithm, workers=1, **options)
    agent = neuroevo.load(result)
    assert result.algorithm == (algorithm or "neat")
    returns = [own_loop(plain_games.Walker, agent, seed) for seed in result.test_seeds]
    assert result.best_fitness == np.mean(returns)


def test_workers_and_resuming_change_nothing_and_an_export_plays_alike():
    name = f"{GAMES}:Walker"
    neuroevo.train(name, out="whole", workers=2, **SMALL)
    neuroevo.train(name, out="parts", workers=1, **SMALL | {"generations": 1})
    result = neuroevo.resume("parts", name, generations=3)
    assert history("whole") == history("parts")
    neuroevo.export(result, "player.py")
    exported = runpy.run_path("player.py")["Agent"]()
    returns = [own_loop(plain_games.Walker, exported, seed) for seed in result.test_seeds]
    assert result.best_fitness == np.mean(returns) > 0


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["Walker", "Pedals", "Dials"])
def test_gymnasiums_checker_passes(name):
    check_env(environment_of(name).make().unwrapped, skip_render_check=name != "Walker")


def test_buttons_are_bools_and_the_return_is_the_last_score():
    result = neuroevo.train(f"{GAMES}:Pedals", generations=2, workers=1)
    assert (result.best_fitness, result.standard_error) == (10 + 5, 0)
    game = plain_games.Pedals()
    game.update(*neuroevo.load(result).act(game.sense()))
    assert game.score == 11


def test_amounts_are_floats_within_their_bounds():
    assert 3 < neuroevo.train(f"{GAMES}:Dials", generations=8, workers=1).best_fitness <= 5


def test_a_game_that_can_be_won_is_solved_by_winning():
    result = neuroevo.train(f"{GAMES}:Winner", generations=40, workers=1)
    assert result.solved and result.generations < 40
    assert neuroevo.evaluate(result, f"{GAMES}:Winner", workers=1).win_rate >= 0.9


def test_a_winner_in_training_is_tried_at_once_and_given_up_at_its_first_loss():
    records = []
    options = {"population": 8, "episodes": 1, "generations": 12, "keep_going": True, "workers": 1}
    whole = neuroevo.train(f"{GAMES}:Winner", callbacks=[records.append], **options)
    tried = [one for one in records[1:-1] if one.best == 2 and not one.solved]
    assert tried and all(one.validation for one in tried)
    assert any(len(one.validation.returns) < 10 for one in tried)
    parts = neuroevo.train(f"{GAMES}:Winner", **options | {"generations": tried[0].number + 1})
    assert neuroevo.resume(parts, f"{GAMES}:Winner", generations=12).steps == whole.steps


@pytest.mark.parametrize(
    ("name", "is_deterministic"),
    [
        ("Walker", False),
        ("Steady", True),  # only its drawing uses `random`
        (f"{CASES}/car.py:Car", True),
        (f"{CASES}/snake.py:Snake", False),
        (f"{ROOT}/examples/car.py:Car", True),
        (f"{ROOT}/examples/flappy.py:FlappyBird", False),
    ],
)
def test_chance_is_found_in_the_code(name, is_deterministic):
    assert environment_of(name).deterministic == is_deterministic


def test_chance_is_found_under_another_name_in_another_file():
    Path("dice.py").write_text("from random import choice as pick\ndef roll(): return pick([1, 2])")
    Path("game.py").write_text(
        "import dice\nfrom tests.cases.plain_games import Pedals\n"
        "class Late(Pedals):\n    def sense(self): return [self.score > 99 and dice.roll()]"
    )
    assert not environment_of("game.py:Late").deterministic


def test_a_scripts_class_takes_its_surfaces_to_the_workers():
    ground = pygame.Surface((4, 4))
    ground.fill((0, 7, 0))
    mask = pygame.Mask((2, 2), fill=True)

    class Local(plain_games.Pedals):
        def update(self, left, gas):
            self.score = ground.get_at((1, 1)).g + mask.count()

    assert neuroevo.train(Local, generations=1, population=4, workers=1).best_fitness == 11


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("NoComma", "`buttons = ('flap',)`"),
        ("TooFew", "`update(self, left, gas)`"),
        ("Both", "has `buttons` and `choices`"),
        ("Lifeless", "Lifeless.__init__ needs `self.alive = True`"),
        ("Sprite", "Sprite.alive is a method"),
        ("TextScore", "TextScore.score must be a number, not '0'"),
        ("Small", "`size` must be the picture's (width, height)"),
        ("Placed", "Placed.__init__ is missing a required argument: 'x'"),
        ("Silent", "Silent.sense gave None. It must `return`"),
        ("Wordy", "Wordy.sense gave 'north' as 'heading'"),
    ],
)
def test_a_mistake_is_worded_in_the_terms_of_the_class(name, words):
    with pytest.raises(neuroevo.InputError) as caught:
        environment_of(name)
    assert words in str(caught.value)


def test_a_tutorials_game_is_told_all_that_it_lacks_at_once():
    Path("old.py").write_text("class Car:\n    def update(self, left, gas): pass")
    assert "old.py:Car" in cli("train", "old.py", code=2).stderr
    with pytest.raises(neuroevo.InputError, match=r'(?s)buttons = \("left", "gas"\).*`sense\(self'):
        environment_of("old.py:Car")


def test_a_game_loop_that_starts_on_import_is_refused():
    Path("loop.py").write_text("import pygame\npygame.init()\nwhile True: pygame.event.get()")
    with pytest.raises(neuroevo.InputError, match='if __name__ == "__main__"'):
        environment_of("loop.py:Bird")


@pytest.mark.parametrize(
    ("name", "check", "words"),
    [
        ("Sharing", "crowd", "Two instances of Sharing disturb each other"),
        ("Remembering", "determinism", "Set all that changes in `__init__`"),
        ("Animated", "drawing", "Drawing changes how Animated plays"),
        ("Listening", "rules", "reads the keyboard"),
        ("Growing", "runs", "Growing.sense gave 1 numbers at first, and later 2"),
    ],
)
def test_check_finds_what_spoils_training_or_watching(name, check, words):
    failed = [one for one in checks.check(environment_of(name), 0) if not one.passed]
    assert failed[0].check == check and words in failed[0].detail


def test_check_tries_the_keys():
    assert "no key called 'arrow up'" in cli("check", f"{GAMES}:OddKeys", code=1).stdout


def test_training_leaves_the_programs_own_display_and_sound_alone():
    code = (
        "import pygame, neuroevo; from tests.cases.plain_games import Pedals;"
        "neuroevo.train(Pedals, generations=1, workers=1);"
        "assert not pygame.display.get_init() and not pygame.mixer.get_init()"
    )
    variables = {key: value for key, value in os.environ.items() if not key.startswith("SDL_")}
    subprocess.run(
        [sys.executable, "-c", code], env=variables | {"PYTHONPATH": str(ROOT)}, check=True
    )


@pytest.mark.parametrize("name", ["car.py:Car", "snake.py:Snake", "flappy.py:FlappyBird"])
def test_the_examples_pass_the_check(name):
    findings = checks.check(environment_of(f"{ROOT}/examples/{name}"), 0)
    assert [one for one in findings if not one.passed] == [] and len(findings) > 5


@pytest.mark.parametrize(("kind", "options"), [("plain", {}), ("gymnasium", {"threshold": 19})])
def test_a_new_game_of_each_kind_can_be_checked_and_learnt(kind, options):
    assert "train mine.py:Catch" in cli("new-env", "mine.py", "--kind", kind).stdout
    assert cli_json("check", "mine.py:Catch")["passed"]
    result = neuroevo.train("mine.py:Catch", algorithm="neat", generations=60, **options)
    assert result.solved


NUMBERS = st.floats(-1e6, 1e6) | st.booleans() | st.integers(-999, 999)
NESTED = st.recursive(NUMBERS, lambda inner: st.lists(inner, min_size=1, max_size=3), max_leaves=6)


def flat(value):
    return [one for part in value for one in flat(part)] if type(value) is list else [value]


@given(st.lists(NESTED, min_size=1, max_size=4), st.booleans())
def test_senses_of_any_nesting_are_read_in_order(parts, is_named):
    named = {f"part{number}": part for number, part in enumerate(parts)}
    reader = SenseReader("Game", named if is_named else parts)
    later = dict(reversed(named.items())) if is_named else parts
    assert reader.as_array(later).tolist() == np.float32(flat(parts)).tolist()
