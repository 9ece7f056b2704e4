import cmaes
import numpy as np
import pytest

from neuroevo import InputError
from neuroevo.search.cma import full_covariance
from neuroevo.search.cma.strategy import Cma
from neuroevo.search.registry import Brief
from neuroevo.settings import Settings


def linear(inputs, **cma):
    return Cma(Brief(inputs, 2), Settings(es={"hidden": 0}, population=13, cma=cma))


def improve(search, generations):
    """On an ellipsoid. Returns the loss of the mean."""
    for _ in range(generations):
        weights = search.ask().weights[:, : 2 * (search.ask().shape.inputs + 1)]
        losses = (weights - 1) ** 2 @ np.geomspace(1, 100, weights.shape[1])
        search.tell(-losses)
    return losses[0]


@pytest.mark.parametrize("sigma", [0.5, 0.001])  # so small a one stalls the path
def test_it_samples_and_updates_as_the_library_does(sigma, monkeypatch):
    monkeypatch.setattr(full_covariance, "STALENESS", 0)
    ours, theirs = (
        kind(np.zeros(12), sigma, seed=0) for kind in (full_covariance.FullCma, cmaes.CMA)
    )
    assert ours.samples() == pytest.approx(np.array([theirs.ask() for _ in range(11)]))
    for _ in range(50):
        solutions = [(one, np.abs(one - 1).sum()) for one in ours.samples()]
        ours.tell(solutions)
        theirs.tell(solutions)
    for name in ("_mean", "_sigma", "_C", "_pc", "_p_sigma"):
        assert vars(ours)[name] == pytest.approx(vars(theirs)[name])


def test_few_generations_decompose_and_it_learns_as_well(monkeypatch):
    calls = []
    eigh = np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: calls.append(1) or eigh(matrix))
    lazy = improve(linear(39), 400)
    assert len(calls) < 400 / 4
    monkeypatch.setattr(full_covariance, "STALENESS", 0)
    assert lazy < 3 * improve(linear(39), 400) < 0.01 * improve(linear(39), 1)


def test_it_resumes_exactly_between_decompositions():
    straight = linear(39)
    improve(straight, 20)
    for stop in range(1, 9):
        first = linear(39)
        improve(first, stop)
        resumed = linear(39)
        resumed.restore(first.state())
        improve(resumed, 20 - stop)
        assert np.array_equal(resumed.state()["library"]["_C"], straight.state()["library"]["_C"])


def test_a_covariance_that_is_too_large_is_refused():
    with pytest.raises(InputError, match=r"20,002 weights would take 17\.9 GiB.*cma\.most_full"):
        linear(10_000, most_full=50_000)
