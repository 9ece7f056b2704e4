"""Opens the environment of a stored run or agent again, and checks that the two still fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from neuroevo.network.policy.spaces import count_outputs
from neuroevo.network.sparse.network import usual_output_range
from neuroevo.rollout.environments.environment import Environment, make_spec, name_of, name_wrappers
from neuroevo.rollout.environments.importing import split_name
from neuroevo.rollout.environments.maker import Wrappers
from neuroevo.rollout.environments.metadata import Traits
from neuroevo.rollout.probes.measurements import SAFETY_TICKS
from neuroevo.runs.agent import Agent
from neuroevo.settings import as_names, validate
from neuroevo.spec import EnvSpec
from neuroevo_envs.errors import InputError


def reopen(
    stored: EnvSpec,
    env: Any = None,
    env_args: Mapping[str, Any] | None = None,
    levels: Sequence[Any] = (),
    given: Wrappers | None = None,
    **options: Any,
) -> Environment:
    """Resolves the environment of a stored run or agent, with any changes.

    Stored data never chooses code to import: the caller has to name a custom environment, and
    any wrappers. `options` are any of `EnvOptions`.
    """
    if env is None and stored.is_custom:
        raise InputError(
            f"This was trained on the custom environment {stored.name!r}, and opening that runs "
            "its code. If you trust it, name it with --env."
        )
    if env is None and stored.is_function:
        raise InputError(
            "This was evolved against a fitness function, so it has no environment. To have it "
            "play a game with as many inputs and outputs, name that with --env."
        )
    name = stored.name if env is None else name_of(env)
    changes = dict(env_args or {})
    # A custom environment may have moved, and is then still the same one.
    same = name == stored.name or (stored.is_custom and EnvSpec(name=name).is_custom)
    args = (stored.args if same else {}) | changes
    options = {key: value for key, value in options.items() if value not in (None, (), [])}
    given = {**(given or {}), **name_wrappers(options)}
    if same and stored.wrappers and "wrappers" not in options:
        raise InputError(
            f"This was trained inside {' and '.join(stored.wrappers)}, and opening that runs its "
            "code. If you trust it, name it with --wrapper."
        )
    kept: dict[str, Any] = stored.env_options() | {"wrappers": [], "shaping": None}
    options = kept | ({} if same else Traits._field_defaults | {"deterministic": None}) | options
    options["statistics"] = stored.statistics  # they are the agent's, wherever it plays
    if same and not levels and "level" not in changes:
        spec = validate(EnvSpec, {"name": name, "args": args, "levels": stored.levels, **options})
    else:
        spec = make_spec(name, args, as_names(levels), **options)
    return Environment(spec, None if isinstance(env, str) else env, given)


def check_rules(environment: Environment, spec: EnvSpec, version: int) -> None:
    """Refuses a game whose rules have changed since `spec` was stored."""
    if environment.version != version and (environment.spec.name == spec.name or spec.is_custom):
        raise InputError(
            f"This was trained on version {version} of the rules of {spec.name}, which are now at "
            f"version {environment.version}. Use the older game, or train again."
        )


def check_fit(agent: Agent, environment: Environment) -> None:
    """Refuses an agent that was trained with other rules, observations or actions."""
    check_rules(environment, agent.spec, agent.rules_version)
    if agent.spec.is_function:
        own = agent.inputs, count_outputs(agent.actions)
        if own != (environment.inputs, environment.outputs):
            raise InputError(
                f"The network has {own[0]} inputs and {own[1]} outputs, but "
                f"{environment.spec.name} needs {environment.inputs} and {environment.outputs}."
            )
    elif agent.observations != environment.observations or agent.actions != environment.actions:
        what = "actions" if agent.observations == environment.observations else "observations"
        advice = "Check --env, --env-arg and --wrapper."
        if contract := environment.contract:
            part = contract.action_kind if what == "actions" else "sense"
            advice = f"If you have changed {contract.name}.{part} since, train again."
        raise InputError(
            f"The agent does not fit {environment.spec.name}: it was trained with other {what}, "
            f"on {agent.spec.name}. {advice}"
        )


def fitted_to(agent: Agent, environment: Environment) -> Agent:
    """The agent with the limit of steps that holds in this environment.

    That of its training holds as long as the environment and its own limit are as they were.
    Otherwise the environment's does. A network from `evolve` also gets the environment's spaces.
    """
    check_fit(agent, environment)
    limit = environment.limit or max(agent.max_ticks, SAFETY_TICKS)
    if agent.spec.is_function:
        return replace(
            agent,
            observations=environment.observations,
            actions=environment.actions,
            output_range=usual_output_range(agent.network),
            max_ticks=limit,
        )
    old, new = (split_name(one.name)[1] for one in (agent.spec, environment.spec))
    if agent.declared_ticks is None:
        same_limit = agent.spec.args == environment.spec.args
    else:
        same_limit = agent.declared_ticks == (environment.limit or 0)
    if old == new and same_limit:
        return agent
    return replace(agent, max_ticks=limit)
