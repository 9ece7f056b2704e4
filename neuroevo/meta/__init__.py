"""Combinational meta search: new models from models that already exist (Guzdial and Riedl).

    found = recombine(domain, [first, second], generations=20)

A model is a `Graph` of parts. A `Domain` says which parts of two models are comparable, and what a
model is worth. Four operators recombine two models, and the search chains them. `meta.levels`,
`meta.extending` and `meta.pictures` are the domains of level styles, classifiers and generators.
"""

from neuroevo.meta.graphs import Domain, Graph, Part, distance
from neuroevo.meta.operators import OPERATORS, combine
from neuroevo.meta.recombining import Found, recombine

__all__ = ["OPERATORS", "Domain", "Found", "Graph", "Part", "combine", "distance", "recombine"]
