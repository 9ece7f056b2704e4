"""Spends a generation on the places where it goes wrong.

Most of a level is passed by every candidate, and so ranks none. On each level one candidate, the
scout, plays the drill, and then all candidates retake the approach to a few of its mistakes.
"""

from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.controls import Controls, decode
from neuroevo.network.kinds import passes_of
from neuroevo.network.scratch import scratch
from neuroevo.rollout.backends.compiled import nowhere
from neuroevo.rollout.jobs import SEED, STARTED
from neuroevo.rollout.objectives.curriculum import Course
from neuroevo_envs.game import RUNNING
from neuroevo_envs.jit import bind, copy_into, inline
from neuroevo_envs.randomness import below, fold

# In decisions. A retake begins from half to one and a half approaches before the trouble did.
APPROACH = 12
LONGEST_RETAKE = 150
REMEMBERED = 64
SAVE_EVERY = 4
SHORTEST_APPROACH = 4  # a mistake that follows another so closely could not have been helped
GLIMPSES = 12  # of the scout's observations, which tell the search what weights were in play
HOPELESS = 12  # if so many candidates all fail, the rest are spared

# `bind` replaces these with a game's functions and a kind of network's.
reset: Any = None
step: Any = None
observe: Any = None
trouble_ticks: Any = None
is_past: Any = None
progress: Any = None
forward: Any = None
reset_state: Any = None


class Buffers(NamedTuple):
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
    networks: Networks
    size: int
    memory: Any
    controls: Controls
    params: Any


class Retake(NamedTuple):
    """A job. The result is (the retakes' scores, what was seen in them, ticks, the share of
    the way at which the first was)."""

    networks: Networks
    course: Course
    controls: Controls
    max_ticks: int
    generation: int
    most: int  # retakes on one level

    @property
    def most_ticks(self) -> int:
        """That the job can take."""
        retakes = self.most * self.networks.size
        return self.max_ticks + (1 + retakes * LONGEST_RETAKE) * self.controls.interval

    def __call__(self, worker: Any) -> tuple[np.ndarray, np.ndarray, int, float]:
        game = worker.environment.game
        cursor = worker.cursor
        networks = self.networks
        controls = self.controls
        assert game and game.drill and game.retakes
        rules = {"reset": game.reset, "step": game.step, "observe": game.observe}
        rules |= passes_of(networks) | {"progress": game.progress or nowhere}
        rules |= game.retakes._asdict()
        scout = bind(_scout, **rules)
        retake = bind(_retake, **rules)
        inputs = worker.environment.inputs
        buffers = Buffers(
            states=scratch(2, game.state),
            saves=scratch(REMEMBERED // SAVE_EVERY, game.state),
            views=np.empty((REMEMBERED, inputs), np.float32),
            starts=scratch(self.most, game.state),
            ends=scratch(self.most, game.state),
            rng=scratch(1, np.uint64),
            observation=scratch(inputs, np.float32),
            outputs=scratch(worker.environment.outputs),
            action=scratch(len(controls.decoders), np.float32),
        )
        scores = np.zeros((self.most, networks.size), np.float32)
        seen = np.empty((self.most, GLIMPSES, inputs), np.float32)
        cursor[SEED] = seed = self.course.seed
        cursor[STARTED] += 1
        params = game.drill(self.course.params_in(game), 0)
        scene = Scene(networks, networks.size, networks.new_memory(), controls, params)
        count, ticks, way = scout(scene, buffers, seed, self.generation, self.max_ticks, seen)
        ticks += retake(scene, buffers, scores[:count])
        return scores[:count], controls.inputs(seen[:count]), ticks, way


def _scout(
    scene: Scene, buffers: Buffers, seed: int, generation: int, max_ticks: int, seen: np.ndarray
) -> tuple[int, int, float]:
    """Notes a fair sample of one candidate's mistakes, and returns (how many, ticks, the progress
    at one of them). The game is deterministic, so `buffers.rng` is free for choosing them."""
    state = buffers.states[0]
    rng = buffers.rng
    most = len(buffers.starts)
    rng[0] = fold(fold(np.uint64(0), seed), generation)
    scout = below(rng, scene.size)
    buffers.states[0] = buffers.states[1]
    reset(state, scene.params, rng)
    reset_state(scene.networks, scout, scene.memory)
    now = since = mistakes = ticks = 0
    status = RUNNING
    while status == RUNNING and ticks < max_ticks:
        if now % SAVE_EVERY == 0:
            buffers.saves[now // SAVE_EVERY % len(buffers.saves)] = buffers.states[0]
        began = now - trouble_ticks(state, scene.params) // scene.controls.interval
        reward, status, played = _decide(observe, forward, step, scene, scout, buffers)
        copy_into(buffers.observation, buffers.views[now % REMEMBERED])
        now += 1
        ticks += played
        if reward < 0 and now - since >= SHORTEST_APPROACH:
            mistakes += 1
            slot = mistakes - 1 if mistakes <= most else below(rng, mistakes)
            if slot < most:
                _note_mistake(buffers, slot, since, began, now, seen[slot])
        since = now if reward < 0 else since
    return min(mistakes, most), ticks, progress(buffers.ends[0], scene.params)


@inline
def _note_mistake(
    buffers: Buffers, slot: int, since: int, began: int, now: int, seen: np.ndarray
) -> None:
    """The decisions are those of the last mistake, of this one's beginning, and of its end."""
    start = max(began - APPROACH // 2 - below(buffers.rng, APPROACH), since + SAVE_EVERY - 1)
    save = max(start, now - REMEMBERED + SAVE_EVERY) // SAVE_EVERY
    buffers.starts[slot] = buffers.saves[save % len(buffers.saves)]
    buffers.ends[slot] = buffers.states[0]
    first = save * SAVE_EVERY
    span = max(min(began + SAVE_EVERY, now - 1) - first, 0)
    for glimpse in range(GLIMPSES):
        moment = first + span * glimpse // (GLIMPSES - 1)
        copy_into(buffers.views[moment % REMEMBERED], seen[glimpse])


def _retake(scene: Scene, buffers: Buffers, scores: np.ndarray) -> int:
    """Every candidate plays from each start until it fails or is safely past. Returns the ticks."""
    ticks = 0
    for slot in range(len(scores)):
        passed = 0
        for member in range(scene.size):
            if member >= HOPELESS and not passed:
                scores[slot, member] = -1.0
                continue
            buffers.states[0] = buffers.starts[slot]
            reset_state(scene.networks, member, scene.memory)
            for _ in range(LONGEST_RETAKE):
                reward, status, played = _decide(observe, forward, step, scene, member, buffers)
                ticks += played
                if (
                    reward < 0
                    or status != RUNNING
                    or is_past(buffers.states[0], buffers.ends[slot])
                ):
                    break
            scores[slot, member] = min(reward, 0.0)
            passed += reward >= 0
    return ticks


@inline
def _decide(
    observe: Any, forward: Any, step: Any, scene: Scene, member: int, buffers: Buffers
) -> tuple[float, int, int]:
    """Choose an action, and hold it unless a mistake or the end comes: (reward, status, ticks)."""
    state = buffers.states[0]
    played = 0
    observe(state, scene.params, buffers.observation)
    forward(
        scene.networks, member, scene.memory, buffers.observation, scene.controls, buffers.outputs
    )
    decode(scene.controls.decoders, buffers.outputs, buffers.action)
    while True:
        reward, status = step(state, scene.params, buffers.action, buffers.rng)
        played += 1
        if played == scene.controls.interval or reward < 0 or status != RUNNING:
            return reward, status, played
