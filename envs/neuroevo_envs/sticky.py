"""Sticky actions (Machado and others, 2018): by chance, a tick repeats the last tick's action.

The slips have a generator of their own, so a seed gives the same course with them and without.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import gymnasium
import numpy as np

from neuroevo_envs.game import Game, action_size
from neuroevo_envs.jit import Record, copy_into, inline
from neuroevo_envs.randomness import fold, random


def sticky_game(game: Game, chance: float) -> Game:
    """Its state has a few more fields. They come first, or numba would take it for a subtype of the
    game's own state, and warn of that."""
    size = action_size(game.action_space)
    fields = [("sticky_rng", "u8", (1,)), ("sticky_begun", "?"), ("sticky_action", "f4", (size,))]
    state = np.dtype(
        [*fields, *((name, game.state[name]) for name in game.state.names or ())], True
    )
    reset, step = _slipping(game.reset, game.step, chance)
    return replace(game, reset=reset, step=step, state=state, deterministic=False, retakes=None)


@cache
def _slipping(own_reset: Any, own_step: Any, chance: float) -> tuple[Any, Any]:
    @inline
    def reset(state: Record, params: Any, rng: np.ndarray) -> None:
        state.sticky_rng[0] = fold(rng[0], 1)
        own_reset(state, params, rng)

    @inline
    def step(state: Record, params: Any, action: np.ndarray, rng: np.ndarray) -> tuple[float, int]:
        if not state.sticky_begun or random(state.sticky_rng) >= chance:
            copy_into(action, state.sticky_action)
        state.sticky_begun = True
        return own_step(state, params, state.sticky_action[:], rng)

    return reset, step


class StickyActions(gymnasium.ActionWrapper):
    """Gymnasium's `StickyAction` draws from the environment's generator, which many never seed."""

    def __init__(self, env: gymnasium.Env, chance: float) -> None:
        super().__init__(env)
        self._chance, self._rng = chance, np.random.default_rng()
        self._last: Any = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._last = None
        self._rng = self._rng if seed is None else np.random.default_rng([seed, 1])
        return super().reset(seed=seed, options=options)

    def action(self, action: Any) -> Any:
        if self._last is None or self._rng.random() >= self._chance:
            self._last = action
        return self._last
