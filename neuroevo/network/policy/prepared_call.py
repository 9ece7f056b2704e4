"""A call of compiled code whose arrays are unpacked once, and not at every call.

numba takes microseconds to unpack a network's arrays, which is as long as a step of CartPole. Here
the unpacked arrays are kept in a block of memory, whose address is passed in their place.
Without that, training on single instances of `CartPole-v1` takes 60% longer.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from neuroevo_envs.jit import bind, inline, kernel

BLOCK_BYTES = 4096
DIGEST_PRIME = 2**63 - 25  # no kernel that reaches `hashlib` could be cached

# `bind` replaces this with a function that reads the block, and calls the prepared one.
unpack_and_call: Any = None

# By the digests that `_store` gives. `numba.typeof` takes a millisecond, which each job would pay.
_types: dict[int, Any] = {}


class PreparedCall:
    """`call(a, b)` is `function(arguments, a, b)`, for an `@inline` function and two numbers.

    The block only borrows the arrays, so keep this object for as long as `call` is in use.
    """

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._arguments = arguments
        self._block = np.zeros(BLOCK_BYTES // 8, np.int64)
        address = self._block.ctypes.data
        digest = _store(address, arguments)
        if digest not in _types:
            _types[digest] = numba.typeof(arguments)
        unpacking = _unpacking(function, _types[digest])
        self.call = partial(bind(_call, unpack_and_call=unpacking), address)


@intrinsic
def _write(_: Any, address: Any, value: Any) -> Any:
    """Stores the value, and returns a digest of its type."""
    digest = int.from_bytes(str(value).encode()) % DIGEST_PRIME

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        layout = arguments[1].type
        assert context.get_abi_sizeof(layout) <= BLOCK_BYTES
        builder.store(arguments[1], builder.inttoptr(arguments[0], layout.as_pointer()), align=8)
        return context.get_constant(numba.int64, digest)

    return numba.int64(address, value), generate


@intrinsic
def _read(_: Any, address: Any, numba_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        layout = context.get_value_type(signature.return_type)
        return builder.load(builder.inttoptr(arguments[0], layout.as_pointer()), align=8)

    return numba_type.instance_type(address, numba_type), generate


@kernel
def _store(address: int, arguments: tuple[Any, ...]) -> int:
    return _write(address, arguments)


def _call(address: int, first: Any, second: Any) -> Any:
    return unpack_and_call(address, first, second)


@cache
def _unpacking(function: Callable[..., Any], numba_type: Any) -> Any:
    @inline  # Inline code counts no references, and the block owns none.
    def unpack_and_call(address: int, first: Any, second: Any) -> Any:
        return function(_read(address, numba_type), first, second)

    return unpack_and_call
