"""Gives neat-python a generator of its own.

It draws from Python's global one. So may any other thread at the same moment, and Dask's does.
"""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from neat import attributes, genes, genome, reproduction

# Where the modules that breed keep `random` itself, or a function of it.
_BORROWED = [
    (module, name, value)
    for module in (attributes, genes, genome, reproduction)
    for name, value in vars(module).items()
    if value is random or isinstance(getattr(value, "__self__", None), random.Random)
]
_one_run_at_a_time = threading.Lock()


@contextmanager
def drawing_from(generator: random.Random) -> Iterator[None]:
    with _one_run_at_a_time:
        try:
            for module, name, value in _BORROWED:
                own = generator if value is random else getattr(generator, value.__name__)
                setattr(module, name, own)
            yield
        finally:
            for module, name, value in _BORROWED:
                setattr(module, name, value)
