"""No setting changes the algorithm unasked, and none is silently ignored by a default."""

import pytest

import neuroevo
from neuroevo.search.registry import ALGORITHMS
from neuroevo.training.task import new_task


@pytest.mark.parametrize(
    ("env", "options", "setting", "suggested"),
    [
        ("runner", {"population": 150}, "population", "es"),
        ("platformer", {"levels": "endless", "episodes": 8}, "episodes", "es"),
        ("CartPole-v1", {"es": {"sigma": 0.5}}, "es.sigma", "es"),
        ("CartPole-v1", {"neat.add_link": 2}, "neat.add_link", "neat"),
        ("cartpole", {"es": {"hidden": 4}}, "es.hidden", "es"),
        ("cartpole", {"cma": {"sigma": 1}}, "cma.sigma", "cma"),
    ],
)
def test_an_unread_setting_is_refused_with_a_flag_that_works(env, options, setting, suggested):
    with pytest.raises(neuroevo.InputError, match=f"'{setting}'. Add --algorithm {suggested}\\b"):
        neuroevo.train(env, **options)
    assert new_task(env, None, options | {"algorithm": suggested}).algorithm.name == suggested


@pytest.mark.parametrize(
    ("env", "options", "default"),
    [
        ("runner", {"es": {"hidden": [8]}, "a2c": {"entropy": 0}}, "a2c"),
        ("CartPole-v1", {"population": 9, "es": {"hidden": 4}, "ars": {"step": 1}}, "auto"),
        ("cartpole", {"population": 9, "episodes": 2, "neat": {"add_link": 2}}, "neat"),
    ],
)
def test_a_setting_that_the_default_reads_keeps_it(env, options, default):
    assert new_task(env, None, options).algorithm.name == default


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_named_algorithm_takes_any_setting_so_that_sweeps_can_vary_it(algorithm):
    options = {"algorithm": algorithm, "population": 20, "es": {"sigma": 0.5}}
    assert new_task("cartpole", None, options).algorithm.name == algorithm


def test_evolve_refuses_one_too():
    with pytest.raises(neuroevo.InputError, match="Add --algorithm es"):
        neuroevo.evolve(lambda network: 0.0, 1, 1, es={"sigma": 0.5})
