"""Any one network as a plain list of links, for drawing."""

from typing import NamedTuple

import numpy as np


class Graph(NamedTuple):
    """All of the observation's cells are numbered first, and then the nodes in evaluation order."""

    inputs: int
    nodes: int
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    delayed: np.ndarray
    outputs: np.ndarray  # the number of each output's node
