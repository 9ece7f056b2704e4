"""Strategies whose weights learn by a policy gradient, and do not evolve.

They have one candidate a generation, and ask their objective for trajectories in place of fitness.
Both are an `ActorCritic`, and follow the gradient that `advantage` defines.

- `ppo` keeps its actors' `experience`, and goes over it for several `epochs`.
- `a2c` makes one pass. That is over the weights that played, so the actors make it as they play.
"""
