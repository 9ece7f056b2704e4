"""Tests an environment for the faults that spoil training without any error."""

import time
import traceback
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.controls import Controls
from neuroevo.network.policy.spaces import flatten, make_decoders
from neuroevo.rollout.backends.random_play import CHANGE_CHANCE, random_actions, random_steps
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.headless import hiding_windows
from neuroevo.rollout.executors.local_worker import LocalWorker
from neuroevo.rollout.executors.pools import LocalPool
from neuroevo.rollout.executors.workers import ProcessWorker, Recipe
from neuroevo.rollout.jobs import STARTED, Play, RolloutError
from neuroevo.rollout.probes.measurements import UNSCALED
from neuroevo.rollout.probes.plain_checks import plain_findings
from neuroevo.search.neat.settings import NeatSettings
from neuroevo.search.neat.strategy import Neat
from neuroevo_envs.episodes import Episodes
from neuroevo_envs.errors import InputError
from neuroevo_envs.game import TRUNCATED, Game
from neuroevo_envs.jit import bind

EPISODES = 20
MOST_TICKS = 30_000
SPEED_SECONDS = 0.5
HANG_SECONDS = 120

observe_cells: Any = None  # `bind` replaces it


class Finding(NamedTuple):
    """The result of one check."""

    check: str
    passed: bool
    detail: str


class Trial(NamedTuple):
    """One episode of random play."""

    observations: np.ndarray
    rewards: list[float]
    ended: bool
    stray: str  # the first observation outside the space, if any


class Check(NamedTuple):
    """A job whose result is a list of findings."""

    seed: int

    def __call__(self, worker: LocalWorker) -> list[Finding]:
        environment = worker.environment
        findings = list[Finding]()
        try:
            findings += _checks(environment, self.seed, worker.cursor)
        except InputError as error:
            return [*findings, Finding("runs", False, str(error))]
        except IndexError:
            if environment.contract:
                return [*findings, Finding("runs", False, traceback.format_exc())]
            advice = "An index is out of range. Unchecked, compiled code would use other memory."
            return [*findings, Finding("bounds", False, f"{advice}\n{traceback.format_exc()}")]
        except Exception:
            return [*findings, Finding("runs", False, traceback.format_exc())]
        checked = "every index was checked" if environment.game else "nothing raised an error"
        return [*findings, Finding("bounds", True, checked)]


def check(environment: Environment, seed: int) -> list[Finding]:
    """Runs all checks in a worker, where bounds are checked and a crash or hang can be reported."""
    worker = ProcessWorker(Recipe.of(environment), {"NUMBA_BOUNDSCHECK": "1"})
    with closing(LocalPool([worker], HANG_SECONDS, 0)) as pool:
        try:
            return pool.run([Check(seed)])[0]
        except RolloutError as error:
            return [Finding("runs", False, error.cause)]


def _checks(environment: Environment, seed: int, cursor: np.ndarray) -> Iterator[Finding]:
    trials: list[Trial] = []
    with closing(environment.make()) as env:
        while len(trials) < EPISODES and sum(len(trial.rewards) for trial in trials) < MOST_TICKS:
            cursor[STARTED] += 1
            trials.append(_trial(environment, env, seed + len(trials)))
    # Backwards and on another instance, which shows whatever leaks from episode to episode.
    with closing(environment.make()) as env:
        unequal = [
            seed + index
            for index in reversed(range(len(trials)))
            if not _same(trials[index], _trial(environment, env, seed + index))
        ]
    advice = "Draw random numbers only from `rng` or `self.np_random`, and reset all state."
    if contract := environment.contract:
        advice = (
            f"{contract.name} keeps something from one episode to the next, or reads the clock. "
            "Set all that changes in `__init__`, and not in the class or in a global."
        )
    yield _finding(
        "determinism",
        f"{len(trials)} episodes repeat exactly",
        unequal and f"Seed {unequal[0]} gave two different episodes. {advice}",
    )
    strays = [trial.stray for trial in trials if trial.stray]
    yield _finding("spaces", "observations stay in their space", strays and strays[0])
    seen, paid = (
        ("a number in `sense`", "a `score`") if contract else ("an observation", "a reward")
    )
    broken = [
        f"Seed {seed + index} gave {what} that is NaN or infinite."
        for index, trial in enumerate(trials)
        for what, values in ((seen, trial.observations), (paid, trial.rewards))
        if not np.isfinite(values).all()
    ]
    yield _finding("numbers", "no NaN or infinity", broken and broken[0])
    ended = sum(trial.ended for trial in trials)
    limit = f"the limit is {environment.limit:,} steps" if environment.limit else "it has no limit"
    yield _finding(
        "termination",
        f"{ended} of {len(trials)} episodes ended; {limit}",
        not ended
        and not environment.limit
        and f"No episode ended within {MOST_TICKS:,} steps. End them, or give max_episode_steps.",
    )
    if quirks := "; ".join(sorted(environment.maker.quirks)):
        yield Finding("conventions", True, f"older ones are adapted: {quirks}")
    if contract:
        has_scored = any(any(trial.rewards) for trial in trials)
        yield from (Finding(*one) for one in plain_findings(environment, seed, has_scored))
    if environment.game:
        yield _finding(
            "contract",
            "it keeps its promises",
            _broken_promise(environment, environment.game, seed),
        )


def _finding(check: str, fine: str, fault: Any) -> Finding:
    return Finding(check, not fault, fault or fine)


def _same(one: Trial, other: Trial) -> bool:
    same_sights = np.array_equal(one.observations, other.observations, equal_nan=True)
    return same_sights and np.array_equal(one.rewards, other.rewards, equal_nan=True)


def _most_ticks(environment: Environment) -> int:
    return min(environment.limit or MOST_TICKS, MOST_TICKS)


def _trial(environment: Environment, env: Any, seed: int) -> Trial:
    """Plays one episode at random."""
    seen = []
    rewards = []
    stray = ""
    episode = random_steps(env, environment, seed, 3 * CHANGE_CHANCE)
    for ticks, step in enumerate(islice(episode, _most_ticks(environment) + 1)):
        observation = step.observation
        seen.append(flatten(environment.observations, observation))
        rewards.append(step.reward)
        if not stray and np.isfinite(seen[-1]).all() and observation not in env.observation_space:
            stray = f"Seed {seed}, step {ticks}: {observation!r:.200} is not in "
            stray += f"{env.observation_space!r:.200}."
    return Trial(np.array(seen), rewards[1:], step.is_last, stray)


def _sense(states: np.ndarray, params: Any, cells: np.ndarray, observation: np.ndarray) -> None:
    observe_cells(states[0], params, cells, observation)


def _broken_promise(environment: Environment, game: Game, seed: int) -> str:
    """Plays two episodes in step: the second with a dirty observation, and another seed if the
    game says that seeds do not matter."""
    episodes = Episodes(game, 2)
    rng = np.random.default_rng(seed)
    episodes.start(seed, 0)
    episodes.start(seed + game.deterministic * game.level_count, 1)
    choose = random_actions(game, environment, seed, change_chance=3 * CHANGE_CHANCE)
    seen = episodes.observations
    for _ in range(min(game.max_ticks, MOST_TICKS)):
        seen[1] = 12345.0
        episodes.actions[:] = np.ravel(choose({}))
        episodes.advance()
        status = episodes.slots["status"][0]
        if not 0 <= status <= TRUNCATED:
            return f"step returned the status {status}. Use RUNNING, ENDED, WON or TRUNCATED."
        if (seen[1] == 12345.0).any():
            return "observe leaves cells unwritten, so they keep what an earlier player saw."
        if game.deterministic and not np.array_equal(seen[0], seen[1], equal_nan=True):
            return "The game says that it is deterministic, but seeds change it."
        if game.observe_cells:
            cells = rng.integers(seen.shape[1], size=8, dtype=np.uint32)
            some = np.full_like(seen[0], np.nan)
            bind(_sense, observe_cells=game.observe_cells)(
                episodes.states, episodes.params[0], cells, some
            )
            if not np.array_equal(some[cells], seen[0, cells]):
                return "observe_cells does not write what observe writes."
        if status:
            break
    return ""


def measure_speed(environment: Environment, seed: int) -> float:
    """Steps a second on one core, with first-generation networks."""
    networks = Neat(NeatSettings(), environment.inputs, environment.outputs, 200, seed).ask()
    controls = Controls(*UNSCALED, make_decoders(environment.actions, (-1, 1)), 1)
    members = np.arange(networks.size if environment.game else 1)
    job = Play(networks, members, np.array([seed]), controls, _most_ticks(environment))
    with hiding_windows(), closing(LocalWorker(environment)) as worker:
        worker.do(job._replace(members=members[:0]))
        ticks = 0
        started = time.perf_counter()
        while time.perf_counter() - started < SPEED_SECONDS:
            ticks += worker.do(job)["ticks"].sum()
        return ticks / (time.perf_counter() - started)
