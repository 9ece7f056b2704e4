"""Joins an environment, a strategy and a run folder. The functions that users call are here.

`task` resolves what is to be learnt, with the defaults of `presets`. `train` opens a run folder for
it, and the `trainer` has it measured by `setup`, searches, and ends with the `final_test`.
`evaluation`, `problem`, `evolve` and `neat_evaluator` use the same parts without a run folder.
`reopen` and `recompute` go back to a stored run.
"""
