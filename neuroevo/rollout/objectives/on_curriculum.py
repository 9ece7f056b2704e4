"""The base of the objectives whose levels can evolve against the player."""

from collections.abc import Mapping
from typing import Any

from neuroevo.rollout.objectives.curriculum import Curriculum
from neuroevo.rollout.objectives.episodes import Objective, Situation


class OnCurriculum(Objective):
    """An objective with a `Curriculum`."""

    plays_whole_episodes = False

    def __init__(self, situation: Situation) -> None:
        super().__init__(situation)
        self.curriculum = Curriculum(self.environment, self.schedule, self.settings)
        self.evolves_levels = self.curriculum.evolves

    def commit(self) -> None:
        super().commit()
        self.curriculum.commit()

    def state(self) -> dict[str, Any]:
        return super().state() | self.curriculum.state()

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self.curriculum.restore(state)
