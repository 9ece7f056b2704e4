"""Finds what a name stands for: a built-in game, a registered id, or a user's code."""

import importlib.util
import warnings
from collections import defaultdict
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec as Registration

from neuroevo.rollout.importing import import_source, split_name
from neuroevo.rollout.older import gym_maker
from neuroevo.spec import EnvSpec
from neuroevo_envs import BUILT_IN
from neuroevo_envs.errors import InputError, suggest

# Well-known ids that exist only once a module is imported: (module, package) by how they start.
PACKAGES = {
    "ALE/": ("ale_py", "ale-py"),
    "MiniGrid-": ("minigrid", "minigrid"),
    "FlappyBird-": ("flappy_bird_gymnasium", "flappy-bird-gymnasium"),
    "": ("ale_py", "ale-py"),  # older Atari ids, such as PongNoFrameskip-v4, have no mark
}
# A module registers only at its first import.
_registered_by: dict[str, set[str]] = defaultdict(set)


def find_maker(spec: EnvSpec) -> Any:
    if spec.name in BUILT_IN:
        return spec.name
    if not spec.is_custom:
        found = _called(spec.name, list(gymnasium.registry.values())) or _in_packages(spec.name)
        return _newest(spec.name, found, [*BUILT_IN, *gymnasium.registry])
    (source, name), before = split_name(spec.name), dict(gymnasium.registry)
    with warnings.catch_warnings():  # a file that registers its id does so at each import
        warnings.filterwarnings("ignore", ".*Overriding environment")
        module = import_source(source)
    own_ids = _registered_by[getattr(module, "__file__", None) or source]
    own_ids |= {key for key, one in gymnasium.registry.items() if before.get(key) is not one}
    if hasattr(module, name):
        return getattr(module, name)
    package = module.__name__.partition(".")[0]
    own = [
        one for one in gymnasium.registry.values() if one.id in own_ids or _package(one) == package
    ]
    # The calling program may have imported the module first, so a whole id is taken as it is.
    found = _called(name, own) or [one for one in gymnasium.registry.values() if one.id == name]
    if not found and (old_maker := gym_maker(name)):
        return old_maker
    defined = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
    return _newest(spec.name, found, [*(one.id for one in own), *defined])


def _in_packages(name: str) -> list[Registration]:
    for start, (module, package) in PACKAGES.items():
        if name.startswith(start) and importlib.util.find_spec(module):
            importlib.import_module(module)
            break
        if start and name.startswith(start):
            raise InputError(f"{name} needs the package '{package}'. Install it.")
    return _called(name, list(gymnasium.registry.values()))


def _called(name: str, registrations: list[Registration]) -> list[Registration]:
    """The version may be left out, and so may the namespace if nothing has the name without one."""
    exact = [one for one in registrations if name in (one.id, _without_version(one))]
    return exact or [one for one in registrations if name in (one.name, one.id.rpartition("/")[2])]


def _newest(name: str, found: list[Registration], known: list[str]) -> Registration:
    if not found:
        inner = name.rpartition(":")[2]
        raise InputError(f"There is no environment '{name}'. {suggest(inner, known)}")
    if len(meanings := sorted(set(map(_without_version, found)))) > 1:
        raise InputError(f"'{name}' may mean {' or '.join(meanings)}. Give the whole id.")
    return max(found, key=lambda one: one.version or 0)


def _without_version(registration: Registration) -> str:
    return "/".join(filter(None, (registration.namespace, registration.name)))


def _package(registration: Registration) -> str:
    entry = registration.entry_point
    module = entry.partition(":")[0] if isinstance(entry, str) else getattr(entry, "__module__", "")
    return module.partition(".")[0]
