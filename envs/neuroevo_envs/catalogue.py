"""Builds a game from its name or its function, and a person's options."""

import inspect
import pkgutil
from collections.abc import Callable, Iterable, Mapping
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
    """`maker` is a function or class that makes an environment, or is itself a finished game."""
    check_options(maker, options)
    return maker(**options) if callable(maker) else maker


def check_options(maker: Any, names: Iterable[str]) -> None:
    known = inspect.signature(maker).parameters if callable(maker) else {}
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for name in names:
            if name not in known:
                fix = suggest(name, known) if known else "It takes none."
                raise InputError(f"The environment has no argument '{name}'. {fix}")
