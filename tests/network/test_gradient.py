"""Backpropagation against finite differences, and sampling against the softmax."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from neuroevo.network.controls import Controls, decode
from neuroevo.network.dense.backward import Differentiable, Tape, backward, record
from neuroevo.network.dense.network import DenseNetworks, DenseShape
from neuroevo.network.policy.masks import FREE, OFF, apply_mask
from neuroevo.network.policy.sampling import Slopes, add_noise, log, log_likelihood
from neuroevo.network.policy.spaces import make_decoders
from neuroevo_envs.jit import kernel
from neuroevo_envs.randomness import new_rng

NOTHING = np.zeros(0, np.float32)
SWITCH = make_decoders({"kind": "switches", "shape": [1]}, (-1, 1))
CHOICE = make_decoders({"kind": "choices", "shape": [], "n": [3], "start": [5]}, (-1, 1))


@kernel
def gradient_of(network, memory, controls, tape, observations, total):
    for step in range(len(observations)):
        record(network, memory, observations[step], controls, tape, step)
    backward(network, tape, len(observations), total)


def plain_objective(shape, weights, observations, factors):
    total, remembered = 0.0, np.zeros(shape.memory)
    for observation, factor in zip(observations, factors, strict=True):
        values = np.concatenate([observation, remembered])
        for number, layer in enumerate(shape.layers(weights)):
            sums = values @ layer[:-1] + layer[-1]
            values = sums / (1 + np.abs(sums))
            remembered = remembered if number else values[: shape.memory]
        total += sums @ factor
    return total


@given(
    st.integers(1, 70),
    st.lists(st.sampled_from([1, 5, 16, 33, 64, 83]), max_size=3),
    st.sampled_from([0, 0.5, 1]),
    st.integers(1, 18),
    st.integers(0, 99),
)
def test_the_gradient_is_that_of_finite_differences(inputs, hidden, remembering, outputs, seed):
    rng, steps = np.random.default_rng(seed), 5
    shape = DenseShape.of(inputs, hidden, int([*hidden, 0][0] * remembering), outputs, padded=True)
    weights = rng.normal(0, 0.2, shape.size).astype(np.float32)
    observations = np.float32(rng.normal(size=(steps, inputs)) * rng.integers(2, size=inputs))
    factors, tape = rng.normal(size=(steps, outputs)), Tape.of(shape, steps)
    tape.deltas[-1, :, :outputs] = factors
    found = np.zeros(shape.size, np.float32)
    memory = DenseNetworks.of(weights[None], shape).new_memory()
    controls = Controls(NOTHING, NOTHING, SWITCH, 1)
    gradient_of(Differentiable.of(shape, weights), memory, controls, tape, observations, found)
    for direction in rng.normal(size=(3, shape.size)):
        up, down = (
            plain_objective(shape, weights + side * direction, observations, factors)
            for side in (1e-7, -1e-7)
        )
        assert found @ direction == pytest.approx((up - down) / 2e-7, rel=2e-3, abs=2e-3)


@kernel
def draw(decoders, outputs, mask, rng, actions, likelihoods, entropy):
    for index in range(len(actions)):
        noisy = outputs.astype(np.float64)
        add_noise(decoders, noisy, rng)
        apply_mask(noisy, mask, noisy)
        decode(decoders, noisy, actions[index])
        slopes = Slopes(likelihoods[index], entropy, entropy[:0])
        log_likelihood(decoders, outputs, entropy[:0], mask, actions[index], slopes)


@pytest.mark.parametrize(
    ("decoders", "outputs", "mask"),
    [
        (SWITCH, [1.2], [FREE]),
        (SWITCH, [-0.4], [FREE]),
        (SWITCH, [1.2], [OFF]),
        (CHOICE, [0.3, -1.0, 1.1], [FREE, FREE, FREE]),
        (CHOICE, [0.3, -1.0, 1.1], [FREE, FREE, OFF]),
    ],
)
def test_actions_follow_the_softmax_and_come_with_its_gradients(decoders, outputs, mask):
    size = len(outputs)
    logits = np.array([0, *np.where(np.equal(mask, FREE), outputs, -50)][-max(size, 2) :])
    actions, likelihoods = np.zeros((20_000, 1), "f4"), np.zeros((20_000, size), "f4")
    entropy = np.zeros(size, "f4")
    draw(decoders, np.float32(outputs), np.int8(mask), new_rng(0), actions, likelihoods, entropy)
    chosen = np.eye(len(logits))[(actions[:, 0] - decoders["low"]).astype(int)]
    assert chosen.mean(axis=0) == pytest.approx(softmax(logits), abs=0.01)
    assert np.allclose(likelihoods, (chosen - softmax(logits))[:, -size:], atol=1e-5)
    up, down = (softmax(logits + side * np.eye(len(logits)), 1) for side in (1e-5, -1e-5))
    slopes = ((down * np.log(down)).sum(1) - (up * np.log(up)).sum(1)) / 2e-5
    assert entropy == pytest.approx(slopes[-size:], abs=1e-5)


@given(st.floats(1e-300, 1e300))
def test_our_logarithm_is_the_librarys(value):
    assert log(value) == pytest.approx(np.log(value), abs=1e-7)
