"""Evolves networks against a plain fitness function, with no environment and no run folder."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from neuroevo.network import Networks
from neuroevo.network.controls import Controls
from neuroevo.network.layouts import MAX_INPUTS, MAX_OUTPUTS, describe_actions, make_decoders
from neuroevo.network.policy import Policy
from neuroevo.rollout.scaling import UNSCALED
from neuroevo.search.loop import Budget, Observer, Scores, search, threshold_judge
from neuroevo.settings import Settings, merge, validate
from neuroevo.tasks import SIGNED_OUTPUTS, make_strategy, plain_options, with_neat_config
from neuroevo_envs.errors import require_number


class Network:
    """Call it with a vector of inputs to get a vector of outputs, mostly between −1 and 1. A
    recurrent one remembers earlier calls until `reset`."""

    def __init__(self, networks: Networks, controls: Controls, inputs: int) -> None:
        self._policy, self._inputs = Policy(networks, controls), inputs

    def __call__(self, inputs: ArrayLike) -> np.ndarray:
        values = np.array(inputs, np.float32)
        if values.shape != (self._inputs,):
            raise ValueError(f"The network takes {self._inputs} inputs, not shape {values.shape}.")
        self._policy.act(values)
        return self._policy.outputs.copy()

    def reset(self) -> None:
        self._policy.reset()


class Evolved(NamedTuple):
    network: Network
    fitness: float
    solved: bool
    generations: int
    evaluations: int


def evolve(
    fitness: Callable[[Network], float],
    inputs: int,
    outputs: int,
    *,
    observers: Sequence[Observer] = (),
    **options: Any,
) -> Evolved:
    """Find a network with a high `fitness(network)`.

    `options` are settings, such as `algorithm`, `population`, `generations`, `time`, `seed`, or the
    `threshold` at which to stop.
    """
    require_number("inputs", inputs, 1, MAX_INPUTS)
    require_number("outputs", outputs, 1, MAX_OUTPUTS)
    chosen = merge(plain_options(options))
    settings, neat_config = with_neat_config(validate(Settings, chosen), chosen, inputs, outputs)
    strategy, _ = make_strategy(settings, inputs, outputs, True, neat_config)
    actions = describe_actions(spaces.Box(-1, 1, (outputs,)))
    controls = Controls(*UNSCALED, make_decoders(actions, SIGNED_OUTPUTS), 1)

    def evaluate(networks: Networks, generation: int) -> Scores:
        each = (
            Network(networks.select([index]), controls, inputs) for index in range(networks.size)
        )
        return Scores(np.array([float(fitness(network)) for network in each]))

    budget = Budget(settings.generations, settings.time, settings.keep_going)
    judge = threshold_judge(settings.threshold)
    progress = search(strategy, evaluate, budget, judge=judge, observers=observers)
    assert progress.champion
    best = Network(progress.champion.candidate, controls, inputs)
    return Evolved(
        best, progress.champion.fitness, progress.solved, progress.generation, progress.evaluations
    )
