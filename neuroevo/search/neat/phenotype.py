"""Compiles genomes into networks. Genes that reach no output are left out."""

import numpy as np

from neuroevo.network.activations import RAMP, SQUASH, SUM
from neuroevo.network.sparse.network import LINK, NODE, START, SparseNetworks
from neuroevo.search.neat.genomes import (
    INDEX_SIZE,
    Genomes,
    Ports,
    index_nodes,
    is_reflex,
    look_up,
    source_of,
    target_of,
)
from neuroevo_envs.intrinsics import ONE, ZERO, following
from neuroevo_envs.jit import inline, kernel

UNSEEN = -1
OPEN = -2
# By a gene's position. `slot` and `cursor` count only where a node's first link is.
WORK = np.dtype([("slot", "i4"), ("feeder", "i4"), ("cursor", "u4"), ("order", "u4")])


def to_networks(genomes: Genomes, ports: Ports) -> SparseNetworks:
    genes = len(genomes.genes)
    count = genomes.size
    networks = SparseNetworks(
        starts=np.zeros(count + 1, START),
        inputs=np.empty(genes, np.uint32),
        nodes=np.empty(genes + count * ports.outputs, NODE),
        links=np.empty(genes, LINK),
        outputs=np.empty((count, ports.outputs), np.uint32),
        names=np.empty(genes + count * ports.outputs, np.uint32),
    )
    _compile(genomes, ports, networks, np.empty(genomes.lengths().max(), WORK))
    inputs, nodes, links = networks.starts[-1].item()
    return networks._replace(
        inputs=networks.inputs[:inputs], nodes=networks.nodes[:nodes], links=networks.links[:links]
    )


@kernel
def _compile(genomes: Genomes, ports: Ports, networks: SparseNetworks, work: np.ndarray) -> None:
    input_slots = np.zeros(ports.inputs, np.uint32)
    index = np.zeros(INDEX_SIZE, np.uint32)
    stack = np.zeros(len(work), np.uint32)
    for member in range(len(genomes.starts) - 1):
        genes = genomes.genes[genomes.starts[member] : genomes.starts[member + 1]]
        start, end = networks.starts[member], networks.starts[member + 1]
        index_nodes(genes, index)
        linked = node_count = _order_nodes(genes, ports, index, work, stack)
        nodes = networks.nodes[start.node :]
        names = networks.names[start.node :]
        for output in range(ports.outputs):
            first = look_up(genes, index, ports.inputs + 1 + output)
            networks.outputs[member, output] = work[first].slot if first >= 0 else node_count
            if first < 0:
                _begin_node(nodes, names, node_count, ports.inputs + 1 + output)
                node_count += 1
        for slot in range(linked):
            _begin_node(nodes, names, slot, target_of(genes[work[slot].order].innovation))
        inputs = networks.inputs[start.input :]
        links = networks.links[start.link :]
        input_count, link_count = _emit_links(
            genes, ports, work, linked, nodes[:node_count], inputs, links, input_slots
        )
        end.input, end.link = start.input + input_count, start.link + link_count
        end.node = start.node + node_count
        for cell in inputs[:input_count]:
            input_slots[cell] = 0


@inline
def _order_nodes(
    genes: np.ndarray, ports: Ports, index: np.ndarray, work: np.ndarray, stack: np.ndarray
) -> int:
    """Search depth first from the outputs, so each node gets a slot after those that feed it."""
    for at in range(len(genes)):
        work[at].slot = UNSEEN
        work[at].cursor = at
    count = 0
    for output in range(ports.outputs):
        root = look_up(genes, index, ports.inputs + 1 + output)
        if root < 0 or work[root].slot != UNSEEN:
            continue
        work[root].slot = OPEN
        stack[0] = root
        depth = 1
        while depth:
            first = stack[np.uint64(depth - 1)]
            unseen = _next_feeder(genes, ports, index, work, first)
            if unseen >= 0:
                work[unseen].slot = OPEN
                stack[np.uint64(depth)] = unseen
                depth += 1
            else:
                work[first].slot = count
                work[np.uint64(count)].order = first
                count += 1
                depth -= 1
    return count


@inline
def _next_feeder(
    genes: np.ndarray, ports: Ports, index: np.ndarray, work: np.ndarray, first: int
) -> int:
    """Move a node's cursor past its next link from an unseen node, and return that node, or -1."""
    at = np.uint64(work[first].cursor)
    node = target_of(genes[first].innovation)
    unseen = -1
    while unseen < 0 and at < np.uint64(len(genes)) and target_of(genes[at].innovation) == node:
        source = source_of(genes[at].innovation)
        if source > ports.inputs:
            feeder = work[at].feeder = look_up(genes, index, source)
            if feeder >= 0 and work[np.uint64(feeder)].slot == UNSEEN:
                unseen = feeder
        at += ONE
    work[first].cursor = at
    return unseen


@inline
def _begin_node(nodes: np.ndarray, names: np.ndarray, slot: int, name: int) -> None:
    node = nodes[slot]
    names[slot] = name
    node.bias = 0.0
    node.response = 1.0
    node.link_count = 0
    node.activation = RAMP if is_reflex(name) else SQUASH
    node.aggregation = SUM


@inline
def _emit_links(
    genes: np.ndarray,
    ports: Ports,
    work: np.ndarray,
    linked: int,
    nodes: np.ndarray,
    inputs: np.ndarray,
    links: np.ndarray,
    input_slots: np.ndarray,
) -> tuple[np.uint64, np.uint64]:
    """Returns the counts of inputs and links. An input that has no slot yet has 0."""
    input_count = link_count = ZERO
    for slot in range(linked):
        at = np.uint64(work[slot].order)
        before = link_count
        stop = work[at].cursor
        while at < stop:
            source = np.uint64(source_of(genes[at].innovation))
            link = links[link_count]
            link.weight = genes[at].weight
            if source < np.uint64(ports.inputs):
                is_new = input_slots[source] == 0
                inputs[input_count] = source
                input_slots[source] += np.uint64(is_new) * (np.uint64(len(nodes)) + input_count)
                link.source = input_slots[source]
                link.delayed = 0
                input_count = input_count + np.uint64(is_new)
                link_count += ONE
            elif source == np.uint64(ports.inputs):
                nodes[slot].bias = genes[at].weight
            elif work[at].feeder >= 0:
                link.source = work[np.uint64(work[at].feeder)].slot
                link.delayed = link.source >= slot  # only a link that closes a cycle
                link_count += ONE
            at = following(at)
        nodes[slot].link_count = link_count - before
    return input_count, link_count
