"""Builds a game from its name or its function, and a person's options."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

from neuroevo_envs import BUILT_IN
from neuroevo_envs.errors import InputError, suggest
from neuroevo_envs.game import Game


def make_game(game: str | Game | Callable[..., Game], **options: Any) -> Game:
    if isinstance(game, str):
        if game not in BUILT_IN:
            raise InputError(f"There is no game '{game}'. {suggest(game, BUILT_IN)}")
        game = pkgutil.resolve_name(BUILT_IN[game].maker)
    return call_with_options(game, options)


def call_with_options(maker: Any, options: Mapping[str, Any]) -> Any:
    """Call a function or class that makes an environment, naming any option that it lacks."""
    known = inspect.signature(maker).parameters if callable(maker) else {}
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for name in options:
            if name not in known:
                fix = suggest(name, known) if known else "It takes none."
                raise InputError(f"The environment has no argument '{name}'. {fix}")
    return maker(**options) if callable(maker) else maker
