"""Finds out about an environment by playing it, mostly at random.

Before training, `first_trial` looks for faults, `measurements` scales the inputs, and `determinism`
tests the claim that seeds do not matter. `checks` is the command `neuroevo check`.
"""
