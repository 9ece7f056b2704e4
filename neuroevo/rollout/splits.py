"""Splits many levels into those to train on, to choose the champion on, and to test it on."""

from typing import NamedTuple

import numpy as np

VALIDATED_SHARE = 0.2
FEWEST_HELD_OUT = 2  # of each kind, or there would be no standard error
# What a level has been to an agent and its forebears.
UNUSED, VALIDATED, TRAINED = range(3)


class Split(NamedTuple):
    """Each is an array of level numbers."""

    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray  # empty if no level is left that has played no part

    def uses(self) -> np.ndarray:
        """UNUSED, VALIDATED or TRAINED for each level."""
        uses = np.full(sum(map(len, self)), UNUSED, np.int8)
        uses[self.validation] = VALIDATED
        uses[self.training] = TRAINED
        return uses


def split_levels(
    order: np.ndarray, most_held_out: int, test_share: float, earlier_uses: np.ndarray
) -> Split:
    """Takes levels in `order`, but holds out none that was trained on while there are others.

    So a run that starts from an agent keeps the split of that agent's run.
    """
    uses = earlier_uses[order]
    validated = min(most_held_out, int(len(order) * VALIDATED_SHARE))
    tested = min(most_held_out, max(int(len(order) * test_share), FEWEST_HELD_OUT))
    test = order[uses == UNUSED][::-1][: tested if test_share else 0]
    rest = order[~np.isin(order, test)]
    unseen = np.concatenate([rest[earlier_uses[rest] == use] for use in (VALIDATED, UNUSED)])
    validation = (unseen if len(unseen) >= FEWEST_HELD_OUT else rest)[:validated]
    return Split(rest[~np.isin(rest, validation)], validation, np.sort(test))
