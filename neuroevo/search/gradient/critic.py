"""The critic of `ppo`: a network of its own that learns what each moment is worth."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuroevo.network.dense.network import DenseShape
from neuroevo.search.gradient.actor_critic import untrained_weights
from neuroevo.search.gradient.epochs import critic_outputs
from neuroevo.search.gradient.experience import Sights
from neuroevo.search.optimisers import Adam
from neuroevo.search.strategy import stored_array, stored_count

LEAST_HIDDEN = [64, 64]  # a small policy still needs a good critic
VALUE_MEMORY = 100  # generations over which the mean and the spread of values are averaged
LEAST_SPREAD = 1e-3  # of the mean, so that values which are all alike are not blown up


class Critic:
    """It has no memory, and reads the policy's instead.

    Its output is a standardised value, so that rewards may have any scale. When the standard
    changes, so does the last layer, and the values stay (PopArt: van Hasselt and others, 2016).
    """

    def __init__(self, policy: DenseShape, rng: np.random.Generator) -> None:
        hidden = max(LEAST_HIDDEN, policy.hidden, key=sum)
        self.shape = DenseShape.of(policy.inputs + policy.memory, hidden, 0, 1, padded=True)
        self.adam = Adam(untrained_weights(self.shape, [], rng))
        self._moments = np.zeros(2)  # the mean value, and the mean of its square
        self._updates = 0

    def values(self, sights: Sights) -> np.ndarray:
        """What it expects of each decision, in the units of rewards."""
        mean, spread = self._standard()
        return mean + spread * critic_outputs(self.shape, self.adam.weights, sights)

    def aim_at(self, values: np.ndarray) -> np.ndarray:
        """Adapts the standard to these values, and returns the outputs that stand for them."""
        old_mean, old_spread = self._standard()
        self._updates += 1
        moments = np.array([np.nanmean(values), np.nanmean(values * values)])
        self._moments += (moments - self._moments) / min(self._updates, VALUE_MEMORY)
        mean, spread = self._standard()
        if self.adam.steps and (last := self.shape.layers(self.adam.weights)[-1]).any():
            last *= old_spread / spread
            last[-1] += (old_mean - mean) / spread
        return (values - mean) / spread

    def state(self) -> dict[str, Any]:
        """All that a resumed run needs."""
        own = {"moments": self._moments.copy(), "updates": self._updates}
        return self.adam.state("weights") | own

    def restore(self, state: Mapping[str, Any]) -> None:
        """Takes a stored `state`. Raises ValueError or KeyError if it is not sound."""
        self.adam.restore(state, "weights")
        self._moments = stored_array(state, "moments", float, 2)
        self._updates = stored_count(state, "updates")

    def _standard(self) -> tuple[float, float]:
        mean, square = self._moments.tolist()
        spread = np.sqrt(max(square - mean * mean, 0))
        return mean, max(spread, LEAST_SPREAD * abs(mean))
