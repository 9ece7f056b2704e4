"""The table of strategies that evolve networks, and what such a strategy offers."""

import pkgutil
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import BaseModel

from neuroevo.network import Networks
from neuroevo.network.controls import DECODER
from neuroevo.network.dense.backward import Differentiable
from neuroevo.network.policy.actor import Learner
from neuroevo.search.strategy import Strategy

# By the name that `--algorithm` takes. A strategy's own settings are under that name too.
ALGORITHMS = {
    "neat": "neuroevo.search.neat.strategy:Neat",
    "es": "neuroevo.search.es.strategy:NetworkEs",
    "ars": "neuroevo.search.ars.strategy:Ars",
    "ppo": "neuroevo.search.gradient.ppo:Ppo",
    "a2c": "neuroevo.search.gradient.a2c:A2c",
    "cma": "neuroevo.search.cma.strategy:Cma",
    "auto": "neuroevo.search.race:Race",
    "neat-python": "neuroevo.search.neat_python.algorithm:NeatPythonAlgorithm",
}
SIGNED_OUTPUTS = (-1.0, 1.0)
POPULATION_SETTINGS = ("population", "episodes")
LAYER_SETTINGS = ("es.hidden", "es.memory")


class Brief(NamedTuple):
    """What a strategy is told of its task."""

    inputs: int
    outputs: int
    exact_fitness: bool = True  # whether one network always gets one fitness
    switches: Sequence[int] = ()  # inputs that announce different rules
    start: Networks | None = None  # a network to set out from
    chooses: bool = False  # whether actions are choices or switches, not amounts
    decoders: np.ndarray = np.zeros(0, DECODER)  # of an environment's actions; empty without one


class Need(Enum):
    """What a strategy learns from. Training picks an objective that provides it."""

    FITNESS = auto()  # one number for each candidate
    EPISODES = auto()  # also each episode's return and length. It says how many, by `episodes()`
    TRAJECTORIES = auto()  # of the network of its `lesson()`, as that acts by chance


class Lesson(NamedTuple):
    """What a strategy that needs TRAJECTORIES asks of a generation."""

    network: Differentiable  # the one to play
    log_deviations: np.ndarray  # float32: of each amount
    learner: Learner  # each actor gets a copy, and the strategy gets those back as `learners`
    decisions: int  # to make in all
    retries: int = 0  # how often to go back to shortly before a loss, where that can be done
    # If it wants whole episodes: how long one usually is, and what all together may take.
    episode_decisions: float | None = None
    most_decisions: int = 0


class NetworkStrategy(Strategy):
    """A strategy whose `ask` returns a batch of networks."""

    need: ClassVar[Need] = Need.FITNESS
    settings_class: ClassVar[type[BaseModel] | None] = None
    # Of the settings that only some strategies read, those that it does, beside its own table.
    reads: ClassVar[Sequence[str]] = POPULATION_SETTINGS
    defaults: ClassVar[Mapping[str, Any]] = {}  # of the run's settings; a task's own outrank them
    output_range = SIGNED_OUTPUTS  # where its networks' outputs usually lie
    drill_turns = 0  # if it trains on a game's drill, how many turns it goes through
    retakes = 0  # if so, how many mistakes of each level it wants replayed
    standardises = False  # whether it wants the `input_sums` of random episodes
    can_resume = True
    compile_ahead: str | None = None  # a module that, if run, compiles what `tell` needs
    breeding: Any = None  # how the last `tell` made the next generation, if it keeps that
    is_race: ClassVar[bool] = False
    contestants: Mapping[str, "NetworkStrategy"] = {}  # by name, if it is a race between several

    def expect_long_episodes(self) -> None:
        """Tells it that episodes have no limit, and take thousands of steps of random play."""

    def episodes(self) -> int:
        """How many each candidate of this generation is to play, if it needs EPISODES."""
        raise NotImplementedError

    def lesson(self) -> Lesson:
        """What this generation is to play, if it needs TRAJECTORIES."""
        raise NotImplementedError

    @classmethod
    def for_task(cls, brief: Brief, settings: Any) -> "NetworkStrategy":
        """Makes the strategy for a task. `settings` are all of the run's."""
        raise NotImplementedError

    @classmethod
    def prepare(cls, settings: Any, chosen: Mapping[str, Any], brief: Brief) -> dict[str, Any]:
        """Changes to the settings of a new run, such as what a file says. The user has `chosen`
        some of them."""
        return {}

    @classmethod
    def stand_in(cls, brief: Brief, settings: Any) -> "NetworkStrategy | None":
        """A tiny search that makes it compile what it needs, if it needs anything."""
        return None


@cache
def find_algorithm(name: str) -> type[NetworkStrategy]:
    """The class that `ALGORITHMS` lists under this name."""
    return pkgutil.resolve_name(ALGORITHMS[name])


def learns_by_gradient(name: str) -> bool:
    """Whether the algorithm of this name follows a policy gradient, and does not evolve."""
    return name in ALGORITHMS and find_algorithm(name).need is Need.TRAJECTORIES


def how_it_learns(name: str) -> str:
    """An algorithm's name, and whether it evolves its networks."""
    return f"{name} ({'a gradient' if learns_by_gradient(name) else 'evolution'})"


def algorithms_that_read(setting: str) -> list[str]:
    """Those of the table that read a setting, such as `es.sigma`. None are listed for one that
    has nothing to do with the algorithm, such as `seed`."""
    table = setting.partition(".")[0]
    return [
        name
        for name in ALGORITHMS
        if name == table or not {setting, table}.isdisjoint(find_algorithm(name).reads)
    ]
