"""Reads what a plain game declares, and words each mistake in the terms of its class."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces

from neuroevo.rollout.environments.plain.source import names_used
from neuroevo_envs.catalogue import check_options
from neuroevo_envs.errors import InputError, require_number
from neuroevo_envs.game import MOST_TICKS

BUTTONS = "buttons"
CHOICES = "choices"
AMOUNTS = "amounts"
ACTION_KINDS = (BUTTONS, CHOICES, AMOUNTS)
PLAYING_METHODS = ("__init__", "sense", "update")
# A good player of most such games never ends, and a whole generation of them has to be affordable.
USUAL_MAX_TICKS = 2000
USUAL_FPS = 30
LARGEST_SIDE = 8192  # px


class Contract(NamedTuple):
    """What a plain game's class declares."""

    name: str
    action_kind: str  # one of ACTION_KINDS
    action_names: tuple[str, ...]
    size: tuple[int, int] | None
    keys: Sequence[Any]
    fps: int
    max_ticks: int | None
    names_used: frozenset[str]  # by the code that plays, as opposed to that which draws

    @property
    def action_space(self) -> spaces.Space:
        """Its actions in Gymnasium's terms."""
        count = len(self.action_names)
        if self.action_kind == CHOICES:
            return spaces.Discrete(count)
        if self.action_kind == BUTTONS:
            return spaces.MultiBinary(count)
        return spaces.Box(-1, 1, (count,), np.float32)


def is_plain_game(source: Any) -> bool:
    """Whether this is a class that is meant as a plain game, be it complete or not."""
    if not isinstance(source, type) or issubclass(source, gymnasium.Env):
        return False
    if hasattr(source, "reset") and hasattr(source, "step"):  # such as one of the old `gym`
        return hasattr(source, "sense") and hasattr(source, "update")
    return any(hasattr(source, name) for name in (*ACTION_KINDS, "sense", "update", "draw"))


@lru_cache(maxsize=64)
def contract_of(kind: type) -> Contract:
    """Reads a class. An `InputError` lists all that it lacks, so that one edit can put it right."""
    if faults := list(_faults_of(kind)):
        listed = "".join(f"\n- {fault}" for fault in faults)
        raise InputError(f"{kind.__name__} is not yet a game that can be trained:{listed}")
    (action_kind,) = _action_kinds(kind)
    fps = getattr(kind, "fps", USUAL_FPS)
    require_number(f"{kind.__name__}.fps", fps, 1, 1000)
    if (max_ticks := getattr(kind, "max_ticks", None)) is not None:
        require_number(f"{kind.__name__}.max_ticks", max_ticks, 1, MOST_TICKS)
    size = getattr(kind, "size", None)
    return Contract(
        name=kind.__name__,
        action_kind=action_kind,
        action_names=tuple(getattr(kind, action_kind)),
        size=None if size is None else (int(size[0]), int(size[1])),
        keys=getattr(kind, "keys", ()),
        fps=round(fps),
        max_ticks=max_ticks and int(max_ticks),
        names_used=frozenset(names_used(kind, PLAYING_METHODS)),
    )


def _action_kinds(kind: type) -> list[str]:
    return [name for name in ACTION_KINDS if hasattr(kind, name)]


def _faults_of(kind: type) -> Iterator[str]:
    yield from _faults_of_actions(kind)
    if not hasattr(kind, "sense"):
        yield "It needs a method `sense(self)`, which returns the numbers that the player knows."
    elif not _takes(kind, "sense", 0):
        yield "`sense` must be a method that takes only `self`."
    if not hasattr(kind, "update"):
        yield "It needs a method `update`, which takes the player's action and plays one tick."
    for method in ("draw", "draw_scene"):
        if hasattr(kind, method) and not _takes(kind, method, 1):
            yield f"`{method}` must be a method that takes a surface: `{method}(self, surface)`."
    if (size := getattr(kind, "size", None)) is not None and not _is_size(size):
        yield f"`size` must be the picture's (width, height) in pixels, not {size!r:.40}."


def _faults_of_actions(kind: type) -> Iterator[str]:
    kinds = _action_kinds(kind)
    if not kinds:
        yield (
            "It needs to name what the player can do, in a line just below `class`. That is one "
            f'of `buttons = {_suggested_buttons(kind)}`, `choices = ("left", "straight", "right")` '
            'or `amounts = ("steer", "gas")`.'
        )
        return
    if len(kinds) > 1:
        yield f"It has `{kinds[0]}` and `{kinds[1]}`. Keep only one of them."
        return
    (action_kind,) = kinds
    names = getattr(kind, action_kind)
    if isinstance(names, str):
        yield f"`{action_kind}` needs a comma to be a tuple: `{action_kind} = ({names!r:.40},)`."
    elif not (isinstance(names, list | tuple) and names and all(type(one) is str for one in names)):
        yield f"`{action_kind}` must be a tuple of names, not {names!r:.60}."
    elif action_kind == CHOICES and len(names) < 2:
        yield "`choices` needs at least two names. For one that is on or off, use `buttons`."
    elif hasattr(kind, "update"):
        if action_kind == CHOICES and not _takes(kind, "update", 1):
            yield "`update` gets the index of one of the `choices`: `update(self, choice)`."
        elif action_kind != CHOICES and not _takes(kind, "update", len(names)):
            wanted = ", ".join(name.replace(" ", "_") for name in names)
            yield f"`update` gets one value for each of `{action_kind}`: `update(self, {wanted})`."


def _suggested_buttons(kind: type) -> str:
    """The parameters of `update` as a tuple, if it has several."""
    update = getattr(kind, "update", None)
    names = list(inspect.signature(update).parameters)[1:] if inspect.isfunction(update) else []
    return repr(tuple(names if len(names) > 1 else ["left", "right"])).replace("'", '"')


def _takes(kind: type, method: str, count: int) -> bool:
    """Whether an instance's method can be called with so many arguments."""
    has_self = inspect.isfunction(inspect.getattr_static(kind, method))
    try:
        inspect.signature(getattr(kind, method)).bind(*[None] * (count + has_self))
    except TypeError:
        return False
    return True


def _is_size(size: Any) -> bool:
    is_pair = hasattr(size, "__len__") and len(size) == 2
    return is_pair and all(
        isinstance(side, int | float) and 1 <= side <= LARGEST_SIDE for side in size
    )


def check_arguments(kind: type, args: Mapping[str, Any]) -> None:
    """Raises an `InputError` unless an instance can be made with these arguments."""
    check_options(kind, args)
    try:
        inspect.signature(kind).bind(**args)
    except TypeError as error:
        raise InputError(
            f"{kind.__name__}.__init__ is {error}. Give its arguments defaults, or pass them with "
            "--env-arg NAME=VALUE."
        ) from None


def check_start(game: Any) -> None:
    """Raises an `InputError` unless a new instance is alive and has a score."""
    name = type(game).__name__
    wanted = {"alive": "True", "score": "0"}
    if lacking := [f"`self.{key} = {wanted[key]}`" for key in wanted if not hasattr(game, key)]:
        raise InputError(
            f"{name}.__init__ needs {' and '.join(lacking)}. An episode ends when `alive` turns "
            "false, and the last `score` is its return."
        )
    if callable(game.alive):  # as that of pygame's Sprite is
        raise InputError(
            f"{name}.alive is a method, and has to be a value. Set `self.alive = True` in "
            "`__init__`, and set it to False when the game is over."
        )
    if not game.alive:
        raise InputError(f"A new {name} is not alive. Set `self.alive = True` in `__init__`.")
    score_of(game)


def score_of(game: Any) -> float:
    """A game's score as a number."""
    try:
        return float(game.score + 0)  # adding refuses text, which `float` would read
    except TypeError:
        name = type(game).__name__
        raise InputError(f"{name}.score must be a number, not {game.score!r:.60}.") from None
