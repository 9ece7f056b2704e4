"""Scores networks on an environment.

An `Environment` is resolved from a name. A back end plays episodes of it: whole episodes in one
kernel for a compiled game, step by step for any other. A pool spreads jobs over workers, which are
threads, processes or a cluster's, each with a back end. `Evaluator` cuts many episodes into jobs.
An objective decides what a generation is scored on, and `Validator` chooses the champion on other
episodes. Results depend on seeds alone, never on which worker played them.
"""
