"""Networks of any shape, as NEAT grows them: a list of nodes and a list of links.

`network` is the data, and `forward` computes outputs from it.
"""
