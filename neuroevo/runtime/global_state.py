"""State that a whole process shares: the global random generators, and libraries' threads."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


@contextmanager
def keeping_random_state() -> Iterator[None]:
    """Puts Python's and NumPy's global generators back as they were before the block.

    Environments and libraries seed them and draw from them, and the caller should not notice.
    """
    state = random_state()
    try:
        yield
    finally:
        set_random_state(state)


def random_state() -> tuple[Any, Any]:
    """The state of Python's and NumPy's global generators."""
    return random.getstate(), np.random.get_state()


def set_random_state(state: tuple[Any, Any]) -> None:
    """Puts the global generators back to a `random_state`."""
    random.setstate(state[0])
    np.random.set_state(state[1])


def seed_global_generators(seed: int) -> None:
    """Seeds the generators behind the functions of `random` and `np.random`."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def limiting_threads(workers: int | None) -> Iterator[None]:
    """Holds the loaded BLAS and OpenMP libraries to `workers` threads. None sets no limit."""
    if workers is None:
        yield
        return
    from threadpoolctl import ThreadpoolController

    controller = ThreadpoolController()
    # A lower limit, such as that of OMP_NUM_THREADS, stays.
    files = [one["filepath"] for one in controller.info() if one["num_threads"] > workers]
    with controller.select(filepath=files).limit(limits=workers):
        yield
