"""Sums up what players observe, for strategies that standardise their inputs by it."""

import numpy as np

from neuroevo.network.controls import Controls
from neuroevo.rollout.jobs import OUTCOME

SAMPLED_VALUES = 32  # a step, on average: of larger observations only some are counted


def stride_for(inputs: int) -> int:
    """In steps."""
    return 1 + inputs // SAMPLED_VALUES


class InputSums:
    def __init__(self, controls: Controls, inputs: int) -> None:
        self._controls = controls
        self.total = np.zeros((3, inputs))  # of the powers 0, 1 and 2

    def add(self, observations: np.ndarray) -> None:
        inputs = self._controls.inputs(observations).astype(float)
        self.total[0] += len(inputs)
        self.total[1] += inputs.sum(axis=0)
        self.total[2] += (inputs * inputs).sum(axis=0)


def detailed_outcome(inputs: int) -> np.dtype:
    return np.dtype([*OUTCOME.descr, ("first_reward", "f8"), ("input_sums", "f8", (3, inputs))])
