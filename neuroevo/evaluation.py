"""Scores a trained agent."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.reopening import fitted_to, level_identity, reopen
from neuroevo.rollout.determinism import refute_determinism
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.executors import open_pool
from neuroevo.rollout.jobs import CUT
from neuroevo.rollout.schedule import MOST_LISTED_LEVELS
from neuroevo.runs.agent import MAX_STORED_LEVELS, Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import load
from neuroevo.search.manners import limiting_threads
from neuroevo_envs.errors import require_number
from neuroevo_envs.game import MANY_LEVELS, MOST_TICKS, WON

log = logging.getLogger(__name__)

DEFAULT_EVAL_EPISODES = 100
MAX_EVAL_EPISODES = 1_000_000


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    returns: list[float]
    mean_return: float  # this and the median are of the episodes that did not fail
    median_return: float
    win_rate: float | None
    wins: list[bool] | None
    levels: list[str] | None  # of each episode
    endings: dict[str, int]  # how many episodes ended in each way
    max_ticks: int
    cut: int  # episodes that `max_ticks` ended, where the environment would have gone on
    failed: int  # episodes with no finite return


def evaluate(
    agent: Agent | PathLike,
    env: Any = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    levels: Sequence[PathLike] = (),
    episodes: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    max_ticks: int | None = None,
    wrappers: Sequence[Any] = (),
    sticky: float | None = None,
) -> Evaluation:
    """Play episodes `seed`, `seed + 1` and so on. By default that is each level once, or 100
    episodes where they are random. Training never uses such seeds, but it did use its levels.
    `sticky` is the chance that a tick repeats the last one's action, by default as in training."""
    require_number("seed", seed, 0, 2**62)
    for name, value, most in (
        ("episodes", episodes, MAX_EVAL_EPISODES),
        ("max_ticks", max_ticks, MOST_TICKS),
    ):
        if value is not None:
            require_number(name, value, 1, most)
    agent = agent if isinstance(agent, Agent) else load(agent)
    environment = reopen(agent.spec, env, env_args, levels, wrappers=wrappers, sticky=sticky)
    own_limit = fitted_to(agent, environment).max_ticks
    limit = int(max_ticks or own_limit)
    with limiting_threads(workers), closing(open_pool(environment, workers)) as pool:
        evaluator = Evaluator(pool, agent.controls, limit)
        seeds = seed + np.arange(episodes or _usual_episodes(agent, environment, evaluator))
        outcomes = evaluator.play(agent.network, seeds)[0]
    _announce_known_levels(agent, environment)
    game, returns = environment.game, outcomes["reward"]
    finite = returns[np.isfinite(returns)]
    cut = 0 if limit == environment.limit else int((outcomes["status"] == CUT).sum())
    if cut:
        log.warning(
            f"The limit of {limit:,} steps cut {cut:,} of {len(seeds):,} episodes short. "
            "Change it with --set max_ticks=N."
        )
    wins = outcomes["status"] == WON if environment.can_win else None
    names = [name for name, _ in environment.spec.levels]
    endings = game.endings if game else ()
    return Evaluation(
        episodes=len(seeds),
        returns=returns.tolist(),
        mean_return=float(finite.mean()) if len(finite) else np.nan,
        median_return=float(np.median(finite)) if len(finite) else np.nan,
        win_rate=None if wins is None else float(wins.mean()),
        wins=None if wins is None else wins.tolist(),
        levels=[names[one % len(names)] for one in seeds] if names else None,
        endings=dict(Counter(endings[one] for one in outcomes["ending"] if endings).most_common()),
        max_ticks=limit,
        cut=cut,
        failed=len(returns) - len(finite),
    )


def _usual_episodes(agent: Agent, environment: Environment, evaluator: Evaluator) -> int:
    levels = max(len(environment.game.levels), 1) if environment.game else 1
    if levels > MOST_LISTED_LEVELS:
        return DEFAULT_EVAL_EPISODES
    if environment.spec.sticky:  # each level equally often
        return levels * -(-DEFAULT_EVAL_EPISODES // levels)
    if not environment.deterministic:
        return DEFAULT_EVAL_EPISODES
    if refute_determinism(environment, evaluator, [agent.network]):
        return max(levels, DEFAULT_EVAL_EPISODES)
    return levels


def _announce_known_levels(agent: Agent, environment: Environment) -> None:
    """Or a figure on levels that were learnt by heart would pass for one on new levels."""
    kept, played, game = agent.spec.levels, environment.spec.levels, environment.game
    total = agent.level_count
    if len(kept) == MAX_STORED_LEVELS != total:
        of_all = (
            "at most the first 16 of its run's"
            if total is None
            else f"only 16 of its run's {total:,}"
        )
        log.warning("This agent file keeps %s levels. The run's folder has them all.", of_all)
    own = {level_identity(text) for _, text in kept if text}
    known, count = sum(level_identity(text) in own for _, text in played), len(played)
    if not played and game and MANY_LEVELS <= len(game.levels) <= MOST_LISTED_LEVELS:
        known = count = len(game.levels) * (environment.spec.args == agent.spec.args)
    if known and count > 1:
        log.warning(
            f"{known:,} of these {count:,} levels were used in training, to learn from or to "
            "choose the champion. Only other levels show how it plays new ones."
        )
