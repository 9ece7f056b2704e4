"""The episode loop of compiled games: sense, decide, and hold the action for some ticks."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.controls import Controls, decode
from neuroevo.network.kinds import Passes
from neuroevo.network.policy.sampling import add_noise, seed_noise
from neuroevo.network.scratch import scratch
from neuroevo.rollout.jobs import CUT, IDLE, MEMBER, SEED, STARTED, STOP
from neuroevo_envs.game import RUNNING, TRUNCATED, Game
from neuroevo_envs.jit import Record, bind, copy_into, inline

# How the episode under way stands. A watcher may read and change it.
EPISODE = np.dtype(
    [
        ("column", "i8"),  # the index of its seed
        ("status", "i8"),
        ("ticks", "i8"),
        ("spared", "i8"),  # of those, the ticks that did not have to be simulated
        ("total", "f8"),
        ("last_reward", "f8"),
        ("quiet_since", "i8"),  # the tick since which the reward has been one value, 0 or less
        # These are of the latest decision. Before the first, all are zero.
        ("held", "i8"),  # ticks
        ("gained", "f8"),  # the sum of its rewards
        ("has_erred", "?"),  # whether one of them was negative
    ],
    align=True,
)

# `bind` replaces these with a game's functions, a kind of network's, and a watcher.
reset: Any = None
step: Any = None
sense: Any = None
place: Any = None
progress: Any = None
ending: Any = None
forward: Any = None
reset_state: Any = None
watch: Any = None


class Saves(NamedTuple):
    """Save points of a game. Each is a state, and the generator that goes with it."""

    states: np.ndarray
    rngs: np.ndarray  # uint64

    @classmethod
    def blank(cls, game: Game, count: int) -> "Saves":
        """Room for so many."""
        return cls(scratch(count, game.state), scratch(count, np.uint64))


class Scene(NamedTuple):
    """One thread's working arrays."""

    now: Saves  # one: the game as it is
    episodes: np.ndarray  # EPISODE: the one under way, and a zeroed one to copy
    observation: np.ndarray
    outputs: np.ndarray
    action: np.ndarray
    noise: np.ndarray  # the generator of networks that sample
    trace: np.ndarray  # (decisions, inputs): the latest observations, written round and round

    @classmethod
    def of(cls, game: Game, controls: Controls, traced_decisions: int) -> "Scene":
        """The arrays for this game. If no decisions are traced, only some cells may be sensed."""
        inputs = game.observation_space.shape[0]
        return cls(
            now=Saves.blank(game, 1),
            episodes=scratch(2, EPISODE),
            observation=scratch(inputs, np.float32),
            outputs=scratch(controls.decoders["outputs"].sum()),
            action=scratch(len(controls.decoders), np.float32),
            noise=scratch(1, np.uint64),
            trace=np.empty((traced_decisions, inputs), np.float32),
        )


class Players(NamedTuple):
    """Who plays, and how."""

    networks: Any
    members: np.ndarray
    memory: Any
    controls: Controls


class Starts(NamedTuple):
    """Where each member plays. All these episodes are on one level."""

    params: Any
    seeds: np.ndarray
    # One for each seed if `are_saved`. Otherwise a zeroed one, on which the game is reset.
    saves: Saves
    are_saved: bool


class Limits(NamedTuple):
    """Where episodes end, in ticks."""

    max_ticks: int
    quiet: int  # with one reward of zero or less, after which its player idles
    patient_until: int  # these three are as in `Play`
    enough_steps: int
    most_steps: int

    def after(self, steps: int) -> "Limits":
        """The limits that are left once so many steps have been played."""
        return self._replace(
            enough_steps=self.enough_steps - steps, most_steps=self.most_steps - steps
        )


def episode_loop(game: Game, passes: Passes, watcher: Callable[..., None] | None) -> Any:
    """The kernel that plays this game with this kind of network.

    A watcher is an `@inline` function of (scene, players, member, params, its own notes). The loop
    calls it before each decision, and once more when the episode is over.
    """
    return bind(
        _play,
        reset=game.reset,
        step=game.step,
        sense=_sensing(game.observe, game.observe_cells, passes.cells_read),
        place=game.place or nowhere,
        progress=game.progress or nowhere,
        ending=game.ending or nowhere,
        forward=passes.forward,
        reset_state=passes.reset_state,
        watch=watcher or _look_away,
    )


def _play(
    scene: Scene,
    players: Players,
    starts: Starts,
    limits: Limits,
    notes: Any,
    cursor: np.ndarray,
    outcomes: np.ndarray,
    last_states: np.ndarray,
) -> None:
    now, episodes, observation, outputs, action, noise, trace = scene
    networks, members, memory, controls = players
    params = starts.params
    state = now.states[0]
    episode = episodes[0]
    steps = 0
    for row, member in enumerate(members):
        for column, seed in enumerate(starts.seeds):
            if cursor[STOP] or steps > limits.enough_steps:
                return
            cursor[MEMBER] = row
            cursor[SEED] = seed
            cursor[STARTED] += 1
            episodes[0] = episodes[1]
            episode.column = column
            copy_save(starts.saves, column if starts.are_saved else 0, now, 0)
            if not starts.are_saved:
                now.rngs[0] = seed
                reset(state, params, now.rngs)
            reset_state(networks, member, memory)
            most = min(limits.max_ticks, limits.most_steps - steps)

            while True:
                watch(scene, players, member, params, notes)
                ticks = episode.ticks
                if episode.status != RUNNING or ticks >= most:
                    break
                if ticks - episode.quiet_since > limits.quiet and ticks >= limits.patient_until:
                    episode.status = IDLE
                    episode.total += episode.last_reward * (limits.max_ticks - ticks)
                    break

                sense(state, params, networks, member, len(trace) > 0, observation)
                if len(trace):
                    copy_into(observation, trace[ticks // controls.interval % len(trace)])
                forward(networks, member, memory, observation, controls, outputs)
                if networks.samples:
                    seed_noise(noise, seed, ticks)
                    add_noise(controls.decoders, outputs, noise)
                decode(controls.decoders, outputs, action)

                # These are in variables while the action is held, which keeps them in registers.
                total = episode.total
                reward = episode.last_reward
                quiet_since = episode.quiet_since
                status = RUNNING
                gained = 0.0
                has_erred = False
                next_decision = min(ticks + controls.interval, most)
                while status == RUNNING and ticks < next_decision:
                    last_reward = reward
                    reward, status = step(state, params, action, now.rngs)
                    quiet_since = quiet_since if reward == last_reward and reward <= 0 else ticks
                    total += reward
                    gained += reward
                    has_erred |= reward < 0
                    ticks += 1
                episode.held = ticks - episode.ticks
                episode.ticks = ticks
                episode.status = status
                episode.total = total
                episode.last_reward = reward
                episode.quiet_since = quiet_since
                episode.gained = gained
                episode.has_erred = has_erred

            steps += episode.ticks
            if episode.status == RUNNING:
                episode.status = TRUNCATED if episode.ticks == limits.max_ticks else CUT
            outcome = outcomes[row, column]
            outcome.reward = episode.total
            outcome.last_reward = episode.last_reward
            outcome.ticks = episode.ticks
            outcome.simulated = episode.ticks - episode.spared
            outcome.status = episode.status
            outcome.place = place(state, params)
            outcome.ending = ending(state, params)
            outcome.progress = progress(state, params)
            if len(last_states):
                last_states[row * len(starts.seeds) + column] = now.states[0]


@inline
def copy_save(source: Saves, source_slot: int, target: Saves, target_slot: int) -> None:
    """Saves the game if the source is `Scene.now`, and loads it if the target is."""
    target.states[target_slot] = source.states[source_slot]
    target.rngs[target_slot] = source.rngs[source_slot]


@inline
def nowhere(state: Record, params: Any) -> int:
    """Stands in for the `place`, `progress` or `ending` of a game that has none."""
    return 0


@inline
def _look_away(scene: Scene, players: Players, member: int, params: Any, notes: Any) -> None:
    pass


@cache
def _sensing(observe: Any, observe_cells: Any, cells_read: Any) -> Any:
    """Senses only the cells that a network reads, if the game and the network can both do that."""

    @inline
    def sense_all(
        state: Record, params: Any, networks: Any, member: int, needs_all: bool, out: np.ndarray
    ) -> None:
        observe(state, params, out)

    @inline
    def sense_some(
        state: Record, params: Any, networks: Any, member: int, needs_all: bool, out: np.ndarray
    ) -> None:
        if needs_all:
            observe(state, params, out)
        else:
            first, end = cells_read(networks, member)
            observe_cells(state, params, networks.inputs[first:end], out)

    return sense_some if observe_cells and cells_read else sense_all
