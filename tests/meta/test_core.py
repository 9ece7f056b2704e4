import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.houseboat import BOAT, HOUSE, Dwellings
from neuroevo.meta import OPERATORS, Graph, Part, combine, distance, recombine
from neuroevo.meta.operators import move, parents_of
from neuroevo.meta.recipes import Recipes
from neuroevo.search.local.strategies import SEARCHES

DOMAIN, SEEDS = Dwellings(), st.integers(0, 10**6)


@st.composite
def pairs_of_graphs(draw):
    """Each part has an attribute of its own, so a result's attributes tell where it came from."""
    graphs = []
    for side in range(2):
        kinds = draw(st.lists(st.sampled_from("xyz"), min_size=1, max_size=5))
        parts = {
            f"{'ab'[side]}{at}": Part(kind, np.eye(10)[5 * side + at])
            for at, kind in enumerate(kinds)
        }
        names = st.sampled_from(list(parts))
        graphs.append(
            Graph(
                parts,
                draw(st.dictionaries(st.tuples(names, names, st.just("to")), st.floats(0.1, 1))),
            )
        )
    return graphs


def shares(graph):
    """For each part, its weight on each part of the inputs."""
    return [
        {f"{'ab'[at // 5]}{at % 5}": part.attributes[at] for at in np.flatnonzero(part.attributes)}
        for part in graph.parts.values()
    ]


def contents(graph):
    return {name: (one.kind, one.attributes.tolist()) for name, one in graph.parts.items()}, dict(
        graph.links
    )


@given(pairs_of_graphs(), SEEDS)
def test_amalgamation_keeps_all_but_one_of_each_pair_and_never_merges(graphs, seed):
    result, pairs = combine("amalgamation", DOMAIN, *graphs, seed), DOMAIN.mapping(*graphs)
    assert all(list(one.values()) == [1] for one in shares(result))
    assert all((a in result.parts) != (b in result.parts) for a, b in pairs)
    assert len(result.parts) == sum(len(one.parts) for one in graphs) - len(pairs)
    stands_for = {
        gone: kept for pair in pairs for gone, kept in (pair, pair[::-1]) if kept in result.parts
    }
    for source, target, label in (link for graph in graphs for link in graph.links):
        assert (
            stands_for.get(source, source),
            stands_for.get(target, target),
            label,
        ) in result.links


@given(pairs_of_graphs(), SEEDS)
def test_blending_merges_every_pair_and_nothing_else(graphs, seed):
    found = shares(combine("blending", DOMAIN, *graphs, seed))
    assert {tuple(one) for one in found if len(one) > 1} == set(DOMAIN.mapping(*graphs))
    assert [sum(one.values()) for one in found] == pytest.approx([1] * len(found))


@given(pairs_of_graphs())
def test_composition_takes_whole_pieces_and_may_shrink_or_grow(graphs):
    results = [combine("composition", DOMAIN, *graphs, seed) for seed in range(60)]
    assert all(list(one.values()) == [1] for result in results for one in shares(result))
    sizes = [len(result.parts) for result in results]
    assert min(sizes) == 1 < max(len(one.parts) for one in graphs) + 1 <= max(sizes)


@given(pairs_of_graphs(), SEEDS)
def test_expansion_sums_comparable_parts_and_a_move_changes_one(graphs, seed):
    kinds = {name: part.kind for graph in graphs for name, part in graph.parts.items()}
    result = combine("expansion", DOMAIN, *graphs, seed)
    for part, found in zip(result.parts.values(), shares(result), strict=True):
        assert {kinds[name] for name in found} <= {part.kind}
    parents, rng = parents_of(DOMAIN, *graphs), np.random.default_rng(seed)
    sums = OPERATORS["expansion"].draw(parents, rng)
    moved = move(parents, sums, rng)
    assert sum(sums.get(key) != moved.get(key) for key in sums | moved) <= 1


@pytest.mark.parametrize("operator", ["amalgamation", "blending", "composition"])
def test_expansions_moves_reach_what_another_operator_makes(operator):
    graphs = [
        Graph(
            {
                f"{'ab'[side]}{at}": Part("xyxz"[2 * side + at], np.eye(10)[5 * side + at])
                for at in (0, 1)
            }
        )
        for side in (0, 1)
    ]
    goal = combine(operator, DOMAIN, *graphs, seed=2)

    class Likeness(Dwellings):
        def value(self, model):
            return 1 - distance(self, model, goal)

    options = {
        "operators": ["expansion"],
        "steps": 1,
        "novelty": 0,
        "surprise": 0,
        "search": "hill",
    }
    assert recombine(Likeness(), graphs, generations=100, **options).value > 0.97


@given(pairs_of_graphs(), SEEDS)
def test_no_chain_changes_its_inputs_and_each_can_be_made_again(graphs, seed):
    before = [contents(one) for one in graphs]
    found = recombine(DOMAIN, graphs, generations=3, population=4, seed=seed)
    assert [contents(one) for one in graphs] == before
    assert contents(Recipes(DOMAIN, graphs, [], 8).model(found.recipe)) == contents(found.model)
    assert 1 <= len(found.operators) <= 8


@given(pairs_of_graphs())
def test_distance_is_zero_to_itself_symmetric_and_bounded(graphs):
    assert distance(DOMAIN, graphs[0], graphs[0]) == pytest.approx(0)
    assert 0 < distance(DOMAIN, *graphs) <= 1
    assert distance(DOMAIN, HOUSE, BOAT) == pytest.approx(distance(DOMAIN, BOAT, HOUSE))


def test_blending_a_house_and_a_boat_gives_a_houseboat():
    result = combine("blending", DOMAIN, HOUSE, BOAT)
    assert DOMAIN.value(result) > DOMAIN.value(HOUSE) == DOMAIN.value(BOAT) == 0
    assert ("resident+passenger", "house+boat", "lives in") in result.links


@pytest.mark.parametrize("search", SEARCHES)
def test_each_search_adds_up_the_weighted_objective_over_three_inputs(search):
    raft = Graph({"raft": Part("thing", [0, 0.5])})
    found = recombine(DOMAIN, [HOUSE, BOAT, raft], search=search, novelty=2, value=5, generations=8)
    assert found.objective == pytest.approx(2 * found.novelty + found.surprise + 5 * found.value)
    assert found.value > 0.3
    assert all(name in found.recipe.describe("HBR") for name in "HBR")
