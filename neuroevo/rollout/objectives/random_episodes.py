"""Scores a population on episodes that differ, and has it practise its failures once it stalls.

A good player of a long game fails at rare moments, so the length of a whole episode is mostly luck.
In a generation of retakes, all candidates play a short while from the same few moments of a `bank`.
The likeliest best then plays whole episodes as a scout, and each that it loses adds a moment.
"""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.kinds import sampling
from neuroevo.rollout.backends.base import Save, Saved
from neuroevo.rollout.jobs import Play, Start
from neuroevo.rollout.objectives import bank
from neuroevo.rollout.objectives.bank import Moment
from neuroevo.rollout.objectives.detailed import details_of
from neuroevo.rollout.objectives.episodes import Objective, Situation
from neuroevo.rollout.objectives.freezing import Freezing
from neuroevo.rollout.objectives.retake_plan import RetakePlan
from neuroevo.rollout.returns import fitness_on_a_draw
from neuroevo.runtime.activity import Activity
from neuroevo.search.loop import Scores, finite_mean
from neuroevo.search.registry import Need
from neuroevo.search.strategy import NO_INFO

log = logging.getLogger(__name__)

SCOUTED_EPISODES = 2
APPROACH = (2 / 9, 6 / 9)  # shares of a retake, between which the scout's loss lies
_DRAWING, _SAVING = 4, 5  # uses of `Schedule.noise`


class _State(NamedTuple):
    freezing: Freezing = Freezing()
    plan: RetakePlan = RetakePlan()
    moments: Sequence[Moment] = ()


class RandomEpisodes(Objective):
    """The mean return over whole episodes, or over retakes.

    In a generation of retakes, fitness is the scouts' usual return, plus what a candidate has
    earned in a retake more than the scout. So a strategy that watches its progress still sees it.
    """

    def __init__(self, situation: Situation) -> None:
        super().__init__(situation)
        self._horizon = self.settings.retake_decisions * self.evaluator.controls.interval
        self._state = self._next = _State()

    @staticmethod
    def suits(situation: Situation) -> bool:
        return not situation.schedule.fixed

    def evaluate(self, networks: Networks, generation: int) -> Scores:
        samples = self._state.freezing.samples
        networks = sampling(networks, samples)
        play = self._retakes if self._state.moments else self._whole_episodes
        return play(networks, generation)._replace(in_returns=self.in_returns, samples=samples)

    def commit(self) -> None:
        super().commit()
        if self._next.moments and not self._state.moments:
            log.info("Whole episodes have stalled. Practising the moments before losses.")
        self._state = self._next

    def state(self) -> dict[str, Any]:
        freezing, plan, moments = self._state
        own = {"freezing": freezing._asdict(), "plan": plan._asdict()}
        return super().state() | own | {"moments": bank.stored_moments(moments)}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        if "plan" in state:
            sizes = self.environment.inputs, self.environment.outputs
            self._state = self._next = _State(
                Freezing.from_stored(state["freezing"]),
                RetakePlan.from_stored(state["plan"]),
                bank.read_moments(state["moments"], *sizes),
            )

    def _whole_episodes(self, networks: Networks, generation: int) -> Scores:
        count = self.strategy.episodes() if self.strategy.need is Need.EPISODES else None
        job = self.job(networks, self.schedule.training(generation, count))
        outcomes = self.play(job._replace(detailed=self.strategy.standardises), generation)
        fitness = fitness_on_a_draw(outcomes)
        freezing, plan, _ = self._state
        if self.may_sample:
            freezing = freezing.after(outcomes, fitness)
        self._next = _State(freezing, plan.after_whole_episodes(finite_mean(fitness)))
        # A lane's episode cannot be played again alone, and costs far less than a retake.
        if self._next.plan.is_due and self.settings.retakes and not job.batched:
            self._start_retakes(job, outcomes, fitness, generation)
        info = details_of(outcomes) if self.strategy.standardises else NO_INFO
        return Scores(fitness, info=info, outcomes=outcomes)

    def _start_retakes(
        self, job: Play, outcomes: np.ndarray, fitness: np.ndarray, generation: int
    ) -> None:
        """Fills the bank, if the better half's episodes are mostly long and lost."""
        better = fitness >= np.nanmedian(fitness) if np.isfinite(fitness).any() else fitness > 0
        is_long = outcomes["ticks"] > self._horizon / 2
        wanted = bank.are_losses(outcomes, self.environment.can_win) & is_long & better[:, None]
        if 2 * np.count_nonzero(wanted) <= outcomes[better].size:
            return
        rng = self.schedule.noise(generation, _DRAWING)
        cells = rng.permutation(np.argwhere(wanted))[: 2 * self.settings.retakes]
        moments = self._moments_before(job, outcomes, cells, generation)
        plan = self._next.plan
        plan = plan.started(finite_mean(fitness[better])) if moments else plan.given_up()
        self._next = self._next._replace(plan=plan, moments=moments or ())

    def _retakes(self, networks: Networks, generation: int) -> Scores:
        freezing, plan, _ = self._state
        starts = self._draw_starts(generation)
        if not starts:  # the environment has been edited since the checkpoint
            self._state = _State(freezing, plan.given_up())
            return self._whole_episodes(networks, generation)
        job = self.job(networks, np.array([start.seed for start in starts]))._replace(
            starts=starts,
            max_ticks=self._horizon,
            detailed=self.strategy.standardises,
            batched=False,
            patience=0,
        )
        outcomes = self.play(job, generation)
        earned = fitness_on_a_draw(outcomes)
        scout = self.strategy.best_candidate(earned)
        seeds = self.schedule.training(generation, SCOUTED_EPISODES)
        job = self.job(networks, seeds, np.array([scout]))._replace(batched=False)
        scouted = self.evaluator.run(job._replace(patience=self.confirmed_patience), "Scouting")
        lost = np.argwhere(bank.are_losses(scouted, self.environment.can_win))
        new = self._moments_before(job, scouted, lost, generation)
        plan = plan.after_retakes(finite_mean(scouted["reward"]), len(lost) > 0)
        fitness = plan.usual_return + earned - np.nan_to_num(earned[scout])
        if new is None or plan.is_over:
            self._next = _State(freezing, plan.given_up() if new is None else plan.ended())
        else:
            self._next = _State(freezing, plan, bank.with_moments(self._state.moments, new))
        details = details_of(outcomes)
        return Scores(fitness, info={key: details[key] for key in details.keys() & {"input_sums"}})

    def _draw_starts(self, generation: int) -> list[Start]:
        """Some moments of the bank. Those from a checkpoint get their save points back now, and
        that costs no steps of the budget: they were paid for once."""
        moments = list(self._state.moments)
        rng = self.schedule.noise(generation, _DRAWING)
        drawn = rng.permutation(len(moments))[: self.settings.retakes].tolist()
        lacking = [index for index in drawn if moments[index].save_point is None]
        for index, saved in zip(
            lacking, self._save([moments[one] for one in lacking], 0), strict=True
        ):
            moments[index] = moments[index]._replace(save_point=saved.save_point)
        self._state = self._state._replace(moments=moments)
        kept = [moments[index] for index in drawn if moments[index].save_point is not None]
        return [Start(moment.seed, save_point=moment.save_point) for moment in kept]

    def _moments_before(
        self, job: Play, outcomes: np.ndarray, cells: np.ndarray, generation: int
    ) -> list[Moment] | None:
        """A moment from before the end of each of these episodes, as (row, column). None if the
        environment cannot be saved faithfully."""
        rng = self.schedule.noise(generation, _SAVING)
        moments = []
        for row, column in cells.tolist():
            ticks = int(outcomes["ticks"][row, column])
            tick = max(ticks - math.ceil(self._horizon * rng.uniform(*APPROACH)), 1)
            if tick < ticks:
                network = job.networks.select([job.members[row]])
                moments.append(Moment(network, int(job.seeds[column]), tick))
        if sum(one.tick + 2 * self._horizon for one in moments) > self.evaluator.steps_left:
            self.evaluator.run_out()
        results = self._save(moments, self._horizon)
        self.evaluator.count_steps(sum(saved.ticks for saved in results))
        if any(saved.save_point is None for saved in results):
            return None
        pairs = zip(moments, results, strict=True)
        return [moment._replace(save_point=saved.save_point) for moment, saved in pairs]

    def _save(self, moments: Sequence[Moment], checked_ticks: int) -> list[Saved]:
        jobs = [
            Save(self.job(network, np.array([seed]))._replace(patience=0), tick, checked_ticks)
            for network, seed, tick, _ in moments
        ]
        return self.evaluator.submit(jobs, Activity("Making save points", len(jobs), "episodes"))
