"""The training defaults that suit each kind of task.

A preset is a table of settings. Under `by_algorithm` it may have more, for one algorithm only. A
user's `Game.settings` has the same form, and outranks the preset.
"""

from collections.abc import Callable
from typing import Any

from neuroevo.rollout.environment import Environment
from neuroevo_envs.game import MANY_LEVELS, Game

Preset = dict[str, Any]

# For learning a few levels by heart, and for playing unseen ones.
SPECIALIST: Preset = {"decision_interval": 4}
GENERALIST: Preset = {
    "algorithm": "es",
    "env_args": {"view": "channels"},
    "decision_interval": 2,
    "validation_episodes": 300,
    "by_algorithm": {"es": {"population": 42, "episodes": 24, "env_args": {"view": "motion"}}},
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
    "algorithm": "es",
    "decision_interval": 4,
    "by_algorithm": {"es": {"episodes": 1}},
    # Starting from "do nothing" keeps the search clear of players that press all the time.
    "es": {
        "memory": 8,
        "first_outputs": [0.8],
        "learning_rate": 0.02,
        "weight_decay": 0.05,
        "averaging": 0.97,
    },
}


def _double_pole(game: Game) -> Preset:
    """Without velocities, a network has to work them out from what it remembers."""
    return {"es": {"hidden": 4, "memory": 0 if game.observation_space.shape == (6,) else 4}}


# By `Game.name`.
_BUILT_IN: dict[str, Callable[[Game], Preset]] = {
    "platformer": lambda game: GENERALIST if len(game.levels) >= MANY_LEVELS else SPECIALIST,
    "runner": lambda game: RUNNER,
    "double-pole": _double_pole,
}


def presets_for(environment: Environment) -> list[Preset]:
    """Later ones outrank earlier ones."""
    game = environment.game
    if game is None:
        return [_for_slow_steps(environment)]
    return [_BUILT_IN[game.name](game) if game.name in _BUILT_IN else {}, dict(game.settings)]


def _for_slow_steps(environment: Environment) -> Preset:
    """Where each step is a Python call, few episodes can be afforded. Small generations with wide
    perturbations get furthest on them; more inputs need narrower ones for the same effect."""
    sigma = round(min(1.0, (8 / environment.inputs) ** 0.5), 3)
    es = {"sigma": sigma, "learning_rate": round(0.3 * sigma, 4), "weight_decay": 0.0}
    if environment.actions["kind"] == "amounts":  # these often settle on one constant push
        es["restart_generations"] = 100
    return {"algorithm": "es", "by_algorithm": {"es": {"population": 42, "episodes": 1, "es": es}}}
