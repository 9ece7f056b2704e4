"""Compiles neat-python genomes, by way of the networks that neat-python itself builds from them."""

from collections.abc import Iterable
from typing import Any

import neat
import numpy as np

from neuroevo.network.activations import (
    ACTIVATIONS,
    AGGREGATIONS,
    IDENTITY,
    NEVER_NEGATIVE,
    SQUASH,
    SUM,
)
from neuroevo.network.sparse.network import LINK, NODE, SparseNetworks, join
from neuroevo_envs.errors import InputError

# The keys are the functions themselves, so that a user's own is refused even under a built-in name.
_ACTIVATIONS = {
    getattr(neat.activations, f"{name}_activation"): number
    for number, name in enumerate(ACTIVATIONS[:SQUASH])
}
_AGGREGATIONS = {
    getattr(neat.aggregations, f"{name}_aggregation"): number
    for number, name in enumerate(AGGREGATIONS)
}


def compile_genomes(genomes: Iterable[Any], config: Any) -> SparseNetworks:
    """The network of each neat-python genome, as one batch of sparse networks."""
    return join([_compile(_network_of(genome, config), genome) for genome in genomes])


def _network_of(genome: Any, config: Any) -> Any:
    own = config.genome_config
    kind = neat.nn.FeedForwardNetwork if own.feed_forward else neat.nn.RecurrentNetwork
    if not genome.nodes:  # as one is before `configure_new`
        return kind(own.input_keys, own.output_keys, [])
    if not genome.nodes.keys() >= set(own.output_keys):
        raise InputError(f"The genome lacks some of the config's {own.num_outputs} outputs.")
    return kind.create(genome, config)


def is_network(value: Any) -> bool:
    """Whether it is one of neat-python's two usual networks, as opposed to a genome."""
    return isinstance(value, neat.nn.FeedForwardNetwork | neat.nn.RecurrentNetwork)


def compile_network(network: Any) -> SparseNetworks:
    """Such a network as a batch of one."""
    return join([_compile(network)])


def output_range(config: Any) -> tuple[float, float]:
    """The range in which the outputs of a config's networks usually lie.

    It is 0 to 1 for an activation that is never negative, such as a sigmoid. A button then counts
    as pressed above a half.
    """
    genome = config.genome_config
    drawn = genome.activation_default.lower() in ("none", "random")
    first = genome.activation_options if drawn else [genome.activation_default]
    return (0.0, 1.0) if NEVER_NEGATIVE.issuperset(first) else (-1.0, 1.0)


def _compile(network: Any, genome: Any = None) -> tuple[np.ndarray, ...]:
    """One network's (inputs, nodes, links, outputs), without the nodes that reach no output."""
    recurrent = isinstance(network, neat.nn.RecurrentNetwork)
    steps = {step[0]: step for step in network.node_evals}
    needed = set()
    pending = list(network.output_nodes)
    while pending:
        if (key := pending.pop()) not in needed:
            needed.add(key)
            pending += [source for source, _ in steps[key][-1]] if key in steps else []
    evaluated = [key for key in steps if key in needed]
    silent = sorted(key for key in needed if key >= 0 and key not in steps)  # these stay at zero
    inputs = sorted(key for key in needed if key < 0)
    slots = {key: slot for slot, key in enumerate(silent + evaluated + inputs)}
    nodes = [(0.0, 0.0, 0, IDENTITY, SUM)] * len(silent)
    links = []
    for key in evaluated:
        _, activation, aggregation, bias, response, sources = steps[key]
        for kind, function, known in (
            ("activation", activation, _ACTIVATIONS),
            ("aggregation", aggregation, _AGGREGATIONS),
        ):
            if function not in known:
                name = getattr(genome.nodes[key], kind) if genome else function.__name__
                raise InputError(
                    f"The custom {kind} '{name}' cannot be compiled. Use one of neat-python's own."
                )
        nodes.append(
            (bias, response, len(sources), _ACTIVATIONS[activation], _AGGREGATIONS[aggregation])
        )
        links += [(weight, slots[source], recurrent and source >= 0) for source, weight in sources]
    return (
        -1 - np.array(inputs, np.int64),  # neat-python numbers its inputs -1, -2 and so on
        np.array(nodes, NODE),
        np.array(links, LINK),
        np.array([slots[key] for key in network.output_nodes]),
    )
