"""Networks as flat arrays, with compiled forward passes.

A whole population is one value, which offers `Networks`. `kinds` lists the kinds: evolved graphs
(`sparse`) and fixed layers (`dense`). `Controls` holds what lies between a network and an
environment: how observations are scaled, how outputs become actions, and how often the network
decides. A `Policy` joins the two for use from Python.
"""

from neuroevo.network.kinds import Networks

__all__ = ["Networks"]
