"""Plays a compiled game with a policy that acts by chance, and sums its policy gradient.

With `error = reward + discount * next value - value`, a decision's advantage is
`error + discount * trace_decay * next advantage` (Schulman and others, 2016). It weights the
gradient of the action's log-likelihood, and is also the critic's error.
"""

from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.controls import Controls
from neuroevo.network.dense.backward import Differentiable, Tape, backward, record
from neuroevo.network.dense.network import DenseMemory
from neuroevo.network.policy.sampling import sample
from neuroevo.network.scratch import scratch
from neuroevo.rollout.backends.compiled import nowhere
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, WON, Game
from neuroevo_envs.jit import bind, copy_into, inline
from neuroevo_envs.randomness import below

TAPE_STEPS = 128  # no gradient reaches further back
SAVE_EVERY, SAVES = 8, 16  # decisions between save points, and how many are kept
# A retry goes back so many save points, and up to twice as many more.
BACK_FROM_DEATH = 1
BACK_FROM_STALL = 4
SAFELY_PAST = 24  # decisions beyond a loss, after which the retries count anew

# `status` and `progress` are those of the first attempt. Its status is RUNNING if it was cut off.
PRACTICE = np.dtype(
    [
        *(("decisions", "i8"), ("ticks", "i8"), ("attempts", "i8"), ("status", "i8")),
        *(("reward", "f8"), ("reward_size", "f8"), ("progress", "f8")),
    ]
)

# `bind` replaces these with a game's functions.
reset: Any = None
step: Any = None
observe: Any = None
progress: Any = None


class Rules(NamedTuple):
    reward_scale: float
    loss_penalty: float
    discount: float
    trace_decay: float
    entropy: float
    critic: float
    retries: int
    max_ticks: int
    must_win: bool  # if so, an episode that is truncated is lost


class Buffers(NamedTuple):
    states: np.ndarray  # the state, a zeroed one to copy, and the save points
    rngs: np.ndarray  # uint64 (rows, 1): the game's, the policy's, and those of the save points
    saved_memory: np.ndarray  # float32 (SAVES, memory units)
    observation: np.ndarray
    action: np.ndarray
    rewards: np.ndarray  # of each step on the tape
    entropies: np.ndarray  # (steps, outputs): the gradients of entropy

    @classmethod
    def of(cls, game: Game, network: Differentiable, controls: Controls) -> "Buffers":
        inputs, _, memory, outputs = network.shape
        return cls(
            states=scratch(2 + SAVES, game.state),
            rngs=scratch(2 + SAVES, np.uint64).reshape(-1, 1),
            saved_memory=scratch(SAVES * memory, np.float32).reshape(SAVES, memory),
            observation=scratch(inputs, np.float32),
            action=scratch(len(controls.decoders), np.float32),
            rewards=scratch(TAPE_STEPS),
            entropies=scratch(TAPE_STEPS * outputs, np.float32).reshape(-1, outputs),
        )


class Actor(NamedTuple):
    network: Differentiable
    controls: Controls
    rules: Rules
    memory: DenseMemory
    tape: Tape
    buffers: Buffers
    gradient: np.ndarray  # the sum so far


def practice_kernel(game: Game) -> Any:
    functions = {"reset": game.reset, "step": game.step, "observe": game.observe}
    return bind(_practise, **functions, progress=game.progress or nowhere)


def _practise(actor: Actor, params: Any, seed: int, most: int, out: np.ndarray) -> int:
    """One episode with its retries, for at most so many decisions. Adds to the PRACTICE in `out`,
    and returns the decisions."""
    network, controls, rules, memory, tape, buffers, _ = actor
    state = buffers.states[0]
    rng = buffers.rngs[0]
    chance = buffers.rngs[1]
    result = out[0]
    buffers.states[0] = buffers.states[1]
    rng[0] = seed
    reset(state, params, rng)
    for unit in range(network.shape.memory):
        memory.units[unit] = 0
    now = steps = oldest = retries = worst = 0  # decisions of the episode and of the tape
    result.attempts = 1
    while result.decisions < most:
        if now % SAVE_EVERY == 0:
            _save(buffers, memory, now // SAVE_EVERY % SAVES)
            oldest = max(oldest, now // SAVE_EVERY - SAVES + 1)
        observe(state, params, buffers.observation)
        outputs = memory.units[
            record(network, memory, buffers.observation, controls, tape, steps) :
        ]
        likelihood = tape.deltas[-1, steps]
        entropy = buffers.entropies[steps]
        sample(controls.decoders, outputs, chance, buffers.action, likelihood, entropy)
        gained = 0.0
        status = RUNNING
        held = 0
        while status == RUNNING and held < controls.interval:
            reward, status = step(state, params, buffers.action, rng)
            gained += reward
            held += 1
        is_lost = status == ENDED or (status == TRUNCATED and rules.must_win)
        if not abs(gained) < np.inf:  # such an episode has failed
            gained = 0.0
            status = ENDED
            is_lost = True
        buffers.rewards[steps] = gained * rules.reward_scale - is_lost * rules.loss_penalty
        now += 1
        steps += 1
        result.decisions, result.ticks = result.decisions + 1, result.ticks + held
        result.reward, result.reward_size = result.reward + gained, result.reward_size + abs(gained)
        is_over = status != RUNNING or now * controls.interval >= rules.max_ticks
        if is_over or steps == TAPE_STEPS or result.decisions == most:
            _learn(actor, steps, is_lost or status == WON)
            steps = 0
        if not is_over:
            continue
        if result.attempts == 1:
            result.status, result.progress = status or TRUNCATED, progress(state, params)
        retries = 1 if now > worst + SAFELY_PAST else retries + 1
        if not is_lost or retries > rules.retries:
            break
        back = BACK_FROM_DEATH if status == ENDED else BACK_FROM_STALL
        save = max((now - 1) // SAVE_EVERY - back - below(chance, 2 * back + 1), oldest)
        _load(buffers, memory, save % SAVES)
        worst = max(worst, now)
        now = save * SAVE_EVERY
        result.attempts += 1
    return result.decisions


@inline
def _save(buffers: Buffers, memory: DenseMemory, slot: int) -> None:
    buffers.states[2 + slot], buffers.rngs[2 + slot, 0] = buffers.states[0], buffers.rngs[0, 0]
    copy_into(memory.units[: buffers.saved_memory.shape[1]], buffers.saved_memory[slot])


@inline
def _load(buffers: Buffers, memory: DenseMemory, slot: int) -> None:
    buffers.states[0], buffers.rngs[0, 0] = buffers.states[2 + slot], buffers.rngs[2 + slot, 0]
    copy_into(buffers.saved_memory[slot], memory.units)


@inline
def _learn(actor: Actor, steps: int, is_final: bool) -> None:
    """Unless the last step ended the episode, its value only stands for all that follows."""
    network, _, rules, _, tape, buffers, gradient = actor
    critic = network.shape.outputs - 1
    values = tape.units[:, tape.units.shape[1] - network.shape.widths[-1] + critic]
    steps -= not is_final
    next_value = 0.0 if is_final else values[steps]
    advantage = 0.0
    for at in range(steps - 1, -1, -1):
        error = buffers.rewards[at] + rules.discount * next_value - values[at]
        advantage = error + rules.discount * rules.trace_decay * advantage
        next_value = values[at]
        deltas = tape.deltas[-1, at]
        for output in range(critic):
            bonus = rules.entropy * buffers.entropies[at, output]
            deltas[output] = advantage * deltas[output] + bonus
        deltas[critic] = rules.critic * advantage
    backward(network, tape, steps, gradient)
