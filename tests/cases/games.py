"""Compiled games with one fault each."""

from dataclasses import replace

import numpy as np
from numba import njit

from neuroevo_envs.randomness import random
from neuroevo_envs.starters import compiled_game as starter


def liar():
    return replace(starter.game(), deterministic=True)


@njit
def reset_alike(state, params, rng):
    state.seed, rng[0] = rng[0], 1
    starter.reset(state, params, rng)


@njit
def step_alike_at_first(state, params, action, rng):
    reward, status = starter.step(state, params, action, rng)
    state.caught += reward
    if reward and state.caught == 10:
        rng[0] = state.seed
    return reward * (1 + random(rng) * (state.caught > 10)), status


def subtle_liar():
    """Only a player that catches ten fruit meets the dice."""
    state = np.dtype([("seed", "u8"), ("caught", "f8"), *starter.STATE.descr])
    rules = {"reset": reset_alike, "step": step_alike_at_first}
    return replace(liar(), **rules, state=state, reward_threshold=21)
