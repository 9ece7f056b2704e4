"""Evolves networks against a plain fitness function, with no environment."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from neuroevo.network import Networks
from neuroevo.network.policy.spaces import (
    MAX_INPUTS,
    MAX_OUTPUTS,
    count_outputs,
    describe_actions,
    describe_observations,
)
from neuroevo.rollout.achievements import figure
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.probes.determinism import find_randomness
from neuroevo.rollout.probes.measurements import UNSCALED
from neuroevo.rollout.returns import fitness_on_a_draw, mean_return, reaches
from neuroevo.rollout.schedule import Schedule
from neuroevo.rollout.scoring import USUAL_EPISODES, Score
from neuroevo.rollout.validation import Validator
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run, as_agent
from neuroevo.runs.recorder import Recorder
from neuroevo.runtime.global_state import keeping_random_state, limiting_threads
from neuroevo.runtime.interrupts import Interrupts
from neuroevo.search.checkpointing import Checkpointer
from neuroevo.search.loop import Budget, Callback, Scores, search
from neuroevo.search.progress import Generation, Progress
from neuroevo.search.registry import SIGNED_OUTPUTS, Brief
from neuroevo.settings import Settings, merge, plain_options, validate
from neuroevo.spec import FUNCTION, EnvSpec
from neuroevo.training.display import showing_progress
from neuroevo.training.function_pool import Fitness, FunctionPool
from neuroevo.training.notebook import result_html, showing_notices
from neuroevo.training.task import Algorithm, choose_algorithm, settings_of
from neuroevo_envs.errors import InputError, require_number

log = logging.getLogger(__name__)


class Evolved(NamedTuple):
    """What `evolve` has found. A function that takes an agent, such as `export`, takes this too.

    Attributes:
        network: the champion, as an `Agent`. Call it with a vector of inputs.
        fitness: its score. If scores vary, this is the mean of calls that did not choose it.
        solved: whether that reaches the `threshold`.
        generations, evaluations: how many the search took.
        curve: the best score so far, after each generation.
    """

    network: Agent
    fitness: float
    solved: bool
    generations: int
    evaluations: int
    curve: np.ndarray

    def save(self, path: PathLike) -> None:
        """Writes the champion to one file, which `neuroevo.load` and the commands can read.

        Args:
            path: the file, usually ending in `.npz`.
        """
        self.network.save(path)

    def _repr_html_(self) -> str:
        ending = f"{'Solved' if self.solved else 'Stopped'} after {self.generations:,} generations"
        return result_html(f"{ending}. Its fitness is {figure(self.fitness)}.", self.curve)


@showing_notices()
def evolve(
    fitness: Fitness,
    inputs: int,
    outputs: int,
    *,
    out: PathLike | None = None,
    init: Any = None,
    progress: bool = True,
    callbacks: Sequence[Callback] = (),
    **options: Any,
) -> Evolved:
    """Evolves a network that gets a high score from a plain function.

    If one network gets different scores, each call counts as a random episode: `episodes` of them
    score a candidate, and `validation_episodes` the champion. The global generators of `random` and
    NumPy are seeded for each call, and put back afterwards.

    Args:
        fitness: takes a network, which is an `Agent`, and returns its score. Call the network or
            its `activate` with a vector of inputs to get its outputs. `reset()` clears its memory.
        inputs, outputs: the sizes of those vectors.
        out: a new run folder, in which the champion and the history are kept as the search goes on.
            By default nothing is written.
        init: a network to start from: an earlier result, an `Agent`, its file or a run folder.
        progress: whether to show the search, on standard error or in a notebook's cell.
        callbacks: each is called with every `Generation`, and stops the search by returning True.
        options: any settings, such as `algorithm`, `population`, `generations`, `time`, `seed`, or
            the `threshold` at which to stop. With `workers` above 1, the function runs in so many
            other processes.
    """
    require_number("inputs", inputs, 1, MAX_INPUTS)
    require_number("outputs", outputs, 1, MAX_OUTPUTS)
    start = None if init is None else as_agent(init)
    if start and (sizes := (start.inputs, count_outputs(start.actions))) != (inputs, outputs):
        raise InputError(
            f"`init` has {sizes[0]} inputs and {sizes[1]} outputs, not {inputs} and {outputs}."
        )
    brief = Brief(inputs, outputs, start=start.network if start else None)
    algorithm, settings = _choose_settings(merge(plain_options(options)), brief, start)
    with keeping_random_state(), limiting_threads(settings.workers), ExitStack() as stack:
        evolution = _Evolution(fitness, algorithm, settings, brief, start)
        if out:
            run = Run.create(Path(out), settings, evolution.blueprint.spec, 0, start)
            stack.enter_context(run.locked())
            evolution.record_in(run)
        shown = stack.enter_context(showing_progress(progress))
        return evolution.evolve([*shown, *callbacks])


def _choose_settings(
    chosen: dict[str, Any], brief: Brief, start: Agent | None
) -> tuple[Algorithm, Settings]:
    inherited: dict[str, Any] = {}
    if start:
        inherited = settings_of(start) | {"init": repr(start), "decision_interval": 1}
    if (algorithm := choose_algorithm(chosen)) is None:
        algorithm = Algorithm(inherited.get("algorithm", "neat"))
        algorithm.refuse_unread(chosen)
    if unusable := chosen.keys() & {"steps", "tensorboard", "preset"}:
        raise InputError(f"`evolve` has no environment, and so no '{min(unusable)}'.")
    fixed = {"env": FUNCTION, "algorithm": algorithm.name}
    settings = validate(Settings, merge(algorithm.kind.defaults, inherited, chosen, fixed))
    return algorithm, algorithm.prepared(settings, chosen, brief)


class _Evolution:
    """One call of `evolve`."""

    def __init__(
        self,
        fitness: Fitness,
        algorithm: Algorithm,
        settings: Settings,
        brief: Brief,
        start: Agent | None,
    ) -> None:
        self._settings = settings
        self._strategy = algorithm.make(brief, settings)
        first = self._strategy.ask()
        self.blueprint = _blueprint(first.select([0]), brief, settings, start)
        pool = FunctionPool(fitness, self.blueprint, settings.workers or 1)
        self._evaluator = Evaluator(pool, replace(self.blueprint).controls, 1)
        self._is_exact = not self._is_noisy(first)
        if not self._is_exact:
            self._strategy = algorithm.make(brief._replace(exact_fitness=False), settings)
        self._progress = Progress()
        self._run: Run | None = None
        self._recorder: Recorder | None = None
        self._best: list[float] = []  # of each generation

    def record_in(self, run: Run) -> None:
        """Has the search kept in a run folder."""
        self._run = run
        self._recorder = Recorder(run, self._progress, self._states, self.blueprint)

    def evolve(self, callbacks: Sequence[Callback]) -> Evolved:
        """Searches, and tests the champion."""
        final = self._search(callbacks)
        assert final.champion
        # Perhaps only good networks get as far as the part of the task that is left to chance.
        if self._is_exact and self._is_noisy(final.champion.candidate):
            self._is_exact = False
            final = self._search(callbacks)
        champion, solved = self._final_test(final)
        if self._run and self._recorder:
            self._recorder.save_result(final)
            champion.save(self._run.champion_file)
        curve = np.fmax.accumulate(self._best)
        return Evolved(
            champion, champion.fitness, solved, final.generation, final.evaluations, curve
        )

    def _final_test(self, final: Progress) -> tuple[Agent, bool]:
        """The champion, and whether it solves the task, on calls that did not choose it."""
        assert final.champion
        settings = self._settings
        champion = self.blueprint.with_champion(final.champion)
        if not final.champion.validation.held_out:  # its fitness is exact
            exact = replace(champion, standard_error=0.0, test_seeds=np.zeros(1, np.int64))
            return exact, final.solved
        seeds = Schedule(settings.seed, 1, 1).test(settings.test_episodes or USUAL_EPISODES)
        returns = self._evaluator.play(champion.network, seeds)["reward"][0]
        score = Score.of(returns)
        holds = settings.threshold is not None and reaches(returns, settings.threshold)
        tested = replace(
            champion, fitness=score.mean, standard_error=score.standard_error, test_seeds=seeds
        )
        return tested, final.solved and holds

    def _is_noisy(self, networks: Networks) -> bool:
        if evidence := find_randomness(self._evaluator, networks):
            log.info("%s So fitness is averaged, and the champion is validated.", evidence)
        return bool(evidence)

    def _states(self) -> dict[str, Any]:
        return {"strategy": self._strategy.state(), "validation": self._validator.state()}

    def _search(self, callbacks: Sequence[Callback]) -> Progress:
        settings = self._settings
        progress = self._progress
        episodes = settings.episodes
        schedule = Schedule(
            settings.seed, episodes, settings.validation_episodes, fixed=self._is_exact
        )
        self._validator = validator = Validator(
            self._evaluator,
            schedule,
            settings.threshold,
            generation_episodes=settings.population * episodes,
        )
        if validator.rescore(progress):
            self._strategy.forget_fitness()

        def evaluate(networks: Networks, generation: int) -> Scores:
            outcomes = self._evaluator.play(networks, schedule.training(generation))
            fitness = (mean_return if self._is_exact else fitness_on_a_draw)(outcomes)
            return Scores(fitness, outcomes=outcomes)

        def note(generation: Generation) -> None:
            validator.note(generation)
            self._best.append(generation.best)

        checkpointer = Checkpointer(recorders=[note])
        if recorder := self._recorder:
            every = settings.checkpoint_seconds
            checkpointer = Checkpointer(recorder.write, every, [note, recorder.record])
        budget = Budget(settings.generations, settings.time, settings.keep_going)
        if budget.time_limit:
            budget = replace(budget, seconds=max(budget.time_limit - progress.seconds, 0.001))
        with Interrupts() as interrupts:
            search(
                self._strategy,
                evaluate,
                budget,
                validate=validator.validate_if_due,
                callbacks=callbacks,
                checkpointer=checkpointer,
                progress=progress,
                interrupts=interrupts,
            )
        return validator.conclude(progress)


def _blueprint(network: Networks, brief: Brief, settings: Settings, start: Agent | None) -> Agent:
    """An agent whose action is its outputs as they are. It scales inputs only if `start` does."""
    shift, scale = (start.shift, start.scale) if start else UNSCALED
    return Agent(
        network=network,
        spec=EnvSpec(name=FUNCTION),
        rules_version=0,
        observations=describe_observations(spaces.Box(-np.inf, np.inf, (brief.inputs,))),
        actions=describe_actions(spaces.Box(-np.inf, np.inf, (brief.outputs,))),
        shift=shift,
        scale=scale,
        output_range=SIGNED_OUTPUTS,
        decision_interval=1,
        max_ticks=1,
        algorithm=settings.algorithm,
    )
