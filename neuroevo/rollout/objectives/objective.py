"""The plainest objective, from which the others derive."""

from typing import NamedTuple

from neuroevo.network import Networks
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.returns import fitness_on_a_draw
from neuroevo.rollout.schedule import Schedule
from neuroevo.search.loop import Scores
from neuroevo.search.strategy import NO_INFO, Info
from neuroevo.settings import Settings
from neuroevo_envs.game import Game


class Situation(NamedTuple):
    """All that an objective is chosen by and works with."""

    evaluator: Evaluator
    schedule: Schedule
    game: Game | None
    settings: Settings
    drill_turns: int = 0  # how many the strategy goes through; 0 if it does not train on drills


class Objective:
    """The mean return over whole episodes, drawn afresh for each generation."""

    win_solves = False  # whether `Scores.won` is given

    def __init__(self, situation: Situation) -> None:
        self.evaluator, self.schedule, self.game, self.settings, self.drill_turns = situation

    @staticmethod
    def suits(situation: Situation) -> bool:
        return True

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        seeds = self.schedule.training(generation)
        outcomes = self.evaluator.play(networks, seeds, activity=f"Generation {generation:,}")
        return Scores(fitness_on_a_draw(outcomes), int(outcomes["ticks"].sum()))

    @property
    def cost(self) -> float:
        """Of a generation, in whole episodes."""
        return self.settings.population * self.schedule.episodes

    def warm_up(self, networks: Networks) -> Info:
        """Compiles what it needs, and returns information of the usual kind for a strategy."""
        return NO_INFO
