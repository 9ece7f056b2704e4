"""What the strategies that tune fixed layers share: the network's shape, and its first weights."""

from typing import Annotated

import numpy as np
from pydantic import Field

from neuroevo.network import Networks
from neuroevo.network.dense.network import DenseShape
from neuroevo.search.registry import Brief
from neuroevo.search.strategy import StrictSettings
from neuroevo_envs.errors import InputError

MAX_POPULATION_BYTES = 2 * 1024**3
TYPICAL_ACTIVE_INPUTS = 32

Width = Annotated[int, Field(ge=1, le=4096)]
Hidden = Annotated[int, Field(ge=0, le=4096)] | Annotated[list[Width], Field(max_length=32)]


class LayerSettings(StrictSettings):
    """The settings under `es.` that hold for every strategy with fixed layers."""

    hidden: Hidden = Field(
        default=16,
        description="Hidden units of any fixed network: 0 for a linear one, a width, or a list of "
        "widths",
    )
    memory: int = Field(
        default=0,
        ge=0,
        le=4096,
        description="Units of the first hidden layer that feed back into it",
    )
    first_outputs: list[float] = Field(default=[], description="The outputs' biases at the start")

    @property
    def hidden_layers(self) -> list[int]:
        """The width of each hidden layer."""
        return self.hidden if isinstance(self.hidden, list) else [self.hidden] * bool(self.hidden)


def shape_for(
    brief: Brief, settings: LayerSettings, population: int, padded: bool = False
) -> DenseShape:
    """The shape that the settings ask for. Refuses one of which `population` would not fit."""
    hidden = settings.hidden_layers
    if settings.memory > (most := [*hidden, 0][0]):
        raise InputError(
            f"es.memory cannot exceed the first hidden layer of es.hidden, which has {most} units."
        )
    shape = DenseShape.of(brief.inputs, hidden, settings.memory, brief.outputs, padded)
    if (size := 4 * shape.size * population) > MAX_POPULATION_BYTES:
        raise InputError(
            f"The population would take {size / 1024**3:.0f} GiB, and the limit is "
            f"{MAX_POPULATION_BYTES // 1024**3}. Lower --population or es.hidden."
        )
    return shape


def first_weights(
    shape: DenseShape, settings: LayerSettings, rng: np.random.Generator
) -> np.ndarray:
    """Weights to start from. A linear policy starts at zero, and hidden units at random."""
    weights = np.zeros(shape.size)
    first, *later = layers = shape.layers(weights)
    if later:
        # Small where inputs are many: most of them will not matter, and would only be noise.
        spread = shape.inputs**-0.5 if shape.inputs <= TYPICAL_ACTIVE_INPUTS else 0.02
        first[: shape.inputs] = rng.normal(0, spread, first[: shape.inputs].shape)
    for layer in later:
        gain = 0.5 if layer is later[-1] else 1.5
        layer[:-1] = rng.normal(0, gain * (len(layer) - 1) ** -0.5, layer[:-1].shape)
    layers[-1][-1, : len(settings.first_outputs)] = settings.first_outputs[: shape.outputs]
    return weights


def weights_of(start: Networks, shape: DenseShape, switch: int | None = None) -> np.ndarray:
    """An agent's weights in this shape: those of its expert for `switch`, or else its first."""
    if not hasattr(start, "layers"):
        raise InputError(
            "The --init agent is a network that NEAT grew, and this algorithm tunes fixed layers. "
            "Use --algorithm neat."
        )
    stored = start.to_arrays()
    if (stored["hidden"], stored["memory"]) != (shape.hidden, shape.memory):
        raise InputError(
            f"The --init agent has es.hidden={stored['hidden'] or 0} and "
            f"es.memory={stored['memory']}. Leave those settings out, or give the same."
        )
    switches = stored["switches"].tolist()
    return shape.vector(start.layers(1 + switches.index(switch) if switch in switches else 0))
