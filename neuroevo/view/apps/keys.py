"""Turns the keys that a person holds into an action of any game."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pygame

from neuroevo.network.controls import AMOUNT, CHOICE
from neuroevo.network.policy.spaces import make_decoders
from neuroevo.rollout.environments.environment import Environment
from neuroevo.view.panels.diagram import output_names
from neuroevo_envs.errors import InputError

# A game that names no keys gets them by the names of its actions.
KEYS_BY_WORD = {
    **{word: word for word in ("left", "right", "up", "down")},
    **dict.fromkeys(("gas", "accelerate", "forward", "thrust", "throttle"), "up"),
    **dict.fromkeys(("brake", "back", "backward", "reverse", "duck", "slide"), "down"),
    **dict.fromkeys(("jump", "flap", "fire", "shoot"), "space"),
}
RESTING_WORDS = ("noop", "nothing", "none", "stay", "straight", "idle", "wait", "coast", "rest")
# For a choice without names, by its number of options. Gymnasium's classic tasks have these orders.
UNNAMED_CHOICES: dict[int, list[Any]] = {
    2: ["", ("space", "right")],
    3: ["left", "", "right"],
    4: ["", "left", "up", "right"],
    5: ["", "left", "up", "right", "down"],
}
SPARE_KEYS = ("space", *"123456789zxcvbasdwe")
SPARE_PAIRS = (("left", "right"), ("down", "up"), *map(tuple, ("ad", "sw", "jl", "ki", "zx", "cv")))
CAPTIONS = {"left": "←", "right": "→", "up": "↑", "down": "↓", "left shift": "Shift"}


class Binding(NamedTuple):
    """While one of the `keys` is held, the number at `place` of the flat action is `value`."""

    name: str
    keys: tuple[int, ...]
    place: int
    value: float

    @property
    def caption(self) -> str:
        """Its first keys, as the line of keys shows them."""
        names = [pygame.key.name(key) for key in self.keys[:2]]
        return " / ".join(CAPTIONS.get(name, name.title()) for name in names)


class Keyboard:
    """The keys of one game. pygame's display has to be on, since it knows the keys' names.

    With no key held, buttons are off and amounts are 0. A choice falls back on the option that has
    no key or whose name says that it rests. If there is none, the last one stays.
    """

    def __init__(self, environment: Environment) -> None:
        self._decoders = make_decoders(environment.actions, (-1, 1))
        look = environment.look
        self._names = output_names(look, environment.actions, environment.outputs)
        self._is_named = bool(look and list(look.output_names) == self._names)
        keys = _checked(look.keys, self._decoders, self._names) if look and look.keys else None
        self.bindings: list[Binding] = []
        self._rest = np.zeros(len(self._decoders), np.float32)
        self._holds_last = np.zeros(len(self._decoders), bool)
        self._bind(keys or self._usual_keys())
        self._last = self._rest

    @property
    def is_one_choice(self) -> bool:
        """Whether only one key counts at a time."""
        return self._decoders["kind"].tolist() == [CHOICE]

    def has(self, key: int) -> bool:
        """Whether the game uses a key."""
        return any(key in binding.keys for binding in self.bindings)

    def reset(self) -> None:
        """Forget the last choice."""
        self._last = self._rest

    def action(self, held: Sequence[int]) -> np.ndarray:
        """Return the flat action for these keys, which come oldest first. The newest wins."""
        action = np.where(self._holds_last, self._last, self._rest)
        for key in held:
            for binding in self.bindings:
                if key in binding.keys:
                    action[binding.place] = binding.value
        self._last = action
        return action

    def _bind(self, keys: Sequence[Any]) -> None:
        """Take an entry of `Look.keys` for each output."""
        output = 0
        for place, decoder in enumerate(self._decoders):
            names = self._names[output : output + decoder["outputs"]]
            own = keys[output : output + decoder["outputs"]]
            output += int(decoder["outputs"])
            if decoder["kind"] == AMOUNT:
                self._rest[place] = np.clip(0, decoder["low"], decoder["high"])
                pair = own[0] if isinstance(own[0], list | tuple) else ("", own[0])
                for sign, word, key in zip((-1, 1), "−+", pair, strict=False):
                    value = decoder["offset"] + sign * decoder["gain"]
                    self._add(f"{names[0]} {word}", key, place, value)
            elif decoder["kind"] == CHOICE:
                rests = [
                    not key or name in RESTING_WORDS for name, key in zip(names, own, strict=True)
                ]
                self._holds_last[place] = not any(rests)
                self._rest[place] = decoder["low"] + np.argmax(rests)
                for option, key in enumerate(own):
                    self._add(names[option], key, place, decoder["low"] + option)
            else:
                self._add(names[0], own[0], place, 1)

    def _add(self, name: str, keys: Any, place: int, value: float) -> None:
        listed = keys if isinstance(keys, list | tuple) else [keys]
        if codes := tuple(key_code(key) for key in listed if key):
            self.bindings.append(Binding(name, codes, place, float(value)))

    def _usual_keys(self) -> list[Any]:
        """Return keys that suit the names of the actions, and spare ones for the rest."""
        if self.is_one_choice and not self._is_named:
            count = len(self._names)
            return UNNAMED_CHOICES.get(count) or ["", *SPARE_KEYS[1:], *[""] * count][:count]
        kinds = np.repeat(self._decoders["kind"], self._decoders["outputs"]).tolist()
        keys: list[Any] = []
        for name, kind in zip(self._names, kinds, strict=True):
            words = name.lower().replace("_", " ").split()
            key: Any = next((KEYS_BY_WORD[word] for word in words if word in KEYS_BY_WORD), None)
            if kind == AMOUNT:
                key = SPARE_PAIRS[1] if key in SPARE_PAIRS[1] else None
            elif kind == CHOICE and name in RESTING_WORDS:
                key = ""
            keys.append(None if key and key in keys else key)
        for output, kind in enumerate(kinds):
            if keys[output] is None:
                spare = SPARE_PAIRS if kind == AMOUNT else SPARE_KEYS
                keys[output] = next((key for key in spare if key not in keys), "")
        return keys


def key_code(key: Any) -> int:
    """Return pygame's number of a key, which is given by its name or as that number."""
    try:
        return key if isinstance(key, int) else pygame.key.key_code(key)
    except (ValueError, TypeError):
        raise InputError(
            f'pygame has no key called {key!r:.40}. Its names are such as "left", "space", "a" '
            'and "left shift".'
        ) from None


def _checked(keys: Any, decoders: np.ndarray, names: Sequence[str]) -> list[Any]:
    """Return a game's own keys, with an entry for each output. Amounts may list both in a row."""
    listed = list(keys) if isinstance(keys, list | tuple) else [keys]
    if (decoders["kind"] == AMOUNT).all() and len(listed) == 2 * len(names):
        return list(zip(listed[::2], listed[1::2], strict=True))
    if len(listed) != len(names):
        raise InputError(
            f"The game's `keys` are {len(listed)}, but it needs one for each of its {len(names)} "
            f"actions: {', '.join(names):.200}."
        )
    return listed
