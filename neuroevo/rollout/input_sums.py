"""Sums up what players observe, for strategies that standardise their inputs by it."""

import numpy as np

from neuroevo.network.controls import Controls
from neuroevo.rollout.jobs import OUTCOME

SAMPLED_VALUES = 32  # a step, on average: of larger observations only some are counted
MOST_WAITING = 1024


class InputSums:
    def __init__(self, controls: Controls, inputs: int) -> None:
        self.stride = 1 + inputs // SAMPLED_VALUES  # in steps
        self._controls, self._sums = controls, np.zeros((3, inputs))
        self._waiting: list[np.ndarray] = []

    def add(self, observation: np.ndarray) -> None:
        self._waiting.append(observation)
        if len(self._waiting) == MOST_WAITING:
            self.total()

    def add_rows(self, observations: np.ndarray) -> None:
        inputs = self._controls.inputs(observations).astype(float)
        self._sums[0] += len(inputs)
        self._sums[1] += inputs.sum(axis=0)
        self._sums[2] += (inputs * inputs).sum(axis=0)

    def total(self) -> np.ndarray:
        """float64 (3, inputs): of the powers 0, 1 and 2."""
        if self._waiting:
            self.add_rows(np.array(self._waiting))
            self._waiting = []
        return self._sums


def detailed_outcome(inputs: int) -> np.dtype:
    return np.dtype([*OUTCOME.descr, ("first_reward", "f8"), ("input_sums", "f8", (3, inputs))])
