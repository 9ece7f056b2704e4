"""Compiles genomes into networks. Genes that reach no output are left out."""

import numpy as np

from neuroevo.network.functions import RAMP, SQUASH, SUM
from neuroevo.network.sparse import LINK, NODE, START, SparseNetworks
from neuroevo.search.neat.genomes import (
    Genomes,
    Ports,
    first_link_to,
    is_reflex,
    source_of,
    target_of,
)
from neuroevo_envs.jit import inline, kernel

UNSEEN, OPEN = -1, -2
# By a gene's position. `slot` and `cursor` count only where a node's first link is.
WORK = np.dtype(
    [("slot", "i8"), ("cursor", "i8"), ("feeder", "i8"), ("order", "i8"), ("stack", "i8")]
)


def to_networks(genomes: Genomes, ports: Ports) -> SparseNetworks:
    genes, count = len(genomes.genes), genomes.size
    networks = SparseNetworks(
        starts=np.zeros(count + 1, START),
        inputs=np.empty(genes, np.uint32),
        nodes=np.empty(genes + count * ports.outputs, NODE),
        links=np.empty(genes, LINK),
        outputs=np.empty((count, ports.outputs), np.uint32),
    )
    work = np.empty(genomes.lengths().max(), WORK)
    _compile(genomes, ports, networks, work, np.full(ports.inputs, UNSEEN))
    inputs, nodes, links = networks.starts[-1].item()
    return networks._replace(
        inputs=networks.inputs[:inputs], nodes=networks.nodes[:nodes], links=networks.links[:links]
    )


@kernel
def _compile(
    genomes: Genomes,
    ports: Ports,
    networks: SparseNetworks,
    work: np.ndarray,
    input_slots: np.ndarray,
) -> None:
    for index in range(len(genomes.starts) - 1):
        genes = genomes.genes[genomes.starts[index] : genomes.starts[index + 1]]
        start, end = networks.starts[index], networks.starts[index + 1]
        end.input, end.node, end.link = start.input, start.node, start.link
        linked = node_count = _order_nodes(genes, ports, work)
        for output in range(ports.outputs):
            first = first_link_to(genes, len(genes), ports.inputs + 1 + output)
            networks.outputs[index, output] = work[first].slot if first >= 0 else node_count
            node_count += first < 0
        for slot in range(node_count):
            node = networks.nodes[start.node + slot]
            node.bias, node.response, node.link_count = 0.0, 1.0, 0
            node.activation, node.aggregation = SQUASH, SUM
        end.node += node_count
        for slot in range(linked):
            _emit_links(genes, ports, work, slot, networks, index, input_slots)
        for at in range(start.input, end.input):
            input_slots[networks.inputs[at]] = UNSEEN


@inline
def _order_nodes(genes: np.ndarray, ports: Ports, work: np.ndarray) -> int:
    """Search depth first from the outputs, so each node gets a slot after those that feed it."""
    for at in range(len(genes)):
        work[at].slot, work[at].cursor = UNSEEN, at
    count = 0
    for output in range(ports.outputs):
        root = first_link_to(genes, len(genes), ports.inputs + 1 + output)
        if root < 0 or work[root].slot != UNSEEN:
            continue
        work[root].slot, work[0].stack, depth = OPEN, root, 1
        while depth:
            first = work[depth - 1].stack
            at = work[first].cursor
            if at == len(genes) or target_of(genes[at].marking) != target_of(genes[first].marking):
                work[first].slot, work[count].order = count, first
                count, depth = count + 1, depth - 1
                continue
            work[first].cursor += 1
            source = source_of(genes[at].marking)
            feeder = first_link_to(genes, len(genes), source) if source > ports.inputs else -1
            work[at].feeder = feeder
            if feeder >= 0 and work[feeder].slot == UNSEEN:
                work[feeder].slot, work[depth].stack = OPEN, feeder
                depth += 1
    return count


@inline
def _emit_links(
    genes: np.ndarray,
    ports: Ports,
    work: np.ndarray,
    slot: int,
    networks: SparseNetworks,
    index: int,
    input_slots: np.ndarray,
) -> None:
    start, end = networks.starts[index], networks.starts[index + 1]
    node, first = networks.nodes[start.node + slot], work[slot].order
    if is_reflex(target_of(genes[first].marking)):
        node.activation = RAMP
    for at in range(first, work[first].cursor):
        source = source_of(genes[at].marking)
        if source == ports.inputs:
            node.bias = genes[at].weight
        elif source < ports.inputs or work[at].feeder >= 0:
            link = networks.links[end.link]
            end.link += 1
            node.link_count += 1
            link.weight = genes[at].weight
            if source > ports.inputs:
                link.source = work[work[at].feeder].slot
                link.delayed = link.source >= slot  # only a link that closes a cycle
                continue
            if input_slots[source] == UNSEEN:
                input_slots[source] = end.node - start.node + end.input - start.input
                networks.inputs[end.input] = source
                end.input += 1
            link.source, link.delayed = input_slots[source], 0
