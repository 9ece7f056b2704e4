"""Catch: move a paddle under falling fruit.

    neuroevo train THIS_FILE.py
    neuroevo watch --env THIS_FILE.py
    neuroevo check THIS_FILE.py          after each change

The three compiled functions may call other @njit functions, also from files of yours. They keep
all that changes in `state`, draw random numbers only from `rng`, and create no arrays.
"""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numba import njit

from neuroevo_envs.game import ENDED, RUNNING, Game, Look
from neuroevo_envs.randomness import uniform

# The field runs from -1 to 1 across, and from 0 at the paddle to 1 at the top.
PADDLE_SPEED = 0.08  # a tick
FALL_SPEED = 0.04  # a tick
MAX_TICKS = 520  # twenty fruit
LEFT, STAY, RIGHT = range(3)

STATE = np.dtype([("paddle", "f8"), ("fruit_x", "f8"), ("fruit_y", "f8"), ("wind", "f8")])


class Params(NamedTuple):
    """What stays the same throughout an episode."""

    reach: float  # half the paddle's width


@njit
def drop_fruit(state: Any, rng: np.ndarray) -> None:
    """Puts a new fruit at the top."""
    state.fruit_x = uniform(rng, -0.6, 0.6)
    state.fruit_y = 1.0
    state.wind = uniform(rng, -0.015, 0.015)


@njit
def reset(state: Any, params: Params, rng: np.ndarray) -> None:
    """Begins an episode. `state` starts as zeros."""
    drop_fruit(state, rng)


@njit
def step(state: Any, params: Params, action: np.ndarray, rng: np.ndarray) -> tuple[float, int]:
    """Plays one tick. Returns the reward, and RUNNING, ENDED, WON or TRUNCATED."""
    state.paddle = min(max(state.paddle + (action[0] - STAY) * PADDLE_SPEED, -1.0), 1.0)
    state.fruit_x += state.wind
    state.fruit_y -= FALL_SPEED
    if state.fruit_y > 0:
        return 0.0, RUNNING
    if abs(state.fruit_x - state.paddle) > params.reach:
        return 0.0, ENDED
    drop_fruit(state, rng)
    return 1.0, RUNNING


@njit
def observe(state: Any, params: Params, observation: np.ndarray) -> None:
    """Writes all that the player sees into `observation`."""
    observation[0] = state.fruit_x - state.paddle
    observation[1] = state.fruit_y
    observation[2] = state.wind


def draw(surface: Any, state: Any, params: Params) -> None:
    """Draws the game for `watch`. This is plain Python, and optional."""
    import pygame

    surface.fill("#1c2547")
    fruit = (160 + 140 * state.fruit_x, 210 - 200 * state.fruit_y)
    pygame.draw.circle(surface, "#ff6b81", fruit, 8)
    left = 160 + 140 * (state.paddle - params.reach)
    pygame.draw.rect(surface, "#ffd84d", (left, 218, 280 * params.reach, 8), border_radius=4)


def draw_ghost(surface: Any, state: Any, params: Params, other: Any, colour: str) -> None:
    """Adds the player of the state `other` to the picture of `state`, for a crowd or a race."""
    import pygame

    left = 160 + 140 * (other.paddle - params.reach)
    top = 228  # below the leader's paddle, which ghosts must not hide
    pygame.draw.rect(surface, colour, (left, top, 280 * params.reach, 8), border_radius=4)


def on_screen(state: Any, params: Params, other: Any) -> tuple[float, float]:
    """The pixel above the player of the state `other`, at which the leader is marked."""
    return 160 + 140 * other.paddle, 218


def game(reach: float = 0.15) -> Game:
    """Makes the game. Its arguments come from --env-arg, as in `--env-arg reach=0.1`."""
    return Game(
        reset=reset,
        step=step,
        observe=observe,
        state=STATE,
        params=Params(float(reach)),
        observation_space=spaces.Box(-2, 2, (3,), np.float32),
        action_space=spaces.Discrete(3),
        max_ticks=MAX_TICKS,
        reward_threshold=19,
        look=Look(
            size=(320, 240),
            draw=draw,
            draw_ghost=draw_ghost,
            on_screen=on_screen,
            input_names=("offset", "height", "wind"),
            output_names=("left", "stay", "right"),
            keys=("left", "", "right"),  # for `play`; with no key, it stays
        ),
    )
