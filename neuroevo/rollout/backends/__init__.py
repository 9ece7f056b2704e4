"""The ways of playing a list of episodes. Each worker has one, which `registry` chooses.

`compiled` plays whole episodes in one kernel. For a Python environment, `single` steps one episode
at a time, `vector` steps many together, and `cached` looks up steps that were taken before. All
give the same kind of outcome.
"""
