"""Acting by chance, and the likelihoods and gradients that a learner needs of it.

A choice is drawn from the softmax of its outputs, and a switch is a choice between zero and its
output. Both are drawn by adding noise to the outputs, and then decoding them as usual: the largest
output plus Gumbel noise is a draw from the softmax. So masks hold with no more work, and the
likeliest action is the one that the network takes without noise.

An amount is drawn from a normal distribution around its output, and only by a learner.

`exp` and `log` are our own, because the C library's last digits differ between machines. The
functions in `EXPORTED` use NumPy alone, because exported agents carry a copy of them.
"""

from typing import NamedTuple

import numpy as np

from neuroevo.network.controls import AMOUNT, CHOICE, SWITCH
from neuroevo.network.policy.masks import FREE
from neuroevo.network.scratch import scratch
from neuroevo_envs.jit import inline
from neuroevo_envs.randomness import fold, random, scramble

SQUARINGS = 8
LEAST_POWER = -40.0
LOG_OF_TWO = 0.6931471805599453
MANTISSA_BITS = 52
ROOT_OF_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@inline
def exp(power: float) -> float:
    """e to a power of at most about ten: a short series for a small part, squared back up."""
    part = max(power, LEAST_POWER) * 0.5**SQUARINGS
    result = 1 + part * (1 + part * (1 / 2 + part * (1 / 6)))
    for _ in range(SQUARINGS):
        result *= result
    return result


@inline
def log(value: float) -> float:
    """The natural logarithm: that of a power of two, plus a short series for the rest near 1."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - ROOT_OF_HALF_BITS) >> MANTISSA_BITS
    rest = np.int64(bits - (exponent << MANTISSA_BITS)).view(np.float64)
    ratio = (rest - 1) / (rest + 1)
    square = ratio * ratio
    series = 1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7)))
    return exponent * LOG_OF_TWO + 2 * ratio * series


@inline
def add_noise(decoders: np.ndarray, outputs: np.ndarray, rng: np.ndarray) -> None:
    """Changes the outputs so that they decode to choices and switches that are drawn by chance."""
    first = 0
    for index in range(len(decoders)):
        decoder = decoders[index]
        if decoder.kind == SWITCH:
            uniform = random(rng)
            outputs[first] += log(uniform / (1 - uniform))
        elif decoder.kind == CHOICE:
            for choice in range(first, first + decoder.outputs):
                outputs[choice] -= log(-log(random(rng)))
        first += decoder.outputs


@inline
def seed_noise(rng: np.ndarray, seed: int, tick: int) -> None:
    """Sets the generator for one decision of a network that `samples`.

    Its luck follows from the episode's seed and the tick alone. So all candidates have the same,
    and a replay can jump to any tick.
    """
    rng[0] = fold(scramble(np.uint64(seed)), tick)


EXPORTED = (log, add_noise, seed_noise)
EXPORTED_CONSTANTS = {
    "LOG_OF_TWO": LOG_OF_TWO,
    "MANTISSA_BITS": MANTISSA_BITS,
    "ROOT_OF_HALF_BITS": ROOT_OF_HALF_BITS,
}


@inline
def spread_amounts(
    decoders: np.ndarray, outputs: np.ndarray, log_deviations: np.ndarray, rng: np.ndarray
) -> None:
    """Adds normal noise to the output of each amount. `log_deviations` has a value for each."""
    first = 0
    amount = 0
    for index in range(len(decoders)):
        if decoders[index].kind == AMOUNT:
            outputs[first] += exp(log_deviations[amount]) * _normal(rng)
            amount += 1
        first += decoders[index].outputs


@inline
def _normal(rng: np.ndarray) -> float:
    """A standard normal number, by Marsaglia's polar method."""
    while True:
        x = 2 * random(rng) - 1
        y = 2 * random(rng) - 1
        square = x * x + y * y
        if 0 < square < 1:
            return x * np.sqrt(-2 * log(square) / square)


class Slopes(NamedTuple):
    """Room for the gradients of one decision. All are float32."""

    likelihood: np.ndarray  # of the action's log-likelihood, by each output
    entropy: np.ndarray  # of the entropy of choices and switches, by each output
    deviations: np.ndarray  # of the log-likelihood, by the logarithm of each amount's deviation

    @classmethod
    def of(cls, outputs: int, amounts: int) -> "Slopes":
        """Room for a network with so many outputs, of which so many are amounts."""
        return cls(*(scratch(size, np.float32) for size in (outputs, outputs, amounts)))


@inline
def log_likelihood(
    decoders: np.ndarray,
    outputs: np.ndarray,
    log_deviations: np.ndarray,
    mask: np.ndarray,
    action: np.ndarray,
    slopes: Slopes,
) -> float:
    """The log-likelihood of an action, less a constant. It also writes the `slopes`.

    Of an amount, `action` has the output with its noise, before that was scaled or clipped.
    """
    likelihood = slopes.likelihood
    entropy = slopes.entropy
    total = 0.0
    first = 0
    amount = 0
    for index in range(len(decoders)):
        decoder = decoders[index]
        end = first + decoder.outputs
        if decoder.kind == CHOICE:
            taken = first + int(action[index] - decoder.low)
            total += outputs[taken] - _softmax(outputs, mask, first, end, likelihood, entropy)
            likelihood[taken] += 1
        elif decoder.kind == AMOUNT:
            precision = exp(-log_deviations[amount])
            distance = (action[index] - outputs[first]) * precision
            total -= 0.5 * distance * distance + log_deviations[amount]
            likelihood[first] = distance * precision
            entropy[first] = 0
            slopes.deviations[amount] = distance * distance - 1
            amount += 1
        elif mask[first] == FREE:
            odds = exp(-abs(outputs[first]))
            chance = (1.0 if outputs[first] > 0 else odds) / (1 + odds)
            total += action[index] * outputs[first] - max(outputs[first], 0) - log(1 + odds)
            likelihood[first] = action[index] - chance
            entropy[first] = -outputs[first] * chance * (1 - chance)
        else:  # the mask has set this switch, so the network had no say
            likelihood[first] = 0
            entropy[first] = 0
        first = end
    return total


@inline
def _softmax(
    logits: np.ndarray,
    mask: np.ndarray,
    first: int,
    end: int,
    likelihood: np.ndarray,
    entropy: np.ndarray,
) -> float:
    """Writes minus each choice's chance into `likelihood`, and the gradient of entropy.

    Returns the logarithm of the sum that the softmax divides by.
    """
    top = -np.inf
    for choice in range(first, end):
        if mask[choice] == FREE:
            top = max(top, logits[choice])
    total = 0.0
    weighted_logits = 0.0
    for choice in range(first, end):
        weight = exp(logits[choice] - top) if mask[choice] == FREE else 0.0
        likelihood[choice] = weight
        total += weight
        weighted_logits += weight * logits[choice]
    if not total:  # the mask allows nothing
        total = 1.0
        top = logits[first]
    for choice in range(first, end):
        chance = likelihood[choice] / total
        likelihood[choice] = -chance
        entropy[choice] = chance * (weighted_logits / total - logits[choice])
    return top + log(total)
