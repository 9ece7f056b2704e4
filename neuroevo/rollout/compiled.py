"""Plays whole episodes of a compiled game in one kernel: sense, think, step."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks, SparseNetworks
from neuroevo.network.controls import Controls, decode
from neuroevo.network.policy import passes_of
from neuroevo.network.scratch import scratch
from neuroevo.network.sparse import NO_BROOD
from neuroevo.rollout.jobs import MEMBER, OUTCOME, SEED, STARTED, STOP, Play, new_cursor
from neuroevo.rollout.relay import Baton, new_baton, relay_of
from neuroevo.search.strategy import TRACED_DECISIONS
from neuroevo_envs.game import RUNNING, TRUNCATED, Game
from neuroevo_envs.jit import Record, bind, copy_into, inline

# `bind` replaces these with a game's functions and a kind of network's.
reset: Any = None
step: Any = None
observe: Any = None
sense: Any = None
place: Any = None
ending: Any = None
think: Any = None
forget: Any = None
take_over: Any = None
hand_on: Any = None


class Desk(NamedTuple):
    """One thread's working arrays."""

    states: np.ndarray  # the state, then a zeroed one to copy
    rng: np.ndarray
    observation: np.ndarray
    outputs: np.ndarray
    action: np.ndarray
    baton: Baton
    trace: np.ndarray  # (decisions, inputs), written round and round; empty unless tracing


def _play(
    networks: Networks,
    members: np.ndarray,
    memory: Any,
    controls: Controls,
    params: Any,
    seeds: np.ndarray,
    max_ticks: int,
    desk: Desk,
    cursor: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    state, rng, observation, action = desk.states[0], desk.rng, desk.observation, desk.action
    baton = desk.baton
    baton.mark[0].brood = NO_BROOD
    for row, member in enumerate(members):
        for column, seed in enumerate(seeds):
            if cursor[STOP]:
                return
            cursor[MEMBER], cursor[SEED] = row, seed
            cursor[STARTED] += 1
            desk.states[0], rng[0] = desk.states[1], seed
            reset(state, params, rng)
            forget(networks, member, memory)
            known, total, fork = take_over(baton, networks, member, memory, desk.states, rng)
            ticks, status, held = known * controls.interval, RUNNING, 0
            while status == RUNNING and ticks < max_ticks:
                if held == 0:
                    if ticks == fork * controls.interval:
                        hand_on(baton, networks, member, memory, desk.states, rng)
                        baton.mark[0].reward = total
                    if len(desk.trace):
                        observe(state, params, observation)
                        copy_into(
                            observation, desk.trace[ticks // controls.interval % len(desk.trace)]
                        )
                    else:
                        sense(state, params, networks, member, observation)
                    think(networks, member, memory, observation, controls, desk.outputs)
                    decode(controls.decoders, desk.outputs, action)
                    held = controls.interval
                reward, status = step(state, params, action, rng)
                total, ticks, held = total + reward, ticks + 1, held - 1
            outcome = outcomes[row, column]
            outcome.reward, outcome.ticks = total, ticks - known * controls.interval
            outcome.status = TRUNCATED if status == RUNNING else status
            outcome.place, outcome.ending = place(state, params), ending(state, params)


@inline
def _nowhere(state: Record, params: Any) -> int:
    return 0


@cache
def _senses(observe_all: Any, observe_cells: Any) -> tuple[Any, Any]:
    """Functions that sense all cells, and only those that a sparse network reads."""

    @inline
    def sense_all(state: Record, params: Any, networks: Any, index: int, out: np.ndarray) -> None:
        observe_all(state, params, out)

    @inline
    def sense_some(state: Record, params: Any, networks: Any, index: int, out: np.ndarray) -> None:
        cells = networks.inputs[networks.starts[index].input : networks.starts[index + 1].input]
        observe_cells(state, params, cells, out)

    return sense_all, sense_some if observe_cells else sense_all


class CompiledPlayer:
    """For one thread."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._sense_all, self._sense_some = _senses(game.observe, game.observe_cells)
        self._set_ups: dict[tuple[Any, ...], tuple[Any, Desk]] = {}

    def play(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        return self._run(job, cursor, 0)[0]

    def trace(self, job: Play) -> tuple[np.ndarray, int]:
        """What one network saw, scaled, at its last decisions of one episode; and the ticks."""
        outcomes, desk = self._run(job, new_cursor(), TRACED_DECISIONS)
        ticks = int(outcomes[0, 0]["ticks"])
        count = -(-ticks // job.controls.interval)
        seen = desk.trace[:count].copy()
        if count > TRACED_DECISIONS:
            seen = np.roll(seen, -count, axis=0)
        return job.controls.inputs(seen), ticks

    def _run(self, job: Play, cursor: np.ndarray, traced: int) -> tuple[np.ndarray, Desk]:
        game, (networks, members, seeds, controls, max_ticks, drill, _) = self.game, job
        kind = type(networks), controls.decoders.tobytes(), traced
        if kind not in self._set_ups:
            self._set_ups[kind] = self._kernel(networks), self._desk(controls, traced)
        (play, desk), memory, parts = self._set_ups[kind], networks.new_memory(), []
        for batch in seeds[:, None] if len(game.levels) > 1 else [seeds]:  # one call a level
            parts.append(out := np.zeros((len(members), len(batch)), OUTCOME))
            params = game.params_for(int(batch[0]))
            params = game.drill(params, drill) if game.drill and drill is not None else params
            play(networks, members, memory, controls, params, batch, max_ticks, desk, cursor, out)
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1, dtype=OUTCOME), desk

    def _kernel(self, networks: Networks) -> Any:
        game = self.game
        return bind(
            _play,
            reset=game.reset,
            step=game.step,
            observe=game.observe,
            sense=self._sense_some if isinstance(networks, SparseNetworks) else self._sense_all,
            place=game.place or _nowhere,
            ending=game.ending or _nowhere,
            **passes_of(networks),
            **relay_of(networks),
        )

    def _desk(self, controls: Controls, traced: int) -> Desk:
        inputs = self.game.observation_space.shape[0]
        return Desk(
            states=scratch(2, self.game.state),
            rng=scratch(1, np.uint64),
            observation=scratch(inputs, np.float32),
            outputs=scratch(controls.decoders["outputs"].sum()),
            action=scratch(len(controls.decoders), np.float32),
            baton=new_baton(self.game.state),
            trace=np.empty((traced, inputs), np.float32),
        )
