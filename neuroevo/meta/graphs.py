"""Models as graphs, the domains that judge them, and how far apart two are."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

import numpy as np

from neuroevo_envs.errors import InputError

Link = tuple[str, str, Any]  # (from a part, to a part, a label that can be hashed)
Pairs = list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Part:
    kind: str  # parts of one kind have attributes of the same meaning, and so can be summed
    attributes: Any  # numbers; kept as an array that cannot be written

    def __post_init__(self) -> None:
        attributes = np.array(self.attributes, float)
        attributes.flags.writeable = False
        object.__setattr__(self, "attributes", attributes)


@dataclass(frozen=True, eq=False)
class Graph:
    parts: Mapping[str, Part]
    links: Mapping[Link, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if loose := {name for link in self.links for name in link[:2]} - self.parts.keys():
            raise InputError(f"A link names '{min(loose)}', which is not one of the graph's parts.")
        object.__setattr__(self, "parts", MappingProxyType(dict(self.parts)))
        object.__setattr__(self, "links", MappingProxyType(dict(self.links)))


class Domain(ABC):
    @abstractmethod
    def value(self, model: Graph) -> float:
        """What the model's output is worth, from 0 to 1."""

    def mapping(self, first: Graph, second: Graph) -> Pairs:
        """Comparable parts, each in one pair at most. By default, the most alike of each kind."""
        candidates = sorted(
            (_difference(one.attributes, other.attributes), name, other_name)
            for name, one in first.parts.items()
            for other_name, other in second.parts.items()
            if one.kind == other.kind
        )
        pairs: dict[str, str] = {}
        for _, name, other_name in candidates:
            if name not in pairs and other_name not in pairs.values():
                pairs[name] = other_name
        return list(pairs.items())


def distance(domain: Domain, first: Graph, second: Graph) -> float:
    """From 0 to 1: the mean of how much the parts differ and how much the links do."""
    pairs = domain.mapping(first, second)
    alike = sum(
        1 - _difference(first.parts[a].attributes, second.parts[b].attributes) for a, b in pairs
    )
    apart = [1 - alike / max(len(first.parts) + len(second.parts) - len(pairs), 1)]
    if first.links or second.links:
        twin = dict(pairs)
        shared = 0.0
        for (source, target, label), weight in first.links.items():
            other = second.links.get((twin.get(source), twin.get(target), label), 0.0)  # type: ignore[arg-type]
            shared += abs(weight) + abs(other) - abs(weight - other)
        total = sum(map(abs, first.links.values())) + sum(map(abs, second.links.values()))
        apart.append(1 - shared / total if total else 0.0)
    return max(0.0, sum(apart) / len(apart))


def _difference(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.abs(one - other).sum() / (np.abs(one).sum() + np.abs(other).sum() or 1))
