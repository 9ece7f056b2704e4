"""Working arrays for one thread."""

from typing import Any

import numpy as np

CACHE_LINE_BYTES = 128  # processors fetch lines of 64 in pairs


def scratch(length: int, dtype: Any = float, fill: int = 0) -> np.ndarray:
    """An array that shares no cache line with any other. NumPy packs small arrays side by side, and
    two threads that write to one line at every tick keep taking it from each other."""
    margin = -(-CACHE_LINE_BYTES // np.dtype(dtype).itemsize)
    array = np.zeros(length + 2 * margin, dtype)[margin : margin + length]
    if fill:
        array[:] = fill
    return array
