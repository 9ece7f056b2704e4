"""Sets up what is to be learnt: the environment, the settings that suit it, and the strategy."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuroevo.network import Networks
from neuroevo.presets import TEXTBOOK, presets_for
from neuroevo.reopening import check_fit, level_identity, reopen
from neuroevo.rollout.environment import Environment, make_spec, name_of, name_wrappers
from neuroevo.rollout.importing import import_named
from neuroevo.rollout.making import Wrappers
from neuroevo.rollout.measuring import UNSCALED, Measurer
from neuroevo.rollout.schedule import Schedule
from neuroevo.runs.agent import Agent
from neuroevo.runs.folder import load
from neuroevo.search.algorithms import ALGORITHMS, Brief, NetworkStrategy, find_algorithm
from neuroevo.search.plug_in import PlugIn
from neuroevo.settings import Settings, merge, plain_options, read_config, validate
from neuroevo.spec import EnvOptions, EnvSpec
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
        """From a name of the table, `FILE.py:Name`, `module:Name` or a class."""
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
        return PlugIn if self.own_class else find_algorithm(self.name)

    def make(self, brief: Brief, settings: Settings) -> NetworkStrategy:
        if self.own_class:
            return PlugIn(self.own_class, brief, settings)
        return self.kind.for_task(brief, settings)

    def prepared(self, settings: Settings, chosen: Mapping[str, Any], brief: Brief) -> Settings:
        changes = self.kind.prepare(settings, chosen, brief)
        if (settings.neat_config or settings.neat_python) and "neat_config_text" not in changes:
            raise InputError(
                f"A neat-python config means nothing to --algorithm {self.name}. "
                "Use --algorithm neat-python, or leave the config out."
            )
        return validate(Settings, settings.model_dump() | changes) if changes else settings


@dataclass(frozen=True)
class Task:
    environment: Environment
    settings: Settings
    algorithm: Algorithm
    init: Agent | None = None  # to start from

    @property
    def brief(self) -> Brief:
        return brief_for(self.environment, self.init)

    def make_strategy(self) -> NetworkStrategy:
        return self.algorithm.make(self.brief, self.settings)

    def schedule(self) -> Schedule:
        environment, settings = self.environment, self.settings
        counts = settings.episodes, settings.validation_episodes
        slips = bool(environment.spec.sticky)
        return Schedule(environment.game, settings.seed, *counts, environment.is_fixed, slips)

    def first_agent(
        self, measurer: Measurer, network: Networks, output_range: tuple[float, float]
    ) -> Agent:
        """An agent of the kind that this task trains. Later ones differ only in their network."""
        environment, settings = self.environment, self.settings
        max_ticks = settings.max_ticks or environment.limit or measurer.safety_limit(settings.seed)
        if self.init:
            shift, scale = self.init.shift, self.init.scale
        elif settings.normalise:
            shift, scale = measurer.scaling(environment, settings.seed, max_ticks)
        else:
            shift, scale = UNSCALED
        return Agent(
            network=network,
            spec=environment.spec,
            rules_version=environment.version,
            observations=environment.observations,
            actions=environment.actions,
            shift=shift,
            scale=scale,
            output_range=output_range,
            decision_interval=settings.decision_interval,
            max_ticks=max_ticks,
            algorithm=settings.algorithm,
            declared_ticks=environment.limit or 0,
            level_count=len(environment.spec.levels),
        )


def brief_for(environment: Environment, init: Agent | None = None) -> Brief:
    game = environment.game
    switches, start = game.switches if game else (), init.network if init else None
    chooses = environment.actions["kind"] != "amounts"
    sizes = environment.inputs, environment.outputs
    return Brief(*sizes, environment.is_fixed, switches, start, chooses, game is not None)


def choose_algorithm(chosen: dict[str, Any]) -> Algorithm | None:
    """The one that the user's options ask for, if any. They then hold its name."""
    if chosen.get("neat_config"):
        chosen.setdefault("algorithm", "neat-python")
    if "algorithm" not in chosen:
        return None
    algorithm = Algorithm.find(chosen["algorithm"])
    chosen["algorithm"] = algorithm.name
    return algorithm


def new_task(env: Any, config: Path | None, options: Mapping[str, Any]) -> Task:
    """The caller's options outrank the config file, which outranks an `init` agent's own settings,
    which outrank the presets."""
    chosen = merge(read_config(config) if config else {}, plain_options(options))
    algorithm, init, given = choose_algorithm(chosen), _load_init(chosen), name_wrappers(chosen)
    env = env or chosen.get("env")
    environment = _open_environment(env, validate(Settings, chosen | {"env": ""}), init, given)
    chosen |= {"env": environment.spec.name, **environment.spec.env_options()}
    presets = [*presets_for(environment, chosen), _settings_of(init) if init else {}]
    if chosen.get("preset"):
        if algorithm and algorithm.name != "neat":
            raise InputError(f"--preset textbook is for NEAT, not --algorithm {algorithm.name}.")
        algorithm, presets = Algorithm("neat"), [*presets, TEXTBOOK]
    if algorithm is None:
        algorithm = Algorithm.find(merge(*presets).get("algorithm", "neat"))
        log.info("Using --algorithm %s, which suits this task best.", algorithm.name)
    layers = [algorithm.kind.defaults]
    for preset in presets:
        for_it = preset.get("by_algorithm", {}).get(algorithm.name, {})
        layers += [{key: preset[key] for key in preset if key != "by_algorithm"}, for_it]
    suggested = merge(*layers, {"algorithm": algorithm.name})
    settings = _with_room_for_memory(validate(Settings, merge(suggested, chosen)), chosen, init)
    if init:
        check_fit(init, environment)
    elif suggested.get("env_args"):
        environment = environment.with_spec(args=suggested["env_args"] | environment.spec.args)
    settings = algorithm.prepared(settings, chosen, brief_for(environment, init))
    return Task(environment, settings, algorithm, init)


def _load_init(chosen: dict[str, Any]) -> Agent | None:
    """The options then name it in words."""
    if (init := chosen.get("init")) is None:
        return None
    chosen["init"] = repr(init) if isinstance(init, Agent) else str(init)
    return init if isinstance(init, Agent) else load(init)


def _open_environment(
    env: Any, chosen: Settings, init: Agent | None, given: Wrappers
) -> Environment:
    """An agent to start from brings its environment, arguments and levels, unless others are
    given."""
    options = chosen.model_dump(include=set(EnvOptions.model_fields), exclude_unset=True)
    if init:
        found = reopen(init.spec, env, chosen.env_args, chosen.levels, given, **options)
        spec = _without_repeats(found.spec)
        return found if spec is found.spec else found.with_spec(levels=spec.levels)
    spec = make_spec(name_of(env or Settings().env), chosen.env_args, chosen.levels, **options)
    return Environment(_without_repeats(spec), None if isinstance(env, str) else env, given)


def _settings_of(init: Agent) -> dict[str, Any]:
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
    """Of many levels some are held out, and the copy of a training level would not be."""
    distinct: dict[str, Sequence[str]] = {}
    for level in spec.levels:
        distinct.setdefault(level_identity(level[1]), level)
    if len(spec.levels) < MANY_LEVELS or len(distinct) == len(spec.levels):
        return spec
    log.info("Left out %d levels that repeat others.", len(spec.levels) - len(distinct))
    return spec.model_copy(update={"levels": list(distinct.values())})
