"""Random numbers for compiled code. `rng` is an array of one uint64 that the caller owns.

The generator is SplitMix64 (Steele, Lea and Flood, 2014): any seed is a good state, so an episode
can start from its own number.
"""

import numpy as np

from neuroevo_envs.jit import inline

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def new_rng(seed: int) -> np.ndarray:
    """A new generator, as the array that the other functions take as `rng`."""
    return np.array([seed % 2**64], np.uint64)


@inline
def scramble(value: np.uint64) -> np.uint64:
    """A hash in which each input bit flips about half of the output bits."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def fold(digest: np.uint64, value: int) -> np.uint64:
    """The running hash `digest`, with one more integer mixed in."""
    return scramble(np.uint64(digest) + _GOLDEN_GAMMA + np.uint64(value))


@inline
def random(rng: np.ndarray) -> float:
    """Draws a number from 0 up to, but not including, 1.

    Args:
        rng: the episode's generator.
    """
    rng[0] += _GOLDEN_GAMMA
    return _fraction(rng[0])


@inline
def reserve(rng: np.ndarray, count: int) -> np.uint64:
    """Skips the next `count` draws of `random`, and returns a key with which `reserved` reads them.

    A game can so go over a list of draws several times, and needs no array to keep them in.
    """
    key = rng[0]
    rng[0] += _GOLDEN_GAMMA * np.uint64(count)
    return key


@inline
def reserved(key: np.uint64, index: int) -> float:
    """Draw number `index`, counted from 0, of those that `reserve` has skipped."""
    return _fraction(np.uint64(key) + _GOLDEN_GAMMA * np.uint64(index + 1))


@inline
def _fraction(state: np.uint64) -> float:
    """The draw that a state of the generator gives: its hash's top 53 bits, which fill a float."""
    return float(np.int64(scramble(state) >> np.uint64(11))) * 2.0**-53


# Exported agents that sample carry a copy of these, which need only NumPy.
EXPORTED = (scramble, fold, random, _fraction)
EXPORTED_CONSTANTS = {"_GOLDEN_GAMMA": _GOLDEN_GAMMA}


@inline
def uniform(rng: np.ndarray, low: float, high: float) -> float:
    """Draws a number between two bounds, with all equally likely.

    Args:
        rng: the episode's generator.
        low, high: the bounds.
    """
    return low + (high - low) * random(rng)


@inline
def below(rng: np.ndarray, count: int) -> int:
    """Draws an integer from 0 to `count - 1`.

    Args:
        rng: the episode's generator.
        count: how many integers there are to draw from.
    """
    return int(random(rng) * count)


@inline
def bell(rng: np.ndarray) -> float:
    """Draws a nearly normal number, with mean 0 and deviation 1.

    It is a sum of uniform numbers, and so the same on every machine.

    Args:
        rng: the episode's generator.
    """
    return (random(rng) + random(rng) + random(rng) - 1.5) * 2.0
