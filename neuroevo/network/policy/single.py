"""Runs networks from Python, one observation at a time."""

from typing import Any

import numpy as np

from neuroevo.network.controls import Controls, decode
from neuroevo.network.kinds import Networks, passes_of
from neuroevo.network.policy.masks import apply_mask
from neuroevo_envs.jit import bind, kernel

# `bind` replaces these with those of a kind of network.
forward: Any = None
reset_state: Any = None


def _decide(
    networks: Networks,
    index: int,
    memory: Any,
    controls: Controls,
    fresh: bool,
    observation: np.ndarray,
    outputs: np.ndarray,
    action: np.ndarray,
) -> None:
    if fresh:
        reset_state(networks, index, memory)
    forward(networks, index, memory, observation, controls, outputs)
    decode(controls.decoders, outputs, action)


@kernel
def allowed_action(decoders: np.ndarray, outputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The flat action that the outputs decode to, among those that the mask allows."""
    masked = np.empty(len(outputs))
    apply_mask(outputs, mask, masked)
    action = np.zeros(len(decoders), np.float32)
    decode(decoders, masked, action)
    return action


class Policy:
    """One network of a batch, with its memory, and the action that it holds between decisions."""

    def __init__(self, networks: Networks, controls: Controls, index: int = 0) -> None:
        self.networks = networks
        self.controls = controls
        self.index = index
        self.memory: Any = networks.new_memory()
        self.outputs = np.zeros(int(controls.decoders["outputs"].sum()))
        self.action = np.zeros(len(controls.decoders), np.float32)
        self.ticks = 0
        self._decide = bind(_decide, **passes_of(networks))

    def reset(self) -> None:
        self.ticks = 0

    def snapshot(self) -> tuple[Any, ...]:
        return self.ticks, *(array.copy() for array in (*self.memory, self.outputs, self.action))

    def rewind(self, snapshot: tuple[Any, ...]) -> None:
        self.ticks, *saved = snapshot
        for array, values in zip((*self.memory, self.outputs, self.action), saved, strict=True):
            array[:] = values

    def act(self, observation: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        """The flat action for this tick. `observation` must be float32 and of full length.
        `mask` has a value for each output, and holds between decisions too."""
        if self.ticks % self.controls.interval == 0:
            self._decide(
                self.networks,
                self.index,
                self.memory,
                self.controls,
                self.ticks == 0,
                observation,
                self.outputs,
                self.action,
            )
        if mask is not None:
            self.action = allowed_action(self.controls.decoders, self.outputs, mask)
        self.ticks += 1
        return self.action
