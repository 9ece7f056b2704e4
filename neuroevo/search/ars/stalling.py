"""Tells when a search has stopped gaining."""

from collections.abc import Sequence

import numpy as np

REAL_GAIN = 0.02  # of all that an attempt has gained; less is a stall


def has_stalled(levels: Sequence[float], patience: int, noisy_patience: int) -> bool:
    """Compares a span of generations' mean scores with the one before. Where their noise leaves
    room for a real gain, it waits until a span is `noisy_patience` long. Spans grow with the
    search's age, so a task that is only slow is left alone in the end."""
    span = max(patience, len(levels) // 3)
    if not patience or len(levels) < 2 * span or len(levels) % patience:
        return False
    before, after = np.array(levels[-2 * span :]).reshape(2, span)
    with np.errstate(over="ignore", invalid="ignore"):
        doubt = 2 * np.sqrt((before.var() + after.var()) / span)
        gain = after.mean() - before.mean() + doubt * (span < noisy_patience)
        return bool(gain <= REAL_GAIN * (after.mean() - levels[0]))
