"""Networks of fixed, fully linked layers, whose weights are one vector.

`network` is the data. `forward` computes outputs from it, and `backward` computes gradients.
"""
