import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.search.es.mirrored_sampling import EsSettings, EvolutionStrategy
from neuroevo.search.es.strategy import NetworkEs
from neuroevo.search.loop import Budget, Scores, search
from neuroevo.search.neat.settings import NeatSettings
from neuroevo.search.neat.strategy import Neat
from neuroevo.search.registry import Brief


def test_the_first_step_is_adams_along_the_ranked_mirrored_gradient():
    settings = EsSettings(weight_decay=0)
    strategy = EvolutionStrategy(settings, np.ones(6), 9, seed=0)
    candidates = strategy.ask()
    np.testing.assert_allclose(candidates[1::2] + candidates[2::2], 2, atol=1e-6)
    fitness = np.exp(candidates @ np.arange(6.0))
    gradient = fitness[1:].argsort().argsort() @ (candidates[1:] - 1)
    strategy.tell(fitness)
    np.testing.assert_allclose(
        strategy.centre, 1 + settings.learning_rate * np.sign(gradient), rtol=1e-5
    )


def test_it_finds_the_top_of_a_bowl_despite_nan():
    strategy = EvolutionStrategy(EsSettings(weight_decay=0), np.zeros(20), 50, seed=0)
    for _ in range(300):
        fitness = -((strategy.ask() - 2) ** 2).sum(axis=1)
        fitness[7] = np.nan
        strategy.tell(fitness)
    assert abs(strategy.average - 2).max() < 0.1


def test_experts_take_turns_and_the_others_stay_as_they_are():
    strategy = NetworkEs(EsSettings(), Brief(5, 2, False, switches=[3, 4]), 11, 0)
    for turn in (0, 1, 2, 0):
        before = strategy.ask().select([0]).to_arrays()["weights"]
        strategy.tell(np.arange(11.0))
        after = strategy.ask().select([0]).to_arrays()["weights"]
        assert np.flatnonzero((before != after).any(axis=1)).tolist() == [turn]


@pytest.mark.parametrize(("slope", "attempt"), [(0, 1), (1, 0)])
def test_only_a_stalled_search_starts_afresh(slope, attempt):
    strategy = NetworkEs(EsSettings(restart_generations=6), Brief(2, 1, False), 5, 0)
    for generation in range(20):
        strategy.tell(np.arange(5.0) + generation % 2 + slope * generation)
    assert strategy.state()["attempt"] == attempt


@given(st.lists(st.lists(st.floats(), min_size=4, max_size=4), min_size=1, max_size=5))
def test_the_champion_is_the_best_that_was_ever_scored(rounds):
    scored = []

    def evaluate(networks, generation):
        scored.extend(zip(rounds[generation - 1], networks.digests(), strict=True))
        return Scores(np.array(rounds[generation - 1]))

    champion = search(Neat(NeatSettings(), 2, 1, 4, 0), evaluate, Budget(len(rounds))).champion
    real = [pair for pair in scored if not math.isnan(pair[0])]
    if real:
        assert champion.fitness == max(real)[0]
        assert (champion.fitness, champion.candidate.digests()[0]) in real


@pytest.mark.parametrize("algorithm", ["neat", "es", "neat-python"])
def test_a_plain_function_can_be_evolved_against(algorithm):
    def fitness(network):
        return -abs(network([1, 0])[0] - 0.5) - abs(network([0, 1])[0] + 0.5)

    result = neuroevo.evolve(fitness, 2, 1, algorithm=algorithm, threshold=-0.1, generations=200)
    result.network.reset()
    assert result.solved
    assert fitness(result.network) == result.fitness >= -0.1
