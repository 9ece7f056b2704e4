"""Scores a trained agent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.pools import open_pool
from neuroevo.rollout.referee import mean_return
from neuroevo.rollout.schedule import MOST_LISTED_LEVELS
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import load
from neuroevo.tasks import (
    check_fit,
    reopen,
)
from neuroevo_envs.errors import require_number
from neuroevo_envs.game import WON

DEFAULT_EVAL_EPISODES = 100
MAX_EVAL_EPISODES = 1_000_000


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    returns: list[float]
    mean_return: float
    median_return: float
    win_rate: float | None
    wins: list[bool] | None
    levels: list[str] | None  # of each episode
    endings: dict[str, int]  # how many episodes ended in each way


def evaluate(
    agent: Agent | PathLike,
    env: Any = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    levels: Sequence[PathLike] = (),
    episodes: int | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> Evaluation:
    """Play episodes `seed`, `seed + 1` and so on, which training never uses. By default that is
    each level once, or 100 episodes where they are random."""
    agent = agent if isinstance(agent, Agent) else load(agent)
    environment = reopen(agent.spec, env, env_args, levels)
    check_fit(agent, environment)
    game = environment.game
    listed = game is not None and game.deterministic and len(game.levels) <= MOST_LISTED_LEVELS
    if episodes is None:
        episodes = max(len(game.levels), 1) if game and listed else DEFAULT_EVAL_EPISODES
    require_number("episodes", episodes, 1, MAX_EVAL_EPISODES)
    require_number("seed", seed, 0, 2**62)
    seeds = seed + np.arange(episodes)
    with closing(open_pool(environment, workers)) as pool:
        evaluator = Evaluator(pool, agent.controls, agent.max_ticks)
        outcomes = evaluator.play(agent.network, seeds)[0]
    wins = outcomes["status"] == WON if game and game.can_win else None
    names = [name for name, _ in environment.spec.levels]
    endings = game.endings if game else ()
    return Evaluation(
        episodes=episodes,
        returns=outcomes["reward"].tolist(),
        mean_return=float(mean_return(outcomes)),
        median_return=float(np.median(outcomes["reward"])),
        win_rate=None if wins is None else float(wins.mean()),
        wins=None if wins is None else wins.tolist(),
        levels=[names[one % len(names)] for one in seeds] if names else None,
        endings=dict(Counter(endings[one] for one in outcomes["ending"] if endings).most_common()),
    )
