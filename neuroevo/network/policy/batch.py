"""Runs many networks at once, each on an observation of its own."""

from typing import Any

import numpy as np

from neuroevo.network.controls import Controls, decode
from neuroevo.network.kinds import Networks, passes_of
from neuroevo.network.policy.single import allowed_action
from neuroevo_envs.jit import bind, copy_into

# `bind` replaces these with those of a kind of network.
forward: Any = None
reset_state: Any = None


def _decide_all(
    networks: Networks,
    members: np.ndarray,
    memory: Any,
    controls: Controls,
    tick: int,
    playing: np.ndarray,
    observations: np.ndarray,
    states: np.ndarray,
    outputs: np.ndarray,
    actions: np.ndarray,
) -> None:
    for lane in range(len(members)):
        if playing[lane] and tick % controls.interval == 0:
            reset_state(networks, members[lane], memory)
            if tick:
                copy_into(states[lane], memory[0])
            forward(networks, members[lane], memory, observations[lane], controls, outputs[lane])
            copy_into(memory[0], states[lane])
        decode(controls.decoders, outputs[lane], actions[lane])


class BatchPolicy:
    """Each lane plays one episode, with one of the `members`."""

    def __init__(self, networks: Networks, members: np.ndarray, controls: Controls) -> None:
        memory = networks.new_memory()
        lanes = len(members)
        self._constants = (networks, members, memory, controls)
        self._tick = 0
        self._states = np.zeros((lanes, len(memory[0])), memory[0].dtype)
        self._outputs = np.zeros((lanes, int(controls.decoders["outputs"].sum())))
        self._actions = np.zeros((lanes, len(controls.decoders)), np.float32)
        self._decoders = controls.decoders
        self._decide = bind(_decide_all, **passes_of(networks))

    def snapshot(self) -> tuple[Any, ...]:
        return self._tick, self._states.copy(), self._outputs.copy()

    def rewind(self, snapshot: tuple[Any, ...]) -> None:
        self._tick, self._states[:], self._outputs[:] = snapshot

    def act(
        self, observations: np.ndarray, playing: np.ndarray, masks: np.ndarray | None = None
    ) -> np.ndarray:
        """A flat action for each lane. One that is not `playing` keeps its last outputs."""
        working = self._states, self._outputs, self._actions
        self._decide(*self._constants, self._tick, playing, observations, *working)
        if masks is not None:
            for lane, mask in enumerate(masks):
                self._actions[lane] = allowed_action(self._decoders, self._outputs[lane], mask)
        self._tick += 1
        return self._actions
