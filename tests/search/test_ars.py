"""Augmented Random Search and its rules."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.network.dense.network import DenseShape
from neuroevo.runs.folder import Run
from neuroevo.search.ars.noise import Noise
from neuroevo.search.ars.strategy import Ars
from neuroevo.search.ars.survival import survival_pay
from neuroevo.search.registry import Brief
from neuroevo.search.standardising import RunningStandard
from neuroevo.settings import Settings, merge
from tests.cases import environments, plain, published
from tests.helpers import history


def outputs(vector, shape, inputs):
    for layer in shape.layers(vector):
        sums = inputs @ layer[:-1] + layer[-1]
        inputs = sums / (1 + abs(sums))
    return sums


def new_search(brief, **settings):
    return Ars(brief, Settings.model_validate(merge(Ars.defaults, settings)))


@given(st.integers(0, 999), st.sampled_from([[], [4], [3, 2]]))
def test_folded_weights_act_as_standardised_inputs_would(seed, hidden):
    rng, shape = np.random.default_rng(seed), DenseShape.of(3, hidden, 0, 2)
    seen, vectors = rng.normal([5, 0, -2], [3, 1, 0.5], (50, 3)), rng.normal(size=(1, shape.size))
    running = RunningStandard(3, is_off=False)
    running.note({"input_sums": np.array([(seen**power).sum(axis=0) for power in range(3)])})
    folded, standard = running.networks(vectors, shape).weights, (seen - seen.mean(0)) / seen.std(0)
    expected = outputs(vectors[0], shape, standard)
    assert np.allclose(outputs(folded[0], shape, seen), expected, atol=1e-4)


@pytest.mark.parametrize(("luck", "fewest", "most"), [(0.2, 1, 1), (6, 5, 40)])
def test_episodes_follow_the_noise(luck, fewest, most):
    rng, noise, counts = np.random.default_rng(0), Noise(1), []
    for generation in range(120):
        counts.append(count := noise.episodes_at(generation, 100))
        seeds = rng.normal(0, 50, count)  # what all get alike is no noise
        returns = rng.normal(size=(17, 1)) + seeds + rng.normal(0, luck, (17, count))
        noise = noise.after(returns, 17 * count, 1, 100)
    assert fewest <= np.median(counts[60:]) <= most


@pytest.mark.parametrize(("bonus", "sign"), [(0.0, 1), (1.0, -1)])
def test_a_reward_for_surviving_does_not_outrank_moving(bonus, sign):
    """A positive bias stands for 100 steps, and a negative one gains 5 and falls after 20."""
    search = new_search(Brief(1, 1, False), ars={"patience": 0})
    for _ in range(4):
        stands = search.ask().weights[:, 1:2] > 0
        returns, lengths = np.where(stands, 100.0, 25.0), np.where(stands, 100, 20)
        info = {"returns": returns, "lengths": lengths, "first_rewards": bonus + 0 * returns}
        search.tell(returns[:, 0], info)
    assert np.sign(search.ask().weights[0, 1]) == sign


def test_a_noisy_reward_is_no_survival_bonus():
    lengths = np.arange(10.0, 27)[:, None]
    info = {"returns": lengths, "lengths": lengths, "first_rewards": 1 + 0 * lengths}
    assert (survival_pay(info) == lengths[:, 0]).all()
    assert survival_pay(info | {"first_rewards": 1 + 0.5 * np.sin(lengths)}) == 0


def test_it_learns_what_is_mostly_luck():
    options = {"algorithm": "ars", "env_args": {"luck": 3}, "generations": 40, "workers": 1}
    results = [neuroevo.train(plain.Lottery, seed=seed, **options) for seed in range(3)]
    luckless = [
        neuroevo.evaluate(one.run, plain.Lottery, env_args={"luck": 0}, workers=1).mean_return
        for one in results
    ]
    assert np.median(luckless) > 0.75
    assert all(one.frames > 3 * one.evaluations for one in results)


def test_it_grows_when_it_stalls_and_resumes_exactly():
    """Nothing can be gained from noise."""
    options = {"algorithm": "ars", "ars": {"patience": 1}, "episodes": 1, "workers": 1}
    seen = []
    note = lambda one: seen.append((one.candidates.shape.hidden, one.validation))  # noqa: E731
    neuroevo.train(published.Noise, out="whole", generations=45, callbacks=[note], **options)
    linear = [validation for hidden, validation in seen if not hidden]
    assert (seen[0][0], seen[-1][0]) == ([], [2 + 16])
    assert linear[-1] and not linear[-2]  # an attempt is validated before it is lost
    neuroevo.train(published.Noise, out="parts", generations=len(linear) - 1, **options)
    neuroevo.resume("parts", published.Noise, generations=45)
    assert history("parts") == history("whole")


def test_what_the_user_chose_does_not_adapt():
    brief = {"generations": 1, "workers": 1}
    run = Run(neuroevo.train(plain.Lottery, episodes=2, es={"hidden": 0}, **brief).run)
    own = run.read_settings().ars
    assert (own.most_episodes, own.growth) == (2, 0)


def test_validation_of_long_episodes_keeps_to_its_share():
    spent = []
    note = lambda generation: spent.append(generation.validation)  # noqa: E731
    options = {"algorithm": "ars", "max_ticks": 1000, "steps": 200_000, "callbacks": [note]}
    result = neuroevo.train(environments.Endless, **options)
    assert [(len(one.returns), one.frames) for one in spent if one] == [(10, 10_000)]
    assert result.frames < 240_000
