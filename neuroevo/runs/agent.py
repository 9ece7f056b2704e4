"""A trained policy: its network, and all else that decides how it plays."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuroevo.network import Networks
from neuroevo.network.controls import Controls
from neuroevo.network.kinds import read_network, stored_network
from neuroevo.network.policy.masks import read_mask
from neuroevo.network.policy.normalisers import freeze_statistics
from neuroevo.network.policy.policy import Policy
from neuroevo.network.policy.spaces import (
    Layout,
    count_outputs,
    flatten,
    make_decoders,
    unflatten,
)
from neuroevo.network.policy.stored_spaces import check_layouts
from neuroevo.runs import archive
from neuroevo.runs.archive import PathLike
from neuroevo.search.progress import Champion
from neuroevo.search.strategy import stored_array
from neuroevo.spec import EnvSpec

MAX_STORED_LEVELS = 16  # so that an agent's file stays small; its run keeps them all


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Agent:
    """A trained policy: a network, and all else that decides how it plays.

    Get one from `neuroevo.load`. Call `reset` at the start of each episode, and then `act` once for
    each step of the environment. An agent remembers earlier steps, so it plays one episode at a
    time.

    Attributes:
        spec: the environment that it was trained on. `spec.name` is the name, and `spec.args` has
            the arguments.
        algorithm: the name of the algorithm that trained it.
        learner: the algorithm that made it. That differs from `algorithm` only after `auto`.
        samples: whether it draws its choices by chance. Otherwise it takes the likeliest.
        generation: the generation in which it was found.
        fitness: its mean return in the final test, or in validation if it has had no test.
        standard_error: the standard error of that test's mean.
        achievement: what it achieves in words, such as "wins the level". It may be empty.
        test_seeds: the episodes of the final test. It is empty if there was none.
        validation_fitness: the fitness by which it was chosen as the champion.
        decision_interval: the ticks for which it holds each action.
        max_ticks: the limit on the length of its episodes.
    """

    network: Networks  # a batch of one
    spec: EnvSpec
    rules_version: int  # of the game that it was trained on
    observations: list[Layout]
    actions: Layout
    shift: np.ndarray  # inputs are (observation - shift) * scale, unless these two are empty
    scale: np.ndarray
    output_range: tuple[float, float]  # where the network's outputs usually lie
    decision_interval: int
    max_ticks: int
    algorithm: str
    race_winner: str = ""  # the learner that made it, if its algorithm is a race
    # The limit that the environment declared in training: 0 for none, and None if unknown.
    declared_ticks: int | None = None
    level_count: int | None = None  # how many levels its run had, if known; a file keeps only a few
    # Digests of the levels that it and its forebears have played. None if they are unknown.
    trained_levels: np.ndarray | None = None
    validated_levels: np.ndarray | None = None
    new_instances: bool = False  # whether each of its episodes needs an instance of its own
    generation: int = 0
    species: int = 0
    validation_fitness: float = math.nan
    fitness: float = math.nan
    standard_error: float = math.nan
    achievement: str = ""
    test_seeds: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    def reset(self, seed: int | None = None) -> None:
        """Clears the agent's memory. Call it at the start of each episode.

        Args:
            seed: fixes the luck of an agent that `samples`. Give it the seed of the environment's
                `reset`, and it plays just as in `evaluate`. By default it is the last seed plus 1.
        """
        self.policy.reset(int(self.policy.seeds[0]) + 1 if seed is None else int(seed) % 2**62)

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """Chooses the action for one step. Call it at every step, whatever the decision interval.

        Args:
            observation: what the environment's `reset` or `step` has returned, unchanged.
            info: the `info` that came with it. It is needed only if it has an `action_mask`.

        Returns:
            An action in the form that the environment's `step` takes.
        """
        mask = read_mask(self.actions, info, observation) if self.spec.action_mask else None
        seen = flatten(self.observations, observation)
        return unflatten(self.actions, self.policy.act(seen, mask))

    def __call__(self, inputs: ArrayLike) -> np.ndarray:
        """Returns the network's outputs as they are, which mostly lie between −1 and 1.

        Args:
            inputs: a flat vector of numbers.
        """
        values = np.array(inputs, np.float32)
        policy = self.policy
        if values.shape != policy.observations.shape[1:]:
            raise ValueError(f"The network takes {self.inputs} inputs, not shape {values.shape}.")
        policy.act(values)
        return policy.outputs[0].copy()

    def activate(self, inputs: ArrayLike) -> list[float]:
        """The same as calling it, but it returns a list, as neat-python's networks do.

        Args:
            inputs: a flat vector of numbers.
        """
        return self(inputs).tolist()

    def freeze(self, env: Any) -> None:
        """Fixes an environment's normalisers at the statistics that they had in training.

        Args:
            env: a Gymnasium environment. Each `NormalizeObservation` and `NormalizeReward` wrapper
                in it is changed in place, and stops adapting.
        """
        freeze_statistics(env, self.spec.statistics or [])

    @cached_property
    def controls(self) -> Controls:
        """What compiled code needs to scale this agent's inputs and to decode its outputs."""
        decoders = make_decoders(self.actions, self.output_range)
        return Controls(self.shift, self.scale, decoders, self.decision_interval)

    @cached_property
    def policy(self) -> Policy:
        """The network with its memory, which `act` runs on flat observations."""
        return Policy(self.network, self.controls, self.inputs)

    @property
    def learner(self) -> str:
        """The algorithm that made it."""
        return self.race_winner or self.algorithm

    @property
    def samples(self) -> bool:
        """Whether it draws its choices by chance."""
        return self.network.samples

    @property
    def inputs(self) -> int:
        """The number of values in a flattened observation."""
        return sum(part["size"] for part in self.observations)

    @property
    def lacks_levels(self) -> bool:
        """Whether its run had, or may have had, more levels than its file keeps."""
        return len(self.spec.levels) == MAX_STORED_LEVELS and self.level_count != MAX_STORED_LEVELS

    @property
    def is_tested(self) -> bool:
        """Whether it has had a final test."""
        return len(self.test_seeds) > 0

    @property
    def score(self) -> str:
        """Its fitness in words, with the standard error or a note that it is not tested."""
        if not self.is_tested:
            return f"{self.fitness:,.2f} in validation (not tested)"
        return describe_score(self.fitness, self.standard_error, len(self.test_seeds))

    def with_champion(self, champion: Champion) -> "Agent":
        """A copy that has the network and the scores of a search's `champion`."""
        return replace(
            self,
            network=champion.candidate,
            generation=champion.generation,
            species=champion.species,
            race_winner=champion.learner,
            validation_fitness=champion.fitness,
            fitness=champion.fitness,
            achievement=champion.validation.achievement,
        )

    def with_levels_of(self, spec: EnvSpec) -> "Agent":
        """A copy that has its run's whole `spec`, with the levels that a file leaves out."""
        return replace(self, spec=spec, level_count=len(spec.levels))

    def save(self, path: PathLike, durable: bool = True) -> None:
        """Writes the agent to one file, which `neuroevo.load` and the commands can read.

        Args:
            path: the file, usually ending in `.npz`. One that exists is replaced, whole or not at
                all.
            durable: whether to wait until the file is on the disk, so that it survives a power cut.
        """
        archive.save(Path(path), "agent", self.to_tree(), durable)

    def to_tree(self) -> dict[str, Any]:
        """The agent as plain values and arrays, as its file stores it."""
        tree = {name: getattr(self, name) for name in self.__dataclass_fields__}
        spec = self.spec.model_copy(update={"levels": self.spec.levels[:MAX_STORED_LEVELS]})
        return tree | {"network": stored_network(self.network), "spec": spec.model_dump()}

    @classmethod
    def read(cls, path: Path) -> "Agent":
        """The agent in the file at `path`. A damaged file is an `InputError`."""
        with archive.reading(path, "an agent"):
            return cls.from_tree(archive.load(path, "agent"))

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> "Agent":
        """The agent that `to_tree` has described, checked for all that compiled code relies on."""
        observations, actions = check_layouts(tree["observations"], tree["actions"])
        inputs = sum(part["size"] for part in observations)
        scaled = inputs if len(tree["shift"]) else 0
        low, high = map(float, tree["output_range"])
        interval = int(tree["decision_interval"])
        max_ticks = int(tree["max_ticks"])
        has_sound_timing = 0 < interval <= 10**9 and 0 < max_ticks <= 10**9
        has_sound_range = -1e9 < low < high - 1e-9 < 1e9
        if not (has_sound_timing and has_sound_range):
            raise ValueError("its timing or output range is impossible")
        return cls(
            network=read_network(tree["network"], inputs, count_outputs(actions)),
            spec=EnvSpec.model_validate(tree["spec"]),
            rules_version=int(tree["rules_version"]),
            observations=observations,
            actions=actions,
            shift=stored_array(tree, "shift", np.float32, scaled),
            scale=stored_array(tree, "scale", np.float32, scaled),
            output_range=(low, high),
            decision_interval=interval,
            max_ticks=max_ticks,
            algorithm=str(tree["algorithm"]),
            race_winner=_printable(tree.get("race_winner", "")),
            declared_ticks=None if tree["declared_ticks"] is None else int(tree["declared_ticks"]),
            level_count=None if tree["level_count"] is None else int(tree["level_count"]),
            generation=int(tree["generation"]),
            species=int(tree["species"]),
            trained_levels=_stored_digests(tree, "trained_levels"),
            validated_levels=_stored_digests(tree, "validated_levels"),
            new_instances=bool(tree["new_instances"]),
            validation_fitness=float(tree["validation_fitness"]),
            fitness=float(tree["fitness"]),
            standard_error=float(tree["standard_error"]),
            test_seeds=stored_array(tree, "test_seeds", np.int64).clip(0),
            achievement=_printable(tree.get("achievement", "")),
        )

    def __repr__(self) -> str:
        return (
            f"<Agent for {self.spec.name}: generation {self.generation}, fitness {self.fitness:g}>"
        )


def describe_score(mean: float, standard_error: float, episodes: int) -> str:
    """The result of a final test in words."""
    if episodes < 2:
        return f"{mean:,.2f}"
    return f"{mean:,.2f} ± {standard_error:,.2f} (standard error of {episodes:,} test episodes)"


def _stored_digests(tree: Mapping[str, Any], name: str) -> np.ndarray | None:
    return None if tree["trained_levels"] is None else stored_array(tree, name, np.uint64)


def _printable(stored: Any) -> str:
    return "".join(filter(str.isprintable, str(stored)[:100]))
