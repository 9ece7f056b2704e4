"""What the kinds of network have in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = scores.astype(float) - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def stored_floats(stored: Mapping[str, Any], name: str, *shape: int | None) -> np.ndarray:
    """A stored float32 array of finite numbers. None in `shape` is any length but zero."""
    array = stored[name]
    if not isinstance(array, np.ndarray) or array.dtype != np.float32 or array.ndim != len(shape):
        raise ValueError(f"'{name}' has the wrong type")
    if any(
        found != (found or 1 if wanted is None else wanted)
        for found, wanted in zip(array.shape, shape, strict=True)
    ):
        raise ValueError(f"'{name}' has the wrong size")
    if not np.isfinite(array).all():
        raise ValueError(f"'{name}' holds something that is not a number")
    return np.ascontiguousarray(array)
