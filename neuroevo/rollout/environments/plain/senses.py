"""Reads what a plain game's `sense` gives as a row of numbers."""

import struct
from collections.abc import Mapping
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np

from neuroevo.network.policy.spaces import numbers_in
from neuroevo_envs.errors import InputError


class SenseReader:
    """Learns the form from a first reading, and holds later ones to it.

    That is a list of numbers or a dictionary of them. Either may hold lists, such as a position.

    Attributes:
        labels: the name of each number. It is empty where no dictionary names it.
        keys: of the dictionary, if it is one.
    """

    def __init__(self, game_name: str, first: Any) -> None:
        self._name = game_name
        self.labels = [label for label, _ in self._named_numbers(first)]
        if not self.labels:
            raise InputError(f"{game_name}.sense gave no numbers, so the player knows nothing.")
        self.keys = list(first) if isinstance(first, Mapping) else []
        if not all(isinstance(key, str | int) for key in self.keys):
            raise InputError(f"The keys of {game_name}.sense must be names, not {self.keys!r:.80}.")
        self._values_of = itemgetter(*self.keys) if len(self.keys) > 1 else None
        self._format = f"{len(self.labels)}f"

    def as_array(self, sensed: Any) -> np.ndarray:
        """The numbers as a new float32 vector."""
        seen = np.zeros(len(self.labels), np.float32)
        self.write(sensed, seen)
        return seen

    def write(self, sensed: Any, seen: Any) -> None:
        """Writes the numbers into a float32 vector."""
        try:  # the usual forms, at several times the speed of NumPy
            if not self.keys:
                return struct.pack_into(self._format, seen, 0, *sensed[:])
            if self._values_of and len(sensed) == len(self.keys):
                return struct.pack_into(self._format, seen, 0, *self._values_of(sensed))
        except (struct.error, TypeError, KeyError, OverflowError):
            pass
        if self.keys:
            if not isinstance(sensed, Mapping) or sensed.keys() != set(self.keys):
                raise self._has_changed(f"the keys {self.keys}", f"{sensed!r:.80}")
            sensed = {key: sensed[key] for key in self.keys}
        numbers = numbers_in(sensed)
        if not all(type(one) in (float, int, bool) for one in numbers):  # this words any mistake
            numbers = [number for _, number in self._named_numbers(sensed)]
        if len(numbers) != len(seen):
            raise self._has_changed(f"{len(seen)} numbers", f"{len(numbers)}")
        with np.errstate(over="ignore"):
            seen[:] = numbers
        return None

    def _named_numbers(self, sensed: Any, label: str = "") -> list[tuple[str, float]]:
        if isinstance(sensed, Real | np.bool_):
            return [(label, float(sensed))]
        if isinstance(sensed, Mapping):
            parts = [(f"{label} {key}".strip(), value) for key, value in sensed.items()]
        elif hasattr(sensed, "__len__") and not isinstance(sensed, str | bytes | set):
            parts = [(label and f"{label} {at}", value) for at, value in enumerate(sensed, 1)]
        else:
            where = f" as '{label}'" if label else ""
            raise InputError(
                f"{self._name}.sense gave {sensed!r:.60}{where}. It must `return` a list of "
                "numbers, or a dictionary that names them."
            )
        return [pair for inner, value in parts for pair in self._named_numbers(value, inner)]

    def _has_changed(self, first: str, later: str) -> InputError:
        return InputError(
            f"{self._name}.sense gave {first} at first, and later {later}. A network has a fixed "
            "number of inputs, so give a stand-in such as 0 for what is missing."
        )
