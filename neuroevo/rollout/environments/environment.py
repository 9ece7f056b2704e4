"""Resolves an environment's name into a compiled game or a Gymnasium environment."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from copy import copy
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec as Registration

from neuroevo.network.policy.masks import obeys, read_mask
from neuroevo.network.policy.spaces import (
    count_outputs,
    describe_actions,
    describe_observations,
    unusable_parts,
)
from neuroevo.rollout.environments.headless import hiding_windows, keep_pygame_running
from neuroevo.rollout.environments.importing import naming_missing_packages
from neuroevo.rollout.environments.maker import LIMIT, Maker, Wrappers, settle_spaces
from neuroevo.rollout.environments.metadata import Traits, look_of
from neuroevo.rollout.environments.plain.env import plain_env_in
from neuroevo.rollout.environments.registry import find_maker
from neuroevo.rollout.environments.running_statistics import normalisers_read
from neuroevo.rollout.environments.save_points import SavePoints
from neuroevo.rollout.environments.wrappers import (
    lift_time_limits,
    own_slips,
    reward_changer,
    time_limit,
)
from neuroevo.runtime.global_state import keeping_random_state
from neuroevo.settings import validate
from neuroevo.spec import EnvSpec
from neuroevo_envs import BUILT_IN
from neuroevo_envs.errors import InputError
from neuroevo_envs.game import Game, LevelEditing
from neuroevo_envs.gym_env import GameEnv
from neuroevo_envs.sticky import StickyActions, sticky_game

log = logging.getLogger(__name__)

FEWEST_LANES = 64  # with fewer, a vector form is slower than single environments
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


def name_wrappers(options: dict[str, Any]) -> Wrappers:
    """Puts names in place of the wrappers that `options` hold as objects, and returns those."""
    given: dict[str, Any] = {}

    def named(wrapper: Any) -> Any:
        if callable(wrapper):
            name = name_of(wrapper)
            given[name := f"{name}-{len(given)}" if name in given else name] = wrapper
            return name
        return wrapper

    if wrappers := options.get("wrappers"):
        listed = wrappers if isinstance(wrappers, list | tuple) else [wrappers]
        options["wrappers"] = wrappers if isinstance(wrappers, str) else list(map(named, listed))
    if options.get("shaping"):
        options["shaping"] = named(options["shaping"])
    return given


def make_spec(name: str, args: Mapping[str, Any], levels: Sequence[Any], **options: Any) -> EnvSpec:
    """Reads the level files, once and for all. `options` are any of `EnvOptions`."""
    args = dict(args)
    texts = []
    if name == "platformer":
        from neuroevo_envs.platformer import read_levels

        texts = read_levels(list(levels) or args.get("level"), args.get("difficulty"))
        args.pop("level", None)
    elif levels:
        raise InputError(
            f"--level is for the platformer, not {name}. Use --env-arg for its options."
        )
    return validate(EnvSpec, {"name": name, "args": args, "levels": texts, **options})


class Environment:
    """What the rest needs to know of an environment, and how to make one.

    It is resolved once, by making an instance and looking at it, and never changes after that.
    """

    game: Game | None
    traits: Traits

    def __init__(self, spec: EnvSpec, maker: Any = None, wrappers: Wrappers | None = None) -> None:
        """Resolves `spec`. A `maker` stands in for its name: a class, a function, a game or a
        Gymnasium spec. `wrappers` stand in for theirs."""
        self.spec = spec
        self.given_maker = maker
        self.given_wrappers = wrappers or {}
        with naming_missing_packages(spec.name), keeping_random_state(), hiding_windows():
            self.maker = Maker(spec, maker or find_maker(spec), self.given_wrappers)
            with closing(self.maker.make()) as env:
                keep_pygame_running()
                # For each of Gymnasium's normalisers, whether it needs statistics of its own.
                self.normalisers = normalisers_read(env)
                if spec.shaping:
                    shaped = normalisers_read(self.maker.shape(env))
                    self.normalisers += shaped[len(self.normalisers) :]
                settle_spaces(env)
                keep_pygame_running()  # a game may start it only when it is reset
                self._describe(env)
            self.has_vector_form = self._has_vector_form(env)
        if isinstance(self.maker.source, Registration) and not spec.is_custom:
            self.given_maker = self.maker.source  # a worker may not have seen it registered

    def with_spec(self, **changes: Any) -> "Environment":
        """The environment that results from these changes to its spec."""
        return Environment(
            self.spec.model_copy(update=changes), self.given_maker, self.given_wrappers
        )

    def make(self, render: bool = False, max_ticks: int | None = None) -> gymnasium.Env:
        """A new instance. With `max_ticks`, the caller ends episodes, and other limits give way."""
        own_limit = max_ticks in (None, self.limit)
        if self.game:
            return GameEnv(self.game, "rgb_array" if render and self.game.look else None, own_limit)
        env = self.maker.make(render and self._needs_render_mode, None if own_limit else max_ticks)
        if not own_limit:
            lift_time_limits(env)
        return StickyActions(env, self.spec.sticky, self._allows) if self.spec.sticky else env

    @property
    def is_compiled(self) -> bool:
        """Whether it is a `Game`, whose steps cost next to nothing."""
        return self.game is not None

    @property
    def levels(self) -> int:
        """How many levels its seeds go round. 0 if it has none."""
        return len(self.game.levels) if self.game else 0

    def level(self, seed: int) -> Any:
        """The params of the level that a seed plays, as `editing` takes them."""
        return self.game.params_for(seed) if self.game else None

    @property
    def editing(self) -> LevelEditing | None:
        """The functions by which its levels can evolve, if it has any."""
        return self.game.editing if self.game else None

    @property
    def endings(self) -> Sequence[str]:
        """The names of the ways in which its episodes end, if it has any."""
        return self.game.endings if self.game else ()

    @property
    def switches(self) -> Sequence[int]:
        """The inputs that announce different rules."""
        return self.game.switches if self.game else ()

    @property
    def has_progress(self) -> bool:
        """Whether it tells what share of the way a player has covered."""
        return bool(self.game and self.game.progress)

    @property
    def has_drill(self) -> bool:
        """Whether it has a form that ranks players better than the game itself."""
        return bool(self.game and self.game.drill)

    @property
    def deterministic(self) -> bool:
        """Whether a seed changes nothing but the level."""
        return self.game.deterministic if self.game else self.traits.deterministic

    @property
    def is_fixed(self) -> bool:
        """Whether every generation plays the same episodes, which makes fitness exact."""
        return self.game.is_fixed if self.game else self.traits.deterministic

    @property
    def can_win(self) -> bool:
        """Whether an episode can end as WON."""
        return self.game.can_win if self.game else bool(self.traits.win)

    @property
    def has_places(self) -> bool:
        """Whether it tells where an episode has ended."""
        return bool(self.game.place if self.game else self.traits.place)

    def batches(self, episodes: int) -> bool:
        """Whether so many training episodes are played in a vector environment."""
        pays = self.maker.makes_vectors or episodes >= FEWEST_LANES
        return self.has_vector_form and pays

    def mask(self, info: Mapping[str, Any]) -> np.ndarray | None:
        """What `info` allows of each output, if it has an action mask that is to be obeyed."""
        return read_mask(self.actions, info) if self.spec.action_mask else None

    def threshold(self, max_ticks: int) -> tuple[float | None, str]:
        """The environment's own reward threshold, or None and why one that it has does not hold."""
        threshold = self._threshold
        declared = self._threshold_ticks
        if threshold is not None and self._reward_changer:
            return None, f"{threshold:g} is for rewards that {self._reward_changer} may change"
        if threshold is not None and declared not in (None, max_ticks):
            return None, f"{threshold:g} is for episodes of at most {declared:,} steps"
        return threshold, ""

    def as_random(self, evidence: str) -> "Environment":
        """A copy that no longer claims to be deterministic. The user is told of the evidence."""
        log.warning(
            "%s %s deterministic, but is not. %s Its episodes count as random.",
            *(self.spec.name, "seemed to be" if self.contract else "says that it is", evidence),
        )
        changed = copy(self)
        changed.game = self.game and replace(self.game, deterministic=False, retakes=None)
        changed.traits = self.traits._replace(deterministic=False)
        return changed

    def announce_double_slips(self) -> None:
        """Warns if `sticky` comes on top of slips that the environment has of its own."""
        if self.spec.sticky and self._own_slips:
            log.warning(
                "%s has sticky actions of its own, with a chance of %g, and sticky=%g adds to "
                "them. For Atari, --env-arg repeat_action_probability=0 turns its own off.",
                *(self.spec.name, self._own_slips, self.spec.sticky),
            )

    def announce_usual_limit(self) -> None:
        """Tells the user if a plain game has a limit of steps that it did not ask for."""
        if self.contract and not self.contract.max_ticks and LIMIT not in self.spec.args:
            log.info(
                f"An episode ends after at most {self.limit:,} ticks. "
                f"For another limit, write `max_ticks = N` in the class {self.contract.name}."
            )

    def _allows(self, action: Any, info: Mapping[str, Any]) -> bool:
        mask = self.mask(info)
        return mask is None or obeys(self.actions, mask, action)

    def _describe(self, env: gymnasium.Env) -> None:
        spec = self.spec
        source = self.maker.source
        # A wrapper could change what is played, and a kernel would not know.
        self.game = env.game if isinstance(env, GameEnv) and not spec.shaping else None
        if self.game and (spec.deterministic or spec.place or spec.win):
            raise InputError(
                f"{spec.name} is a compiled game, whose `Game` says whether it is deterministic, "
                "where its player is and when it is won. Leave those settings out."
            )
        self.traits = Traits() if self.game else Traits.of(spec, env.metadata)
        if spec.sticky:
            self.game = self.game and sticky_game(self.game, spec.sticky)
            self.traits = self.traits._replace(deterministic=False)
        plain = plain_env_in(env)
        self.contract = plain and plain.contract  # what the class of a plain game declares
        self._own_slips = own_slips(env)
        self.has_save_points = SavePoints.of(env) is not None
        space = env.observation_space
        any_array = spec.images == "always"
        self.observations = describe_observations(space, spec.image_size, any_array)
        if plain and space is plain.observation_space:  # so that an agent takes what `sense` gives
            self.observations[0]["keys"] = plain.reader.keys
        self.left_out = unusable_parts(space)
        self.actions = describe_actions(env.action_space)
        if plain and env.action_space is plain.action_space:  # and gives what `update` takes
            self.actions["is_listed"] = True
        self.inputs: int = sum(part["size"] for part in self.observations)
        self.outputs = count_outputs(self.actions)
        self.version = self.game.version if self.game else 0
        self.look = self.game.look if self.game else look_of(env, self.inputs)
        modes = env.metadata.get("render_modes") or []
        self.draws = bool(modes)
        self._needs_render_mode = "rgb_array" in modes and env.render_mode != "rgb_array"
        self.limit: int | None = self.game.max_ticks if self.game else time_limit(env)
        self._threshold: float | None = None
        self._threshold_ticks: int | None = None  # the limit for which it was declared
        self._reward_changer: str | None = None
        if self.game:
            self._threshold = self.game.reward_threshold
            self._threshold_ticks = self.maker.game_limit
        elif isinstance(source, Registration):  # its threshold is for all that it makes
            self._threshold = source.reward_threshold
            self._threshold_ticks = source.max_episode_steps
            self._reward_changer = reward_changer(env) if spec.wrappers else None
        elif isinstance(env.unwrapped, GameEnv):  # inside wrappers
            self._threshold = env.unwrapped.game.reward_threshold
            self._threshold_ticks = self.maker.game_limit
            self._reward_changer = reward_changer(env)
        elif inner := env.unwrapped.spec:
            self._threshold = inner.reward_threshold
            self._reward_changer = reward_changer(env)
            self._threshold_ticks = gymnasium.registry.get(inner.id, inner).max_episode_steps

    def _has_vector_form(self, env: gymnasium.Env) -> bool:
        """Whether training can use a vector environment. A registered one counts only if it has the
        same spaces as a single one: ale-py's shows other pictures."""
        spec = self.spec
        source = self.maker.source
        is_wrapped = spec.wrappers or spec.shaping or spec.sticky
        if self.game or self.deterministic or is_wrapped or not spec.vector:
            return False
        if not isinstance(source, Registration):
            return self.maker.makes_vectors
        if not source.vector_entry_point or source.additional_wrappers:
            return False
        try:
            with closing(self.maker.make_vector(1, 0, self.limit)) as vector:
                spaces = vector.single_observation_space, vector.single_action_space
        except TypeError:  # it does not take these arguments
            return False
        return spaces == (env.observation_space, env.action_space)
