"""A policy whose whole step is one compiled call that allocates nothing.

numba takes microseconds to unpack a network's arrays at each call. Here they are unpacked once an
episode, into a block of memory whose address is then passed in their place.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from neuroevo.network.controls import Controls, decode
from neuroevo.network.kinds import Networks, passes_of
from neuroevo_envs.jit import bind, copy_into, inline, kernel

BLOCK_BYTES = 4096
# `bind` replaces this with the step of a kind of network.
step: Any = None


class Arguments(NamedTuple):
    networks: Networks
    member: int
    memory: Any
    controls: Controls
    observation: np.ndarray
    outputs: np.ndarray
    action: np.ndarray
    samples: np.ndarray  # (rows, inputs): gets every `stride`-th observation, round and round
    stride: int


class QuickPolicy:
    """It acts just as `Policy` does, for the network `member` of the batch."""

    def __init__(
        self, networks: Networks, controls: Controls, samples: np.ndarray, stride: int
    ) -> None:
        self.member = 0
        observation = np.zeros(samples.shape[1], np.float32)
        outputs = np.zeros(int(controls.decoders["outputs"].sum()))
        working = observation, outputs, np.zeros(len(controls.decoders), np.float32), samples
        # The block only borrows these arrays, which live as long as this object does.
        self.arguments = Arguments(networks, 0, networks.new_memory(), controls, *working, stride)
        self._block = np.zeros(BLOCK_BYTES // 8, np.int64)
        self._address = self._block.ctypes.data
        self._act = bind(_act, step=_step(numba.typeof(self.arguments), **passes_of(networks)))

    def start(self) -> Callable[[int], Any]:
        """For one episode. The result takes the tick, reads the observation, writes the action, and
        returns its first number as an integer."""
        _store(self._address, self.arguments._replace(member=self.member))
        return partial(self._act, self._address)


@intrinsic
def _write(_: Any, address: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        layout = arguments[1].type
        assert context.get_abi_sizeof(layout) <= BLOCK_BYTES
        builder.store(arguments[1], builder.inttoptr(arguments[0], layout.as_pointer()), align=8)

    return numba.void(address, value), generate


@intrinsic
def _read(_: Any, address: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        layout = context.get_value_type(signature.return_type)
        return builder.load(builder.inttoptr(arguments[0], layout.as_pointer()), align=8)

    return kind.instance_type(address, kind), generate


@kernel
def _store(address: int, arguments: Arguments) -> None:
    _write(address, arguments)


def _act(address: int, tick: int) -> int:
    return step(address, tick)


@cache
def _step(kind: Any, forward: Any, reset_state: Any) -> Any:
    @inline  # and so counts no references, which the block does not own
    def step(address: int, tick: int) -> int:
        own = _read(address, kind)
        if len(own.samples) and tick % own.stride == 0:
            copy_into(own.observation, own.samples[tick // own.stride % len(own.samples)])
        if tick == 0:
            reset_state(own.networks, own.member, own.memory)
        if tick % own.controls.interval == 0:
            forward(
                own.networks, own.member, own.memory, own.observation, own.controls, own.outputs
            )
            decode(own.controls.decoders, own.outputs, own.action)
        return int(own.action[0])

    return step
