"""What a generation is scored on, and the table of such objectives.

An objective lists the episodes that a generation plays, and makes fitness of their outcomes. It
leaves the playing to the evaluator and its back ends.
"""

import pkgutil

from neuroevo.rollout.objectives.episodes import Objective, Situation

# The first whose `suits(situation)` is true is used.
OBJECTIVES = [
    "neuroevo.rollout.objectives.race:RaceObjective",
    "neuroevo.rollout.objectives.policy_gradient:PolicyGradient",
    "neuroevo.rollout.objectives.retakes:Retakes",
    "neuroevo.rollout.objectives.drill:Drill",
    "neuroevo.rollout.objectives.random_episodes:RandomEpisodes",
    "neuroevo.rollout.objectives.detailed:DetailedEpisodes",
    "neuroevo.rollout.objectives.fixed:FixedEpisodes",
]


def choose_objective(situation: Situation) -> Objective:
    """Makes the objective for a strategy and its environment."""
    kinds = map(pkgutil.resolve_name, OBJECTIVES)
    return next(kind for kind in kinds if kind.suits(situation))(situation)
