"""Makes instances of what a name stands for, with its arguments, time limit and wrappers."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec as Registration
from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import VectorEnv

from neuroevo.rollout.importing import import_named
from neuroevo.rollout.older import forgive, from_gym, is_gym_env, takes
from neuroevo.rollout.vectors import FirstLane, is_seeded_once
from neuroevo.rollout.wrappers import lift_time_limits
from neuroevo.spec import EnvSpec
from neuroevo_envs.catalogue import call_with_options, check_options, make_game
from neuroevo_envs.errors import InputError, require_number
from neuroevo_envs.game import MOST_TICKS, Game
from neuroevo_envs.gym_env import GameEnv

LIMIT = "max_episode_steps"  # an argument of every environment, as in `gymnasium.make`
Wrappers = Mapping[str, Callable[..., Any]]  # that a caller gave as objects, by their names


class Maker:
    def __init__(self, spec: EnvSpec, source: Any, given: Wrappers) -> None:
        """`source` is a built-in game's name, a registration, a class, a function or a game."""
        self.spec, self.source = spec, source
        names = [*spec.wrappers, *filter(None, [spec.shaping])]
        self.wrappers = {name: given.get(name) or _find_wrapper(name) for name in names}
        self.quirks: set[str] = set()  # the older conventions that it has been seen to follow
        self.game_limit: int | None = None  # a compiled game's own
        self.makes_vectors = False

    def make(self, render: bool = False) -> gymnasium.Env:
        can_render = render and (
            isinstance(self.source, Registration)
            or (callable(self.source) and takes(self.source, "render_mode"))
        )
        env = self._make_bare({"render_mode": "rgb_array"} if can_render else {})
        if render and isinstance(env, GameEnv):
            env = GameEnv(env.game, "rgb_array")
        for name in self.spec.wrappers:
            env = self._wrap(env, name)
        return env

    def shape(self, env: gymnasium.Env) -> gymnasium.Env:
        """The same environment inside the shaping wrapper."""
        assert self.spec.shaping
        shaped = self._wrap(env, self.spec.shaping)
        if (shaped.observation_space, shaped.action_space) != (
            env.observation_space,
            env.action_space,
        ):
            raise InputError(
                f"The shaping wrapper {self.spec.shaping} changes the spaces, so the champion "
                "could not play without it. Give it as a --wrapper."
            )
        return shaped

    def make_vector(self, lanes: int, seed: int, max_ticks: int | None = None) -> VectorEnv:
        source, args = self.source, dict[str, Any](self.spec.args)
        if isinstance(source, Registration):
            gymnasium.registry.setdefault(source.id, source)
            if max_ticks and source.max_episode_steps:
                args[LIMIT] = max_ticks
            return gymnasium.make_vec(source.id, lanes, "vector_entry_point", **args)
        if LIMIT not in inspect.signature(source).parameters:
            args.pop(LIMIT, None)
        wanted = {"num_envs": lanes, "seed": seed}
        return source(**args | {key: wanted[key] for key in wanted if takes(source, key)})

    def _wrap(self, env: gymnasium.Env, name: str) -> gymnasium.Env:
        try:
            inspect.signature(self.wrappers[name]).bind(env)
        except TypeError as error:
            raise InputError(
                f"The wrapper {name} must take the environment alone, but is {error}. "
                "Name a function that gives it its other arguments."
            ) from None
        if not isinstance(wrapped := self.wrappers[name](env), gymnasium.Env):
            raise InputError(
                f"The wrapper {name} gave {type(wrapped).__name__}, not a gymnasium.Env."
            )
        return wrapped

    def _make_bare(self, extra: dict[str, Any]) -> gymnasium.Env:
        args, source = {**self.spec.args, **extra}, self.source
        if (limit := args.get(LIMIT)) not in (None, -1):
            require_number(LIMIT, limit, 1, MOST_TICKS)
        parameters = inspect.signature(source).parameters if callable(source) else {}
        if LIMIT in parameters:
            limit = None  # the source sees to it
        else:
            args.pop(LIMIT, None)
        if isinstance(source, Registration):
            made = _make_registered(source, args, limit)
        elif isinstance(source, str):
            if self.spec.levels:
                from neuroevo_envs.platformer.library import LevelText

                args["level"] = [LevelText(*level) for level in self.spec.levels]
            made = make_game(source, **args)
        else:
            made = call_with_options(
                source, ({"num_envs": 1} if "num_envs" in parameters else {}) | args
            )
        if made is not source and isinstance(made, GameEnv):
            made = made.game
        if isinstance(made, Game):
            self.game_limit = made.max_ticks
            ticks = MOST_TICKS if limit == -1 else int(limit or made.max_ticks)
            return GameEnv(replace(made, max_ticks=ticks))
        env = self._as_gymnasium(made)
        if limit is None or isinstance(source, Registration):
            return env
        lift_time_limits(env)
        return env if limit == -1 else gymnasium.wrappers.TimeLimit(env, int(limit))

    def _as_gymnasium(self, made: Any) -> gymnasium.Env:
        if made is not self.source and isinstance(made, VectorEnv):
            self.makes_vectors = True
            made.close()
            if is_seeded_once(made) and not takes(self.source, "seed"):
                raise InputError(
                    f"EnvPool takes a seed only when it is made, so {self.spec.name} needs a "
                    "parameter `seed` that it passes on."
                )
            return FirstLane(self.make_vector, made)
        if made is not self.source and is_gym_env(made):
            made = from_gym(made, self.quirks)
        if not isinstance(made, gymnasium.Env) or made is self.source:
            raise InputError(
                f"{self.spec.name} must be a gymnasium.Env class, a Game, or a function that "
                f"returns one of them, but it gave {type(made).__name__}."
            )
        return forgive(made, self.quirks)


def _find_wrapper(name: str) -> Callable[..., Any]:
    if ":" not in name:
        raise InputError(
            f"A wrapper is named as module:Name or file.py:Name, such as "
            f"gymnasium.wrappers:{name.rpartition('.')[2]}, not as '{name}'."
        )
    return import_named(name)


def _make_registered(registration: Registration, args: dict[str, Any], limit: Any) -> Any:
    entry: Any = registration.entry_point
    entry = load_env_creator(entry) if isinstance(entry, str) else entry
    check_options(entry, args)
    if entry is GameEnv and not registration.additional_wrappers:
        options = registration.kwargs | args
        game = make_game(
            **{key: options[key] for key in options.keys() - {"own_limit", "render_mode"}}
        )
        thresholds = registration.reward_threshold, game.reward_threshold
        return replace(
            game,
            max_ticks=registration.max_episode_steps or game.max_ticks,
            reward_threshold=thresholds[thresholds[0] is None],
        )
    # Making from the id applies Gymnasium's usual wrappers.
    gymnasium.registry.setdefault(registration.id, registration)
    steps = None if limit is None else int(limit)
    return gymnasium.make(registration.id, steps, disable_env_checker=True, **args)
