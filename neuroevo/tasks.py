"""Sets up what is to be learnt: the environment, the settings that suit it, and the strategy."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.environment import Environment, make_spec, name_of
from neuroevo.rollout.importing import split_name
from neuroevo.rollout.pools import Pool
from neuroevo.rollout.scaling import SAFETY_TICKS, UNSCALED, measure_safety_limit, measure_scaling
from neuroevo.rollout.schedule import is_fixed
from neuroevo.runs.agent import Agent
from neuroevo.runs.checkpoints import read_checkpoint
from neuroevo.runs.folder import Run
from neuroevo.search.clock import Deadline
from neuroevo.search.dense_es import DenseEs
from neuroevo.search.neat.strategy import Neat
from neuroevo.search.strategy import Strategy, species_of
from neuroevo.settings import MAX_CONFIG_BYTES, Settings, given, merge, read_config, validate
from neuroevo.spec import EnvSpec
from neuroevo_envs.errors import InputError, read_text
from neuroevo_envs.game import MANY_LEVELS

log = logging.getLogger(__name__)

SIGNED_OUTPUTS = (-1.0, 1.0)


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out what is not set, and takes paths, or a lone level, as Python callers give them."""
    plain = given(options)
    if "levels" in plain:
        plain["levels"] = as_names(plain["levels"])
    if "neat_config" in plain:
        plain["neat_config"] = str(plain["neat_config"])
    return plain


def as_names(levels: Any) -> list[str]:
    return [str(one) for one in (levels if isinstance(levels, list | tuple) else [levels])]


def new_task(
    env: Any, config: Path | None, options: Mapping[str, Any]
) -> tuple[Environment, Settings, str]:
    """The environment, the settings, and the text of any neat-python config. The caller's options
    outrank the config file, which outranks what the game suggests."""
    chosen = merge(read_config(config) if config else {}, plain_options(options))
    chosen["env"] = name_of(env or validate(Settings, chosen).env)
    if chosen.get("neat_config"):
        chosen.setdefault("algorithm", "neat-python")
    settings, maker = validate(Settings, chosen), None if isinstance(env, str) else env
    spec = _without_repeats(make_spec(settings.env, settings.env_args, settings.levels))
    environment = Environment(spec, maker)

    suggested = (
        dict(environment.game.settings) if environment.game else _for_slow_steps(environment)
    )
    by_algorithm = suggested.pop("by_algorithm", {})
    algorithm = chosen.get("algorithm", suggested.get("algorithm", settings.algorithm))
    suggested = merge(suggested, by_algorithm.get(algorithm, {}))
    settings = validate(Settings, merge(suggested, chosen))
    if suggested.get("env_args"):
        args = suggested["env_args"] | environment.spec.args
        environment = Environment(environment.spec.model_copy(update={"args": args}), maker)
    if "algorithm" not in chosen:
        log.info("Using --algorithm %s, which suits this task best.", algorithm)
    return environment, *with_neat_config(settings, chosen, environment.inputs, environment.outputs)


def level_identity(text: str) -> str:
    """The same for two files of one level, whatever their line endings and route marks."""
    return " ".join(text.replace("x", "-").split())


def _without_repeats(spec: EnvSpec) -> EnvSpec:
    """Of many levels some are held out, and the copy of a training level would not be."""
    distinct: dict[str, tuple[str, str]] = {}
    for level in spec.levels:
        distinct.setdefault(level_identity(level[1]), level)
    if len(spec.levels) < MANY_LEVELS or len(distinct) == len(spec.levels):
        return spec
    log.info("Left out %d levels that repeat others.", len(spec.levels) - len(distinct))
    return spec.model_copy(update={"levels": list(distinct.values())})


def _for_slow_steps(environment: Environment) -> dict[str, Any]:
    """Where each step is a Python call, few episodes can be afforded. Small generations with wide
    perturbations get furthest on them; more inputs need narrower ones for the same effect."""
    sigma = round(min(1.0, (8 / environment.inputs) ** 0.5), 3)
    es = {"sigma": sigma, "learning_rate": round(0.3 * sigma, 4), "weight_decay": 0.0}
    if environment.actions["kind"] == "amounts":  # these often settle on one constant push
        es["restart_generations"] = 100
    return {"algorithm": "es", "by_algorithm": {"es": {"population": 42, "episodes": 1, "es": es}}}


def with_neat_config(
    settings: Settings, chosen: Mapping[str, Any], inputs: int, outputs: int
) -> tuple[Settings, str]:
    """Reads neat-python's config, if that is the algorithm. Its population holds unless the caller
    chose one."""
    if settings.algorithm != "neat-python":
        if settings.neat_config or settings.neat_python:
            raise InputError(
                f"A neat-python config means nothing to --algorithm {settings.algorithm}. "
                "Use --algorithm neat-python, or leave the config out."
            )
        return settings, ""
    from neuroevo.search.neat_python import config

    name = settings.neat_config
    text = read_text(Path(name), MAX_CONFIG_BYTES) if name else config.default_text(inputs, outputs)
    name = name or config.DEFAULT_FILE.name
    sections = config.read_sections(text, name, settings.neat_python)
    if "population" not in chosen:
        population = {"population": config.stated_population(sections, name)}
        settings = validate(Settings, settings.model_dump() | population, name)
    built = config.build_config(sections, name, inputs, outputs, settings.population)
    config.refuse_continuous_time(built, name)
    config.announce_differences(sections, name, inputs, outputs)
    return settings, text


def make_strategy(
    settings: Settings,
    inputs: int,
    outputs: int,
    exact_fitness: bool,
    neat_config: str,
    switches: Sequence[int] = (),
) -> tuple[Strategy, tuple[float, float]]:
    """The strategy, and the range in which its networks' outputs usually lie."""
    sizes = (inputs, outputs, settings.population)
    if settings.algorithm == "es":
        return DenseEs(settings.es, *sizes, settings.seed, exact_fitness, switches), SIGNED_OUTPUTS
    if settings.algorithm == "neat":
        return Neat(settings.neat, *sizes, settings.seed, exact_fitness), SIGNED_OUTPUTS
    from neuroevo.search.neat_python import config, networks, strategy

    name = settings.neat_config or config.DEFAULT_FILE.name
    built = config.build_config(
        config.read_sections(neat_config, name, settings.neat_python), name, *sizes
    )
    return strategy.NeatPython(built, settings.seed), networks.output_range(built)


def strategy_for(
    environment: Environment, settings: Settings, neat_config: str
) -> tuple[Strategy, tuple[float, float]]:
    exact = is_fixed(environment.game)
    switches = environment.game.switches if environment.game else ()
    return make_strategy(
        settings, environment.inputs, environment.outputs, exact, neat_config, switches
    )


def first_agent(
    environment: Environment,
    settings: Settings,
    pool: Pool,
    network: Networks,
    output_range: tuple[float, float],
    deadline: Deadline,
) -> Agent:
    """An agent of the kind that these settings train. Later ones differ only in their network."""
    max_ticks = (
        settings.max_ticks
        or environment.limit
        or measure_safety_limit(pool, settings.seed, deadline)
    )
    shift, scale = UNSCALED
    if settings.normalise:
        shift, scale = measure_scaling(environment, pool, settings.seed, max_ticks, deadline)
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


def checkpointed_generation(
    run: Run, environment: Environment, near: int | None = None
) -> tuple[int, Networks, np.ndarray]:
    """(generation, networks, species) from the newest checkpoint, or the one nearest to `near`."""
    kept = run.checkpoints.generations()
    if not kept:
        raise InputError(f"{run.path} has no checkpoint. `neuroevo resume {run.path}` makes one.")
    generation = kept[-1] if near is None else min(kept, key=lambda one: abs(one - near))
    strategy, _ = strategy_for(environment, run.read_settings(), run.task[2])
    read_checkpoint(run, generation, strategy)  # it holds the next generation to be played
    networks, species = strategy.ask(), species_of(strategy)
    return generation + 1, networks, species if len(species) else np.zeros(networks.size, np.int64)


def reopen(
    stored: EnvSpec,
    env: Any = None,
    env_args: Mapping[str, Any] | None = None,
    levels: Sequence[Any] = (),
) -> Environment:
    """The environment of a stored run or agent, with any changes. Stored data never chooses code
    to import: the caller has to name a custom environment."""
    if env is None and stored.is_custom:
        raise InputError(
            f"This was trained on the custom environment {stored.name!r}, and opening that runs "
            "its code. If you trust it, name it with --env."
        )
    name, changes = stored.name if env is None else name_of(env), dict(env_args or {})
    # A custom environment may have moved, and is then still the same one.
    same = name == stored.name or (stored.is_custom and EnvSpec(name=name).is_custom)
    args = (stored.args if same else {}) | changes
    if same and not levels and "level" not in changes:
        spec = validate(EnvSpec, {"name": name, "args": args, "levels": stored.levels})
    else:
        spec = make_spec(name, args, as_names(levels))
    return Environment(spec, None if isinstance(env, str) else env)


def check_rules(environment: Environment, spec: EnvSpec, version: int) -> None:
    if environment.version != version and (environment.spec.name == spec.name or spec.is_custom):
        raise InputError(
            f"This was trained on version {version} of the rules of {spec.name}, which are now at "
            f"version {environment.version}. Use the older game, or train again."
        )


def check_fit(agent: Agent, environment: Environment) -> None:
    check_rules(environment, agent.spec, agent.rules_version)
    if agent.observations != environment.observations or agent.actions != environment.actions:
        what = "actions" if agent.observations == environment.observations else "observations"
        raise InputError(
            f"The agent does not fit {environment.spec.name}: it was trained with other {what}, "
            f"on {agent.spec.name}. Check --env and --env-arg."
        )


def fitted_to(agent: Agent, environment: Environment) -> Agent:
    """The agent with the tick limit that holds there. That of its training holds as long as the
    environment and its own limit are as they were, and otherwise the environment's does."""
    check_fit(agent, environment)
    old, new = (split_name(one.name)[1] for one in (agent.spec, environment.spec))
    if agent.declared_ticks is None:
        same_limit = agent.spec.args == environment.spec.args
    else:
        same_limit = agent.declared_ticks == (environment.limit or 0)
    if old == new and same_limit:
        return agent
    return replace(agent, max_ticks=environment.limit or max(agent.max_ticks, SAFETY_TICKS))
