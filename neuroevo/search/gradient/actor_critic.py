"""What the gradient learners share: a policy that acts by chance, and whose weights Adam moves."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from neuroevo.network.controls import AMOUNT
from neuroevo.network.dense.network import DenseNetworks, DenseShape
from neuroevo.runtime.threads import count_cores
from neuroevo.search.layers import shape_for, weights_of
from neuroevo.search.optimisers import Adam
from neuroevo.search.registry import LAYER_SETTINGS, Brief, Need, NetworkStrategy
from neuroevo_envs.errors import InputError

ACTIVE_INPUTS = 40  # of a large observation, about so many are not zero
COPIES = 16  # of the weights that are in memory at once, at most
FIRST_LOG_DEVIATION = -0.5  # of amounts, whose bounds are at outputs of -1 and 1


class ActorCritic(NetworkStrategy):
    """A learner with one dense policy.

    Adam's vector has the network's weights, and then the logarithm of each amount's deviation.

    Args:
        extra_outputs: that the network has beside those of its actions, such as a critic's.
    """

    need = Need.TRAJECTORIES
    reads = (*LAYER_SETTINGS, "es.first_outputs")
    defaults: ClassVar[Mapping[str, Any]] = {"es": {"hidden": [64, 64]}}

    def __init__(self, brief: Brief, settings: Any, extra_outputs: int = 0) -> None:
        if not len(brief.decoders):
            raise InputError(
                f"{settings.algorithm} learns from the reward of each step, so it needs an "
                "environment. Use neat, es, ars or cma."
            )
        self._brief = brief
        self._threads = settings.workers or count_cores()
        self._amounts = int(np.count_nonzero(brief.decoders["kind"] == AMOUNT))
        wider = brief._replace(outputs=brief.outputs + extra_outputs)
        self._shape = shape = shape_for(wider, settings.es, COPIES, padded=True)
        if brief.start:
            start = weights_of(brief.start, shape._replace(outputs=brief.outputs))
        else:
            biases = settings.es.first_outputs[: brief.outputs]
            start = untrained_weights(shape, biases, np.random.default_rng(settings.seed))
        log_deviations = np.full(self._amounts, FIRST_LOG_DEVIATION)
        self._adam = Adam(np.append(start, log_deviations), self._threads)

    @classmethod
    def for_task(cls, brief: Brief, settings: Any) -> Self:
        return cls(brief, settings)

    @classmethod
    def stand_in(cls, brief: Brief, settings: Any) -> Self:
        return cls(brief, settings)

    @property
    def _log_deviations(self) -> np.ndarray:
        return self._adam.weights[self._shape.size :]

    def _as_candidate(self, weights: np.ndarray) -> DenseNetworks:
        """The policy with these weights, as a batch of one."""
        no_switches = np.zeros(0, np.int64)
        only_expert = np.zeros((1, 1), np.int64)
        shape = self._shape._replace(outputs=self._brief.outputs)
        return DenseNetworks(weights[None, : shape.size], only_expert, no_switches, shape)


def untrained_weights(
    shape: DenseShape, biases: list[float], rng: np.random.Generator
) -> np.ndarray:
    """Weights with which each layer keeps the spread of its inputs, each memory unit keeps its own
    value, and all actions start about as likely."""
    weights = np.zeros(shape.size)
    *hidden, last = shape.layers(weights)
    for number, layer in enumerate(hidden):
        count = len(layer) - 1 if number else shape.inputs
        spread = 1.5 * count**-0.5 if number else min(count, ACTIVE_INPUTS) ** -0.5
        layer[:count] = rng.normal(0, spread, layer[:count].shape)
    if shape.memory:
        np.fill_diagonal(hidden[0][shape.inputs : -1], 1.0)
    last[-1, : len(biases)] = biases
    return weights
