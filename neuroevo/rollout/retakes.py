"""Spends a generation on the places where it goes wrong.

Most of a level is passed by every candidate, and so ranks none. On each level one candidate, the
scout, plays the drill, and then all candidates retake the approach to a few of its mistakes.
"""

from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import DenseNetworks
from neuroevo.network.controls import Controls, decode
from neuroevo.network.dense import forget, think
from neuroevo.network.scratch import scratch
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import SEED, STARTED
from neuroevo.search.strategy import Trials
from neuroevo_envs.game import RUNNING
from neuroevo_envs.jit import Record, bind, inline
from neuroevo_envs.randomness import below, fold

# In decisions. A retake begins from half to one and a half approaches before the trouble did.
APPROACH, LONGEST_RETAKE, REMEMBERED = 12, 150, 64
SAVE_EVERY = 4
SHORTEST_APPROACH = 4  # a mistake that follows another so closely could not have been helped
GLIMPSES = 12  # of the scout's observations, which tell the search what weights were in play
HOPELESS = 12  # if so many candidates all fail, the rest are spared

# `bind` replaces these with a game's functions.
reset: Any = None
step: Any = None
observe: Any = None
trouble_ticks: Any = None
is_past: Any = None


class Desk(NamedTuple):
    states: np.ndarray  # the state, then a zeroed one to copy
    saves: np.ndarray  # the scout's latest states and observations, written round and round
    views: np.ndarray
    starts: np.ndarray  # the state at which each retake begins, and that after its mistake
    ends: np.ndarray
    rng: np.ndarray
    observation: np.ndarray
    outputs: np.ndarray
    action: np.ndarray


class Retake(NamedTuple):
    """A job. The result is the `Trials` of each seed's level in turn, and the ticks simulated."""

    networks: DenseNetworks
    seeds: np.ndarray
    controls: Controls
    max_ticks: int
    generation: int
    most: int  # retakes on one level

    def packed(self) -> "Retake":
        return self

    def __call__(self, environment: Environment, cursor: np.ndarray) -> tuple[Trials, int]:
        game, networks, controls = environment.game, self.networks, self.controls
        assert game and game.drill and game.retakes
        rules = {"reset": game.reset, "step": game.step, "observe": game.observe}
        play = bind(_play, **rules, **game.retakes._asdict())
        inputs, room = networks.shape.inputs, self.most * len(self.seeds)
        desk = Desk(
            states=scratch(2, game.state),
            saves=scratch(REMEMBERED // SAVE_EVERY, game.state),
            views=np.empty((REMEMBERED, inputs), np.float32),
            starts=scratch(self.most, game.state),
            ends=scratch(self.most, game.state),
            rng=scratch(1, np.uint64),
            observation=scratch(inputs, np.float32),
            outputs=scratch(networks.shape.outputs),
            action=scratch(len(controls.decoders), np.float32),
        )
        scores = np.zeros((room, networks.size), np.float32)
        seen = np.empty((room, GLIMPSES, inputs), np.float32)
        memory, count, ticks = networks.new_memory(), 0, 0
        for seed in self.seeds.tolist():
            cursor[SEED] = seed
            cursor[STARTED] += 1
            params, free = (
                game.drill(game.params_for(seed), 0),
                Trials(scores[count:], seen[count:]),
            )
            found, played = play(
                networks,
                memory,
                controls,
                params,
                (seed, self.generation),
                self.max_ticks,
                desk,
                free,
            )
            count, ticks = count + found, ticks + played
        seen = seen[:count]
        seen = (seen - controls.shift) * controls.scale if len(controls.shift) else seen
        return Trials(scores[:count], seen), ticks


def _play(
    networks: DenseNetworks,
    memory: Any,
    controls: Controls,
    params: Any,
    name: tuple[int, int],
    max_ticks: int,
    desk: Desk,
    trials: Trials,
) -> tuple[int, int]:
    """(how many of `trials` were filled in, ticks). The game is deterministic, so `desk.rng` is
    free to choose the scout and the mistakes."""
    state, rng, most = desk.states[0], desk.rng, len(desk.starts)
    rng[0] = fold(fold(np.uint64(0), name[0]), name[1])
    scout = below(rng, len(networks.experts))
    desk.states[0] = desk.states[1]
    reset(state, params, rng)
    forget(networks, scout, memory)
    now = since = mistakes = ticks = 0
    status = RUNNING
    while status == RUNNING and ticks < max_ticks:
        if now % SAVE_EVERY == 0:
            desk.saves[now // SAVE_EVERY % len(desk.saves)] = desk.states[0]
        began = now - trouble_ticks(state, params) // controls.interval
        observe(state, params, desk.observation)
        _copy(desk.observation, desk.views[now % REMEMBERED])
        think(networks, scout, memory, desk.observation, controls, desk.outputs)
        decode(controls.decoders, desk.outputs, desk.action)
        reward, status, played = _hold(step, state, params, desk, controls.interval)
        now, ticks = now + 1, ticks + played
        if reward < 0 and now - since >= SHORTEST_APPROACH:
            mistakes += 1
            slot = mistakes - 1 if mistakes <= most else below(rng, mistakes)  # a fair sample
            if slot < most:
                start = max(began - APPROACH // 2 - below(rng, APPROACH), since + SAVE_EVERY - 1)
                save = max(start, now - REMEMBERED + SAVE_EVERY) // SAVE_EVERY
                desk.starts[slot], desk.ends[slot] = (
                    desk.saves[save % len(desk.saves)],
                    desk.states[0],
                )
                first = save * SAVE_EVERY
                span = max(min(began + SAVE_EVERY, now - 1) - first, 0)
                for glimpse in range(GLIMPSES):
                    moment = first + span * glimpse // (GLIMPSES - 1)
                    _copy(desk.views[moment % REMEMBERED], trials.seen[slot, glimpse])
        since = now if reward < 0 else since
    for slot in range(min(mistakes, most)):
        passed = 0
        for member in range(len(networks.experts)):
            if member >= HOPELESS and not passed:
                trials.scores[slot, member] = -1.0
                continue
            desk.states[0] = desk.starts[slot]
            forget(networks, member, memory)
            for _ in range(LONGEST_RETAKE):
                observe(state, params, desk.observation)
                think(networks, member, memory, desk.observation, controls, desk.outputs)
                decode(controls.decoders, desk.outputs, desk.action)
                reward, status, played = _hold(step, state, params, desk, controls.interval)
                ticks += played
                if reward < 0 or status != RUNNING or is_past(state, desk.ends[slot]):
                    break
            trials.scores[slot, member] = min(reward, 0.0)
            passed += reward >= 0
    return min(mistakes, most), ticks


@inline
def _hold(step: Any, state: Record, params: Any, desk: Desk, ticks: int) -> tuple[float, int, int]:
    """Hold the action until the next decision, a mistake or the end: (reward, status, ticks)."""
    played = 0
    while True:
        reward, status = step(state, params, desk.action, desk.rng)
        played += 1
        if played == ticks or reward < 0 or status != RUNNING:
            return reward, status, played


@inline
def _copy(observation: np.ndarray, row: np.ndarray) -> None:
    for cell in range(len(observation)):
        row[cell] = observation[cell]
