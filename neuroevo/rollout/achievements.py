"""Says what a player has achieved, in its game's own terms."""

import numpy as np

from neuroevo.rollout.environment import Environment
from neuroevo_envs.game import MANY_LEVELS, WON


def achievement(outcomes: np.ndarray, environment: Environment) -> str:
    """Words that follow "The champion", such as "gets 63% of the way". `outcomes` are one
    player's, on the episodes that validate it."""
    game, count = environment.game, len(outcomes)
    has_levels, has_way = bool(game and game.levels), bool(game and game.progress)
    wins = int(np.count_nonzero(outcomes["status"] == WON))
    if count == wins == 1:
        return "wins the level" if has_levels else "wins"
    if has_way:
        measure = f"gets {percent(float(outcomes['progress'].mean()))} of the way"
    elif len(finite := outcomes["reward"][np.isfinite(outcomes["reward"])]):
        measure = f"scores {figure(float((finite / len(finite)).sum()))}"
    else:
        return "has no score"
    if count == 1:
        return measure
    if not environment.can_win:
        return f"{measure} on average"
    has_many = bool(game and len(game.levels) >= MANY_LEVELS)
    are_held_out = has_many and (environment.deterministic or environment.spec.sticky)
    what = "unseen levels" if are_held_out else "levels" if environment.is_fixed else "episodes"
    won = f"wins {wins:,} of {count:,} {what}"
    return won if wins == count else f"{won}, and {measure}"


def percent(share: float) -> str:
    """Rounded down, so that only a win is 100%."""
    return f"{int(100 * share)}%"


def figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"
