"""The activations and aggregations of nodes: what a node does with its inputs.

Stored networks name these by their position in the lists, so only ever append to those.

All but the last two activations have neat-python's slopes and clamps. Our own NEAT uses those two,
which need only arithmetic and so give the same bits on every machine.
"""

import math

import numpy as np

from neuroevo_envs.jit import helper, inline

ACTIVATIONS = (
    "sigmoid", "tanh", "sin", "gauss", "relu", "elu", "lelu", "selu", "softplus", "identity",
    "clamped", "inv", "log", "exp", "abs", "hat", "square", "cube", "squash", "ramp",
)  # fmt: skip
SIGMOID, TANH, SIN, GAUSS, RELU, ELU, LELU, SELU, SOFTPLUS, IDENTITY = range(10)
CLAMPED, INV, LOG, EXP, ABS, HAT, SQUARE, CUBE, SQUASH, RAMP = range(10, 20)

NEVER_NEGATIVE = {"sigmoid", "gauss", "relu", "softplus", "exp", "abs", "hat", "square"}

AGGREGATIONS = ("sum", "product", "max", "min", "maxabs", "median", "mean")
SUM, PRODUCT, MAX, MIN, MAXABS, MEDIAN, MEAN = range(7)

# Klambauer and others, "Self-Normalizing Neural Networks", 2017
SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772


@inline
def clip(value: float, low: float, high: float) -> float:
    """`value`, held between two bounds. NaN becomes `high`, as in `max(low, min(high, value))`."""
    below_high = value if value < high else high
    return below_high if below_high > low else low


@inline
def squash(x: float) -> float:
    """The softsign, which is shaped like tanh and runs from −1 to 1."""
    return x / (1.0 + abs(x))


@inline
def ramp(x: float) -> float:
    """`x` held between 0 and 1. A reflex's nodes use it, because it rests at exactly zero."""
    return clip(x, 0.0, 1.0)


@inline
def activate(kind: int, x: float) -> float:
    """Applies the activation that has the number `kind`."""
    if kind == SQUASH:
        return squash(x)
    if kind == RAMP:
        return ramp(x)
    return activate_like_neat_python(kind, x)


@helper
def activate_like_neat_python(kind: int, x: float) -> float:
    """Applies one of neat-python's activations, with its slope and its clamps."""
    if kind == SIGMOID:
        return 1.0 / (1.0 + math.exp(-clip(5.0 * x, -60.0, 60.0)))
    if kind == TANH:
        return math.tanh(clip(2.5 * x, -60.0, 60.0))
    if kind == SIN:
        return math.sin(clip(5.0 * x, -60.0, 60.0))
    if kind == GAUSS:
        return math.exp(-5.0 * clip(x, -3.4, 3.4) ** 2)
    if kind == RELU:
        return x if x > 0 else 0.0
    if kind == ELU:
        return x if x > 0 else math.exp(x) - 1.0
    if kind == LELU:
        return x if x > 0 else 0.005 * x
    if kind == SELU:
        return SELU_SCALE * x if x > 0 else SELU_SCALE * SELU_ALPHA * (math.exp(x) - 1.0)
    if kind == SOFTPLUS:
        return 0.2 * math.log(1.0 + math.exp(clip(5.0 * x, -60.0, 60.0)))
    if kind == CLAMPED:
        return clip(x, -1.0, 1.0)
    if kind == INV:
        return 1.0 / x if x != 0 else 0.0
    if kind == LOG:
        return math.log(x if x > 1e-7 else 1e-7)
    if kind == EXP:
        return math.exp(clip(x, -60.0, 60.0))
    if kind == ABS:
        return abs(x)
    if kind == HAT:
        return 1.0 - abs(x) if abs(x) < 1 else 0.0
    if kind == SQUARE:
        return x * x
    if kind == CUBE:
        return x**3.0
    return x


@inline
def aggregate(kind: int, terms: np.ndarray, count: int) -> float:
    """Combines `terms[:count]`, and may reorder them. Callers work out a plain sum themselves."""
    if count == 0:
        return 1.0 if kind == PRODUCT else 0.0
    if kind == MEDIAN:
        for end in range(1, count):  # an insertion sort needs no memory, and nodes have few links
            index = end
            while index > 0 and terms[index] < terms[index - 1]:
                terms[index], terms[index - 1] = terms[index - 1], terms[index]
                index -= 1
        middle = terms[count // 2]
        return middle if count % 2 else (terms[count // 2 - 1] + middle) / 2.0
    result = terms[0]
    for index in range(1, count):
        term = terms[index]
        if kind == PRODUCT:
            result *= term
        elif kind == MEAN:
            result += term
        elif kind == MAXABS:
            result = term if abs(term) > abs(result) else result
        elif kind == MAX:
            result = term if term > result else result
        else:
            result = term if term < result else result
    return result / count if kind == MEAN else result
