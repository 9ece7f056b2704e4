"""Teaches a model to answer "other"."""

import numpy as np

from neuroevo.classify.data.dataset import Examples, join
from neuroevo.classify.distortions import noise_like, shuffle_patches
from neuroevo.classify.networks import Network

NOISE = "noise"


def with_nonsense(examples: Examples, other: int, rng: np.random.Generator) -> Examples:
    """Adds as much noise, and as many scrambled examples, as half a typical class has."""
    count = max(1, int(np.median(np.bincount(examples.y))) // 2)
    x = examples.sample(count, rng).x
    scrambled = shuffle_patches(x, 4, rng) if x.ndim == 4 else rng.permuted(x, axis=0)
    nonsense = np.concatenate([noise_like(examples.x, count, rng), scrambled])
    return join(examples, Examples(nonsense, np.full(len(nonsense), other)))


def wary_offsets(network: Network, validation: Examples, classes: int, cost: float) -> np.ndarray:
    """Raises the last class's score until it takes `cost` of the known examples. What was never
    seen mostly lies just beyond them, where training gave no reason to draw a line."""
    offsets = np.zeros(classes, np.float32)
    known = validation.take(validation.y < classes - 1)
    scores = network.scores(known.x)
    leads = scores[:, :-1].max(axis=1) - scores[:, -1]
    offsets[-1] = max(0.0, np.quantile(leads, cost, method="lower") - 1e-3)
    return offsets
