"""Networks as flat arrays, with compiled forward passes.

A whole population is one value: `SparseNetworks` for evolved topologies, `DenseNetworks` for the
evolution strategy. Both have the same methods, and a compiled `think` of the same shape. `Controls`
holds what lies between a network and an environment: how observations are scaled, how outputs
become actions, and how often the network decides. A `Policy` joins the two for use from Python.
"""

from neuroevo.network.dense import DenseNetworks
from neuroevo.network.sparse import SparseNetworks

Networks = SparseNetworks | DenseNetworks

__all__ = ["DenseNetworks", "Networks", "SparseNetworks"]
