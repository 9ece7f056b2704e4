"""CMA-ES, which adapts a full or a diagonal covariance of the weights of fixed layers.

The `cmaes` library does the mathematics. `full_covariance` makes its generations cheaper.
"""
