"""Turns the vectors that are searched into networks.

A linear policy that has grown is `linear + hidden`. As layers, its first hidden units, one for each
output, carry the linear part: their sums are made so small that the activation hardly bends them.
"""

import numpy as np

from neuroevo.network.dense.network import DenseShape

CARRIER_GAIN = 64.0


def first_vector(shape: DenseShape, rng: np.random.Generator, sharpness: float) -> np.ndarray:
    """A vector whose outputs are all zero, and whose hidden units are random features."""
    vector = np.zeros(shape.size)
    for layer in shape.layers(vector)[:-1]:
        layer[:-1] = rng.normal(0, 2 * sharpness * (len(layer) - 1) ** -0.5, layer[:-1].shape)
        layer[-1] = rng.normal(0, 1, layer.shape[1])
    return vector


def grown_shape(linear: DenseShape, units: int) -> DenseShape:
    """The shape of a linear policy once it has got so many hidden units."""
    return DenseShape.of(linear.inputs, [linear.outputs + units], 0, linear.outputs)


def grow(
    vector: np.ndarray, grown: DenseShape, rng: np.random.Generator, sharpness: float
) -> np.ndarray:
    """A vector of the grown shape that plays as this linear one does."""
    wider = first_vector(grown, rng, sharpness)
    outputs = grown.outputs
    first, last = grown.layers(wider)
    first[:, :outputs] = vector.reshape(-1, outputs) / CARRIER_GAIN
    last[:outputs] = CARRIER_GAIN * np.eye(outputs)
    return wider


def reaches(vector: np.ndarray, shape: DenseShape, hidden: float) -> np.ndarray:
    """How far a unit of perturbation moves each weight: 1, or `hidden` for those of hidden
    units."""
    reach = np.ones(shape.size)
    outputs = shape.outputs
    for layer in shape.layers(reach)[:-1]:
        layer[:] = hidden
    last = shape.layers(vector)[-1]
    if len(shape.hidden) == 1 and _is_carrier(last[:outputs]):
        first, last = shape.layers(reach)
        first[:, :outputs] = 1 / CARRIER_GAIN
        last[:outputs] = 0
    return reach


def _is_carrier(rows: np.ndarray) -> bool:
    """Averaging may have rounded them."""
    return len(rows) == rows.shape[1] and np.allclose(rows, CARRIER_GAIN * np.eye(len(rows)))
