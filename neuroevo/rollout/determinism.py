"""Checks the claim that seeds do not matter, on which exact fitness rests."""

from collections.abc import Sequence

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.evaluator import Evaluator

MOST_NETWORKS, MOST_LEVELS = 16, 9
FEWEST_REPEATS, MOST_REPEATS, REPEATED_TICKS = 2, 20, 20_000


def refute_determinism(
    environment: Environment, evaluator: Evaluator, batches: Sequence[Networks]
) -> bool:
    """If seeds change a game that says they do not, has it treated as random, and says so."""
    game = environment.game
    for networks in batches if game and game.deterministic else ():
        assert game
        if evidence := find_randomness(evaluator, networks, max(len(game.levels), 1)):
            environment.treat_as_random(evidence)
            return True
    return False


def find_randomness(evaluator: Evaluator, networks: Networks, levels: int = 1) -> str:
    """A sentence on two seeds that should have given one episode and did not, or else nothing."""
    some = networks.select(range(0, networks.size, -(-networks.size // MOST_NETWORKS)))
    seeds = np.arange(min(levels, MOST_LEVELS))
    first = evaluator.play(some, seeds)
    affordable = min(REPEATED_TICKS // (1 + first["ticks"].sum()), MOST_REPEATS // first.size)
    repeats = max(affordable, FEWEST_REPEATS)
    others = seeds + levels * np.arange(1, 1 + repeats)[:, None]
    again = evaluator.play(some, others.ravel())["reward"].reshape(some.size, *others.shape)
    expected = first["reward"][:, None]
    for member, repeat, level in np.argwhere(~np.isclose(again, expected, 1e-9, 0, True)):
        return (
            f"One network scored {expected[member, 0, level]:g} with seed {seeds[level]} and "
            f"{again[member, repeat, level]:g} with seed {others[repeat, level]}."
        )
    return ""
