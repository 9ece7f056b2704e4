import numpy as np
import pytest

from neuroevo.network.dense.network import DenseShape
from neuroevo.search.es.focus import RIDGE, focused_gradient
from neuroevo.search.local.side_by_side import SideBySide
from neuroevo.search.local.strategies import SEARCHES, Annealing, HillClimbing
from neuroevo.search.loop import Budget, Scores, search


class Bits:
    def draw(self, rng):
        return rng.integers(2, size=40)

    def mutate(self, bits, rng, generation):
        return bits ^ (np.arange(40) == rng.integers(40))

    def cross(self, mother, father, rng):
        return np.where(rng.random(40) < 0.5, mother, father)


def ones(candidates, generation):
    return Scores(np.sum(candidates, axis=1).astype(float))


@pytest.mark.parametrize("name", SEARCHES)
def test_all_but_random_search_climb_and_all_can_be_restored(name):
    strategy, other = SEARCHES[name](Bits(), 8, 0), SEARCHES[name](Bits(), 8, 1)
    best = search(strategy, ones, Budget(80)).champion.fitness
    assert (best == 40) == (name != "random")
    other.restore(strategy.state())
    for one in (strategy, other):
        search(one, ones, Budget(3))
    assert np.array_equal(strategy.ask(), other.ask())


def test_only_annealing_steps_down():
    for strategy, steps_down in (
        (HillClimbing(Bits(), 1, 0), False),
        (Annealing(Bits(), 1, 0, 9), True),
    ):
        heights = []
        for generation in range(50):
            strategy.tell(ones(strategy.ask(), generation).fitness)
            heights += strategy.parents_fitness
        assert (np.diff(heights) < 0).any() == steps_down


def test_searches_side_by_side_do_what_each_would_alone():
    both = SideBySide([HillClimbing(Bits(), 2, seed) for seed in (0, 1)], goal=29)
    search(
        both,
        lambda pairs, _: ones([bits for _, bits in pairs], 0),
        Budget(999),
        until=lambda: not both.running,
    )
    for seed in (0, 1):
        alone = search(
            HillClimbing(Bits(), 2, seed), ones, Budget(int(both.evaluations[seed]) // 2)
        )
        assert alone.champion.generation == alone.generation
        assert np.array_equal(alone.champion.candidate, both.best[seed])


def test_the_focused_gradient_is_a_ridge_projection():
    rng, shape = np.random.default_rng(0), DenseShape.of(30, [16], 0, 2)
    noise, offsets = rng.standard_normal(shape.size + 99, np.float32), rng.integers(99, size=4)
    seen = rng.random((3, 5, 30), np.float32) * (rng.random((3, 5, 30)) < 0.3)
    trials = (-rng.integers(2, size=(3, 10)).astype(np.float32), seen)
    expected = np.zeros(shape.size)
    for scores, inputs in zip(*trials, strict=True):
        pull = (scores[2::2] - scores[3::2]) @ [noise[at : at + shape.size] for at in offsets]
        x, first = np.column_stack([inputs, np.ones(5)]), shape.layers(pull)[0]
        first[:] = x.T @ np.linalg.solve(x @ x.T + RIDGE * np.eye(5), x @ first)
        expected += pull
    found = focused_gradient(*trials, noise, offsets, shape, np.zeros(shape.size, np.float32))
    assert np.allclose(found, expected, atol=1e-3)
