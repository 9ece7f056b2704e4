"""Checks the layouts of a stored agent, before compiled code relies on their sizes."""

import math
from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, FiniteFloat, TypeAdapter
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from neuroevo.network.policy.spaces import MAX_INPUTS, MAX_OUTPUTS, Layout, count_outputs

_Count = Annotated[int, Field(gt=0, le=MAX_INPUTS)]
_Start = Annotated[int, Field(ge=-(2**24), le=2**24)]  # float32 holds these exactly


class _ObservedPart(TypedDict):
    path: list[str | int]
    kind: Literal["choices", "image", "values"]
    size: _Count
    n: NotRequired[list[_Count]]
    start: NotRequired[list[int]]
    axes: NotRequired[list[int]]
    blocks: NotRequired[list[_Count]]
    keys: NotRequired[list[str | int]]


class _Actions(TypedDict):
    kind: Literal["choices", "switches", "amounts", "parts"]
    shape: Annotated[list[_Count], Field(max_length=32)]
    dtype: Annotated[str, Field(pattern="^(bool|object|u?int(8|16|32|64)|float(16|32|64))$")]
    n: NotRequired[list[_Count]]
    start: NotRequired[list[_Start]]
    low: NotRequired[list[FiniteFloat]]
    high: NotRequired[list[FiniteFloat]]
    is_listed: NotRequired[bool]
    parts: NotRequired[list["_Actions"]]
    keys: NotRequired[list[str | int] | None]


def check_layouts(observations: Any, actions: Any) -> tuple[list[Layout], Layout]:
    """The stored layouts, checked and without unknown keys. Raises ValueError or KeyError."""
    observations, actions = _adapter().validate_python((observations, actions))
    if not _adds_up(actions):
        raise ValueError("its action layout does not add up")
    if not 0 < sum(part["size"] for part in observations) <= MAX_INPUTS:
        raise ValueError("its observation layout has an impossible size")
    if count_outputs(actions) > MAX_OUTPUTS:
        raise ValueError("it has too many outputs")
    return observations, actions


def _adds_up(actions: Layout) -> bool:
    """Whether the lists in an action's layout have the lengths that its shape calls for."""
    numbers = math.prod(actions["shape"])
    if actions["kind"] == "parts":
        parts = actions["parts"]
        return (
            all(map(_adds_up, parts))
            and len(actions["keys"] or parts) == len(parts)
            and numbers == sum(math.prod(part["shape"]) for part in parts)
        )
    lists = {"choices": ("n", "start"), "amounts": ("low", "high")}.get(actions["kind"], ())
    return numbers <= MAX_OUTPUTS and all(len(actions[name]) == numbers for name in lists)


@cache
def _adapter() -> TypeAdapter[Any]:
    return TypeAdapter(tuple[list[_ObservedPart], _Actions])
