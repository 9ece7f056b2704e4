"""Decides when a population practises its failures, and when it goes back to whole episodes."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from neuroevo.search.restarts import RECORD_GAIN
from neuroevo.search.strategy import stored_count

FIRST_PATIENCE = 10  # generations of whole episodes without a record, after which retakes begin
SCOUT_MEMORY = 10  # generations over which the scouts' return is averaged
TRIAL_GENERATIONS = 60  # after which the scouts have to be doing better than at the start
NEVER = 2**61


class RetakePlan(NamedTuple):
    """Retakes begin when whole episodes have stalled. They end if they do not help, or if nothing
    is lost any more, and then the next try waits twice as long. It is in checkpoints."""

    patience: int = FIRST_PATIENCE
    waited: int = 0  # generations since the last record or, in retakes, since the last loss
    record: float = -math.inf  # of the mean return. In retakes, the return at their start
    age: int = 0  # generations of retakes
    usual_return: float = 0.0  # of the scouts

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "RetakePlan":
        """Reads it from a checkpoint. Raises ValueError or KeyError if that is not sound."""
        counts = {name: stored_count(stored, name) for name in ("patience", "waited", "age")}
        return cls(
            record=float(stored["record"]), usual_return=float(stored["usual_return"]), **counts
        )

    @property
    def is_due(self) -> bool:
        """Whether whole episodes have stalled."""
        return self.waited >= self.patience

    @property
    def is_over(self) -> bool:
        """Whether retakes have done what they can."""
        has_failed = self.age >= TRIAL_GENERATIONS and self.usual_return <= self.record
        return has_failed or self.waited >= SCOUT_MEMORY

    def after_whole_episodes(self, mean: float) -> "RetakePlan":
        """Takes a generation's mean return."""
        if mean > self.record and not math.isclose(mean, self.record, rel_tol=RECORD_GAIN):
            return self._replace(record=mean, waited=0)
        return self._replace(waited=self.waited + 1)

    def started(self, usual_return: float) -> "RetakePlan":
        """The plan as retakes begin."""
        return RetakePlan(self.patience, record=usual_return, usual_return=usual_return)

    def after_retakes(self, scouted_return: float, has_lost: bool) -> "RetakePlan":
        """Takes a generation's scouts."""
        change = 0.0 if math.isnan(scouted_return) else scouted_return - self.usual_return
        return self._replace(
            waited=0 if has_lost else self.waited + 1,
            age=self.age + 1,
            usual_return=self.usual_return + change / SCOUT_MEMORY,
        )

    def ended(self) -> "RetakePlan":
        """The plan as whole episodes begin again."""
        return RetakePlan(min(2 * self.patience, NEVER))

    def given_up(self) -> "RetakePlan":
        """The plan for an environment that cannot be saved."""
        return RetakePlan(NEVER)
