"""Leaves the caller's process as it was found."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def keeping_random_state() -> Iterator[None]:
    """Environments and libraries seed, and draw from, the global generators."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def limiting_threads(workers: int | None) -> Iterator[None]:
    """Holds the BLAS and OpenMP libraries that are loaded to `workers` threads."""
    if workers is None:
        yield
        return
    from threadpoolctl import ThreadpoolController

    controller = ThreadpoolController()
    # A lower limit, such as that of OMP_NUM_THREADS, stays.
    files = [one["filepath"] for one in controller.info() if one["num_threads"] > workers]
    with controller.select(filepath=files).limit(limits=workers):
        yield
