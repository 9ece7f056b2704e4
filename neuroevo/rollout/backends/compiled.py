"""The back end for compiled games: whole episodes in one kernel of sense, forward and step."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.controls import Controls, decode
from neuroevo.network.kinds import find_kind, passes_of
from neuroevo.network.scratch import scratch
from neuroevo.network.sparse.network import NO_FAMILY
from neuroevo.rollout.backends.shared_prefix import Snapshot, new_snapshot, prefix_functions
from neuroevo.rollout.idling import QUIET_FACTOR
from neuroevo.rollout.jobs import (
    CUT,
    IDLE,
    MEMBER,
    NO_LIMIT,
    OUTCOME,
    SEED,
    STARTED,
    STOP,
    Play,
    new_cursor,
    with_last,
)
from neuroevo.search.strategy import TRACED_DECISIONS
from neuroevo_envs.game import RUNNING, TRUNCATED, Game
from neuroevo_envs.jit import Record, bind, copy_into, inline

# `bind` replaces these with a game's functions and a kind of network's.
reset: Any = None
step: Any = None
observe: Any = None
sense: Any = None
place: Any = None
progress: Any = None
ending: Any = None
forward: Any = None
reset_state: Any = None
fork_of: Any = None
save_state: Any = None
load_state: Any = None


class Buffers(NamedTuple):
    """One thread's working arrays."""

    states: np.ndarray  # the state, then a zeroed one to copy
    rng: np.ndarray
    observation: np.ndarray
    outputs: np.ndarray
    action: np.ndarray
    snapshot: Snapshot
    trace: np.ndarray  # (decisions, inputs), written round and round; empty unless tracing
    finals: np.ndarray  # the last state of each episode; empty unless they are wanted


class Limits(NamedTuple):
    """Where episodes end, in ticks."""

    max_ticks: int
    quiet: int  # with one reward of zero or less, after which its player idles
    patient_until: int
    enough_steps: int  # these two are of all episodes together, as in `Play`
    most_steps: int

    def after(self, steps: int) -> "Limits":
        return self._replace(
            enough_steps=self.enough_steps - steps, most_steps=self.most_steps - steps
        )


def _play(
    networks: Networks,
    members: np.ndarray,
    memory: Any,
    controls: Controls,
    params: Any,
    seeds: np.ndarray,
    limits: Limits,
    buffers: Buffers,
    cursor: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    states, rng, observation, outputs, action, snapshot, trace, finals = buffers
    state = states[0]
    mark = snapshot.mark[0]
    mark.family = NO_FAMILY
    steps = 0
    for row, member in enumerate(members):
        for column, seed in enumerate(seeds):
            if cursor[STOP] or steps > limits.enough_steps:
                return
            cursor[MEMBER] = row
            cursor[SEED] = seed
            cursor[STARTED] += 1
            states[0] = states[1]
            rng[0] = seed
            reset(state, params, rng)
            reset_state(networks, member, memory)
            family, fork = fork_of(networks, member)
            spared = 0
            total = 0.0
            reward = 0.0
            quiet_since = 0
            most = min(limits.max_ticks, limits.most_steps - steps)
            is_sibling = family != NO_FAMILY and family == mark.family and mark.decision <= fork
            if is_sibling and mark.decision * controls.interval < most:
                states[0], rng[0] = snapshot.state[0], snapshot.rng[0]
                load_state(networks, mark.member, member, memory)
                spared = mark.decision * controls.interval
                total = mark.reward
                reward = mark.last_reward
                quiet_since = mark.quiet_since
            ticks = spared
            status = RUNNING
            held = 0
            while status == RUNNING and ticks < most:
                if held == 0:
                    if ticks - quiet_since > limits.quiet and ticks >= limits.patient_until:
                        status = IDLE
                        total += reward * (limits.max_ticks - ticks)
                        break
                    if ticks == fork * controls.interval:
                        mark.family = family
                        mark.member = member
                        mark.decision = fork
                        snapshot.state[0], snapshot.rng[0], mark.reward = states[0], rng[0], total
                        mark.last_reward = reward
                        mark.quiet_since = quiet_since
                        save_state(networks, member, memory)
                    if len(trace):
                        observe(state, params, observation)
                        copy_into(observation, trace[ticks // controls.interval % len(trace)])
                    else:
                        sense(state, params, networks, member, observation)
                    forward(networks, member, memory, observation, controls, outputs)
                    decode(controls.decoders, outputs, action)
                    held = controls.interval
                last_reward = reward
                reward, status = step(state, params, action, rng)
                quiet_since = quiet_since if last_reward == reward <= 0 else ticks
                total += reward
                ticks += 1
                held -= 1
            outcome = outcomes[row, column]
            outcome.reward = total
            outcome.ticks = ticks
            outcome.simulated = ticks - spared
            if status == RUNNING:
                status = TRUNCATED if ticks == limits.max_ticks else CUT
            outcome.status = status
            steps += ticks
            outcome.place, outcome.ending = place(state, params), ending(state, params)
            outcome.progress = progress(state, params)
            if len(finals):
                finals[row * len(seeds) + column] = states[0]


def _observe_each(states: np.ndarray, params: Any, observations: np.ndarray) -> None:
    for index in range(len(states)):
        observe(states[index], params, observations[index])


@inline
def nowhere(state: Record, params: Any) -> int:
    return 0


@cache
def _sense(observe_all: Any, observe_cells: Any, cells_read: Any) -> Any:
    """Senses only the cells that a network reads, if the game and the network can both do that."""

    @inline
    def sense_all(state: Record, params: Any, networks: Any, index: int, out: np.ndarray) -> None:
        observe_all(state, params, out)

    @inline
    def sense_some(state: Record, params: Any, networks: Any, index: int, out: np.ndarray) -> None:
        first, end = cells_read(networks, index)
        observe_cells(state, params, networks.inputs[first:end], out)

    return sense_some if observe_cells and cells_read else sense_all


class CompiledBackEnd:
    """For one thread."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._set_ups: dict[tuple[Any, ...], tuple[Any, Buffers]] = {}

    @classmethod
    def open(cls, environment: Any) -> "CompiledBackEnd | None":
        return cls(environment.game) if environment.game else None

    def rollout(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        return self._run(job, cursor, 0)[0]

    def close(self) -> None:
        pass

    def trace(self, job: Play) -> tuple[np.ndarray, int]:
        """What one network saw, scaled, at its last decisions of one episode; and the ticks."""
        outcomes, buffers = self._run(job, new_cursor(), TRACED_DECISIONS)
        ticks = int(outcomes[0, 0]["ticks"])
        count = -(-ticks // job.controls.interval)
        seen = buffers.trace[:count].copy()
        if count > TRACED_DECISIONS:
            seen = np.roll(seen, -count, axis=0)
        return job.controls.inputs(seen), ticks

    def _run(self, job: Play, cursor: np.ndarray, traced: int) -> tuple[np.ndarray, Buffers]:
        game = self.game
        networks, members, seeds, controls, max_ticks, drill, *_ = job
        quiet = QUIET_FACTOR * job.patience or max_ticks
        ticks = max_ticks, quiet, job.patient_until, job.enough_steps, job.most_steps
        limits = Limits(*map(int, ticks))
        key = networks.kind, controls.decoders.tobytes(), traced
        if key not in self._set_ups:
            self._set_ups[key] = self._kernel(networks), self._buffers(controls, traced)
        play, buffers = self._set_ups[key]
        memory = networks.new_memory()
        parts = []
        for batch in seeds[:, None] if len(game.levels) > 1 else [seeds]:  # one call a level
            out = np.zeros((len(members), len(batch)), OUTCOME)
            params = game.params_for(int(batch[0]))
            params = game.drill(params, drill) if game.drill and drill is not None else params
            if job.keeps_last:
                buffers = buffers._replace(finals=np.zeros(out.size, game.state))
            play(networks, members, memory, controls, params, batch, limits, buffers, cursor, out)
            if job.keeps_last:
                last = np.zeros((out.size, len(buffers.observation)), np.float32)
                bind(_observe_each, observe=game.observe)(buffers.finals, params, last)
                out = with_last(out, last)
            parts.append(out)
            if job.enough_steps < NO_LIMIT:
                limits = limits.after(int(out["ticks"].sum()))
        whole = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1, dtype=out.dtype)
        return whole, buffers

    def _kernel(self, networks: Networks) -> Any:
        game = self.game
        return bind(
            _play,
            reset=game.reset,
            step=game.step,
            observe=game.observe,
            sense=_sense(game.observe, game.observe_cells, find_kind(networks.kind).cells_read),
            place=game.place or nowhere,
            progress=game.progress or nowhere,
            ending=game.ending or nowhere,
            **passes_of(networks),
            **prefix_functions(networks),
        )

    def _buffers(self, controls: Controls, traced: int) -> Buffers:
        inputs = self.game.observation_space.shape[0]
        return Buffers(
            states=scratch(2, self.game.state),
            rng=scratch(1, np.uint64),
            observation=scratch(inputs, np.float32),
            outputs=scratch(controls.decoders["outputs"].sum()),
            action=scratch(len(controls.decoders), np.float32),
            snapshot=new_snapshot(self.game.state),
            trace=np.empty((traced, inputs), np.float32),
            finals=np.zeros(0, self.game.state),
        )
