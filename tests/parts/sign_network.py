"""A kind of network in one file, with the strategy that proposes it.

Each output is a weighted sum of the inputs' signs.
"""

from typing import NamedTuple

import numpy as np

from neuroevo.network.graph import Graph
from neuroevo.network.kinds import Kind
from neuroevo.search.registry import NetworkStrategy
from neuroevo.search.strategy import NO_INFO
from neuroevo_envs.jit import inline


class SignNetworks(NamedTuple):
    weights: np.ndarray  # (networks, inputs, outputs)
    samples: bool = False

    @property
    def kind(self):
        return "signs"

    @property
    def size(self):
        return len(self.weights)

    def select(self, members):
        return self._replace(weights=self.weights[np.asarray(members)])

    def new_memory(self):
        return (np.zeros(self.weights.shape[2]),)

    def extent(self, index):
        return 0, self.weights[index].size

    def expert_for(self, observation):
        return 0

    def graph(self, n_in, expert=0):
        outputs = self.weights.shape[2]
        sources, targets = np.indices((n_in, outputs)).reshape(2, -1)
        links = sources, n_in + targets, self.weights[0].ravel(), np.zeros(len(sources), bool)
        return Graph(n_in, outputs, *links, n_in + np.arange(outputs))

    def activity(self, memory):
        return memory[0]

    def to_arrays(self):
        return {"weights": self.weights[0]}

    def describe(self):
        return {"weights": self.weights[0].tolist()}


def read(stored, inputs, outputs):
    return SignNetworks(np.array(stored["weights"], float).reshape(1, inputs, outputs))


@inline
def reset_state(networks, index, memory):
    pass


@inline
def forward(networks, index, memory, observation, controls, outputs):
    for output in range(len(outputs)):
        total = 0.0
        for cell in range(len(observation)):
            total += networks.weights[index, cell, output] * np.sign(observation[cell])
        outputs[output] = memory[0][output] = total


def forward_signs(network, observation, inputs, state):
    return np.sign(observation) @ np.array(network["weights"]), state


SIGNS = Kind(read, reset_state, forward, [forward_signs])


class Guess(NetworkStrategy):
    def __init__(self, brief, settings):
        self.size = settings.population, brief.inputs, brief.outputs
        self.generation = 0

    @classmethod
    def for_task(cls, brief, settings):
        return cls(brief, settings)

    def ask(self):
        return SignNetworks(np.random.default_rng(self.generation).normal(size=self.size))

    def tell(self, fitness, info=NO_INFO):
        self.generation += 1

    def state(self):
        return {"generation": self.generation}

    def restore(self, state):
        self.generation = state["generation"]
