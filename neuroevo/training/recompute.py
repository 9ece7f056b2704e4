"""Computes any generation of a run again, from the checkpoint before it.

A seed fixes a run, so the search only has to be repeated. Each generation is held against the run's
history, which shows whether it really came out the same.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.executors.choice import open_pool
from neuroevo.rollout.executors.pools import Pool
from neuroevo.rollout.objectives import choose_objective
from neuroevo.rollout.objectives.episodes import Objective, Situation
from neuroevo.runs import archive
from neuroevo.runs.agent import Agent
from neuroevo.runs.checkpoints import read_checkpoint
from neuroevo.runs.folder import Run
from neuroevo.runtime.activity import Activity
from neuroevo.search.custom import LastPlayed
from neuroevo.search.loop import finite_mean
from neuroevo.search.neat.pedigree import Breeding, Pedigree
from neuroevo.search.registry import ALGORITHMS, NetworkStrategy
from neuroevo.search.strategy import best_of
from neuroevo.settings import Settings
from neuroevo.training.setup import evaluator_for
from neuroevo.training.task import Algorithm, Task, brief_for
from neuroevo_envs.errors import InputError

# A family tree reaches back so far, unless that would take longer.
ANCESTRY_GENERATIONS = 200
ANCESTRY_SECONDS = 3.0


class Population(NamedTuple):
    """The candidates of one generation."""

    generation: int
    networks: Networks
    species: np.ndarray  # empty for a strategy that has none
    fitness: np.ndarray | None = None  # None for a stand-in, which is only read from a checkpoint
    best: int | None = None
    notice: str = ""  # why it is not the generation that was asked for
    learner: str = ""  # in a race, the one whose generation this is


class NotRepeatable(InputError):
    """A generation cannot be computed again."""


class Recall:
    """Computes generations of one run again, for one thread at a time.

    Going on to a later generation costs only those between.
    """

    def __init__(self, run: Run, environment: Environment) -> None:
        """`environment` is the run's own."""
        self._run = run
        self._environment = environment
        self._pool: Pool | None = None
        self._search: tuple[NetworkStrategy, Objective] | None = None
        self._latest: Population | None = None  # the last that `_search` has played
        self._breedings: dict[int, Breeding] = {}
        self._resumed: list[int] = []
        self._best = self._mean = self._seconds = np.zeros(0)

    def population(self, generation: int) -> Population:
        """This generation, or else the nearest that a checkpoint holds, with a notice."""
        wanted = self._played(generation)
        try:
            found = self.exactly(wanted)
        except NotRepeatable as error:
            found = self._stand_in(wanted)
            if found.generation == generation:
                return found
            unplayed = (
                ", which was bred but not played" if found.generation > len(self._best) else ""
            )
            notice = f"{error} This is generation {found.generation:,}{unplayed}."
            return found._replace(notice=notice)
        if wanted == generation:
            return found
        notice = f"The run has generations 1 to {len(self._best):,}, so this is {wanted:,}."
        return found._replace(notice=notice)

    def exactly(self, generation: int) -> Population:
        """This generation. Raises `NotRepeatable` if it comes out otherwise than it did."""
        return self._advance(self._played(generation), generation)

    def pedigree(self, generation: int) -> Pedigree:
        """How NEAT bred this generation's children, and their recent forebears."""
        algorithm = self._run.read_settings().algorithm
        generation = self._played(generation)
        if algorithm != "neat":
            raise InputError(f"Only --algorithm neat shows its breeding. This run has {algorithm}.")
        recent = self._seconds[generation] - self._seconds[:generation] <= ANCESTRY_SECONDS
        first = max(1, generation - min(max(int(recent.sum()), 1), ANCESTRY_GENERATIONS))
        if first not in self._breedings:
            self._latest = None
        self._advance(generation, first)
        return Pedigree(dict(self._breedings))

    @property
    def is_possible(self) -> bool:
        """Whether all code that scored and bred the run's generations is at hand."""
        spec = self._run.task.spec
        is_ours = self._run.read_settings().algorithm in ALGORITHMS
        return is_ours and not (spec.is_function or spec.shaping)

    def seconds_to(self, generation: int) -> float:
        """How long the run took over what `exactly` would have to repeat."""
        generation = self._played(generation)
        return float(self._seconds[generation] - self._seconds[self._start(generation, generation)])

    def close(self) -> None:
        """Ends its workers."""
        if self._pool:
            self._pool.close()

    def _played(self, generation: int) -> int:
        """The nearest generation that the history has."""
        if generation > len(self._best) or not len(self._best):  # a live run goes on writing it
            self._best, self._mean, seconds = self._run.history.numbers("best", "mean", "seconds")
            self._seconds = np.append(0, seconds)
        if not len(self._best):
            raise InputError(f"{self._run.path} has no generation yet.")
        return min(max(generation, 1), len(self._best))

    def _start(self, generation: int, first: int) -> int:
        """The generation after which to set out, so that `first` is among those played."""
        saved = [0, *self._run.past.generations(), *self._run.checkpoints.generations()]
        start = max(one for one in saved if one < first)
        is_on_the_way = self._latest and start <= self._latest.generation <= generation
        return self._latest.generation if self._latest and is_on_the_way else start

    def _advance(self, generation: int, first: int) -> Population:
        start = self._start(generation, first)
        self._resumed = self._run.earlier_settings.generations()
        latest = self._latest
        self._latest = None  # until all has gone well
        if latest is None or latest.generation != start:
            self._set_out(start, generation)
        activity = Activity(
            f"Recalling generation {generation:,}", generation - start, "generations"
        )
        for number in range(start + 1, generation + 1):
            activity.reached(number - start)
            latest = self._play(number)
            if not self._is_as_recorded(latest):
                raise NotRepeatable(
                    f"Generation {generation:,} cannot be computed again, since the run was "
                    "trained with another version, game or reward."
                )
        assert latest
        self._latest = latest
        return latest

    def _set_out(self, start: int, goal: int) -> None:
        run = self._run
        settings = self._run.read_settings(start + 1)
        if run.task.spec.is_function:
            raise NotRepeatable(f"Generation {goal:,} was scored by a fitness function.")
        if settings.algorithm not in ALGORITHMS:
            raise NotRepeatable(
                f"Generation {goal:,} cannot be computed again without the run's own algorithm."
            )
        self._breedings = {}
        strategy, objective = self._prepare(settings)
        if start:
            state = read_checkpoint(run, start, strategy).objective
            with archive.reading(run.path, "a run"):
                objective.restore(state)

    def _prepare(self, settings: Settings) -> tuple[NetworkStrategy, Objective]:
        run = self._run
        environment = self._environment
        agent = self._run.agent()
        init = Agent.read(run.init_file) if settings.init else None
        task = Task(environment, settings, Algorithm(settings.algorithm), init)
        self._pool = self._pool or open_pool(environment, timeout=settings.episode_timeout)
        evaluator = evaluator_for(agent, self._pool)
        strategy = task.make_strategy()
        situation = Situation(evaluator, task.schedule(), environment, settings, strategy)
        self._search = strategy, choose_objective(situation)
        return self._search

    def _play(self, generation: int) -> Population:
        assert self._search
        if generation - 1 in self._resumed:  # perhaps with other settings
            before = self._search
            after = self._prepare(self._run.read_settings(generation))
            after[0].restore(before[0].state())
            after[1].restore(before[1].state())
        strategy, objective = self._search
        networks = strategy.ask()
        species = strategy.species()
        learner = strategy.learner
        scores = objective.score(networks, generation)
        best = strategy.best_candidate(scores.ranked)
        strategy.tell(scores.ranked, scores.info)
        objective.commit()
        if breeding := strategy.breeding:
            self._breedings[generation] = breeding
            self._breedings.pop(generation - ANCESTRY_GENERATIONS - 1, None)
        players = scores.players(networks)
        return Population(generation, players, species, scores.fitness, best, learner=learner)

    def _is_as_recorded(self, population: Population) -> bool:
        fitness = population.fitness
        row = population.generation - 1
        assert fitness is not None
        found = fitness[best_of(fitness)], finite_mean(fitness)
        return np.allclose(found, (self._best[row], self._mean[row]), 1e-9, 0, equal_nan=True)

    def _stand_in(self, near: int) -> Population:
        run = self._run
        settings = self._run.read_settings()
        is_ours = settings.algorithm in ALGORITHMS  # ours hold the next generation to be played
        make = Algorithm(settings.algorithm).make if is_ours else LastPlayed
        saved = [*run.past.generations(), *run.checkpoints.generations()]
        for generation in sorted(saved, key=lambda one: abs(one + is_ours - near)):
            strategy = make(brief_for(self._environment), settings)
            with suppress(InputError):
                read_checkpoint(run, generation, strategy)
                return Population(generation + is_ours, strategy.ask(), strategy.species())
        raise InputError(f"{run.path} has no sound checkpoint, so no generation can be shown.")
