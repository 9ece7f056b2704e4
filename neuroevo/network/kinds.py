"""What a kind of network offers, and the table of kinds."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from neuroevo.network.graph import Graph

# By the name under which agent files store them.
KINDS = {
    "sparse": "neuroevo.network.sparse.forward:SPARSE",
    "dense": "neuroevo.network.dense.forward:DENSE",
}


class Networks(Protocol):
    """A batch of networks, as a named tuple of arrays that compiled code can take."""

    @property
    def kind(self) -> str:
        """Its name in `KINDS`."""

    @property
    def size(self) -> int:
        """The number of networks."""

    @property
    def samples(self) -> bool:
        """A field that says whether they draw their choices by chance, or take the likeliest."""

    def select(self, members: Sequence[int] | np.ndarray) -> Self:
        """A copy of some of the networks."""

    def new_memory(self) -> Any:
        """A tuple of the arrays in which any one of the networks works. The first holds all
        that it remembers from one step to the next."""

    def extent(self, index: int) -> tuple[int, int]:
        """The size of one network, as (hidden nodes, links)."""

    def expert_for(self, observation: np.ndarray) -> int:
        """Which set of weights acts on this observation; 0 if there is only one."""

    def graph(self, n_in: int, expert: int = 0) -> Graph:
        """The nodes and links of the first network, for drawing."""

    def activity(self, memory: Any) -> np.ndarray:
        """The value of each node of `graph`, after a forward pass of the first network."""

    def to_arrays(self) -> dict[str, Any]:
        """The first network as it is stored, which its kind's `read` takes."""

    def describe(self) -> dict[str, Any]:
        """The first network as plain values, for its kind's `exported` functions."""


class Kind(NamedTuple):
    """The functions that go with one class of `Networks`."""

    # (stored arrays, inputs, outputs) -> networks. It checks all that compiled code relies on.
    read: Callable[[Mapping[str, Any], int, int], Networks]
    # Compiled: (networks, index, memory), before an episode.
    reset_state: Callable[..., None]
    # Compiled: (networks, index, memory, observation, controls, outputs).
    forward: Callable[..., None]
    # Functions that need only NumPy, whose source an exported agent carries with the `constants`.
    # The first is (description, observation, inputs, state or None) -> (outputs, state).
    exported: Sequence[Callable[..., Any]]
    constants: Mapping[str, Any] = {}
    # Compiled: (networks, index) -> the span of `networks.inputs` that lists the cells it reads.
    cells_read: Callable[..., tuple[int, int]] | None = None
    # (networks) -> a uint64 hash of each. With it, known networks are not played again.
    digests: Callable[..., np.ndarray] | None = None
    # Compiled functions that let siblings share the start of an episode; see `shared_prefix`.
    prefix_sharing: Mapping[str, Callable[..., Any]] = {}


class Passes(NamedTuple):
    """The compiled functions of a `Kind` that it takes to play its networks."""

    forward: Callable[..., None]
    reset_state: Callable[..., None]
    cells_read: Callable[..., tuple[int, int]] | None = None


def sampling(networks: Any, samples: bool = True) -> Any:
    """The same networks, which draw their choices by chance if `samples`."""
    return networks if networks.samples == samples else networks._replace(samples=samples)


@cache
def find_kind(name: str) -> Kind:
    """The kind that `KINDS` lists under this name."""
    return pkgutil.resolve_name(KINDS[name])


def stored_network(networks: Networks) -> dict[str, Any]:
    """The first network of a batch, as plain values and arrays."""
    return {"kind": networks.kind, "samples": networks.samples, **networks.to_arrays()}


def read_network(stored: Mapping[str, Any], inputs: int, outputs: int) -> Networks:
    """A stored network of any kind, checked against its numbers of inputs and outputs."""
    network = find_kind(stored["kind"]).read(stored, inputs, outputs)
    return sampling(network, bool(stored.get("samples")))


def passes_of(networks: Networks) -> Passes:
    """The functions that a kernel must bind in order to run these networks."""
    kind = find_kind(networks.kind)
    return Passes(kind.forward, kind.reset_state, kind.cells_read)
