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
from neuroevo.rollout.jobs import SEED, STARTED
from neuroevo.search.strategy import Trials
from neuroevo_envs.game import RUNNING
from neuroevo_envs.jit import bind, copy_into, inline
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


class Scene(NamedTuple):
    networks: DenseNetworks
    memory: Any
    controls: Controls
    params: Any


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

    def __call__(self, player: Any) -> tuple[Trials, int]:
        game, cursor = player.environment.game, player.cursor
        networks, controls = self.networks, self.controls
        assert game and game.drill and game.retakes
        rules = {"reset": game.reset, "step": game.step, "observe": game.observe}
        scout, retake = (bind(one, **rules, **game.retakes._asdict()) for one in (_scout, _retake))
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
            scene = Scene(networks, memory, controls, game.drill(game.params_for(seed), 0))
            found, scouted = scout(scene, desk, seed, self.generation, self.max_ticks, seen[count:])
            ticks += scouted + retake(scene, desk, scores[count : count + found])
            count += found
        return Trials(scores[:count], controls.inputs(seen[:count])), ticks


def _scout(
    scene: Scene, desk: Desk, seed: int, generation: int, max_ticks: int, seen: np.ndarray
) -> tuple[int, int]:
    """Notes a fair sample of one candidate's mistakes, and returns (how many, ticks). The game is
    deterministic, so `desk.rng` is free for choosing them."""
    state, rng, most = desk.states[0], desk.rng, len(desk.starts)
    rng[0] = fold(fold(np.uint64(0), seed), generation)
    scout = below(rng, len(scene.networks.experts))
    desk.states[0] = desk.states[1]
    reset(state, scene.params, rng)
    forget(scene.networks, scout, scene.memory)
    now = since = mistakes = ticks = 0
    status = RUNNING
    while status == RUNNING and ticks < max_ticks:
        if now % SAVE_EVERY == 0:
            desk.saves[now // SAVE_EVERY % len(desk.saves)] = desk.states[0]
        began = now - trouble_ticks(state, scene.params) // scene.controls.interval
        reward, status, played = _decide(observe, step, scene, scout, desk)
        copy_into(desk.observation, desk.views[now % REMEMBERED])
        now, ticks = now + 1, ticks + played
        if reward < 0 and now - since >= SHORTEST_APPROACH:
            mistakes += 1
            slot = mistakes - 1 if mistakes <= most else below(rng, mistakes)
            if slot < most:
                _note_mistake(desk, slot, since, began, now, seen[slot])
        since = now if reward < 0 else since
    return min(mistakes, most), ticks


@inline
def _note_mistake(
    desk: Desk, slot: int, since: int, began: int, now: int, seen: np.ndarray
) -> None:
    """The decisions are those of the last mistake, of this one's beginning, and of its end."""
    start = max(began - APPROACH // 2 - below(desk.rng, APPROACH), since + SAVE_EVERY - 1)
    save = max(start, now - REMEMBERED + SAVE_EVERY) // SAVE_EVERY
    desk.starts[slot] = desk.saves[save % len(desk.saves)]
    desk.ends[slot] = desk.states[0]
    first = save * SAVE_EVERY
    span = max(min(began + SAVE_EVERY, now - 1) - first, 0)
    for glimpse in range(GLIMPSES):
        moment = first + span * glimpse // (GLIMPSES - 1)
        copy_into(desk.views[moment % REMEMBERED], seen[glimpse])


def _retake(scene: Scene, desk: Desk, scores: np.ndarray) -> int:
    """Every candidate plays from each start until it fails or is safely past. Returns the ticks."""
    ticks = 0
    for slot in range(len(scores)):
        passed = 0
        for member in range(len(scene.networks.experts)):
            if member >= HOPELESS and not passed:
                scores[slot, member] = -1.0
                continue
            desk.states[0] = desk.starts[slot]
            forget(scene.networks, member, scene.memory)
            for _ in range(LONGEST_RETAKE):
                reward, status, played = _decide(observe, step, scene, member, desk)
                ticks += played
                if reward < 0 or status != RUNNING or is_past(desk.states[0], desk.ends[slot]):
                    break
            scores[slot, member] = min(reward, 0.0)
            passed += reward >= 0
    return ticks


@inline
def _decide(
    observe: Any, step: Any, scene: Scene, member: int, desk: Desk
) -> tuple[float, int, int]:
    """Choose an action, and hold it unless a mistake or the end comes: (reward, status, ticks)."""
    state, played = desk.states[0], 0
    observe(state, scene.params, desk.observation)
    think(scene.networks, member, scene.memory, desk.observation, scene.controls, desk.outputs)
    decode(scene.controls.decoders, desk.outputs, desk.action)
    while True:
        reward, status = step(state, scene.params, desk.action, desk.rng)
        played += 1
        if played == scene.controls.interval or reward < 0 or status != RUNNING:
            return reward, status, played
