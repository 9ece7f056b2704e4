"""Weighted A* over the game's real step function, enemies included."""

import heapq
import time
from typing import NamedTuple

import numpy as np

from neuroevo_envs.game import RUNNING, WON
from neuroevo_envs.jit import Record, helper, inline, kernel
from neuroevo_envs.platformer import rules
from neuroevo_envs.platformer.actors import height_of
from neuroevo_envs.platformer.terrain import column_at, used_rows
from neuroevo_envs.platformer.world import BUTTONS, TILE, WORLD, Level
from neuroevo_envs.randomness import fold

_MOVES = ("right run", "right run jump", "", "jump", "left run", "left run jump", "right", "down")
MOVES = np.array([[button in move.split() for button in BUTTONS] for move in _MOVES], np.float32)
RUN_RIGHT = _MOVES.index("right run")
WALK_RIGHT = _MOVES.index("right")
TICKS_PER_MOVE = 2
TICKS_PER_PX = 0.3  # three times the true best: a route that is found soon, if not the shortest
POSITION_STEP, SPEED_STEP = 4.0, 2.0  # states that round to the same steps count as one
COARSE_GRAIN, COARSE_NODES = 2, 1500  # a quick search has steps and moves so many times as large
NEARBY = 5 * TILE
FIRST_NODES = 50_000
MAX_NODES = 12_800_000
SAVED_WORLDS = 1024  # other nodes are replayed from an ancestor, so a node costs a few bytes
EXHAUSTED = -1
OUT_OF_NODES = -2

NODE = np.dtype([("parent", "i4"), ("move", "i4")])


class Solution(NamedTuple):
    solved: bool | None  # false: no rounded state is left to try; None: the budget ran out
    buttons: np.ndarray  # (ticks, buttons) that win; empty unless solved


def solve(level: Level, seconds: float = 30.0) -> Solution:
    nothing = np.zeros((0, len(BUTTONS)), np.float32)
    _search(level, np.zeros(len(MOVES) + 1, NODE), False, 1)  # compiling is not part of the budget
    deadline = time.monotonic() + seconds
    # Most levels fall to a search that tells states apart by the player alone.
    for thorough in (False, True):
        size = FIRST_NODES
        while True:
            nodes = np.zeros(size, NODE)
            started = time.monotonic()
            last, ticks = _search(level, nodes, thorough, 1)
            if last >= 0:
                return Solution(True, _buttons(nodes, last)[:ticks])
            if last == EXHAUSTED:
                break
            size *= 4
            now = time.monotonic()
            if size > MAX_NODES or now + 4 * (now - started) > deadline:
                return Solution(None, nothing)
    return Solution(False, nothing)


def can_finish(level: Level) -> bool:
    """The first search of `solve`. Its budget is in nodes, so the answer is the same anywhere."""
    return _search(level, np.zeros(FIRST_NODES, NODE), False, 1)[0] >= 0


def can_finish_soon(level: Level) -> bool:
    """For a short level, in about a millisecond. It misses ways that need fine timing."""
    return _search(level, np.zeros(COARSE_NODES, NODE), False, COARSE_GRAIN)[0] >= 0


@kernel
def falls_to_running(level: Level) -> bool:
    """Whether holding right, at a run or a walk, wins with no jump."""
    rng = np.zeros(1, np.uint64)
    for move in (RUN_RIGHT, WALK_RIGHT):
        worlds = np.zeros(1, WORLD)
        status = RUNNING
        rules.reset(worlds[0], level, rng)
        while status == RUNNING:
            status = _play(worlds[0], level, move, rng, 1)
        if status == WON:
            return True
    return False


def _buttons(nodes: np.ndarray, node: int) -> np.ndarray:
    moves = []
    while node:
        node, move = nodes[node].item()
        moves.append(move)
    return np.repeat(MOVES[moves[::-1]], TICKS_PER_MOVE, axis=0)


@helper
def _play(world: Record, level: Level, move: int, rng: np.ndarray, grain: int) -> int:
    for _ in range(TICKS_PER_MOVE * grain):
        status = rules.step(world, level, MOVES[move], rng)[1]
        if status != RUNNING:
            break
    return status


@inline
def _rounded(world: Record, level: Level, thorough: bool, grain: int) -> np.uint64:
    player = world.player
    position = POSITION_STEP * grain
    speed = SPEED_STEP * grain
    key = np.uint64(player.jump_ticks * 16 + player.power * 4 + player.holding_jump)
    key = fold(fold(key, int(player.x / position)), int(player.y / position))
    key = fold(fold(key, round(player.vx / speed)), round(player.vy / speed))
    if thorough:
        key = fold(key, player.height)
        for index in range(world.actor_count):
            actor = world.actors[index]
            if abs(actor.x - player.x) < NEARBY:
                key = fold(fold(key, int(actor.x / TILE)), int(actor.y / TILE))
                key = fold(key, actor.kind + 16 * (actor.timer // 8) + 1024 * height_of(actor))
        for column in range(int(player.x / TILE) - 4, int(player.x / TILE) + 5):
            key = fold(key, used_rows(world, column) & ~column_at(level, column).coins)
    return key


@helper
def _recall(
    node: int, nodes: np.ndarray, saved: np.ndarray, owners: np.ndarray, level: Level, grain: int
) -> int:
    """Put the world of `node` into its slot of `saved`, and return the slot."""
    slot = node % (SAVED_WORLDS - 1) + 1
    rng = np.zeros(1, np.uint64)
    moves = []
    ancestor = node
    while ancestor and owners[ancestor % (SAVED_WORLDS - 1) + 1] != ancestor:
        moves.append(int(nodes[ancestor].move))
        ancestor = nodes[ancestor].parent
    saved[slot] = saved[ancestor % (SAVED_WORLDS - 1) + 1 if ancestor else 0]
    owners[slot] = node
    for move in moves[::-1]:
        _play(saved[slot], level, move, rng, grain)
    return slot


@kernel
def _search(level: Level, nodes: np.ndarray, thorough: bool, grain: int) -> tuple[int, int]:
    """(the winning node, its ticks), or (EXHAUSTED or OUT_OF_NODES, 0)."""
    saved = np.empty(SAVED_WORLDS, WORLD)
    owners = np.zeros(SAVED_WORLDS, np.int64)
    trial = np.zeros(1, WORLD)
    rng = np.zeros(1, np.uint64)
    saved[0] = trial[0]
    rules.reset(saved[0], level, rng)
    frontier = [(0.0, 0)]
    seen = {np.uint64(0)}
    count = 1
    while frontier:
        if count + len(MOVES) > len(nodes):
            return OUT_OF_NODES, 0
        node = heapq.heappop(frontier)[1]
        slot = _recall(node, nodes, saved, owners, level, grain)
        for move in range(len(MOVES)):
            trial[0] = saved[slot]
            world = trial[0]
            status = _play(world, level, move, rng, grain)
            nodes[count].parent = node
            nodes[count].move = move
            if status == WON:
                return count, world.ticks
            key = _rounded(world, level, thorough, grain)
            if status == RUNNING and key not in seen:
                seen.add(key)
                cost = world.ticks + (level.goal_x - world.player.x) * TICKS_PER_PX
                heapq.heappush(frontier, (cost, count))
                count += 1
    return EXHAUSTED, 0
