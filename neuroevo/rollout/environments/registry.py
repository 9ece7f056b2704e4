"""Finds what a name stands for: a built-in game, a registered id, or a user's code."""

import importlib.metadata
import importlib.util
import inspect
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec as Registration
from gymnasium.vector import VectorEnv

from neuroevo.rollout.environments.importing import import_source, split_name
from neuroevo.rollout.environments.legacy_gym import gym_maker
from neuroevo.rollout.environments.plain.contract import is_plain_game
from neuroevo.spec import EnvSpec
from neuroevo_envs import BUILT_IN
from neuroevo_envs.errors import InputError, suggest
from neuroevo_envs.game import Game

# Well-known ids that exist only once a module is imported: (module, package) by how they start.
PACKAGES = {
    "ALE/": ("ale_py", "ale-py"),
    "MiniGrid-": ("minigrid", "minigrid"),
    "MinAtar/": ("minatar", "minatar"),
    "FlappyBird-": ("flappy_bird_gymnasium", "flappy-bird-gymnasium"),
    "": ("ale_py", "ale-py"),  # older Atari ids, such as PongNoFrameskip-v4, have no prefix
}
# The ids that each module has registered. They are kept, since a second import registers nothing.
_registered_by: dict[str, set[str]] = defaultdict(set)


def find_maker(spec: EnvSpec) -> Any:
    """The source for a `Maker`: a built-in name, a registration, a class, a function or a game.

    In `source:Name`, the name is first taken as an attribute of the module, then as an id that the
    module registers with Gymnasium, and then as one that it registers with `gym`.
    """
    if spec.name in BUILT_IN:
        return spec.name
    if not spec.is_custom:
        found = _matching(spec.name, list(gymnasium.registry.values())) or _in_packages(spec.name)
        return _newest(spec.name, found, [*BUILT_IN, *gymnasium.registry])
    source, name = split_name(spec.name)
    with _noting_ids() as new_ids:
        module = import_source(source)
    if hasattr(module, name):
        return getattr(module, name)
    own_ids = _registered_by[getattr(module, "__file__", None) or source]
    own_ids |= new_ids
    if not (found := _among_own_ids(name, module, own_ids)):
        with _noting_ids() as new_ids:
            _register_late(module, name)
        own_ids |= new_ids
        found = _among_own_ids(name, module, own_ids)
    if not found and (old_maker := gym_maker(name)):
        return old_maker
    known = [*(one.id for one in _registrations_of(module, own_ids)), *_makers_in(module)]
    if not (found or known):
        raise InputError(
            f"{source} has no environment. It needs a plain game's class, a subclass of "
            "gymnasium.Env, a function that returns one, or a compiled `Game`. "
            "`neuroevo new-env my_game.py --kind plain` writes an example."
        )
    return _newest(spec.name, found, known, f"{source}:")


@contextmanager
def _noting_ids() -> Iterator[set[str]]:
    """Gives a set that, once the block is over, holds the ids that were registered within it."""
    before = dict(gymnasium.registry)
    new_ids = set[str]()
    with warnings.catch_warnings():  # A file is run, and registers its ids, again each time.
        warnings.filterwarnings("ignore", ".*Overriding environment")
        yield new_ids
    new_ids |= {key for key, one in gymnasium.registry.items() if before.get(key) is not one}


def _registrations_of(module: ModuleType, own_ids: set[str]) -> list[Registration]:
    """The registrations that a module has made, or whose entry point is in its package."""
    package = module.__name__.partition(".")[0]
    known = gymnasium.registry.values()
    return [one for one in known if one.id in own_ids or _package(one) == package]


def _among_own_ids(name: str, module: ModuleType, own_ids: set[str]) -> list[Registration]:
    """The module's registrations that `name` may mean, or else the one with just that id.

    The calling program may have imported the module first, and its ids were then not noted.
    """
    whole = [one for one in gymnasium.registry.values() if one.id == name]
    return _matching(name, _registrations_of(module, own_ids)) or whole


def _register_late(module: ModuleType, name: str) -> None:
    """Calls the module's functions such as `register_envs`, without which some have no ids."""
    for key, function in _defined_in(module).items():
        if key.startswith("register") and _needs_no_arguments(function):
            function()
    _load_plug_ins(name)


def _load_plug_ins(name: str) -> None:
    """Calls what a package declares for the id's namespace, as Gymnasium did before 1.0."""
    for entry in importlib.metadata.entry_points(group="gymnasium.envs"):
        if name.startswith(f"{entry.name}/") and callable(register := entry.load()):
            register()


def _makers_in(module: ModuleType) -> list[str]:
    """The names in a module that training would take: only those are worth suggesting."""
    own = _defined_in(module)
    return [
        key
        for key, value in vars(module).items()
        if isinstance(value, Game)
        or (is_plain_game(value) and value.__module__ == module.__name__)
        or (_is_env_class(value) and _can_be_made(value))
        or (key in own and key != "main" and _names_an_env(value) and _can_be_made(value))
    ]


def _is_env_class(value: Any) -> bool:
    """Whether a value is a user's environment class, for Gymnasium or for the old `gym`."""
    is_theirs = not isinstance(value, type) or value.__module__.startswith(("gym.", "gymnasium."))
    return not is_theirs and any(kind.__name__ in ("Env", "VectorEnv") for kind in value.__mro__)


def _can_be_made(maker: Any) -> bool:
    return _needs_no_arguments(maker) or _needs_no_arguments(maker, num_envs=1)


def _names_an_env(function: Any) -> bool:
    """Whether a function's code mentions Gymnasium, an environment's class or a `Game`."""
    used = (function.__globals__.get(name) for name in function.__code__.co_names)
    return any(
        one is gymnasium
        or one is gymnasium.make
        or (isinstance(one, type) and issubclass(one, gymnasium.Env | VectorEnv | Game))
        for one in used
    )


def _defined_in(module: ModuleType) -> dict[str, Any]:
    """A module's public functions, with those that it imports from its own package."""
    package = module.__name__.partition(".")[0]
    return {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, FunctionType)
        and not key.startswith("_")
        and (value.__module__ or "").partition(".")[0] == package
    }


def _needs_no_arguments(maker: Any, **given: Any) -> bool:
    try:
        inspect.signature(maker).bind(**given)
    except (TypeError, ValueError):
        return False
    return True


def _in_packages(name: str) -> list[Registration]:
    """The registrations that `name` may mean, after importing the package that should have it."""
    _load_plug_ins(name)
    for start, (module, package) in PACKAGES.items():
        if name.startswith(start) and importlib.util.find_spec(module):
            importlib.import_module(module)
            break
        if start and name.startswith(start):
            raise InputError(f"{name} needs the package '{package}'. Install it.")
    return _matching(name, list(gymnasium.registry.values()))


def _matching(name: str, registrations: list[Registration]) -> list[Registration]:
    """The registrations that `name` may mean.

    The version may be left out. So may the namespace, unless an id without one has that name.
    """
    exact = [one for one in registrations if name in (one.id, _without_version(one))]
    return exact or [one for one in registrations if name in (one.name, one.id.rpartition("/")[2])]


def _newest(
    name: str, found: list[Registration], known: list[str], prefix: str = ""
) -> Registration:
    """The newest version among those `found`. Raises `InputError` if they are not one environment.

    Hints are taken from `known`. They get the `prefix` of their source, so that they can be pasted.
    """
    if not found:
        inner = name.rpartition(":")[2]
        raise InputError(f"There is no environment '{name}'. {suggest(inner, known, prefix)}")
    if len(meanings := sorted({prefix + _without_version(one) for one in found})) > 1:
        raise InputError(f"'{name}' may mean {' or '.join(meanings)}. Give the whole id.")
    return max(found, key=lambda one: one.version or 0)


def _without_version(registration: Registration) -> str:
    return "/".join(filter(None, (registration.namespace, registration.name)))


def _package(registration: Registration) -> str:
    """The top-level package of a registration's entry point."""
    entry = registration.entry_point
    module = entry.partition(":")[0] if isinstance(entry, str) else getattr(entry, "__module__", "")
    return module.partition(".")[0]
