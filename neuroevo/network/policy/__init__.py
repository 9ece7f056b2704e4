"""Makes a player of a network: observations go in, and actions come out.

`spaces` describes Gymnasium's spaces as plain data, and `masks` what a step forbids. `single` runs
one network from Python, `quick` does so with less overhead, and `batch` runs one for each lane of a
vector environment.
"""
