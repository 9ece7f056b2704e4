"""Runs networks from Python: one alone, or one for each lane of a crowd or a vector environment."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.controls import Controls, decode, readable
from neuroevo.network.kinds import Passes, passes_of
from neuroevo.network.policy.masks import FREE, apply_mask
from neuroevo.network.policy.prepared_call import PreparedCall
from neuroevo.network.policy.sampling import add_noise, seed_noise, spread_amounts
from neuroevo_envs.jit import bind, copy_into, inline, kernel

# Of large observations, only some are counted into the sums: about so many values a step.
COUNTED_VALUES = 32
NO_SPREAD = np.zeros(0, np.float32)

# `bind` replaces this with the decision of a kind of network.
decide: Any = None


class _Lanes(NamedTuple):
    """All that a compiled decision reads and writes. From `members` on, each has a row a lane."""

    networks: Any
    memory: Any  # in which the lanes' networks work by turns
    controls: Controls
    input_sums: np.ndarray
    counting_stride: int  # in ticks; 0 if inputs are not counted
    masked_outputs: np.ndarray
    log_deviations: np.ndarray
    rng: np.ndarray
    members: np.ndarray
    seeds: np.ndarray
    playing: np.ndarray
    remembered: np.ndarray  # empty for a single lane, whose network keeps `memory` to itself
    observations: np.ndarray
    masks: np.ndarray
    outputs: np.ndarray
    actions: np.ndarray


class Policy:
    """Networks in play, each with its memory and the action that it holds between decisions.

    Attributes:
        members: int64 (lanes,): the network that plays each lane.
        seeds: int64 (lanes,): of each lane's episode. They fix the luck of networks that sample.
        playing: bool (lanes,): a lane that is set to false keeps its last outputs.
        observations, masks, outputs, actions: a row for each lane. A mask has a value for each
            output, and an action is flat.
        input_sums: float64 (3, inputs): the sums of the powers 0, 1 and 2 of the scaled inputs.
    """

    def __init__(
        self,
        networks: Any,
        controls: Controls,
        inputs: int,
        members: Sequence[int] | np.ndarray = (0,),
        *,
        counting_stride: int = 0,
        passes: Passes | None = None,
        log_deviations: np.ndarray = NO_SPREAD,
    ) -> None:
        """Inputs are counted into `input_sums` at every `counting_stride`-th tick, if it is given.

        `passes` are needed only for networks of no listed kind, such as an `Actor`. With
        `log_deviations`, networks that sample draw their amounts too.
        """
        lanes = len(members)
        outputs = int(controls.decoders["outputs"].sum())
        self.networks = networks
        self.memory = networks.new_memory()
        self.members = np.array(members, np.int64)
        self.seeds = np.zeros(lanes, np.int64)
        self.playing = np.ones(lanes, bool)
        self.observations = np.zeros((lanes, inputs), np.float32)
        self.masks = np.full((lanes, outputs), FREE, np.int8)
        self.outputs = np.zeros((lanes, outputs))
        self.actions = np.zeros((lanes, len(controls.decoders)), np.float32)
        self.input_sums = np.zeros((3, inputs if counting_stride else 0))
        self.ticks = 0
        state = self.memory[0]
        self._passes = passes or passes_of(networks)
        self._lanes = _Lanes(
            networks=networks,
            memory=self.memory,
            controls=controls,
            input_sums=self.input_sums,
            counting_stride=counting_stride,
            masked_outputs=np.zeros(outputs),
            log_deviations=log_deviations,
            rng=np.zeros(1, np.uint64),
            members=self.members,
            seeds=self.seeds,
            playing=self.playing,
            remembered=np.zeros((lanes if lanes > 1 else 0, len(state)), state.dtype),
            observations=self.observations,
            masks=self.masks,
            outputs=self.outputs,
            actions=self.actions,
        )
        self._decide = bind(_decide, decide=_decision(self._passes))

    @property
    def action(self) -> np.ndarray:
        """The flat action of the first lane."""
        return self.actions[0]

    def reset(self, seed: int = 0) -> None:
        """Starts the episode with this seed in every lane."""
        self.seeds[:] = seed
        self.ticks = 0

    def act(self, observations: np.ndarray, masks: np.ndarray | None = None) -> np.ndarray:
        """Takes one tick's flat observations, and returns the first lane's action.

        Masks are obeyed between decisions too.
        """
        self.observations[:] = observations
        if masks is not None:
            self.masks[:] = masks
        self._decide(self._lanes, self.ticks, masks is not None)
        self.ticks += 1
        return self.actions[0]

    def prepared(self) -> PreparedCall:
        """A faster `act`, for a loop that writes `observations` and `masks` and counts ticks.

        Its `call(tick, is_masked)` returns the first number of the action, as an integer.
        """
        return PreparedCall(_decision(self._passes), self._lanes)

    def snapshot(self) -> tuple[Any, ...]:
        """A copy of all that changes in play, for `rewind`."""
        return self.ticks, *(array.copy() for array in self._changing())

    def rewind(self, snapshot: tuple[Any, ...]) -> None:
        """Goes back to the moment of a `snapshot`."""
        self.ticks, *saved = snapshot
        for array, values in zip(self._changing(), saved, strict=True):
            array[:] = values

    def _changing(self) -> tuple[np.ndarray, ...]:
        return *self.memory, self._lanes.remembered, self.outputs, self.actions


def counting_stride(inputs: int) -> int:
    """The ticks between observations that are counted, so that counting costs little."""
    return 1 + inputs // COUNTED_VALUES


@kernel
def allowed_action(decoders: np.ndarray, outputs: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The flat action that the outputs decode to, among those that the mask allows."""
    masked = np.empty(len(outputs))
    apply_mask(outputs, mask, masked)
    action = np.zeros(len(decoders), np.float32)
    decode(decoders, masked, action)
    return action


def _decide(lanes: _Lanes, tick: int, is_masked: bool) -> None:
    decide(lanes, tick, is_masked)


@cache
def _decision(passes: Passes) -> Any:
    forward = passes.forward
    reset_state = passes.reset_state

    @inline
    def decide(lanes: _Lanes, tick: int, is_masked: bool) -> int:
        networks = lanes.networks
        memory = lanes.memory
        controls = lanes.controls
        take_turns = len(lanes.remembered) > 0
        for lane in range(len(lanes.members)):
            member = lanes.members[lane]
            observation = lanes.observations[lane]
            outputs = lanes.outputs[lane]
            if lanes.playing[lane] and lanes.counting_stride and tick % lanes.counting_stride == 0:
                _count_inputs(observation, controls, lanes.input_sums)
            if lanes.playing[lane] and tick % controls.interval == 0:
                if tick == 0 or take_turns:
                    reset_state(networks, member, memory)
                if tick > 0 and take_turns:
                    copy_into(lanes.remembered[lane], memory[0])
                forward(networks, member, memory, observation, controls, outputs)
                if take_turns:
                    copy_into(memory[0], lanes.remembered[lane])
                if networks.samples:
                    seed_noise(lanes.rng, lanes.seeds[lane], tick)
                    add_noise(controls.decoders, outputs, lanes.rng)
                    if len(lanes.log_deviations):
                        spread_amounts(controls.decoders, outputs, lanes.log_deviations, lanes.rng)
            if is_masked:
                apply_mask(outputs, lanes.masks[lane], lanes.masked_outputs)
                outputs = lanes.masked_outputs
            decode(controls.decoders, outputs, lanes.actions[lane])
        return int(lanes.actions[0, 0])

    return decide


@inline
def _count_inputs(observation: np.ndarray, controls: Controls, sums: np.ndarray) -> None:
    for cell in range(len(observation)):
        value = observation[cell]
        if len(controls.shift):
            value = (value - controls.shift[cell]) * controls.scale[cell]
        reading = np.float64(readable(value))
        sums[0, cell] += 1
        sums[1, cell] += reading
        sums[2, cell] += reading * reading
