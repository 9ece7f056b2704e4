"""The few numbers that a dense or sparse network gets in place of all the pixels."""

from typing import NamedTuple

import numpy as np

from neuroevo.classify.networks.layers import Layer, Layers

IMAGE_COMPONENTS = 48
TABLE_COMPONENTS = 256
SAMPLE = 10_000
CHUNK = 4096


class Projection(NamedTuple):
    shift: np.ndarray  # float32, of an example's shape
    axes: np.ndarray  # float32 (features, components)

    @classmethod
    def fit(cls, x: np.ndarray, components: int | None) -> "Projection":
        """Principal components, scaled so that their variance is one on average."""
        from sklearn.utils.extmath import randomized_svd

        sample = x[:: len(x) // SAMPLE + 1].reshape(-1, x[0].size)
        mean = sample.mean(axis=0, dtype=float).astype(np.float32)
        centred = sample - mean
        is_image = x.ndim == 4
        # Columns have units of their own. Pixels share one, and a nearly blank one must stay small.
        spread = centred.std(axis=None if is_image else 0, dtype=float) * np.ones(len(mean))
        scale = (1 / np.where(spread > 0, spread, 1)).astype(np.float32)
        count = components or (IMAGE_COMPONENTS if is_image else TABLE_COMPONENTS)
        if count >= len(mean):
            return cls(mean.reshape(x.shape[1:]), np.diag(scale))
        _, lengths, directions = randomized_svd(centred * scale, count, random_state=0)
        # Halfway to whitening: the small components count for more, but their noise does not rule.
        evening = (lengths + 1e-3 * lengths[0] + 1e-12) ** -0.5
        size = np.sqrt(np.mean((lengths * evening) ** 2) / len(sample)) or 1.0
        axes = scale[:, None] * directions.T * evening / size
        return cls(mean.reshape(x.shape[1:]), np.ascontiguousarray(axes, np.float32))

    def apply(self, x: np.ndarray) -> np.ndarray:
        starts = range(0, len(x) or 1, CHUNK)
        chunks = ((x[at : at + CHUNK] - self.shift).reshape(-1, len(self.axes)) for at in starts)
        return np.concatenate([chunk @ self.axes for chunk in chunks])

    def before(self, *layers: tuple[np.ndarray, np.ndarray]) -> Layers:
        """A network on the examples themselves, from (weights, bias) on the components."""
        first, *rest = (Layer.of(weights, bias) for weights, bias in layers)
        return Layers(self.shift, (first._replace(weights=self.axes @ first.weights), *rest))
