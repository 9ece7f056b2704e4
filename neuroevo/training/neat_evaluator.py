"""For programs that keep their own `neat.Population`."""

import os
import weakref
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.sparse.network import usual_output_range
from neuroevo.rollout.returns import fitness_on_a_draw
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.search.neat_python.config import read_config
from neuroevo.search.neat_python.networks import (
    compile_genomes,
    compile_network,
    is_network,
    output_range,
)
from neuroevo.search.strategy import finite
from neuroevo.training.setup import SetUp, open_workers, set_up
from neuroevo.training.task import new_task
from neuroevo_envs.errors import InputError


class NeatEvaluator:
    """A fitness function for neat-python: `population.run(NeatEvaluator("CartPole-v1"), 50)`.

    Its method `config` reads a config that fits. Any other needs `num_inputs` and `num_outputs`
    equal to this object's `inputs` and `outputs`.

    Args:
        env: the environment, as for `train`.
        options: any settings, such as `levels`, `env_args`, `episodes`, `seed` or `workers`.
    """

    def __init__(self, env: Any = None, **options: Any) -> None:
        self._task = new_task(env, None, options | {"algorithm": "neat-python", "test_share": 0})
        self.inputs = self._task.environment.inputs
        self.outputs = self._task.environment.outputs
        self._generation = 0
        self._configs: dict[Path, Any] = {}  # that `config` has read
        self._pool = open_workers(self._task)
        self.close = weakref.finalize(self, self._pool.close)
        self._ready: SetUp | None = None

    def __call__(self, genomes: Iterable[tuple[int, Any]], config: Any) -> None:
        """Gives each of a generation's genomes its `fitness`.

        Args:
            genomes: pairs of a key and a genome, as neat-python passes them.
            config: their `neat.Config`.
        """
        members = [genome for _, genome in genomes]
        networks = self._networks(members, config)
        evaluator = self._set_up(networks, output_range(config)).evaluator
        self._generation += 1
        outcomes = evaluator.play(networks, self._schedule.training(self._generation))
        for genome, fitness in zip(members, finite(fitness_on_a_draw(outcomes)), strict=True):
            genome.fitness = fitness

    def config(self, path: PathLike) -> Any:
        """Reads a config file for `neat.Population`. Unlike `neat.Config`, it takes old files too.

        Args:
            path: the file. Its numbers of inputs and outputs are replaced by the environment's.
        """
        config = self._configs[Path(path)] = read_config(Path(path), (self.inputs, self.outputs))
        return config

    def agent(self, genome: Any, config: Any = None) -> Agent:
        """Makes an agent, which can be saved and then watched or evaluated like any other.

        Args:
            genome: a genome of neat-python, such as the winner. It may also be a
                `FeedForwardNetwork` or a `RecurrentNetwork`.
            config: the `neat.Config` that it was bred with, or the path of its file. A network
                needs none.
        """
        if isinstance(config, str | os.PathLike):
            config = self._configs.get(Path(config)) or read_config(Path(config))
        if is_network(genome):
            sizes = len(genome.input_nodes), len(genome.output_nodes)
            if sizes != (self.inputs, self.outputs):
                raise InputError(
                    f"The network has {sizes[0]} inputs and {sizes[1]} outputs, but this "
                    f"environment needs {self.inputs} and {self.outputs}."
                )
            network: Networks = compile_network(genome)
        elif config is None or not hasattr(genome, "connections"):
            raise InputError(
                "An agent is made from a genome of neat-python with its config, or from a "
                f"FeedForwardNetwork or a RecurrentNetwork. This is a lone {type(genome).__name__}."
            )
        else:
            network = self._networks([genome], config)
        outputs = output_range(config) if config else usual_output_range(network)
        fitness = getattr(genome, "fitness", None)
        fitness = np.nan if fitness is None else fitness
        return replace(
            self._set_up(network, outputs).blueprint,
            network=network,
            output_range=outputs,
            generation=self._generation,
            fitness=fitness,
            validation_fitness=fitness,
        )

    def _networks(self, genomes: list[Any], config: Any) -> Networks:
        sizes = config.genome_config.num_inputs, config.genome_config.num_outputs
        if sizes != (self.inputs, self.outputs):
            raise InputError(
                f"The config has {sizes[0]} inputs and {sizes[1]} outputs. For this environment, "
                f"set num_inputs = {self.inputs} and num_outputs = {self.outputs}."
            )
        return compile_genomes(genomes, config)

    def _set_up(self, networks: Networks, outputs: tuple[float, float]) -> SetUp:
        """Sets the task up at its first use, since only the config says where the outputs lie."""
        if self._ready is None:
            self._ready = set_up(self._task, self._pool, networks, outputs)
            self._schedule = replace(self._task, environment=self._ready.environment).schedule()
        return self._ready
