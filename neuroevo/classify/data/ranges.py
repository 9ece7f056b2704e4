"""The range from black to white of pictures that are not plain bytes. A whole set shares one."""

import math

import numpy as np

Range = tuple[float, float]  # for whole numbers, the second is one past white
WHOLE = "whole"
FLOAT = "float"
FULL_RANGES: dict[str, Range] = {WHOLE: (0, 2**16), FLOAT: (0, 256)}
LEAST_USED = 0.25  # of a usual range; pictures that use less of it are stretched


def kind_of(values: np.ndarray) -> str:
    return FLOAT if values.dtype.kind == "f" else WHOLE


def choose_range(kind: str, low: float, high: float) -> Range:
    """The usual range that the values fill, such as 0 to 1 or ten bits, or else their own."""
    if kind == FLOAT:
        usual = 1 if high <= 1 else 256
        own = (low, high)
    else:
        usual = 2 ** math.ceil(math.log2(max(high, 1) + 1))
        own = (low, high + 1)
    fills = 0 <= low <= high <= usual and high - low >= LEAST_USED * usual
    return (
        (0, usual) if fills or (low == high and low >= 0) else (own[0], max(own[1], own[0] + 1e-30))
    )


def to_bytes(values: np.ndarray, within: Range) -> np.ndarray:
    shares = (np.nan_to_num(values.astype(float), nan=within[0]) - within[0]) / (
        within[1] - within[0]
    )
    return np.floor(shares.clip(0, 1) * 256).clip(0, 255).astype(np.uint8)
