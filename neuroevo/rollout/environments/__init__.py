"""Turns the name of an environment into an `Environment`, which can describe it and make instances.

`registry` and `importing` find what a name stands for, and the `maker` builds it with its wrappers.
The other modules adapt what is published to the one form that back ends play: the old `gym`,
vector environments, windows, running statistics, seeds and save points.
"""
