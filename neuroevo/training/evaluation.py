"""Scores a trained agent."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.executors.choice import open_pool
from neuroevo.rollout.jobs import CUT, IDLE
from neuroevo.rollout.probes.determinism import with_determinism_checked
from neuroevo.rollout.schedule import MOST_LISTED_LEVELS
from neuroevo.rollout.scoring import USUAL_EPISODES, Score, announce_idling, without_carry_over
from neuroevo.rollout.splits import UNUSED
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import as_agent
from neuroevo.runtime.global_state import limiting_threads
from neuroevo.training.level_use import uses_in
from neuroevo.training.notebook import showing_notices
from neuroevo.training.reopen import fitted_to, reopen
from neuroevo.training.setup import evaluator_for
from neuroevo_envs.errors import InputError, require_number
from neuroevo_envs.game import MOST_TICKS, WON

log = logging.getLogger(__name__)

MAX_EVAL_EPISODES = 1_000_000


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` has found.

    Attributes:
        episodes: how many were played.
        returns: the return of each.
        mean_return, median_return: of the episodes that did not fail.
        standard_error: of the mean. It is 0 where luck has no part, and NaN for one random episode.
        win_rate, wins: the share of episodes won, and whether each was. None if none can be.
        levels: the level of each episode, if the game has levels.
        endings: how many episodes ended in each way, if the game names its endings.
        max_ticks: the limit of steps that was in force.
        cut: the episodes that this limit ended, where the environment would have gone on.
        failed: the episodes with no finite return.
    """

    episodes: int
    returns: list[float]
    mean_return: float
    standard_error: float
    median_return: float
    win_rate: float | None
    wins: list[bool] | None
    levels: list[str] | None
    endings: dict[str, int]
    max_ticks: int
    cut: int
    failed: int


@showing_notices()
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
    final_test: bool = False,
) -> Evaluation:
    """Scores an agent by plain play, on episodes `seed`, `seed + 1` and so on.

    Training never uses such seeds, but it did use its levels.

    Args:
        agent: an `Agent`, an agent file or a run folder.
        env, wrappers: needed where they are the user's own code, as they were named in training.
        env_args, levels: to play in place of those of training.
        episodes: by default each level once, or 100 episodes where they are random.
        seed: that of the first episode, as `env.reset(seed=...)` takes it.
        workers: threads or processes that play at once. By default, one a core.
        max_ticks: a limit of steps in place of the usual one.
        sticky: the chance that a tick repeats the last one's action, by default as in training.
        final_test: play the episodes of the run's final test, which gives its reported score.
    """
    require_number("seed", seed, 0, 2**62)
    for name, value, most in (
        ("episodes", episodes, MAX_EVAL_EPISODES),
        ("max_ticks", max_ticks, MOST_TICKS),
    ):
        if value is not None:
            require_number(name, value, 1, most)
    agent = as_agent(agent)
    environment = reopen(agent.spec, env, env_args, levels, wrappers=wrappers, sticky=sticky)
    agent = fitted_to(agent, environment)
    limit = int(max_ticks or agent.max_ticks)
    environment.announce_double_slips()
    is_changed = bool(levels or seed or episodes)
    seeds = _final_test_seeds(agent, is_changed) if final_test else None
    with limiting_threads(workers), closing(open_pool(environment, workers)) as pool:
        evaluator = evaluator_for(replace(agent, max_ticks=limit), pool)
        evaluator.notes_idling = True
        if seeds is None:
            seeds = seed + np.arange(episodes or _usual_episodes(agent, environment, evaluator))
        outcomes = evaluator.play(agent.network, seeds)[0]
        outcomes = without_carry_over(evaluator, agent.network, seeds, outcomes)
    _announce_known_levels(agent, environment, seeds)
    returns = outcomes["reward"]
    finite = returns[np.isfinite(returns)]
    is_own_limit = limit == environment.limit
    announce_idling(outcomes, limit)
    if not is_own_limit and (busy := np.count_nonzero(outcomes["status"] == CUT)):
        log.warning(
            f"The limit of {limit:,} steps cut {busy:,} of {len(seeds):,} episodes short. "
            "Change it with --set max_ticks=N."
        )
    cut = 0 if is_own_limit else int(np.isin(outcomes["status"], (CUT, IDLE)).sum())
    score = Score.of(returns, environment.is_fixed and len(seeds) == max(environment.levels, 1))
    wins = outcomes["status"] == WON if environment.can_win else None
    names = [name for name, _ in environment.spec.levels]
    endings = environment.endings
    return Evaluation(
        episodes=len(seeds),
        returns=returns.tolist(),
        mean_return=score.mean,
        standard_error=score.standard_error,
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
    levels = max(environment.levels, 1)
    if levels > MOST_LISTED_LEVELS:
        return USUAL_EPISODES
    if environment.spec.sticky:  # each level equally often
        return levels * -(-USUAL_EPISODES // levels)
    if not environment.deterministic:
        return USUAL_EPISODES
    if not with_determinism_checked(environment, evaluator, [agent.network]).deterministic:
        return max(levels, USUAL_EPISODES)
    return levels


def _final_test_seeds(agent: Agent, is_changed: bool) -> np.ndarray:
    if is_changed:
        raise InputError(
            "The final test has its own episodes. Leave out the levels, seed and count."
        )
    if not agent.is_tested:
        raise InputError("This agent has had no final test. `resume` gives its run one.")
    if agent.lacks_levels:
        raise InputError("This agent file lacks the levels of its test. Give its run's folder.")
    return agent.test_seeds


def _announce_known_levels(agent: Agent, environment: Environment, seeds: np.ndarray) -> None:
    """Warns of levels that training has used, whose score could pass for one on new levels."""
    if agent.lacks_levels:
        of_all = "at most the first 16 of its run's"
        if agent.level_count:
            of_all = f"only 16 of its run's {agent.level_count:,}"
        log.warning("This agent file keeps %s levels. The run's folder has them all.", of_all)
    uses = uses_in(environment, agent)
    played = uses[np.unique(seeds % len(uses))] if len(uses) else uses
    if (known := np.count_nonzero(played != UNUSED)) and len(played) > 1:
        log.warning(
            f"{known:,} of these {len(played):,} levels were used in training, to learn from or to "
            "choose the champion. Only other levels show how it plays new ones."
        )
