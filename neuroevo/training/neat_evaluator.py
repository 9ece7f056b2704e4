"""For programs that keep their own `neat.Population`."""

import weakref
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.rollout.executors.choice import open_pool
from neuroevo.rollout.probes.determinism import refute_determinism
from neuroevo.rollout.probes.measurements import Measurer
from neuroevo.rollout.returns import fitness_on_a_draw
from neuroevo.rollout.schedule import Schedule
from neuroevo.runs.agent import Agent
from neuroevo.search.neat_python.networks import compile_genomes, output_range
from neuroevo.search.strategy import finite
from neuroevo.training.task import new_task
from neuroevo_envs.errors import InputError


class NeatEvaluator:
    """A fitness function for neat-python: `population.run(NeatEvaluator("CartPole-v1"), 50)`.

    `options` are settings, such as `levels`, `env_args`, `episodes`, `seed` or `workers`. The
    config needs `num_inputs` and `num_outputs` equal to this object's `inputs` and `outputs`.
    """

    def __init__(self, env: Any = None, **options: Any) -> None:
        self._task = new_task(env, None, options | {"algorithm": "neat-python"})
        self._environment, settings = self._task.environment, self._task.settings
        self.inputs, self.outputs = self._environment.inputs, self._environment.outputs
        self._settings, self._generation = settings, 0
        self._pool = open_pool(
            self._environment, settings.workers, settings.backend, settings.episode_timeout
        )
        self.close = weakref.finalize(self, self._pool.close)
        self._blueprint: Agent | None = None
        self._evaluator: Evaluator | None = None

    def __call__(self, genomes: Iterable[tuple[int, Any]], config: Any) -> None:
        members = [genome for _, genome in genomes]
        agent = self.agent(members[0], config)
        self._generation += 1
        networks = compile_genomes(members, config)
        self._evaluator = self._evaluator or self._start(agent, networks)
        outcomes = self._evaluator.play(networks, self._schedule.training(self._generation))
        for genome, fitness in zip(members, finite(fitness_on_a_draw(outcomes)), strict=True):
            genome.fitness = fitness

    def agent(self, genome: Any, config: Any) -> Agent:
        """A genome as an agent, which can be saved and then watched or evaluated like any other."""
        sizes = config.genome_config.num_inputs, config.genome_config.num_outputs
        if sizes != (self.inputs, self.outputs):
            raise InputError(
                f"The config has {sizes[0]} inputs and {sizes[1]} outputs. For this environment, "
                f"set num_inputs = {self.inputs} and num_outputs = {self.outputs}."
            )
        network = compile_genomes([genome], config)
        self._blueprint = self._blueprint or self._task.first_agent(
            Measurer(self._pool), network, output_range(config)
        )
        fitness = np.nan if genome.fitness is None else genome.fitness
        return replace(
            self._blueprint, network=network, generation=self._generation, fitness=fitness
        )

    def _start(self, agent: Agent, networks: Networks) -> Evaluator:
        evaluator = Evaluator(self._pool, agent.controls, agent.max_ticks, agent.new_instances)
        refute_determinism(self._environment, evaluator, [networks])
        settings = self._settings
        self._schedule = Schedule(
            self._environment.game, settings.seed, settings.episodes, settings.validation_episodes
        )
        return evaluator
