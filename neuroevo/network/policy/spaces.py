"""Plain descriptions of Gymnasium spaces, which an agent stores so that it needs no environment.

Such a description is a layout: a dictionary with a `kind`. An observation has a list of them, of
the kinds `values`, `choices` and `image`. An action has one, of the kind `choices`, `switches` (on
or off), `amounts` (continuous) or `parts` (a Tuple or a Dict of those).

The functions in `EXPORTED` use NumPy alone, because exported agents carry a copy of them.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from neuroevo.network.controls import AMOUNT, CHOICE, DECODER, SWITCH
from neuroevo_envs.errors import InputError

Layout = dict[str, Any]

SMALLEST_IMAGE = (16, 32)  # the least that an image's shorter and longer sides measure
MAX_INPUTS = 100_000
MAX_OUTPUTS = 100_000
FLOAT32_MAX = float(np.finfo(np.float32).max)
_USABLE = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


def describe_observations(
    space: spaces.Space, image_size: int = 16, any_array: bool = False
) -> list[Layout]:
    """The layout of each part of an observation that can be an input.

    An image shrinks to at most `image_size` cells a side. With `any_array`, every array of an
    image's shape counts as one, whatever its bounds are.
    """
    usable = [(path, one) for path, one in _leaves(space, []) if isinstance(one, _USABLE)]
    if not usable:
        first = next((one for _, one in _leaves(space, [])), space)
        raise InputError(
            f"{type(first).__name__} observations are not "
            "supported. Wrap the environment so that it gives Box, Discrete, MultiDiscrete or "
            "MultiBinary, or a Dict or Tuple of them."
        )
    parts = [{"path": path, **_describe(one, image_size, any_array)} for path, one in usable]
    if not 0 < (size := sum(part["size"] for part in parts)) <= MAX_INPUTS:
        raise InputError(f"The observation has {size:,} values; use 1 to {MAX_INPUTS:,}.")
    return parts


def unusable_parts(space: spaces.Space) -> list[list[Any]]:
    """The paths of the parts of an observation that cannot be inputs, such as text."""
    return [path for path, one in _leaves(space, []) if not isinstance(one, _USABLE)]


def _leaves(space: spaces.Space, path: list[Any]) -> Iterator[tuple[list[Any], Any]]:
    """Each space within nested Dicts and Tuples, with the path of keys that leads to it."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        keys = space.spaces if isinstance(space, spaces.Dict) else range(len(space.spaces))
        for key in keys:
            yield from _leaves(space[key], [*path, key])  # type: ignore[index]
    else:
        yield path, space


def _describe(space: Any, image_size: int, any_array: bool) -> Layout:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts, starts = _choices(space)
        return {"kind": "choices", "size": sum(counts), "n": counts, "start": starts}
    axes = _image_axes(space.shape) if isinstance(space, spaces.Box) else []
    sides = [space.shape[axis] for axis in axes]
    size = math.prod(space.shape)
    if not axes or not (any_array or _holds_pixels(space, min(sides))):
        return {"kind": "values", "size": size}
    blocks = [math.ceil(side / image_size) for side in sides]  # pixels in a cell, along each axis
    cells = math.prod(math.ceil(side / block) for side, block in zip(sides, blocks, strict=True))
    return {
        "kind": "image",
        "size": cells * size // math.prod(sides),
        "axes": axes,
        "blocks": blocks,
    }


def _holds_pixels(space: spaces.Box, shorter_side: int) -> bool:
    """Whether an array's bounds, or its sheer size, say that it is a picture.

    Pixels are bytes, or else they all lie between 0 or -1 and 1. The numbers of a table may lie
    there too, so such an array must also be wider than most tables are.
    """
    low, high = np.unique(space.low).tolist(), np.unique(space.high).tolist()
    is_scaled = low in ([0], [-1]) and high == [1] and shorter_side >= SMALLEST_IMAGE[1]
    return (low, high) == ([0], [255]) or is_scaled or math.prod(space.shape) > MAX_INPUTS


def _choices(space: spaces.Discrete | spaces.MultiDiscrete) -> tuple[list[int], list[int]]:
    """The number of options, and the first option, of each choice in a space."""
    counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return np.ravel(counts).tolist(), np.ravel(space.start).tolist()


def _image_axes(shape: tuple[int, ...]) -> list[int]:
    """The two longest axes of an array, wherever its channels are; none if they are too short."""
    axes = sorted(np.argsort(shape, kind="stable")[-2:].tolist()) if len(shape) >= 2 else []
    sides = [shape[axis] for axis in axes]
    # A long thin table, such as a row for each vehicle, is not a picture and must not be blurred.
    return (
        axes if axes and min(sides) >= SMALLEST_IMAGE[0] and max(sides) >= SMALLEST_IMAGE[1] else []
    )


def flatten(parts: list[Layout], observation: Any) -> np.ndarray:
    """An observation as one float32 vector."""
    pieces = []
    for part in parts:
        value = observation
        for key in part["path"]:
            value = value[key]
        is_one_choice = (
            part["kind"] == "choices"
            and isinstance(value, int | np.integer)
            and len(part["n"]) == 1
        )
        if is_one_choice and 0 <= int(value) - part["start"][0] < part["size"]:
            piece = np.zeros(part["size"], np.float32)  # the usual case, many times as fast
            piece[int(value) - part["start"][0]] = 1
        elif part["kind"] == "choices":
            chosen = np.ravel(value) - part["start"]
            counts = np.array(part["n"])
            if (chosen < 0).any() or (chosen >= counts).any():
                raise ValueError(f"The observation {value!r} is outside its space.")
            piece = np.zeros(part["size"], np.float32)
            piece[np.cumsum(counts) - counts + chosen] = 1
        elif "keys" in part and not isinstance(value, np.ndarray):  # what a plain game has sensed
            is_named = part["keys"] and isinstance(value, dict)
            ordered = [value[key] for key in part["keys"]] if is_named else value
            piece = np.array(numbers_in(ordered), np.float32)
        else:
            piece = np.array(value, np.float32)
        if part["kind"] == "image":
            for axis, block in zip(part["axes"], part["blocks"], strict=True):
                edges = np.arange(0, piece.shape[axis], block)
                piece = np.add.reduceat(piece, edges, axis) / block
        if piece.size != part["size"]:
            raise ValueError(f"Expected {part['size']} observed values, not {piece.size}.")
        pieces.append(piece.ravel())
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def numbers_in(value: Any) -> list[Any]:
    """All that is in nested lists, arrays and dictionaries, in their order."""
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    if isinstance(value, str | bytes | set) or not hasattr(value, "__len__"):
        return [value]
    parts = value.values() if hasattr(value, "values") else value
    return [number for part in parts for number in numbers_in(part)]


def describe_actions(space: spaces.Space) -> Layout:
    """The layout of an action space. One that is not supported is an `InputError`."""
    layout: Layout = {"shape": list(space.shape or ()), "dtype": str(space.dtype)}
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        counts, starts = _choices(space)
        layout |= {"kind": "choices", "n": counts, "start": starts}
    elif isinstance(space, spaces.MultiBinary):
        layout |= {"kind": "switches"}
    elif isinstance(space, spaces.Tuple | spaces.Dict):
        keys = list(space.spaces) if isinstance(space, spaces.Dict) else None
        parts = [describe_actions(space[key]) for key in keys or range(len(space))]  # type: ignore[index]
        numbers = sum(math.prod(part["shape"]) for part in parts)
        layout = {"kind": "parts", "shape": [numbers], "dtype": "object"}
        layout |= {"parts": parts, "keys": keys}
    elif isinstance(space, spaces.Box):
        low, high = (
            np.ravel(bound).astype(float).clip(-FLOAT32_MAX, FLOAT32_MAX).tolist()
            for bound in (space.low, space.high)
        )
        layout |= {"kind": "amounts", "low": low, "high": high}
    else:
        raise InputError(
            f"{type(space).__name__} actions are not supported. Wrap the environment so that it "
            "takes Box, Discrete, MultiDiscrete or MultiBinary, or a Dict or Tuple of them."
        )
    if not 0 < (size := count_outputs(layout)) <= MAX_OUTPUTS:
        raise InputError(f"The action needs {size:,} outputs; use 1 to {MAX_OUTPUTS:,}.")
    return layout


def action_parts(actions: Layout) -> list[Layout]:
    """The choices, switches and amounts that an action is made of, however they are nested."""
    if actions["kind"] != "parts":
        return [actions]
    return [inner for part in actions["parts"] for inner in action_parts(part)]


def has_amounts(actions: Layout) -> bool:
    """Whether any part of an action is continuous."""
    return any(part["kind"] == "amounts" for part in action_parts(actions))


def has_choices(actions: Layout) -> bool:
    """Whether any part of an action is a choice or a switch."""
    return any(part["kind"] != "amounts" for part in action_parts(actions))


def count_outputs(actions: Layout) -> int:
    """The outputs that a network needs: one for each option, each switch and each amount."""
    if actions["kind"] == "parts":
        return sum(map(count_outputs, actions["parts"]))
    return sum(actions["n"]) if actions["kind"] == "choices" else math.prod(actions["shape"])


def make_decoders(actions: Layout, output_range: tuple[float, float]) -> np.ndarray:
    """A DECODER for each number of an action, which says how outputs become that number.

    `output_range` is where the network's outputs usually lie. It is mapped onto the bounds of an
    amount, and a switch is on above its middle.
    """
    if actions["kind"] == "parts":
        return np.concatenate([make_decoders(part, output_range) for part in actions["parts"]])
    decoders = np.zeros(int(np.prod(actions["shape"])), DECODER)
    decoders["outputs"] = 1
    middle = np.zeros(len(decoders))
    reach = np.ones(len(decoders))
    if actions["kind"] == "choices":
        decoders["kind"] = CHOICE
        decoders["outputs"] = actions["n"]
        decoders["low"] = actions["start"]
    elif actions["kind"] == "switches":
        decoders["kind"] = SWITCH
    else:
        low, high = np.array(actions["low"]), np.array(actions["high"])
        decoders["kind"] = AMOUNT
        decoders["low"] = low
        decoders["high"] = high
        # Without a bound, outputs cover a range of 2 beside the other bound, or around zero.
        has_low = low > -FLOAT32_MAX
        has_high = high < FLOAT32_MAX
        low = np.where(has_low, low, np.where(has_high, high - 2, -1))
        high = np.where(has_high, high, low + 2)
        middle = (low + high) / 2
        reach = (high - low) / 2
    decoders["gain"] = reach * 2 / (output_range[1] - output_range[0])
    decoders["offset"] = middle - decoders["gain"] * sum(output_range) / 2
    return decoders


def unflatten(actions: Layout, action: np.ndarray) -> Any:
    """An action in the form that `step` takes, from a decoded float32 vector or a row for each."""
    if not actions["shape"] and actions["kind"] == "choices" and action.ndim == 1:
        return int(action[0])
    if actions["kind"] == "parts":
        ends = np.cumsum([math.prod(part["shape"]) for part in actions["parts"]])
        values = map(unflatten, actions["parts"], np.split(action, ends[:-1], axis=-1))
        return dict(zip(actions["keys"], values, strict=True)) if actions["keys"] else tuple(values)
    if actions.get("is_listed"):  # a plain game's, whose sums would overflow NumPy's small types
        return action.astype(bool if actions["kind"] == "switches" else float).tolist()
    if actions["kind"] == "amounts" and actions["dtype"] != "float32":
        action = action.astype(float).clip(actions["low"], actions["high"])
        action = action if actions["dtype"].startswith("float") else action.round()
    return action.astype(actions["dtype"]).reshape([*action.shape[:-1], *actions["shape"]])


EXPORTED = (flatten, numbers_in, unflatten, action_parts, count_outputs)
