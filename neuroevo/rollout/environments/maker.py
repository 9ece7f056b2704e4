"""Makes instances of what a name stands for, with its arguments, time limit and wrappers."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec as Registration
from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import VectorEnv

from neuroevo.network.policy.normalisers import freeze_statistics
from neuroevo.rollout.environments.importing import import_named
from neuroevo.rollout.environments.legacy_gym import forgive, from_gym, is_gym_env, takes
from neuroevo.rollout.environments.plain.contract import USUAL_MAX_TICKS, is_plain_game
from neuroevo.rollout.environments.plain.env import PlainEnv
from neuroevo.rollout.environments.vector_envs import (
    FirstLane,
    is_seeded_once,
    lift_vector_limit,
    vector_limit,
)
from neuroevo.rollout.environments.wrappers import MaskInInfo, lift_time_limits
from neuroevo.spec import EnvSpec
from neuroevo_envs.catalogue import call_with_options, check_options, make_game
from neuroevo_envs.errors import InputError, require_number
from neuroevo_envs.game import MOST_TICKS, Game
from neuroevo_envs.gym_env import GameEnv

LIMIT = "max_episode_steps"  # an argument of every environment, as in `gymnasium.make`
UNLIMITED = -1  # the value of that argument which lifts the limit
Wrappers = Mapping[str, Callable[..., Any]]  # that a caller gave as objects, by their names


class Maker:
    """Makes instances of one environment, and notes what they show about it.

    Args:
        spec: the environment's arguments, levels and wrappers.
        source: a built-in game's name, a registration, a class, a function or a game.
        given: wrappers that the caller gave as objects. The others are imported by name.
    """

    def __init__(self, spec: EnvSpec, source: Any, given: Wrappers) -> None:
        self.spec = spec
        self.source = source
        names = [*spec.wrappers, *filter(None, [spec.shaping])]
        self.wrappers = {name: given.get(name) or _find_wrapper(name) for name in names}
        self.quirks: set[str] = set()  # the older conventions that it has been seen to follow
        self.game_limit: int | None = None  # a compiled game's own limit of steps
        self.makes_vectors = False  # whether the source returns a vector environment
        self._is_envpool = False
        self._vector_limit: int | None = None  # a vector environment's own limit of steps
        self._spaces_change = True  # whether a first reset may change the spaces

    def make(self, render: bool = False, max_ticks: int | None = None) -> gymnasium.Env:
        """A new instance inside its wrappers.

        Args:
            render: whether to ask it for `rgb_array` frames.
            max_ticks: the limit for a vector environment, which may be fixed once it is made.
        """
        can_render = render and (
            isinstance(self.source, Registration)
            or (callable(self.source) and takes(self.source, "render_mode"))
        )
        env = self._make_bare({"render_mode": "rgb_array"} if can_render else {}, max_ticks)
        if isinstance(env, GameEnv):
            env = self._ready_for_wrappers(env.game, render)
        elif self.spec.wrappers and self._spaces_change:
            self._spaces_change = settle_spaces(env)  # Wrappers read the spaces when they are made.
        for name in self.spec.wrappers:
            env = self._wrap(env, name)
        if self.spec.action_mask and MaskInInfo.is_needed(env):
            env = MaskInInfo(env)
        return self._frozen(env)

    def shape(self, env: gymnasium.Env) -> gymnasium.Env:
        """The same environment inside the shaping wrapper."""
        assert self.spec.shaping
        shaped = self._wrap(env, self.spec.shaping)
        spaces = env.observation_space, env.action_space
        if (shaped.observation_space, shaped.action_space) != spaces:
            raise InputError(
                f"The shaping wrapper {self.spec.shaping} changes the spaces, so the champion "
                "could not play without it. Give it as a --wrapper."
            )
        return self._frozen(shaped)

    def make_vector(
        self, lanes: int, seed: int, max_ticks: int | None = None, threads: int = 1
    ) -> VectorEnv:
        """A new vector environment. It gets `lanes`, `seed` and `threads` if it takes them."""
        source = self.source
        args = dict[str, Any](self.spec.args)
        if isinstance(source, Registration):
            gymnasium.registry.setdefault(source.id, source)
            if max_ticks and source.max_episode_steps:
                args[LIMIT] = max_ticks
            return gymnasium.make_vec(source.id, lanes, "vector_entry_point", **args)
        limit = args.pop(LIMIT, None)
        limit = max_ticks or (MOST_TICKS if limit == UNLIMITED else limit)
        required = {"num_envs": lanes, "seed": seed}
        args |= {key: value for key, value in required.items() if takes(source, key)}
        # By default, ale-py starts a thread for each core and pays only the sign of each reward.
        defaults = {"num_threads": threads, "reward_clipping": False}
        named = set(inspect.signature(source).parameters)
        if self._is_envpool:  # EnvPool's functions take keywords that they do not name.
            named |= {key for key in ("num_threads", LIMIT) if takes(source, key)}
        if limit and (self._vector_limit or LIMIT in self.spec.args):
            defaults[LIMIT] = limit
        env = source(**{key: defaults[key] for key in defaults.keys() & named} | args)
        if limit and limit > (vector_limit(env) or limit):
            lift_vector_limit(env)
        return self._frozen(env)

    def _ready_for_wrappers(self, game: Game, render: bool) -> gymnasium.Env:
        """A compiled game as an environment. Under wrappers, its limit becomes a `TimeLimit`.

        That is where wrappers look for a limit.
        """
        mode = "rgb_array" if render else None
        if not (self.spec.wrappers or self.spec.shaping):
            return GameEnv(game, mode)
        return gymnasium.wrappers.TimeLimit(GameEnv(game, mode, own_limit=False), game.max_ticks)

    def _frozen(self, env: Any) -> Any:
        """The environment, with its normalisers frozen at the spec's statistics."""
        try:
            freeze_statistics(env, self.spec.statistics or [])
        except ValueError:
            raise InputError(
                f"The agent's statistics do not fit the normalisers of {self.spec.name}. "
                "Check --env, --env-arg and --wrapper."
            ) from None
        return env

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

    def _make_bare(self, extra: dict[str, Any], max_ticks: int | None) -> gymnasium.Env:
        """An instance with its time limit, but no user's wrapper. `extra` are more arguments."""
        source = self.source
        args: dict[str, Any] = {**_without_window(source), **self.spec.args, **extra}
        if (limit := args.get(LIMIT)) not in (None, UNLIMITED):
            require_number(LIMIT, limit, 1, MOST_TICKS)
        if is_plain_game(source):
            return _make_plain(source, self.spec.args)
        parameters = inspect.signature(source).parameters if callable(source) else {}
        if LIMIT in parameters:
            limit = None  # The source applies the limit itself.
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
            if "num_envs" in parameters:  # One lane is enough to look at a vector environment.
                args = dict.fromkeys(parameters.keys() & {"num_envs", "num_threads"}, 1) | args
            made = call_with_options(source, args)
        if made is not source and isinstance(made, GameEnv):
            made = made.game
        if isinstance(made, Game):
            self.game_limit = made.max_ticks
            ticks = MOST_TICKS if limit == UNLIMITED else int(limit or made.max_ticks)
            return GameEnv(replace(made, max_ticks=ticks))
        env = self._as_gymnasium(made, max_ticks)
        if env.render_mode == "human" and "render_mode" not in self.spec.args:
            env.unwrapped.render_mode = _windowless_mode(env.metadata)
        if isinstance(env, FirstLane):
            limit = self.spec.args.get(LIMIT) or self._vector_limit
        if limit is None or isinstance(source, Registration):
            return env
        lift_time_limits(env)
        return env if limit == UNLIMITED else gymnasium.wrappers.TimeLimit(env, int(limit))

    def _as_gymnasium(self, made: Any, max_ticks: int | None) -> gymnasium.Env:
        """Adapts what the source has made: a vector, a `gym` or a Gymnasium environment."""
        if made is not self.source and isinstance(made, VectorEnv):
            self.makes_vectors = True
            self._is_envpool = is_seeded_once(made)
            self._vector_limit = vector_limit(made)
            made.close()
            self._check_envpool(max_ticks)
            return FirstLane(partial(self.make_vector, max_ticks=max_ticks), made)
        if made is not self.source and is_gym_env(made):
            made = from_gym(made, self.quirks)
        if not isinstance(made, gymnasium.Env) or made is self.source:
            raise InputError(
                f"{self.spec.name} must be a gymnasium.Env class, a Game, a function that returns "
                "one of them, or a plain class with the methods `sense` and `update`. "
                f"But it gave {type(made).__name__}."
            )
        return forgive(made, self.quirks)

    def _check_envpool(self, max_ticks: int | None) -> None:
        """Refuses a function that hides an argument which EnvPool takes only when it is made."""
        wanted: Any = max_ticks or self.spec.args.get(LIMIT) or 0
        is_longer = self._vector_limit and (wanted == UNLIMITED or wanted > self._vector_limit)
        for name in ("seed", LIMIT) if is_longer else ("seed",):
            if self._is_envpool and not takes(self.source, name):
                raise InputError(
                    f"EnvPool takes `{name}` only when it is made, so {self.spec.name} needs a "
                    f"parameter `{name}` that it passes on."
                )


def settle_spaces(env: gymnasium.Env) -> bool:
    """Resets an environment, and returns whether that changed its spaces.

    Some environments have their real spaces only after a reset.
    """
    if isinstance(env.unwrapped, GameEnv | FirstLane):  # Their spaces are fixed.
        return False
    before = env.observation_space, env.action_space
    with suppress(Exception):  # It will fail again in a worker, which reports the error.
        env.reset(seed=0)
    return before != (env.observation_space, env.action_space)


def _without_window(source: Any) -> dict[str, Any]:
    """The argument that keeps an environment from opening a window, if it would by default."""
    entry = _entry_point(source) if isinstance(source, Registration) else source
    parameter = inspect.signature(entry).parameters.get("render_mode") if callable(entry) else None
    default = parameter and parameter.default
    if isinstance(source, Registration):
        default = source.kwargs.get("render_mode", default)
    if default != "human":
        return {}
    return {"render_mode": _windowless_mode(getattr(entry, "metadata", {}))}


def _windowless_mode(metadata: Mapping[str, Any]) -> str | None:
    """A render mode that opens no window: `rgb_array` if it is listed, as some refuse None."""
    return "rgb_array" if "rgb_array" in (metadata.get("render_modes") or ()) else None


def _entry_point(registration: Registration) -> Any:
    entry = registration.entry_point
    return load_env_creator(entry) if isinstance(entry, str) else entry


def _find_wrapper(name: str) -> Callable[..., Any]:
    if ":" not in name:
        raise InputError(
            f"A wrapper is named as module:Name or file.py:Name, such as "
            f"gymnasium.wrappers:{name.rpartition('.')[2]}, not as '{name}'."
        )
    return import_named(name)


def _make_plain(kind: type, args: Mapping[str, Any]) -> gymnasium.Env:
    """A plain game with its time limit."""
    env = PlainEnv(kind, {key: value for key, value in args.items() if key != LIMIT})
    limit = args.get(LIMIT) or env.contract.max_ticks or USUAL_MAX_TICKS
    return env if limit == UNLIMITED else gymnasium.wrappers.TimeLimit(env, int(limit))


def _make_registered(registration: Registration, args: dict[str, Any], limit: Any) -> Any:
    """Makes a registered id. That of a built-in game gives its `Game`, to stay compiled."""
    entry = _entry_point(registration)
    check_options(entry, args)
    if entry is GameEnv and not registration.additional_wrappers:
        options = registration.kwargs | args
        game = make_game(
            **{key: options[key] for key in options.keys() - {"own_limit", "render_mode"}}
        )
        threshold = registration.reward_threshold
        return replace(
            game,
            max_ticks=registration.max_episode_steps or game.max_ticks,
            reward_threshold=game.reward_threshold if threshold is None else threshold,
        )
    # Making from the id applies Gymnasium's usual wrappers.
    gymnasium.registry.setdefault(registration.id, registration)
    steps = None if limit is None else int(limit)
    return gymnasium.make(registration.id, steps, disable_env_checker=True, **args)
