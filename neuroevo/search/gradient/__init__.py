"""Strategies whose weights learn by a policy gradient, and do not evolve.

They have one candidate a generation, and ask their objective for a gradient in place of fitness.
"""
