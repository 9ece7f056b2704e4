"""What the methods learn. Each kind scores examples for each class, and is data only."""

from collections.abc import Mapping
from typing import Any

from neuroevo.classify.networks.cuts import Cuts
from neuroevo.classify.networks.grown import Grown
from neuroevo.classify.networks.layers import Layers
from neuroevo.classify.networks.trees import Trees

Network = Cuts | Grown | Layers | Trees
KINDS: dict[str, type[Network]] = {"cuts": Cuts, "grown": Grown, "layers": Layers, "trees": Trees}


def store_network(network: Network) -> dict[str, Any]:
    return {"kind": type(network).__name__.lower(), **network.to_tree()}


def read_network(stored: Mapping[str, Any], shape: tuple[int, ...], classes: int) -> Network:
    """Raises ValueError unless it fits examples of `shape`, and that many classes."""
    return KINDS[stored["kind"]].from_tree(stored, shape, classes)
