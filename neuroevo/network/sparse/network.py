"""Evolved networks of any shape: nodes in evaluation order and links in flat arrays.

A network's values lie in slots: its nodes first, then the inputs that it reads. A link reads a
slot's value of this step or, if delayed, of the last step.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.activations import ACTIVATIONS, AGGREGATIONS, NEVER_NEGATIVE
from neuroevo.network.graph import Graph
from neuroevo.network.scratch import scratch
from neuroevo_envs.jit import inline, kernel
from neuroevo_envs.randomness import fold

START = np.dtype([("input", "<u4"), ("node", "<u4"), ("link", "<u4")])
NODE = np.dtype(
    [
        ("bias", "<f8"),
        ("response", "<f8"),  # multiplies the aggregated inputs
        ("link_count", "<u4"),
        ("activation", "<u2"),
        ("aggregation", "<u2"),
    ]
)
LINK = np.dtype([("weight", "<f8"), ("source", "<u4"), ("delayed", "<u4")])
# Networks of one `family` are known to play the run's one episode alike, each until its `decision`.
FORK = np.dtype([("family", "<i8"), ("decision", "<i8")])
NO_FAMILY = 0
_NODE_WORDS = NODE.itemsize // 8  # of 64 bits, which is how the digests read them
_LINK_WORDS = LINK.itemsize // 8


class SparseMemory(NamedTuple):
    """The arrays in which one sparse network works, and remembers from step to step."""

    values: np.ndarray  # the value of each slot
    last: np.ndarray  # the nodes' values of the last step, unless the network is plain
    saved: np.ndarray  # the nodes' values at a save point
    plain: np.ndarray  # one bool: whether the network is plain, and so may take the fast pass
    terms: np.ndarray  # room for one node's weighted inputs


class _Parts(NamedTuple):
    """One network's share of the arrays of a batch. The names are also the keys of stored files."""

    inputs: np.ndarray
    nodes: np.ndarray
    links: np.ndarray
    outputs: np.ndarray


class SparseNetworks(NamedTuple):
    """A batch of sparse networks, whose parts lie one after another in shared arrays.

    The protocol `Networks` documents the methods that every kind of network has.
    """

    starts: np.ndarray  # START (networks + 1,): where each network begins in the next three
    inputs: np.ndarray  # uint32: the cells of the observation that are read
    nodes: np.ndarray  # NODE
    links: np.ndarray  # LINK, grouped by the node that they lead to
    outputs: np.ndarray  # uint32 (networks, outputs): slots
    # These two only let siblings share work. A copy made by `select` does not have them.
    forks: np.ndarray = np.zeros(0, FORK)  # FORK, for each network
    names: np.ndarray = np.zeros(0, np.uint32)  # each node's number in its genome
    samples: bool = False

    @property
    def kind(self) -> str:
        return "sparse"

    @property
    def size(self) -> int:
        return len(self.outputs)

    def select(self, members: Sequence[int] | np.ndarray) -> "SparseNetworks":
        """A copy of some of the networks."""
        return join([self._parts(member) for member in members])._replace(samples=self.samples)

    def new_memory(self) -> SparseMemory:
        """Room for any one of the networks to work in."""
        slots, links = _largest(self.starts)
        values, last, saved = scratch(3 * slots).reshape(3, slots)
        return SparseMemory(values, last, saved, scratch(1, bool), scratch(links))

    def extent(self, index: int) -> tuple[int, int]:
        """The numbers of hidden nodes and of links that network `index` has."""
        _, nodes, links, outputs = self._parts(index)
        return len(nodes) - len(outputs), len(links)

    def expert_for(self, observation: np.ndarray) -> int:
        return 0  # unlike a dense network, it always acts as a whole

    def graph(self, n_in: int, expert: int = 0) -> Graph:
        """The first network as a list of links, for drawing. `n_in` is the number of inputs."""
        inputs, nodes, links, outputs = self._parts(0)
        numbers = np.concatenate([n_in + np.arange(len(nodes)), inputs])
        targets = n_in + np.repeat(np.arange(len(nodes)), nodes["link_count"])
        sources = numbers[links["source"]]
        delayed = links["delayed"] > 0
        return Graph(
            inputs=n_in,
            nodes=len(nodes),
            sources=sources,
            targets=targets,
            weights=links["weight"],
            delayed=delayed,
            outputs=numbers[outputs],
        )

    def activity(self, memory: SparseMemory) -> np.ndarray:
        """The value of each node of `graph`, after a forward pass of the first network."""
        return memory.values[: len(self._parts(0).nodes)]

    def digests(self) -> np.ndarray:
        """A hash of each network. Equal networks behave alike, whatever their genomes were."""
        node_words = self.nodes.view(np.uint64)
        link_words = self.links.view(np.uint64)
        return _digests(self.starts, self.inputs, node_words, link_words, self.outputs)

    def to_arrays(self) -> dict[str, Any]:
        return self._parts(0)._asdict()

    def describe(self) -> dict[str, Any]:
        inputs, nodes, links, outputs = self._parts(0)
        described = [
            {
                "bias": bias,
                "response": response,
                "activation": ACTIVATIONS[activation],
                "aggregation": AGGREGATIONS[aggregation],
                "links": own.tolist(),
            }
            for (bias, response, _, activation, aggregation), own in zip(
                nodes.tolist(), np.split(links, nodes["link_count"].cumsum()[:-1]), strict=True
            )
        ]
        return {"inputs": inputs.tolist(), "nodes": described, "outputs": outputs.tolist()}

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any], n_in: int, n_out: int) -> "SparseNetworks":
        """One stored network, checked so that compiled code stays within its arrays."""
        parts = _Parts(*(stored[name] for name in _Parts._fields))
        inputs, nodes, links, outputs = parts
        for part, dtype in zip(parts, (np.uint32, NODE, LINK, np.uint32), strict=True):
            if not isinstance(part, np.ndarray) or part.dtype != dtype or part.ndim != 1:
                raise ValueError("the network's arrays have the wrong type")
        if not (
            len(outputs) == n_out
            and (inputs < n_in).all()
            and (outputs < len(nodes)).all()
            and nodes["link_count"].sum(dtype=np.int64) == len(links)
            and (nodes["activation"] < len(ACTIVATIONS)).all()
            and (nodes["aggregation"] < len(AGGREGATIONS)).all()
            and (links["source"] < len(nodes) + len(inputs)).all()
            and (links["delayed"] <= 1).all()
        ):
            raise ValueError("the network has an index out of range")
        return join([parts])

    def _parts(self, index: int) -> _Parts:
        inputs, nodes, links = map(slice, self.starts[index].item(), self.starts[index + 1].item())
        return _Parts(
            self.inputs[inputs], self.nodes[nodes], self.links[links], self.outputs[index]
        )


def join(networks: Sequence[tuple[np.ndarray, ...]]) -> SparseNetworks:
    """A batch from each network's (inputs, nodes, links, outputs)."""
    inputs, nodes, links, outputs = zip(*networks, strict=True)
    starts = np.zeros(len(networks) + 1, START)
    for field, parts in (("input", inputs), ("node", nodes), ("link", links)):
        starts[field][1:] = np.cumsum([len(part) for part in parts])
    return SparseNetworks(
        starts,
        np.concatenate(inputs, dtype=np.uint32, casting="unsafe"),
        np.concatenate(nodes, dtype=NODE),
        np.concatenate(links, dtype=LINK),
        np.array(outputs, np.uint32),
    )


@kernel
def _largest(starts: np.ndarray) -> tuple[int, int]:
    """The most slots, and the most links, that any network of a batch has."""
    slots = links = 0
    for index in range(len(starts) - 1):
        start, end = starts[index], starts[index + 1]
        slots = max(slots, int(np.int64(end.node - start.node + end.input - start.input)))
        links = max(links, int(np.int64(end.link - start.link)))
    return slots, links


@kernel
def _digests(
    starts: np.ndarray,
    inputs: np.ndarray,
    node_words: np.ndarray,
    link_words: np.ndarray,
    outputs: np.ndarray,
) -> np.ndarray:
    digests = np.zeros(len(outputs), np.uint64)
    for index in range(len(outputs)):
        start, end = starts[index], starts[index + 1]
        digest = np.uint64(end.node - start.node)
        digest = _fold_all(digest, node_words[_NODE_WORDS * start.node : _NODE_WORDS * end.node])
        digest = _fold_all(digest, link_words[_LINK_WORDS * start.link : _LINK_WORDS * end.link])
        digest = _fold_all(digest, inputs[start.input : end.input])
        digests[index] = _fold_all(digest, outputs[index])
    return digests


@inline
def _fold_all(digest: np.uint64, words: np.ndarray) -> np.uint64:
    """The running hash `digest`, with all the words mixed in.

    Each word is hashed with its position and not with the word before, so that the loop vectorises.
    """
    total = np.uint64(0)
    for at in range(len(words)):
        total += fold(fold(digest, at), words[at])
    return fold(digest, total)  # type: ignore[arg-type]


def usual_output_range(network: Any) -> tuple[float, float]:
    """Where the outputs of a batch of one usually lie: from 0 to 1 if none can be negative."""
    if isinstance(network, SparseNetworks):
        nodes = network.nodes[network.outputs[0]]
        fed = nodes["activation"][nodes["link_count"] > 0].tolist()
        if fed and NEVER_NEGATIVE.issuperset(ACTIVATIONS[number] for number in fed):
            return 0.0, 1.0
    return -1.0, 1.0
