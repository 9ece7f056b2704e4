"""Draws actions by chance from a network's outputs, as a policy gradient needs.

A choice is the softmax of its outputs, and a switch is a choice between zero and its output. The
likeliest action is thus the one that `decode` gives.
"""

import numpy as np

from neuroevo.network.controls import SWITCH
from neuroevo_envs.jit import inline
from neuroevo_envs.randomness import random

SQUARINGS = 8
LEAST_POWER = -40.0


@inline
def exp(power: float) -> float:
    """For a power of at most zero. The C library's last digits differ between machines."""
    part = max(power, LEAST_POWER) * 0.5**SQUARINGS
    result = 1 + part * (1 + part * (1 / 2 + part * (1 / 6)))
    for _ in range(SQUARINGS):
        result *= result
    return result


@inline
def sample(
    decoders: np.ndarray,
    outputs: np.ndarray,
    rng: np.ndarray,
    action: np.ndarray,
    likelihood: np.ndarray,
    entropy: np.ndarray,
) -> None:
    """Also writes two gradients by the outputs: of the action's log-likelihood, and of entropy."""
    first = 0
    for index in range(len(decoders)):
        decoder = decoders[index]
        if decoder.kind == SWITCH:
            odds = exp(-abs(outputs[first]))
            chance = (1.0 if outputs[first] > 0 else odds) / (1 + odds)
            action[index] = random(rng) < chance
            likelihood[first] = action[index] - chance
            entropy[first] = -outputs[first] * chance * (1 - chance)
        else:
            logits = outputs[first : first + decoder.outputs]
            chosen = _choose(logits, rng, likelihood[first:], entropy[first:])
            action[index] = decoder.low + chosen
        first += decoder.outputs


@inline
def _choose(
    logits: np.ndarray, rng: np.ndarray, likelihood: np.ndarray, entropy: np.ndarray
) -> int:
    top = logits[0]
    total = 0.0
    mean = 0.0
    for choice in range(len(logits)):
        top = max(top, logits[choice])
    for choice in range(len(logits)):
        likelihood[choice] = exp(logits[choice] - top)
        total += likelihood[choice]
        mean += likelihood[choice] * logits[choice]
    left = random(rng)
    chosen = 0
    for choice in range(len(logits)):
        chance = likelihood[choice] / total
        chosen = choice if left >= 0 else chosen
        left -= chance
        likelihood[choice], entropy[choice] = -chance, chance * (mean / total - logits[choice])
    likelihood[chosen] += 1
    return chosen
