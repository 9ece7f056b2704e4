"""Chooses the champion, on episodes that selection did not use.

An episode with no finite return has failed. A fitness is the mean of the other episodes, and in
ranking and in "solved" each failure counts as worse than anything that the first generation did.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.achievements import achievement
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.evaluator import Evaluator, OutOfSteps
from neuroevo.rollout.jobs import IDLE, OUTCOME
from neuroevo.rollout.pacing import EPISODE_SHARE, STEP_SHARE, Pace, Pacer
from neuroevo.rollout.returns import (
    failure_value,
    idling_penalty,
    mean_and_error,
    mean_return,
    share_won,
)
from neuroevo.rollout.schedule import Schedule
from neuroevo.runtime.clock import Deadline, OutOfBudget
from neuroevo.search.loop import Scores, finite_mean
from neuroevo.search.progress import BestCandidate, Champion, Generation, Progress, Validation
from neuroevo_envs.game import WON

# Standard errors below the mean. It is more than the usual two because every generation may try.
CONFIDENCE = 3.0
FIRST_HEAT = 20  # episodes, after which a hopeless candidate is given up
# Where validation has a share of the steps, it plays at least so many episodes. It plays more until
# they have taken `FREE_STEPS`, or the `STEP_ALLOWANCE` of the run's steps so far.
FEWEST_EPISODES = 10
FREE_STEPS = 10_000
STEP_ALLOWANCE = 0.01
# Very short episodes cost little, and each says little. So it plays more of them than there are
# `validation_episodes`, until they have taken so many steps.
FEWEST_STEPS = 2000
RIVALS_PART = 4  # of the last validation's steps in a race, one in so many is for the one behind
RESCORING_SECONDS = 5.0  # after which a champion whose returns are as they were is believed


class Validator:
    """Plays a generation's best candidate on the validation episodes, when that is due."""

    def __init__(
        self,
        evaluator: Evaluator,
        schedule: Schedule,
        threshold: float | None,
        environment: Environment | None = None,
        generation_episodes: int | None = None,
        step_share: float | None = None,
        win_share: float | None = None,
    ) -> None:
        """
        Args:
            threshold: the return that counts as solved.
            generation_episodes: the whole episodes that a generation plays, if it plays such.
            step_share: the share of the steps that validation may take. It then also plays fewer
                episodes where they are long.
            win_share: without a threshold, the share of wins that counts as solved.
        """
        self._step_share = step_share
        self._evaluator = evaluator
        self._schedule = schedule
        self._threshold = threshold
        self._win_share = win_share if threshold is None else None
        self._environment = environment
        if step_share or not generation_episodes:
            self._pace = Pace(step_share or STEP_SHARE)
        else:
            # Where levels can be learnt by heart, it plays as many training levels again.
            episodes = len(schedule.validation) * (1 if schedule.training_levels is None else 2)
            self._pace = Pace(EPISODE_SHARE, episodes / generation_episodes)
        self._pacer = Pacer(self._pace)
        self._known_failure = math.nan  # what a failed episode counts as
        # The network that played last, and its outcomes.
        self._player: Networks | None = None
        self._played = np.zeros(0, OUTCOME)

    def validate_if_due(
        self, best: BestCandidate, scores: Scores, so_far: Progress
    ) -> Validation | None:
        """What the search calls. Where fitness is exact, every generation is validated."""
        if self._schedule.fixed and (scores.outcomes is None or not scores.in_returns):
            return self._play_exact(best.candidate)
        if self._schedule.fixed:
            return self._exact(scores.outcomes[best.index])
        steps = so_far.steps + scores.steps
        is_near_goal = not so_far.solved and self._reaches_goal_in_training(best, scores)
        mean = finite_mean(scores.fitness)
        is_usual = best.is_last or best.candidate.samples
        if self._win_share and is_near_goal and so_far.champion and not is_usual:
            return self._try_for_wins(best, so_far.champion, steps, scores.fitness)
        if not (best.is_last or self._pacer.is_due(best.generation, steps, mean, is_near_goal)):
            return None
        return self.validate(best, so_far.champion, steps, scores.fitness)

    def _try_for_wins(
        self, best: BestCandidate, champion: Champion, steps: int, fitness: np.ndarray
    ) -> Validation:
        """Validates a candidate that has won in training, for as long as it keeps winning.

        One loss in the first few episodes rules "solved" out, so a try costs little, and every
        generation can have one. A candidate that is given up ranks by its worst return.
        """
        ticks = self._ticks
        for count in range(2, min(FEWEST_EPISODES, len(self._schedule.validation)), 2):
            returns = self._returns(best.candidate, count)
            if share_won(self._played[:count]) < 1:
                tried = self._summary(returns, self._failure(fitness))
                doubt = tried.fitness - float(np.fmin.reduce(returns))
                validation = tried._replace(penalty=tried.penalty + doubt, complete=False)
                break
        else:
            validation = self._validate(best, champion, steps, self._failure(fitness))
        frames = self._ticks - ticks
        return validation._replace(training=best.training, frames=frames)

    def _reaches_goal_in_training(self, best: BestCandidate, scores: Scores) -> bool:
        if self._win_share and scores.outcomes is not None:
            return share_won(scores.outcomes[best.index]) >= self._win_share
        goal = math.inf if self._threshold is None else self._threshold
        return best.training is not None and best.training >= goal

    def note(self, generation: Generation) -> None:
        """Takes note of a finished generation. Validating changes nothing by itself, so that a
        generation which is abandoned leaves no trace."""
        validation = generation.validation
        if not self._schedule.fixed and (validation or generation.overdue):
            self._known_failure = self._failure(generation.fitness)
            self._pacer.note_generation(generation.number, generation.mean)
            self._pacer.note_steps(generation.steps, validation.frames if validation else None)

    def note_overdue(self, validation: Validation, steps: int) -> None:
        """Takes note of a validation that was made up for after its generation had been noted."""
        self._pacer.note_steps(steps, validation.frames)

    def validate(
        self,
        best: BestCandidate,
        champion: Champion | None,
        steps: int,
        fitness: np.ndarray | None = None,
    ) -> Validation:
        """Finds what a candidate is worth. It stops early if there is no hope of a record.

        `steps` are the run's so far. `fitness` is that of a generation that is not noted yet.
        """
        if self._schedule.fixed:
            return self._play_exact(best.candidate)
        ticks = self._ticks
        failure = self._known_failure if fitness is None else self._failure(fitness)
        validation = self._validate(best.greedy, champion, steps, failure)._replace(is_greedy=True)
        if self._may_gain_by_chance(best, validation):
            by_chance = self._validate(best, champion, steps, failure)
            validation = max(validation, by_chance, key=lambda one: one.standing)
        return validation._replace(frames=self._ticks - ticks)

    def _may_gain_by_chance(self, best: BestCandidate, greedy: Validation) -> bool:
        """Whether to try a candidate that samples as it is, once its greedy form has played."""
        if not best.candidate.samples or greedy.solves:
            return False
        did_better = best.training is not None and best.training > greedy.fitness
        return did_better or IDLE in self._played["status"]

    def _validate(
        self, best: BestCandidate, champion: Champion | None, steps: int, failure: float
    ) -> Validation:
        network = best.candidate
        seeds = self._schedule.validation
        levels = self._schedule.training_levels
        count = len(seeds)
        complete = True
        if self._step_share:
            count, complete = self._affordable(network, steps, failure, champion)
        elif champion and count >= 2 * FIRST_HEAT and levels is None:
            mean, error = mean_and_error(self._returns(network, FIRST_HEAT), failure)
            may_solve = self._threshold is not None and mean >= self._threshold
            if mean + error < champion.fitness - champion.validation.penalty and not may_solve:
                count = FIRST_HEAT
                complete = False
        validation = self._result(self._returns(network, count), best, failure)
        training = best.training
        if levels is not None:  # these can be learnt by heart
            known = self._evaluator.play(network, levels[: len(seeds)], activity="Validating")
            training = float(mean_return(known)[0])
        return validation._replace(training=training, complete=complete)

    def conclude(self, progress: Progress) -> Progress:
        """The run as it ends, with its newest candidate validated. `progress` itself stays as it
        is, so that a run which is resumed goes on as if it had never stopped."""
        final = replace(progress)
        finalists = [one for one in (progress.unvalidated, progress.rival) if one]
        # The likelier goes first, and gets most of the steps that are left.
        finalists.sort(key=lambda one: -np.nan_to_num(one.training or 0, nan=-np.inf))
        evaluator = self._evaluator
        kept_back = evaluator.steps_left // RIVALS_PART if len(finalists) > 1 else 0
        evaluator.allow_steps(evaluator.steps_left - kept_back)
        unfinished = []
        for best in finalists:
            validation = self._conclude_with(best.greedy, final, progress.steps)
            unfinished.append(None if validation and validation.complete else best)
            if validation and self._may_gain_by_chance(best, validation):
                self._conclude_with(best, final, progress.steps)
            evaluator.allow_steps(evaluator.steps_left + kept_back)
            kept_back = 0
            final.unvalidated = unfinished[0]
        return final

    def _conclude_with(self, best: BestCandidate, final: Progress, steps: int) -> Validation | None:
        """Validates a candidate as far as the budget allows, and has `final` take that."""
        failure = self._known_failure
        validation = None
        with suppress(OutOfBudget):
            if self._schedule.fixed:
                final.take_validation(best, validation := self._play_exact(best.candidate))
                return validation
            count = len(self._schedule.validation)
            if self._step_share:
                self._returns_in_heats(best.candidate, min(count, FEWEST_EPISODES), Deadline())
                count, _ = self._affordable(best.candidate, steps, failure)
            returns = self._returns_in_heats(best.candidate, count, Deadline())
            validation = self._result(returns, best, failure)
        if validation is None and self._player is best.candidate and len(self._played):
            validation = self._partial_result(self._played["reward"], final.champion)
        if validation:
            final.take_validation(best, validation)
        return validation

    def rescore(self, progress: Progress) -> bool:
        """Scores the champion again, since the environment may have been edited. Returns whether
        its fitness has changed."""
        if (champion := progress.champion) is None:
            return False
        if self._schedule.fixed:
            validation = self._play_exact(champion.candidate)
        else:
            before = champion.validation.returns
            count = len(before if self._step_share and len(before) else self._schedule.validation)
            returns = self._returns_in_heats(champion.candidate, count, Deadline(RESCORING_SECONDS))
            if len(returns) < count and np.array_equal(returns, before[: len(returns)], True):
                return False
            returns = self._returns(champion.candidate, count)
            validation = self._result(returns, champion, self._known_failure)
        changed = not np.isclose(validation.fitness, champion.fitness, 1e-9, 0, equal_nan=True)
        if changed:
            self._pacer = Pacer(self._pace)
            self._known_failure = math.nan
            if champion.learner:
                progress.learner_scores = {champion.learner: validation.fitness}
        else:
            validation = validation._replace(fitness=champion.fitness)
        progress.champion = replace(champion, validation=validation)
        since = progress.solved_generation or champion.generation
        progress.solved_generation = since if validation.solves else None
        return changed

    def state(self) -> dict[str, Any]:
        """All that a resumed run needs."""
        return self._pacer.state() | {"failure": self._known_failure}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Takes a stored `state`. Raises ValueError or KeyError if it is not sound."""
        self._pacer.restore(state)
        self._known_failure = float(state["failure"])

    @property
    def _ticks(self) -> int:
        return self._evaluator.tally.steps

    def _affordable(
        self, network: Networks, steps: int, failure: float, champion: Champion | None = None
    ) -> tuple[int, bool]:
        """Doubles the episodes until they have taken their steps, unless they may yet solve the
        task. Returns their count, and false if it gave up on beating the champion."""
        total = len(self._schedule.validation)
        count = FEWEST_EPISODES
        while count < total:
            mean, error = mean_and_error(self._returns(network, count), failure)
            bound = mean + error - CONFIDENCE * error * (count / total) ** 0.5
            if self._threshold is None or bound < self._threshold:
                played = self._played[:count]
                is_spent = played["ticks"].sum() >= max(FREE_STEPS, STEP_ALLOWANCE * steps)
                if is_spent or (played["status"] == IDLE).all():
                    return count, True
                if champion and mean + error < champion.fitness - champion.validation.penalty:
                    return count, False
            count *= 2
        count = total
        while not self._schedule.split and len(set(self._returns(network, count).tolist())) > 1:
            if self._played["ticks"][:count].sum() >= FEWEST_STEPS:
                break
            count *= 2
        return count, True

    def _play_exact(self, network: Networks) -> Validation:
        outcomes = self._evaluator.play(network, self._schedule.validation)
        return self._exact(outcomes[0])._replace(frames=int(outcomes["ticks"].sum()))

    def _failure(self, fitness: np.ndarray) -> float:
        known = self._known_failure
        return failure_value(fitness) if math.isnan(known) else known

    def _exact(self, outcomes: np.ndarray) -> Validation:
        fitness = float(mean_return(outcomes))
        can_win = self._environment and self._environment.can_win
        won = bool(can_win) and outcomes["status"].tolist() == [WON]
        reached = won if self._threshold is None else fitness >= self._threshold
        solves = reached and math.isfinite(fitness)
        penalty = float(idling_penalty(outcomes))
        return Validation(fitness, solves, penalty=penalty, achievement=self._in_words(outcomes))

    def _in_words(self, outcomes: np.ndarray) -> str:
        unseen = self._schedule.validates_unseen_levels
        return achievement(outcomes, self._environment, unseen) if self._environment else ""

    def _summary(self, returns: np.ndarray, failure: float) -> Validation:
        """The validation of the network that played last, without the test for "solved"."""
        finite = np.isfinite(returns)
        with np.errstate(over="ignore"):
            fitness = float(returns[finite].mean()) if finite.any() else math.nan
        penalty = 0.0 if finite.all() else fitness - mean_and_error(returns, failure)[0]
        outcomes = self._played[: len(returns)]
        penalty += float(idling_penalty(outcomes))
        if self._player and self._player.samples:  # it has to be better by more than luck
            penalty += np.nan_to_num(mean_and_error(returns, failure)[1], posinf=0)
        words = self._in_words(outcomes)
        return Validation(
            fitness, held_out=True, penalty=penalty, returns=returns, achievement=words
        )

    def _result(
        self, returns: np.ndarray, of: BestCandidate | Champion, failure: float
    ) -> Validation:
        count = len(returns)
        needed = len(self._schedule.validation)
        if self._win_share:  # won episodes are often very long
            needed = min(needed, FEWEST_EPISODES)
        solves = count >= needed and self._reaches_goal(self._played[:count], failure)
        if solves:  # the best of many tries on the same episodes is a little lucky too
            seeds = self._schedule.confirmation(of.generation - 1)[:count]
            fresh = self._evaluator.play(of.candidate, seeds, activity="Confirming")
            solves = self._reaches_goal(fresh[0], failure)
        return self._summary(returns, failure)._replace(solves=solves)

    def _partial_result(self, returns: np.ndarray, champion: Champion | None) -> Validation | None:
        """A validation that a budget has cut short. A lead counts only if it is more than noise."""
        failure = self._known_failure
        complete = len(returns) >= len(self._schedule.validation)
        validation = self._summary(returns, failure)._replace(complete=complete)
        if complete or champion is None:
            return validation
        mean, error = mean_and_error(returns, failure)
        to_beat = champion.fitness - champion.validation.penalty
        return None if mean - 2 * error <= to_beat < mean else validation

    def _returns(self, network: Networks, count: int) -> np.ndarray:
        """The returns of the first `count` validation episodes. None is played twice in a row."""
        known = self._played if self._player is network else np.zeros(0, OUTCOME)
        if len(known) < count:
            seeds = self._schedule.validation_seeds(count)[len(known) :]
            try:
                new = self._evaluator.play(network, seeds, activity="Validating")[0]
            except OutOfSteps as error:
                assert error.outcomes is not None
                new = error.outcomes[0]
                self._keep(network, known, new[np.logical_and.accumulate(new["ticks"])])
                raise
            self._keep(network, known, new)
        return self._played["reward"][:count].copy()

    def _keep(self, network: Networks, known: np.ndarray, new: np.ndarray) -> None:
        self._player = network
        self._played = np.concatenate([known, new])

    def _returns_in_heats(self, network: Networks, total: int, enough: Deadline) -> np.ndarray:
        """As `_returns`, in heats that double, so that little is lost if the time runs out."""
        count = max(2, self._evaluator.pool.workers)
        while len(returns := self._returns(network, min(count, total))) < total:
            if enough.has_passed:
                break
            count *= 2
        return returns

    def _reaches_goal(self, outcomes: np.ndarray, failure: float) -> bool:
        """Whether their returns reach the threshold, or their wins the share, beyond doubt."""
        if self._win_share:
            mean, error = mean_and_error((outcomes["status"] == WON).astype(float))
            return mean - CONFIDENCE * error >= self._win_share
        mean, error = mean_and_error(outcomes["reward"], failure)
        return self._threshold is not None and mean - CONFIDENCE * error >= self._threshold
