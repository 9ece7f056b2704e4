"""Tells a column that only orders the rows from a measurement by which they are sorted.

Where the rows of each class lie together, a counter or a clock gives the label away. So does a
measurement that decides the class, and only the spacing of their values tells the two apart.
"""

from enum import Enum, auto

import numpy as np

from neuroevo.classify.data.encoding import FAR_FROM_ZERO, as_numbers

FEWEST_ROWS = 10  # in fewer, any column may count up by chance
ORDERLY_SHARE = 0.95  # of the steps from row to row, since a few rows may have been moved
SHORT_RUN = 5  # rows of one class
STRAY_SHARE = 0.02  # short runs for each row, in a table that is still sorted by class
TIED_SHARE = 0.1  # of the steps; a counter may have the odd row twice
SIGNIFICANCE = 0.001
DOUBT = 0.1  # a p-value that proves nothing, but is reason enough to ask


class Role(Enum):
    FEATURE = auto()
    ORDER = auto()
    UNCLEAR = auto()


def role_of(column: np.ndarray, labels: np.ndarray) -> Role:
    """Judges a column of numbers or dates. `labels` numbers each row's class."""
    numbers = as_numbers(column)
    known = ~np.isnan(numbers)
    values = numbers[known]
    levels, uses = np.unique(values, return_counts=True)
    distinct = len(levels)
    if distinct < FEWEST_ROWS:
        return Role.FEATURE
    is_dated = column.dtype.kind == "M"
    is_whole = not is_dated and not (values % 1).any()
    is_unique = distinct >= ORDERLY_SHARE * len(values)
    is_sorted = _is_sorted(values)
    span = np.ptp(values) + 1
    if is_whole and is_unique and span <= distinct * (2 if is_sorted else 1 / ORDERLY_SHARE):
        return Role.ORDER
    # Random whole numbers that lie so close would have some ties, as birthdays do.
    expected_ties = distinct * np.log(2) / 2 / np.median(np.diff(levels))
    is_serial = is_whole and distinct == len(values) and np.exp(-expected_ties) < SIGNIFICANCE
    if not is_sorted and not is_serial:
        return Role.FEATURE
    order = np.argsort(values, kind="stable")
    classes = labels[known][order]
    if not _lie_together(classes):
        return Role.FEATURE
    is_clock = is_dated or abs(values.mean()) > FAR_FROM_ZERO * values.std()
    counts_batches = np.median(uses) > 1 and np.mean(uses == np.median(uses)) >= 1 - TIED_SHARE
    if is_serial or counts_batches or (is_clock and is_unique):
        return Role.ORDER
    if is_clock:  # the day of entry, or the day that decides the class
        return Role.UNCLEAR
    return _role_by_spacing(values[order], classes, is_whole)


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return max((steps > 0).sum(), (steps < 0).sum()) >= ORDERLY_SHARE * np.count_nonzero(steps)


def _run_lengths(classes: np.ndarray) -> np.ndarray:
    return np.diff(np.flatnonzero(np.diff(classes, prepend=-1, append=-1)))


def _lie_together(classes: np.ndarray) -> bool:
    """Whether the classes come in blocks, as a person enters them. A measurement's would mingle."""
    lengths = _run_lengths(classes)
    sizes = np.bincount(classes)[classes[lengths.cumsum() - 1]]
    return np.sum(lengths < np.minimum(SHORT_RUN, sizes)) <= STRAY_SHARE * len(classes)


def _role_by_spacing(values: np.ndarray, classes: np.ndarray, is_whole: bool) -> Role:
    """Measurements repeat, or bunch up and thin out. A counter keeps its pace within a class."""
    from scipy import stats

    blocks = np.split(values, _run_lengths(classes).cumsum()[:-1])
    steps = [np.diff(block) for block in blocks if len(block) >= SHORT_RUN]
    if not steps:
        return Role.FEATURE
    # In units of each block's own pace, and without the last bits that subtraction leaves.
    paces = [(one / (np.median(one) or 1)).round(6) for one in steps]
    pooled = np.concatenate(paces)
    if np.mean(pooled == 0) > TIED_SHARE:
        return Role.FEATURE
    thirds = [third for one in paces for third in np.array_split(one, 3)]
    one_pace = stats.kruskal(*thirds).pvalue if np.ptp(pooled) else 1
    if one_pace < SIGNIFICANCE:
        return Role.FEATURE
    # A sorted sample has exponential steps at best: many are very short, and some very long.
    middling = np.sum((pooled > 0.5) & (pooled < 2))
    by_chance = 2**-0.5 - 2**-2
    is_steady = stats.binom.sf(middling - 1, len(pooled), by_chance) < SIGNIFICANCE
    return Role.ORDER if is_steady or (is_whole and one_pace > DOUBT) else Role.UNCLEAR
