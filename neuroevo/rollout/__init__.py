"""Scores networks on an environment.

An objective says which episodes a generation plays. The `Evaluator` cuts those into `jobs`, and an
executor hands the jobs to its workers. Each worker plays them with a back end, on the environment
that `environments` has resolved. `validation` chooses the champion on episodes of its own.

The `schedule` draws every seed from the run's. So results never depend on which worker played them.
"""
