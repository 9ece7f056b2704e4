"""Builds a model in which each part is a weighted sum of the parts of two others.

This is conceptual expansion's form. The other operators give their results in it too, which is the
sense in which it can express them.
"""

from collections import defaultdict
from typing import NamedTuple

from neuroevo.meta.graphs import Graph, Link, Pairs, Part

Source = tuple[int, str]  # which of the two models, and one of its parts
Term = tuple[int, str, float]  # a source and its weight. At weight 0 it lends only its links
Sums = dict[str, list[Term]]  # by any key that stays the same while the terms change


class Parents(NamedTuple):
    models: tuple[Graph, Graph]
    pairs: Pairs

    def part(self, source: Source) -> Part:
        return self.models[source[0]].parts[source[1]]

    def sources(self) -> list[Source]:
        return [(side, name) for side, model in enumerate(self.models) for name in model.parts]

    def twins(self) -> dict[Source, Source]:
        return {(0, a): (1, b) for a, b in self.pairs} | {(1, b): (0, a) for a, b in self.pairs}

    def unmapped(self) -> list[Source]:
        twins = self.twins()
        return [source for source in self.sources() if source not in twins]


def build(parents: Parents, sums: Sums) -> Graph:
    parts: dict[str, Part] = {}
    homes: dict[Source, dict[str, float]] = defaultdict(dict)  # the new parts that hold a source
    for terms in sums.values():
        words = (
            word for _, name, weight in terms if weight for word in name.rstrip("'").split("+")
        )
        name = "+".join(dict.fromkeys(words))
        while name in parts:
            name += "'"
        attributes = sum(
            weight * parents.part((side, one)).attributes for side, one, weight in terms
        )
        parts[name] = Part(parents.part(terms[0][:2]).kind, attributes)
        for side, one, weight in terms:
            homes[side, one][name] = homes[side, one].get(name, 0.0) + weight
    return Graph(parts, _links(parents, dict(homes)))


def _links(parents: Parents, homes: dict[Source, dict[str, float]]) -> dict[Link, float]:
    """A link is weighted as the part that it leaves is. If the part that it led to is gone, it
    leads to that one's twin."""
    twins = parents.twins()
    links = defaultdict[Link, float](float)
    lent = {}
    for side, model in enumerate(parents.models):
        for (source, target, label), strength in model.links.items():
            ends = homes.get((side, target)) or homes.get(
                twins.get((side, target), (side, target)), {}
            )
            for name, weight in homes.get((side, source), {}).items():
                for end in ends:
                    if weight:
                        links[name, end, label] += weight * strength
                    else:
                        lent[name, end, label] = strength
    joined = {link[:2] for link in links}
    return {link: strength for link, strength in lent.items() if link[:2] not in joined} | links
