"""The checks that only a plain game needs, worded in the terms of its class."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from neuroevo.rollout.backends.random_play import CHANGE_CHANCE, comparable, random_steps
from neuroevo.rollout.environments.environment import Environment
from neuroevo.runtime.global_state import keeping_random_state

TICKS = 300
# Names that belong in a game's own main loop, and what is wrong with each in its rules.
MISPLACED = {
    "get_pressed": "reads the keyboard (`get_pressed`). `update` gets the action as arguments",
    "get_ticks": "reads the clock (`get_ticks`). Count ticks in `update` instead",
    "sleep": "waits (`sleep`), which slows training down. Set `fps` in the class instead",
    "set_mode": "opens a window (`set_mode`). `draw` gets the surface to draw on",
}


def plain_findings(
    environment: Environment, seed: int, has_scored: bool
) -> Iterator[tuple[str, bool, str]]:
    """Each check as (its name, whether it has passed, what it has found)."""
    contract = environment.contract
    assert contract
    name = contract.name
    faults = [words for used, words in MISPLACED.items() if used in contract.names_used]
    yield "rules", not faults, f"{name} {faults[0]}." if faults else "they leave the window alone"
    if has_scored:
        yield "score", True, "it changes in random play"
    else:
        yield "score", True, "random play never changed it; it learns sooner if small gains count"
    plainly = _played(environment, seed, lambda _: None)
    with closing(environment.make()) as other:
        beside = random_steps(other, environment, seed + 1, CHANGE_CHANCE)
        shares = _played(environment, seed, lambda _: next(beside, None)) != plainly
    fault = f"Two instances of {name} disturb each other. Keep all that changes in `self`."
    yield "crowd", not shares, fault if shares else "instances keep to themselves"
    if not environment.draws:
        yield "drawing", True, f"{name} has no `draw(self, surface)`, so it cannot be watched"
        return
    changes = _played(environment, seed, lambda env: env.render()) != plainly
    fault = f"Drawing changes how {name} plays, and training never draws. Move that to `update`."
    yield "drawing", not changes, fault if changes else "it leaves the game as it is"


def _played(environment: Environment, seed: int, between: Callable[[Any], Any]) -> list[Any]:
    """An episode of random play. `between` gets the environment after each step."""
    steps = []
    with closing(environment.make(render=True)) as env:
        for step in islice(random_steps(env, environment, seed, CHANGE_CHANCE), TICKS):
            steps.append(comparable(step, environment))
            with keeping_random_state():
                between(env)
    return steps
