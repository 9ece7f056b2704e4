"""Resolves an environment's name into a compiled game or a Gymnasium environment."""

import inspect
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import load_env_creator

from neuroevo.network.layouts import count_outputs, describe_actions, describe_observations
from neuroevo.rollout.importing import import_source, split_name
from neuroevo.settings import validate
from neuroevo.spec import EnvSpec
from neuroevo_envs import BUILT_IN
from neuroevo_envs.catalogue import call_with_options, check_options, make_game
from neuroevo_envs.errors import InputError, suggest
from neuroevo_envs.game import Game
from neuroevo_envs.gym_env import GameEnv

DEFAULT_MAX_TICKS = 1000
_SHORT_NAMES = {entry.id: name for name, entry in BUILT_IN.items()}


def name_of(env: Any) -> str:
    """The name under which a run stores an environment, be it a name, a class or a function."""
    if isinstance(env, str):
        return env.lower() if env.lower() in BUILT_IN else _SHORT_NAMES.get(env, env)
    if not callable(env) and not isinstance(env, Game):
        raise InputError(
            f"An environment is a name, a class or a function that makes one, not {env!r:.80}. "
            "Each worker has to make its own."
        )
    maker = env.step if isinstance(env, Game) else env
    return f"{getattr(maker, '__module__', 'python')}:{getattr(env, '__name__', 'game')}"


def make_spec(name: str, args: Mapping[str, Any], levels: Sequence[Any]) -> EnvSpec:
    """Reads the level files, once and for all."""
    args, texts = dict(args), []
    if name == "platformer":
        from neuroevo_envs.platformer import read_levels

        texts = read_levels(list(levels) or args.get("level"), args.get("difficulty"))
        args.pop("level", None)
    elif levels:
        raise InputError(
            f"--level is for the platformer, not {name}. Use --env-arg for its options."
        )
    return validate(EnvSpec, {"name": name, "args": args, "levels": texts})


class Environment:
    """What the rest needs to know of an environment, and how to make one."""

    def __init__(self, spec: EnvSpec, maker: Any = None) -> None:
        """`maker` stands in for the name: a class, a function, a game or a Gymnasium spec."""
        self.spec, self.given_maker = spec, maker
        self._maker = maker or _find_maker(spec)
        env = self._make({})
        # A wrapper could change what is played, and a kernel would not know.
        self.game: Game | None = env.game if isinstance(env, GameEnv) else None
        self.observations = describe_observations(env.observation_space)
        self.actions = describe_actions(env.action_space)
        self.inputs: int = sum(part["size"] for part in self.observations)
        self.outputs = count_outputs(self.actions)
        limits = self.game or env.spec
        self.threshold: float | None = limits.reward_threshold if limits else None
        limit = self.game.max_ticks if self.game else env.spec and env.spec.max_episode_steps
        self.has_limit, self.max_ticks = bool(limit), limit or DEFAULT_MAX_TICKS
        self.version = self.game.version if self.game else 0
        self.render_modes: list[str] = list(env.metadata.get("render_modes") or [])
        self.render_rate = max(1, int(env.metadata.get("render_fps") or 30))
        if isinstance(self._maker, gymnasium.envs.registration.EnvSpec) and not spec.is_custom:
            self.given_maker = self._maker  # a worker may not have seen it registered
        env.close()

    def make(self, render: bool = False) -> gymnasium.Env:
        if self.game:
            return GameEnv(self.game, "rgb_array" if render and self.game.look else None)
        wanted = render and "rgb_array" in self.render_modes and self._takes_render_mode()
        return self._make({"render_mode": "rgb_array"} if wanted else {})

    def _takes_render_mode(self) -> bool:
        if not callable(self._maker):
            return True
        parameters = inspect.signature(self._maker).parameters.values()
        return any(one.name == "render_mode" or one.kind is one.VAR_KEYWORD for one in parameters)

    def _make(self, extra: dict[str, Any]) -> gymnasium.Env:
        args = {**self.spec.args, **extra}
        if isinstance(self._maker, gymnasium.envs.registration.EnvSpec):
            return _make_registered(self._maker, args)
        if isinstance(self._maker, str):
            if self.spec.levels:
                from neuroevo_envs.platformer.library import LevelText

                args["level"] = [LevelText(*level) for level in self.spec.levels]
            return GameEnv(make_game(self._maker, **args))
        made = call_with_options(self._maker, args)
        if isinstance(made, Game):
            return GameEnv(made)
        if not isinstance(made, gymnasium.Env) or made is self._maker:
            raise InputError(
                f"{self.spec.name} must be a gymnasium.Env class, a Game, or a function that "
                f"returns one of them, but it gave {type(made).__name__}."
            )
        return made


def _find_maker(spec: EnvSpec) -> Any:
    name, known = spec.name, list(BUILT_IN)
    if name in BUILT_IN:
        return name
    if spec.is_custom:
        source, name = split_name(spec.name)
        with warnings.catch_warnings():  # a file that registers its id does so at each import
            warnings.filterwarnings("ignore", ".*Overriding environment")
            module = import_source(source)
        if hasattr(module, name):
            return getattr(module, name)
        known = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
    versions = [one for one in gymnasium.registry.values() if name in (one.id, one.name)]
    if not versions:
        raise InputError(
            f"There is no environment '{spec.name}'. {suggest(name, [*known, *gymnasium.registry])}"
        )
    return max(versions, key=lambda one: one.version or 0)


def _make_registered(spec: gymnasium.envs.registration.EnvSpec, args: dict[str, Any]) -> Any:
    try:
        entry = (
            load_env_creator(spec.entry_point)
            if isinstance(spec.entry_point, str)
            else spec.entry_point
        )
        check_options(entry, args.keys() - {"max_episode_steps"})
        if entry is GameEnv and not spec.additional_wrappers:
            limit = args.pop("max_episode_steps", spec.max_episode_steps)
            game = make_game(**spec.kwargs | args)
            threshold = (
                game.reward_threshold if spec.reward_threshold is None else spec.reward_threshold
            )
            return GameEnv(
                replace(game, max_ticks=limit or game.max_ticks, reward_threshold=threshold)
            )
        # Making from the id applies Gymnasium's usual wrappers.
        gymnasium.registry.setdefault(spec.id, spec)
        return gymnasium.make(spec.id, disable_env_checker=True, **args)
    except gymnasium.error.DependencyNotInstalled as error:
        raise InputError(f"{spec.id} needs another package. {error}") from None
