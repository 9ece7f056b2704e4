"""Sets up what is to be learnt: the environment, the settings that suit it, and the strategy."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuroevo.network.policy.spaces import has_amounts, make_decoders
from neuroevo.rollout.environments.environment import Environment, make_spec, name_of, name_wrappers
from neuroevo.rollout.environments.importing import import_named
from neuroevo.rollout.environments.maker import Wrappers
from neuroevo.rollout.probes.measurements import with_frozen_normalisers
from neuroevo.rollout.schedule import Schedule
from neuroevo.runs.agent import Agent
from neuroevo.runs.folder import as_agent
from neuroevo.search.custom import PlugIn
from neuroevo.search.registry import (
    ALGORITHMS,
    SIGNED_OUTPUTS,
    Brief,
    NetworkStrategy,
    algorithms_that_read,
    find_algorithm,
)
from neuroevo.settings import Settings, dotted, merge, plain_options, read_config, validate
from neuroevo.spec import EnvOptions, EnvSpec
from neuroevo.training.level_use import level_identity, uses_in, with_uses
from neuroevo.training.presets import TEXTBOOK, presets_for
from neuroevo.training.reopen import check_fit, reopen
from neuroevo.training.warm_start import WarmStart
from neuroevo_envs.errors import InputError, suggest
from neuroevo_envs.game import MANY_LEVELS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Algorithm:
    """A strategy of the table by its name, or the class that a user brought."""

    name: str
    own_class: Callable[..., Any] | None = None

    @classmethod
    def find(cls, algorithm: Any) -> "Algorithm":
        """The algorithm for a name of the table, `FILE.py:Name`, `module:Name` or a class."""
        if callable(algorithm):
            return cls(name_of(algorithm), algorithm)
        if not isinstance(algorithm, str):
            raise InputError(f"An algorithm is a name or a class, not {algorithm!r:.80}.")
        if algorithm.lower() in ALGORITHMS:
            return cls(algorithm.lower())
        if ":" not in algorithm:
            fix = f"{suggest(algorithm, ALGORITHMS)} Your own is named as FILE.py:Name."
            raise InputError(f"There is no algorithm '{algorithm}'. {fix}")
        return cls(algorithm, import_named(algorithm))

    @property
    def kind(self) -> type[NetworkStrategy]:
        """The class of its strategy."""
        return PlugIn if self.own_class else find_algorithm(self.name)

    def make(self, brief: Brief, settings: Settings) -> NetworkStrategy:
        """A new strategy."""
        if self.own_class:
            return PlugIn(self.own_class, brief, settings)
        return self.kind.for_task(brief, settings)

    def refuse_unread(self, chosen: Mapping[str, Any], suited: Sequence[str] = ()) -> None:
        """Refuses a chosen setting that it would ignore. This is for a default algorithm.

        The message suggests one of those that are `suited` to the task, if one reads the setting.
        """
        for setting, _ in dotted(chosen):
            if (readers := algorithms_that_read(setting)) and self.name not in readers:
                best, *others = sorted(readers, key=lambda name: name not in suited)
                alternatives = f" (or {', '.join(others)})" if others else ""
                raise InputError(
                    f"The default here is {self.name}, which has no setting '{setting}'. "
                    f"Add --algorithm {best}{alternatives}, or leave the setting out."
                )

    def prepared(self, settings: Settings, chosen: Mapping[str, Any], brief: Brief) -> Settings:
        """The settings of a new run, with the changes that its strategy asks for."""
        changes = self.kind.prepare(settings, chosen, brief)
        if (settings.neat_config or settings.neat_python) and "neat_config_text" not in changes:
            raise InputError(
                f"A neat-python config means nothing to --algorithm {self.name}. "
                "Use --algorithm neat-python, or leave the config out."
            )
        return validate(Settings, settings.model_dump() | changes) if changes else settings


@dataclass(frozen=True)
class Task:
    """What is to be learnt, and how. It is resolved once, and handed to all that trains."""

    environment: Environment
    settings: Settings
    algorithm: Algorithm
    init: Agent | None = None  # to start from
    measured_steps: int = 0  # that setting it up has taken

    @property
    def brief(self) -> Brief:
        """What its strategy is told."""
        return brief_for(self.environment, self.init)

    def make_strategy(self) -> NetworkStrategy:
        """A strategy at the start of its search."""
        return self.algorithm.make(self.brief, self.settings)

    def schedule(self) -> Schedule:
        """The episodes of its training, validation and final test."""
        environment = self.environment
        settings = self.settings
        slips = bool(environment.spec.sticky)
        has_record = self.init and self.init.trained_levels is not None
        return Schedule(
            settings.seed,
            settings.episodes,
            settings.validation_episodes,
            fixed=environment.is_fixed,
            levels=environment.levels,
            repeats=environment.deterministic or slips,
            slips=slips,
            test_share=settings.test_share,
            earlier_uses=uses_in(environment, self.init) if self.init and has_record else None,
        )

    @property
    def known_limit(self) -> int | None:
        """The user's limit of steps, or the environment's. Without one, a safety limit is set."""
        return self.settings.max_ticks or self.environment.limit

    def with_level_record(self, agent: Agent) -> Agent:
        """The agent, with a record of what this task does with each level."""
        split = self.schedule().split
        return with_uses(agent, self.environment, split.uses() if split else None, self.init)


def brief_for(environment: Environment, init: Agent | None = None) -> Brief:
    """What a strategy is told of this environment, and of the agent to start from."""
    return Brief(
        inputs=environment.inputs,
        outputs=environment.outputs,
        exact_fitness=environment.is_fixed,
        switches=environment.switches,
        start=init.network if init else None,
        chooses=not has_amounts(environment.actions),
        decoders=make_decoders(environment.actions, SIGNED_OUTPUTS),
    )


def choose_algorithm(chosen: dict[str, Any]) -> Algorithm | None:
    """The algorithm that the user's options ask for, if any. They then hold its name."""
    if chosen.get("neat_config"):
        chosen.setdefault("algorithm", "neat-python")
    if "algorithm" not in chosen:
        return None
    algorithm = Algorithm.find(chosen["algorithm"])
    chosen["algorithm"] = algorithm.name
    return algorithm


def new_task(env: Any, config: Path | None, options: Mapping[str, Any]) -> Task:
    """Resolves the environment, the algorithm and the settings of a new run.

    The caller's options outrank the config file, which outranks an `init` agent's own settings,
    which outrank the presets.
    """
    chosen = merge(read_config(config) if config else {}, plain_options(options))
    algorithm = choose_algorithm(chosen)
    warm_start = _find_warm_start(chosen)
    init = warm_start.agent if warm_start else None
    given = name_wrappers(chosen)
    env = env or chosen.get("env")
    environment = _open_environment(env, validate(Settings, chosen | {"env": ""}), init, given)
    chosen |= {"env": environment.spec.name, **environment.spec.env_options()}
    presets = [*presets_for(environment, chosen), settings_of(init) if init else {}]
    if chosen.get("preset"):
        if algorithm and algorithm.name != "neat":
            raise InputError(f"--preset textbook is for NEAT, not --algorithm {algorithm.name}.")
        algorithm = Algorithm("neat")
        presets = [*presets, TEXTBOOK]
    if algorithm is None:
        algorithm = Algorithm.find(merge(*presets).get("algorithm", "neat"))
        algorithm.refuse_unread(
            chosen, [name for one in presets for name in one.get("by_algorithm", ())]
        )
        log.info("Using --algorithm %s, which suits this task best.", algorithm.name)
    layers = [algorithm.kind.defaults]
    for preset in presets:
        for_it = preset.get("by_algorithm", {}).get(algorithm.name, {})
        layers += [{key: preset[key] for key in preset if key != "by_algorithm"}, for_it]
    suggested = merge(*layers, {"algorithm": algorithm.name})
    settings = _with_room_for_memory(validate(Settings, merge(suggested, chosen)), chosen, init)
    if warm_start:
        init = warm_start.agent_in(environment)
        check_fit(init, environment)
    elif suggested.get("env_args"):
        environment = environment.with_spec(args=suggested["env_args"] | environment.spec.args)
    settings = algorithm.prepared(settings, chosen, brief_for(environment, init))
    if settings.win_share and not environment.can_win:
        raise InputError("win_share needs a game that can be won. Name its key with --set win=KEY.")
    environment.announce_double_slips()
    if not settings.max_ticks:
        environment.announce_usual_limit()
    environment, steps = with_frozen_normalisers(environment, settings.steps)
    return Task(environment, settings, algorithm, init, steps)


def _find_warm_start(chosen: dict[str, Any]) -> WarmStart | None:
    """The agent that `init` gives, if any. The options then name it in words."""
    if (init := chosen.get("init")) is None:
        return None
    if isinstance(init, str | os.PathLike):
        chosen["init"] = os.fspath(init)
        return WarmStart.find(init)
    agent = as_agent(init)
    chosen["init"] = repr(agent)
    return WarmStart(agent, None)


def _open_environment(
    env: Any, chosen: Settings, init: Agent | None, given: Wrappers
) -> Environment:
    """Resolves the environment. An agent to start from brings its own, with its arguments and
    levels, unless others are given."""
    options = chosen.model_dump(include=set(EnvOptions.model_fields), exclude_unset=True)
    if init:
        found = reopen(init.spec, env, chosen.env_args, chosen.levels, given, **options)
        spec = _without_repeats(found.spec)
        return found if spec is found.spec else found.with_spec(levels=spec.levels)
    spec = make_spec(name_of(env or Settings().env), chosen.env_args, chosen.levels, **options)
    return Environment(_without_repeats(spec), None if isinstance(env, str) else env, given)


def settings_of(init: Agent) -> dict[str, Any]:
    """The settings that a search takes over from the agent that it starts from."""
    stored = init.network.to_arrays()
    shape = {"es": {key: stored[key] for key in ("hidden", "memory")}} if "hidden" in stored else {}
    algorithm = init.algorithm if init.algorithm in ALGORITHMS else "es"
    return {"algorithm": algorithm, "decision_interval": init.decision_interval, **shape}


def _with_room_for_memory(
    settings: Settings, chosen: Mapping[str, Any], init: Agent | None
) -> Settings:
    """A preset's memory shrinks to the hidden layer that the user chose."""
    most = [*settings.es.hidden_layers, 0][0]
    if init or "memory" in chosen.get("es", {}) or settings.es.memory <= most:
        return settings
    return settings.model_copy(update={"es": settings.es.model_copy(update={"memory": most})})


def _without_repeats(spec: EnvSpec) -> EnvSpec:
    """Drops copies among many levels, since the copy of a training level is not held out."""
    distinct: dict[str, Sequence[str]] = {}
    for level in spec.levels:
        distinct.setdefault(level_identity(level[1]), level)
    if len(spec.levels) < MANY_LEVELS or len(distinct) == len(spec.levels):
        return spec
    log.info("Left out %d levels that repeat others.", len(spec.levels) - len(distinct))
    return spec.model_copy(update={"levels": list(distinct.values())})
