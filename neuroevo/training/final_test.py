"""The final test: what a run's saved champion really scores.

Training takes short cuts, and the best of many candidates on the same episodes is partly lucky. So
the champion is read from its file, and new workers play it plainly on episodes that had no part in
choosing it. That is the score that a run reports, and `eval --final-test` repeats it.
"""

import logging
import math
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neuroevo.rollout.achievements import achievement, figure
from neuroevo.rollout.evaluator import Evaluator, Tally
from neuroevo.rollout.jobs import OUTCOME
from neuroevo.rollout.returns import reaches, share_won
from neuroevo.rollout.scoring import USUAL_EPISODES, Score, announce_idling, without_carry_over
from neuroevo.runs.agent import Agent
from neuroevo.runtime.clock import Deadline, OutOfTime
from neuroevo.search.progress import Validation
from neuroevo.training.allowances import Allowance
from neuroevo.training.setup import evaluator_for, open_workers
from neuroevo.training.task import Task
from neuroevo_envs.game import WON

log = logging.getLogger(__name__)

FEWEST_EPISODES = 3
BEYOND_CHANCE = 3.0  # standard errors
ROUNDING = 1e-9  # of a score


class Verdict(NamedTuple):
    """What a final test has found."""

    agent: Agent  # with its score, unless the time ran out first
    solves: bool


def take_final_test(
    task: Task, file: Path, threshold: float | None, allowance: Allowance, workers: int | None
) -> Verdict:
    """Tests the agent in `file`. The caller saves the result."""
    environment = task.environment
    settings = task.settings
    schedule = task.schedule()
    agent = Agent.read(file)
    seeds = schedule.test(settings.test_episodes or USUAL_EPISODES)
    is_whole = environment.is_compiled or settings.test_episodes
    pool = open_workers(task, count=workers)
    with closing(pool):
        evaluator = evaluator_for(agent, pool)
        evaluator.notes_idling = True
        evaluator.tally.names_first_failure = False
        evaluator.warm_up(agent.network)
        evaluator.deadline = Deadline(allowance.seconds)
        outcomes = _play(evaluator, agent, seeds, math.inf if is_whole else allowance.steps)
    if not len(outcomes) or (schedule.fixed and len(outcomes) < len(seeds)):
        log.warning("The time ran out before the champion was tested. `eval` gives its score.")
        return Verdict(agent, False)
    announce_idling(outcomes, agent.max_ticks)
    if failed := np.count_nonzero(~np.isfinite(outcomes["reward"])):
        log.warning(f"The score leaves out {failed:,} test episodes that had no finite return.")
    is_unseen = len(schedule.split.test) > 0 if schedule.split else schedule.validates_unseen_levels
    if schedule.split and not is_unseen:
        log.warning("No level was kept for the final test, so it played those of validation.")
    score = Score.of(outcomes["reward"], schedule.fixed)
    tested = replace(
        agent,
        fitness=score.mean,
        standard_error=score.standard_error,
        test_seeds=seeds[: len(outcomes)].astype(np.int64),
        achievement=achievement(outcomes, environment, is_unseen),
        new_instances=evaluator.new_instances,
    )
    if threshold is None and settings.win_share and not schedule.fixed:
        solves = share_won(outcomes) >= settings.win_share
    elif threshold is None:
        solves = schedule.fixed and outcomes["status"].tolist() == [WON]
    else:
        solves = reaches(outcomes["reward"], threshold)
    return Verdict(tested, bool(solves) and math.isfinite(score.mean))


def _play(evaluator: Evaluator, agent: Agent, seeds: np.ndarray, steps: float) -> np.ndarray:
    """The outcomes of the first so many seeds as fit. Heats double, so that their sizes do not
    depend on the workers, and little is lost if the time runs out."""
    outcomes = np.zeros(0, OUTCOME)
    count = min(FEWEST_EPISODES, len(seeds))
    with suppress(OutOfTime):
        while count > len(outcomes):
            heat = evaluator.play(agent.network, seeds[len(outcomes) : count], activity="Testing")
            outcomes = np.concatenate([outcomes, heat[0]])
            # One episode is kept in hand for the check below.
            affordable = steps / max(outcomes["ticks"].mean(), 1) - 1
            count = int(min(2 * count, len(seeds), affordable))
        if outcomes["ticks"].sum() <= steps:
            outcomes = without_carry_over(
                evaluator, agent.network, seeds[: len(outcomes)], outcomes
            )
    return outcomes


def announce_contradiction(
    verdict: Verdict, chosen_by: Validation, task: Task, training: Tally
) -> None:
    """Says so if the test differs from validation by more than chance explains."""
    agent = verdict.agent
    if not agent.is_tested or math.isnan(chosen_by.fitness):
        return
    is_exact = task.environment.is_fixed
    errors = agent.standard_error, Score.of(chosen_by.returns).standard_error
    chance = 0.0 if is_exact else BEYOND_CHANCE * math.hypot(*errors)
    gap = abs(agent.fitness - chosen_by.fitness)
    is_false_win = is_exact and chosen_by.solves and not verdict.solves
    if gap > chance + ROUNDING * abs(chosen_by.fitness) or is_false_win:
        log.warning(
            "The final test contradicts training. The saved champion %s, but in validation it "
            "seemed that it %s. %s",
            _in_words(agent.achievement, agent.fitness),
            _in_words(chosen_by.achievement, chosen_by.fitness),
            _likely_cause(agent, chosen_by, task, training),
        )
    elif chosen_by.solves and not verdict.solves:
        log.warning("It solved the task in validation, but not in the final test.")


def _in_words(achieved: str, fitness: float) -> str:
    return achieved if "scores" in achieved else f"{achieved}, and scores {figure(fitness)}"


def _likely_cause(agent: Agent, chosen_by: Validation, task: Task, training: Tally) -> str:
    environment = task.environment
    if training.idle and not agent.new_instances:
        return "Training ended episodes that seemed idle, and probably something happens later."
    if environment.is_fixed or agent.new_instances or agent.fitness > chosen_by.fitness:
        return (
            "Probably the environment keeps state from one episode to the next, such as a global "
            "variable or a file, or it was edited during the run. `neuroevo check` tests that."
        )
    return (
        "Probably it was chosen for its luck on the validation episodes, and more "
        "`validation_episodes` would help. Or else the environment keeps state from one episode to "
        "the next, which `neuroevo check` tests."
    )
