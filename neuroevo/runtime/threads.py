"""Counts the cores, and spreads a strategy's own compiled work over them."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")
SHARES = 4  # Work is always cut into so many, so that sums have the same order on any machine.
# Environment variables that keep a new process's OpenMP and BLAS libraries to one thread each.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "BLIS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


def count_cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_shares(work: Callable[[slice], Result], threads: int) -> list[Result]:
    """Calls `work` once for each of `SHARES` slices, which together cover any sequence.

    Args:
        work: a function of a slice. It has to release the GIL to gain from threads.
        threads: the most threads to use, counting the caller's.

    Returns:
        The result for each slice, in an order that does not depend on `threads`.
    """
    shares = [slice(first, None, SHARES) for first in range(SHARES)]
    each = math.ceil(SHARES / threads)
    own, *groups = [shares[first : first + each] for first in range(0, SHARES, each)]
    # `map` is lazy, so the work is done by the helper that calls `list`.
    futures = [_helpers().submit(list, map(work, group)) for group in groups]
    results = [work(share) for share in own]
    for future in futures:
        results += future.result()
    return results


def side_by_side(first: Callable[[], None], second: Callable[[], None], threads: int) -> None:
    """Makes both calls, and at once if there is more than one thread."""
    future = _helpers().submit(second) if threads > 1 else None
    first()
    if future:
        future.result()
    else:
        second()


@cache
def _helpers() -> ThreadPoolExecutor:
    """The threads that work beside the caller's. They are kept from one call to the next."""
    return ThreadPoolExecutor(SHARES - 1)


if hasattr(os, "register_at_fork"):  # A forked child has none of the helper threads.
    os.register_at_fork(after_in_child=_helpers.cache_clear)
