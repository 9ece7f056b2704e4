"""Has a network practise, for a strategy that learns from trajectories."""

import math
from typing import NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.backends.base import PRACTICE, Practise, Practised, Stint
from neuroevo.rollout.objectives.episodes import Situation
from neuroevo.rollout.objectives.on_curriculum import OnCurriculum
from neuroevo.search.loop import Scores, finite_mean
from neuroevo.search.registry import Lesson, Need
from neuroevo.search.strategy import Info
from neuroevo_envs.game import RUNNING, WON

# Their number never depends on the workers, since it decides what is played and the order of sums.
ACTORS = 4
OVERTIME = 64  # decisions beyond an actor's share, in which it may finish an episode
# For whole episodes there is about an actor for each. A power of two spreads evenly over cores.
FEWEST_ACTORS = 2
MOST_ACTORS = 8
MOST_LANES = 256
STARTS = 48  # of each kind of level for an actor, which goes round them if they are short


class Rota(NamedTuple):
    """How a generation's decisions are shared out."""

    actors: int
    until: int  # an actor starts no episode after so many decisions
    overtime: int  # these two are as in `Practise`
    lanes: int = 0


class PolicyGradient(OnCurriculum):
    """Fitness is the reward of an average attempt, while acting by chance."""

    @staticmethod
    def suits(situation: Situation) -> bool:
        return situation.strategy.need is Need.TRAJECTORIES

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        lesson = self.strategy.lesson()
        results = self._practise_within_budget(lesson, self._rota(lesson), generation)
        episodes = np.concatenate([result.episodes for result in results], dtype=PRACTICE)
        played = [start for result in results for start in result.starts]
        ended = np.flatnonzero(episodes["status"] != RUNNING)
        won = episodes["status"][ended] == WON
        self.curriculum.report([played[one] for one in ended], won, episodes["progress"][ended])
        self._look_for_idling(networks, generation)
        if lesson.episode_decisions:
            fitness = finite_mean(episodes["reward"])
        else:
            rewards = episodes["reward"][np.isfinite(episodes["reward"])]  # the others have failed
            fitness = rewards.sum() / episodes["attempts"].sum()
        return Scores(
            np.array([fitness]),
            info={"learners": [result.learner for result in results]},
            in_returns=self.in_returns and bool(lesson.episode_decisions),
            samples=self.may_sample,
        )

    def warm_up(self, networks: Networks) -> Info:
        results = self._practise(self.strategy.lesson(), Rota(FEWEST_ACTORS, 1, 0), 0)
        return {"learners": [result.learner for result in results]}

    def _rota(self, lesson: Lesson) -> Rota:
        if not lesson.episode_decisions:
            return Rota(ACTORS, lesson.decisions // ACTORS, OVERTIME)
        episodes = lesson.decisions / lesson.episode_decisions
        actors = min(max(_power_of_two(episodes), FEWEST_ACTORS), MOST_ACTORS)
        lanes = 0
        if self.environment.batches(round(episodes)):
            actors = FEWEST_ACTORS
            # Each new number of lanes needs a new vector environment, so there are few of them.
            lanes = min(_power_of_two(episodes / actors), MOST_LANES)
        at_once = max(lanes, 1)
        # No episode is started that would lie mostly beyond an actor's share.
        until = max(round(lesson.decisions / actors - at_once * lesson.episode_decisions / 2), 1)
        longest = -(-self.evaluator.max_ticks // self.evaluator.controls.interval)
        overtime = min(at_once * (longest + 2), lesson.most_decisions // actors - until)
        return Rota(actors, until, max(overtime, 0), lanes)

    def _practise_within_budget(
        self, lesson: Lesson, rota: Rota, generation: int
    ) -> list[Practised]:
        """Near the end of a budget, each actor gets a share of what is left. If that cuts one of
        them short, the budget ends within this generation."""
        evaluator = self.evaluator
        room = evaluator.steps_left // (rota.actors * evaluator.controls.interval)
        if room >= rota.until + rota.overtime:
            return self._practise(lesson, rota, generation)
        if room > 0:
            until = min(rota.until, room)
            limited = rota._replace(until=until, overtime=room - until)
            results = self._practise(lesson, limited, generation)
            if all(
                one.episodes["decisions"].sum() < room and RUNNING not in one.episodes["status"]
                for one in results
            ):
                return results
        evaluator.run_out()

    def _practise(self, lesson: Lesson, rota: Rota, generation: int) -> list[Practised]:
        """Each actor plays first on given levels, and then on evolved."""
        curriculum = self.curriculum
        evaluator = self.evaluator
        actors = rota.actors
        episodes = math.ceil(rota.until / (lesson.episode_decisions or math.inf))
        count = 2 * episodes if lesson.episode_decisions else STARTS
        given = curriculum.given(generation, actors * count)
        evolved = curriculum.evolved(generation, actors * STARTS)
        on_given = round(rota.until * (1 - curriculum.share))
        seeds = self.schedule.noise(generation).integers(2**63, size=actors).tolist()
        jobs = [
            Practise(
                network=lesson.network,
                log_deviations=lesson.log_deviations,
                learner=lesson.learner,
                stints=[
                    Stint(given[actor::actors], on_given),
                    Stint(evolved[actor::actors], rota.until),
                ],
                overtime=rota.overtime,
                retries=lesson.retries,
                seed=seed,
                controls=evaluator.controls,
                max_ticks=evaluator.max_ticks,
                shaped=not self.in_returns,
                new_instances=evaluator.new_instances,
                lanes=rota.lanes,
                threads=max(evaluator.pool.workers // actors, 1),
            )
            for actor, seed in enumerate(seeds)
        ]
        results = curriculum.run(evaluator, jobs, generation)
        evaluator.count_steps(sum(int(one.episodes["ticks"].sum()) for one in results))
        return results

    def _look_for_idling(self, networks: Networks, generation: int) -> None:
        """An actor never idles, but its likeliest actions may, and validation would then wait for
        the limit of steps. So now and then those are played, to have the patience confirmed."""
        is_due = generation.bit_count() == 1 and self.patience and not self.confirmed_patience
        if is_due and self.may_sample and not self.environment.is_compiled:
            job = self.job(networks, self.schedule.training(generation, 1))
            self.check_patience(self.play(job, generation), generation)


def _power_of_two(count: float) -> int:
    """The nearest, and at least 1."""
    return 2 ** max(round(math.log2(count)), 0)
