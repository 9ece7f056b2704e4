"""The plainest objective, from which the others derive."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.policy.spaces import has_choices
from neuroevo.rollout.backends.base import BackEnd
from neuroevo.rollout.backends.registry import back_end_for
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.evaluator import Evaluator, OutOfSteps
from neuroevo.rollout.jobs import Play
from neuroevo.rollout.objectives.patience import Patience
from neuroevo.rollout.returns import fitness_on_a_draw, idling_penalty
from neuroevo.rollout.schedule import Schedule
from neuroevo.search.loop import Scores
from neuroevo.search.registry import NetworkStrategy
from neuroevo.search.strategy import NO_INFO, Info, best_of
from neuroevo.settings import Settings

_CHECKING = 3  # a use of `Schedule.noise`


class Situation(NamedTuple):
    """All that an objective is chosen by and works with."""

    evaluator: Evaluator
    schedule: Schedule
    environment: Environment
    settings: Settings
    strategy: NetworkStrategy

    @property
    def back_end(self) -> type[BackEnd]:
        """The class of back end that will play the episodes."""
        return back_end_for(self.environment)


class Objective:
    """The mean return over whole episodes, drawn afresh for each generation."""

    plays_whole_episodes = True  # of the real game. If not, its work is measured in steps
    evolves_levels = False

    def __init__(self, situation: Situation) -> None:
        self.evaluator, self.schedule, self.environment, self.settings, self.strategy = situation
        self.in_returns = not self.environment.spec.shaping
        # One memorised route has to stay the same, so luck has no part where seeds have none.
        self.may_sample = (
            self.settings.sampling
            and has_choices(self.environment.actions)
            and not self.environment.deterministic
        )
        self._patience = Patience()  # in the generation under way
        self._committed_patience = self._patience
        self._last_job: Play | None = None
        self._last_played: np.ndarray | None = None  # its outcomes

    @staticmethod
    def suits(situation: Situation) -> bool:
        """Whether this is an objective for that strategy on that environment."""
        return True

    def score(self, networks: Networks, generation: int) -> Scores:
        """Scores a generation for the search: it repeats `evaluate` until its short cuts hold,
        and counts the steps."""
        before = replace(self.evaluator.tally)
        self._patience = self._committed_patience
        while True:
            scores = self.evaluate(networks, generation)
            if scores.outcomes is not None:
                scores = scores._replace(penalties=idling_penalty(scores.outcomes))
            if self.short_cuts_hold(scores, generation):
                break
            self.evaluator.tally.idle = before.idle  # it was no idling after all
        self._share_patience()
        after = self.evaluator.tally
        return scores._replace(
            steps=after.steps - before.steps,
            frames=after.simulated - before.simulated,
        )

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        """Has the generation's episodes played, and scores them. Each objective has its own."""
        outcomes = self.play(self.job(networks, self.schedule.training(generation)), generation)
        return Scores(fitness_on_a_draw(outcomes), outcomes=outcomes, in_returns=self.in_returns)

    def short_cuts_hold(self, scores: Scores, generation: int) -> bool:
        """Checks what was guessed in place of playing. If that was wrong, it guesses less."""
        return scores.outcomes is None or self.check_patience(scores.outcomes, generation)

    def check_patience(self, outcomes: np.ndarray, generation: int) -> bool:
        """Whether it was right to end the last job's idle episodes, of which these are the
        outcomes. If not, the patience has grown."""
        if self._last_job is None:
            return True
        before = self._patience
        make_rng = partial(self.schedule.noise, generation, _CHECKING)
        self._patience = before.checked(self.evaluator, self._last_job, outcomes, make_rng)
        return self._patience.steps == before.steps

    def job(self, networks: Networks, seeds: np.ndarray, members: np.ndarray | None = None) -> Play:
        """A job of training episodes. Only these are shaped, or played in a vector form."""
        job = self.evaluator.job(networks, seeds, members)
        batched = self.environment.batches(len(job.members) * len(seeds))
        return job._replace(shaped=not self.in_returns, batched=batched, patience=self.patience)

    @property
    def patience(self) -> int:
        """The steps for which a player may idle, as a job takes them."""
        return self._patience.within(self.evaluator.max_ticks)

    @property
    def confirmed_patience(self) -> int:
        """The same once a check has confirmed it, and until then 0."""
        return self.patience if self._patience.checks else 0

    def play(self, job: Play, generation: int) -> np.ndarray:
        """Has a job played, and keeps it for the checks of its short cuts."""
        self._last_job = job
        try:
            self._last_played = self.evaluator.run(job, f"Generation {generation:,}")
        except OutOfSteps as error:
            self._last_played = error.outcomes
            raise
        return self._last_played

    def best_of_unfinished(self) -> int:
        """Of a generation that a budget has cut short, the candidate that did best so far."""
        if self._last_job is None or self._last_played is None:
            return 0
        played = self._last_played["ticks"] > 0
        with np.errstate(invalid="ignore", over="ignore"):
            means = self._last_played["reward"].sum(axis=1) / played.sum(axis=1)
        return int(self._last_job.members[best_of(means)])

    def warm_up(self, networks: Networks) -> Info:
        """Compiles what it needs, and returns information of the usual kind for a strategy."""
        return NO_INFO

    def commit(self) -> None:
        """Makes the last `evaluate` count, once the strategy has been told of it.

        Until then an objective changes nothing, so that the generation can be played again.
        """
        self._committed_patience = self._patience

    def state(self) -> dict[str, Any]:
        """All that a resumed run needs, as arrays and plain values."""
        return {"patience": self._committed_patience._asdict()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Takes a stored `state`. Raises ValueError or KeyError if it is not sound."""
        if "patience" in state:
            self._patience = self._committed_patience = Patience.from_stored(state["patience"])
            self._share_patience()

    def _share_patience(self) -> None:
        """Validation ends idle episodes too, once training has confirmed that it may."""
        self.evaluator.patience = self.confirmed_patience
