"""The training defaults that suit each kind of task.

A preset is a table of settings. Under `by_algorithm` it may have more, for one algorithm only. A
user's `Game.settings` has the same form, and outranks the preset.
"""

from collections.abc import Callable, Mapping
from typing import Any

from neuroevo.network.policy.spaces import has_amounts
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.schedule import MOST_LISTED_LEVELS
from neuroevo_envs.game import MANY_LEVELS, Game

Preset = dict[str, Any]
VALIDATION_SHARE = 0.04  # of the steps of a Gymnasium environment

# For learning a few levels by heart, for reacting where that is no use, and for unseen levels.
SPECIALIST: Preset = {"decision_interval": 4}
REACTING: Preset = {
    "env_args": {"view": "wide"},
    "decision_interval": 2,
    "checkpoint_seconds": 10.0,
    "es": {"hidden": [128, 64], "first_outputs": [-1.0, 1.0, -3.0, 0.0, 0.0]},
    "a2c": {"loss_penalty": 1.0},
}
GENERALIST: Preset = {
    "algorithm": "a2c",
    "env_args": {"view": "channels"},
    "decision_interval": 2,
    "validation_episodes": 300,
    "by_algorithm": {
        "es": {
            "population": 42,
            "episodes": 24,
            "env_args": {"view": "phases"},
            "evolved_share": 0.3,
        },
        "a2c": REACTING | {"evolved_share": 0.7, "a2c": {"loss_penalty": 1.0, "decisions": 16384}},
    },
    "es": {
        "hidden": 32,
        "retakes": 3,
        "sigma": 0.2,
        "learning_rate": 0.01,
        "weight_decay": 0.005,
        "averaging": 0.997,
        # It starts by walking right. One that starts by running never learns to slow down.
        "first_outputs": [-0.3, 0.3, -1.0, 0.0, -0.5],
    },
}
RUNNER: Preset = {
    "algorithm": "a2c",
    "decision_interval": 4,
    "by_algorithm": {
        "es": {"episodes": 1},
        "a2c": {
            "checkpoint_seconds": 10.0,
            "es": {"hidden": [96, 64], "memory": 96, "first_outputs": [2.0]},
            "a2c": {
                "loss_penalty": 1.0,
                "discount": 0.97,
                "trace_decay": 0.9,
                "entropy": 0.002,
                "decisions": 4096,
                "learning_rate": 0.002,
                "halving_generations": 6000,
            },
        },
    },
    # Starting from "do nothing" keeps the search clear of players that press all the time.
    "es": {
        "memory": 8,
        "first_outputs": [0.8],
        "learning_rate": 0.02,
        "weight_decay": 0.05,
        "averaging": 0.97,
    },
}
# Stanley and Miikkulainen (2002), section 4.1. These are their rates for a population of 150.
TEXTBOOK: Preset = {
    "neat": {
        "explore": 0.0,
        "reflex": 0.0,
        "restart_generations": 0,
        "species_cull": 0.0,
        "sharing": "fitness",
        "weight_distance": 0.4,
        "stale_generations": 15,
        "crossover": 0.75,
        "interspecies": 0.001,
        "weight_rate": 0.8,
        "add_node": 0.03,
        "add_link": 0.05,
        "remove_link": 0.0,
    },
}


def _platformer(game: Game) -> Preset:
    if len(game.levels) > MOST_LISTED_LEVELS:
        # Good players lose so few endless levels that it takes more to tell them apart.
        return GENERALIST | {"validation_episodes": 1000}
    if len(game.levels) >= MANY_LEVELS:
        return GENERALIST
    # Sticky actions make a level random, so one memorised route cannot win it.
    algorithm = "neat" if game.deterministic else "a2c"
    return SPECIALIST | {"algorithm": algorithm, "by_algorithm": {"a2c": REACTING}}


def _double_pole(game: Game) -> Preset:
    """Without velocities, a network has to work them out from what it remembers."""
    return {"es": {"hidden": 4, "memory": 0 if game.observation_space.shape == (6,) else 4}}


# By `Game.name`.
_BUILT_IN: dict[str, Callable[[Game], Preset]] = {
    "platformer": _platformer,
    "runner": lambda game: RUNNER,
    "double-pole": _double_pole,
}


def presets_for(environment: Environment, chosen: Mapping[str, Any]) -> list[Preset]:
    """The presets that suit an environment, given the settings that the user has `chosen`.

    Later ones outrank earlier ones.
    """
    game = environment.game
    if game is None:
        own = _for_plain_game if environment.contract else _for_exact_fitness
        return [_for_slow_steps(environment, chosen), own(environment)]
    preset = _BUILT_IN[game.name](game) if game.name in _BUILT_IN else {}
    return [preset, dict(game.settings)]


def _for_slow_steps(environment: Environment, chosen: Mapping[str, Any]) -> Preset:
    """The preset of a Python environment, of which only few episodes can be afforded.

    `es` then gets furthest with wide perturbations. More inputs need narrower ones for the same
    effect.
    """
    sigma = round(min(1.0, (8 / environment.inputs) ** 0.5), 3)
    es = {"sigma": sigma, "learning_rate": round(0.3 * sigma, 4), "weight_decay": 0.0}
    if has_amounts(environment.actions):  # these often settle on one constant push
        es["restart_generations"] = 100
    preset: Preset = {
        "algorithm": "auto",
        "by_algorithm": {"es": {"population": 42, "episodes": 1, "es": es}},
    }
    if chosen.get("es", {}).get("memory"):  # it is kept in hidden units
        preset["es"] = {"hidden": max(16, chosen["es"]["memory"])}
    share = VALIDATION_SHARE
    if environment.has_vector_form and not environment.maker.makes_vectors:
        # A step of a thousand lanes costs little more than one of ten. Validation has no lanes.
        for name in ("ars", "auto"):
            preset["by_algorithm"][name] = {"population": 129, "episodes": 8}
        share = share / 20
    if "validation_episodes" not in chosen:
        preset["validation_share"] = share
        # Actors have few lanes or none, so their steps cost as much as validation's.
        for name in ("a2c", "ppo", "auto"):
            preset["by_algorithm"].setdefault(name, {})["validation_share"] = VALIDATION_SHARE
    return preset


def _for_plain_game(environment: Environment) -> Preset:
    """The preset of a plain class. Its author has chosen a few telling inputs, which suits NEAT."""
    return {"algorithm": "neat", **({"win_share": 0.9} if environment.can_win else {})}


def _for_exact_fitness(environment: Environment) -> Preset:
    """The preset of a deterministic Python environment.

    Buttons are for NEAT, whose frontier and reflexes make the most of one repeatable episode. In a
    game that runs at a screen's pace, deciding at every frame only lengthens the way.
    """
    if not environment.deterministic or has_amounts(environment.actions):
        return {}
    is_fast = environment.look and environment.look.ticks_per_second >= 30
    return {"algorithm": "neat", **(SPECIALIST if is_fast and environment.has_places else {})}
