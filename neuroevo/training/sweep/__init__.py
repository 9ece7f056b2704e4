"""Trains every combination of some settings and seeds, each run in a process of its own.

An `entry` is one run. A sweep can be called again, so `inputs` and `sources` note the levels and
the code that each run was made from: results of different inputs are never mixed.
"""
