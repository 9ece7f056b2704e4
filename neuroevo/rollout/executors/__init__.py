"""Where jobs are done: on threads, in worker processes, or on a Dask cluster.

Each is a `Pool`, which takes a list of jobs and gives their results in order. `choice` opens the
one that suits an environment. A pool changes how long jobs take, and never what comes of them.
"""
