"""Resolves an environment's name into a compiled game or a Gymnasium environment."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec as Registration
from gymnasium.envs.registration import load_env_creator

from neuroevo.network.layouts import count_outputs, describe_actions, describe_observations
from neuroevo.rollout.importing import naming_missing_packages
from neuroevo.rollout.registry import find_maker
from neuroevo.rollout.wrappers import lift_time_limits, reward_changer, time_limit
from neuroevo.search.manners import keeping_random_state
from neuroevo.settings import validate
from neuroevo.spec import EnvSpec
from neuroevo_envs import BUILT_IN
from neuroevo_envs.catalogue import call_with_options, check_options, make_game
from neuroevo_envs.errors import InputError, require_number
from neuroevo_envs.game import MOST_TICKS, Game
from neuroevo_envs.gym_env import GameEnv

log = logging.getLogger(__name__)

LIMIT = "max_episode_steps"  # an argument of every environment, as in `gymnasium.make`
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

    game: Game | None

    def __init__(self, spec: EnvSpec, maker: Any = None) -> None:
        """`maker` stands in for the name: a class, a function, a game or a Gymnasium spec."""
        self.spec, self.given_maker = spec, maker
        with naming_missing_packages(spec.name), keeping_random_state():
            self._maker = maker or find_maker(spec)
            with closing(self._make({})) as env:
                self._describe(env)
        if isinstance(self._maker, Registration) and not spec.is_custom:
            self.given_maker = self._maker  # a worker may not have seen it registered

    def make(self, render: bool = False, max_ticks: int | None = None) -> gymnasium.Env:
        """With `max_ticks`, the caller ends the episodes, and any other limit gives way."""
        own_limit = max_ticks in (None, self.limit)
        if self.game:
            return GameEnv(self.game, "rgb_array" if render and self.game.look else None, own_limit)
        wanted = render and "rgb_array" in self.render_modes and _takes(self._maker, "render_mode")
        env = self._make({"render_mode": "rgb_array"} if wanted else {})
        if not own_limit:
            lift_time_limits(env)
        return env

    def threshold(self, max_ticks: int) -> tuple[float | None, str]:
        """The environment's own reward threshold, or None and why one that it has does not hold."""
        threshold, declared = self._threshold, self._threshold_ticks
        if threshold is not None and self._reward_changer:
            return None, f"{threshold:g} is for rewards that {self._reward_changer} may change"
        if threshold is not None and declared not in (None, max_ticks):
            return None, f"{threshold:g} is for episodes of at most {declared:,} steps"
        return threshold, ""

    def treat_as_random(self, evidence: str) -> None:
        """For a game that wrongly says that it is deterministic."""
        assert self.game
        self.game = replace(self.game, deterministic=False, retakes=None)
        log.warning(
            "%s says that it is deterministic, but is not. %s Its episodes count as random.",
            *(self.spec.name, evidence),
        )

    def _describe(self, env: gymnasium.Env) -> None:
        # A wrapper could change what is played, and a kernel would not know.
        self.game = env.game if isinstance(env, GameEnv) else None
        self.observations = describe_observations(env.observation_space)
        self.actions = describe_actions(env.action_space)
        self.inputs: int = sum(part["size"] for part in self.observations)
        self.outputs = count_outputs(self.actions)
        self.version = self.game.version if self.game else 0
        self.render_modes: list[str] = list(env.metadata.get("render_modes") or [])
        self.render_rate = max(1, int(env.metadata.get("render_fps") or 30))
        self.limit: int | None = self.game.max_ticks if self.game else time_limit(env)
        self._threshold: float | None = None
        self._threshold_ticks: int | None = None  # the limit for which it was declared
        self._reward_changer: str | None = None
        if self.game:
            self._threshold = self.game.reward_threshold
            self._threshold_ticks = self._game_limit
        elif isinstance(self._maker, Registration):  # its threshold is for all that it makes
            self._threshold = self._maker.reward_threshold
            self._threshold_ticks = self._maker.max_episode_steps
        elif inner := env.unwrapped.spec:
            self._threshold, self._reward_changer = inner.reward_threshold, reward_changer(env)
            self._threshold_ticks = gymnasium.registry.get(inner.id, inner).max_episode_steps

    def _make(self, extra: dict[str, Any]) -> gymnasium.Env:
        args, maker = {**self.spec.args, **extra}, self._maker
        if (limit := args.get(LIMIT)) not in (None, -1):
            require_number(LIMIT, limit, 1, MOST_TICKS)
        if callable(maker) and LIMIT in inspect.signature(maker).parameters:
            limit = None  # the maker sees to it
        else:
            args.pop(LIMIT, None)
        if isinstance(maker, Registration):
            made = _make_registered(maker, args, limit)
        elif isinstance(maker, str):
            if self.spec.levels:
                from neuroevo_envs.platformer.library import LevelText

                args["level"] = [LevelText(*level) for level in self.spec.levels]
            made = make_game(maker, **args)
        else:
            made = call_with_options(maker, args)
        if made is not maker and isinstance(made, GameEnv):
            made = made.game
        if isinstance(made, Game):
            self._game_limit = made.max_ticks
            ticks = MOST_TICKS if limit == -1 else int(limit or made.max_ticks)
            return GameEnv(replace(made, max_ticks=ticks))
        if not isinstance(made, gymnasium.Env) or made is maker:
            raise InputError(
                f"{self.spec.name} must be a gymnasium.Env class, a Game, or a function that "
                f"returns one of them, but it gave {type(made).__name__}."
            )
        if limit is None or isinstance(maker, Registration):
            return made
        lift_time_limits(made)
        return made if limit == -1 else gymnasium.wrappers.TimeLimit(made, int(limit))


def _takes(maker: Any, name: str) -> bool:
    if not callable(maker):
        return True
    parameters = inspect.signature(maker).parameters.values()
    return any(one.name == name or one.kind is one.VAR_KEYWORD for one in parameters)


def _make_registered(registration: Registration, args: dict[str, Any], limit: Any) -> Any:
    entry: Any = registration.entry_point
    entry = load_env_creator(entry) if isinstance(entry, str) else entry
    check_options(entry, args)
    if entry is GameEnv and not registration.additional_wrappers:
        options = registration.kwargs | args
        game = make_game(**{key: options[key] for key in options.keys() - {"own_limit"}})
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
