"""Scores networks on an environment.

An `Environment` is resolved from a name. A player plays episodes of it: whole episodes in one
kernel for a compiled game, step by step for any other Gymnasium environment. A pool spreads jobs
over threads, processes or a cluster, each with a player. `Evaluator` turns a generation into jobs,
and `Referee` decides who is champion. Results depend on seeds alone, never on who played them.
"""
