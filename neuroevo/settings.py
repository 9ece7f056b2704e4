"""Every training setting. Flags, `--set`, config files and the docs all come from this class."""

import os
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic import BaseModel, Field, JsonValue, ValidationError, create_model

from neuroevo.search.es.mirrored_sampling import EsSettings
from neuroevo.search.registry import ALGORITHMS, find_algorithm
from neuroevo.search.strategy import RunSettings
from neuroevo.spec import EnvOptions
from neuroevo_envs.errors import InputError, read_text, suggest

MAX_CONFIG_BYTES = 1_000_000
Model = TypeVar("Model", bound=BaseModel)


class _Common(EnvOptions, RunSettings):
    steps: int | None = Field(
        default=None,
        ge=1,
        le=10**15,
        description="The most environment steps that the run may take",
    )
    env: str = Field(default="platformer", description="The environment's name")
    levels: list[str] = Field(default=[], description="Level names, files or folders")
    env_args: dict[str, JsonValue] = Field(default={}, description="Keywords for the environment")
    algorithm: str = Field(default="neat", description="The search strategy")
    preset: Literal["textbook"] | None = Field(
        default=None, description="textbook: NEAT with the rules and rates of the 2002 paper"
    )
    init: str | None = Field(default=None, description="An agent or run to start from")
    population: int = Field(
        default=150, ge=2, le=1_000_000, description="Candidates in a generation"
    )
    episodes: int = Field(
        default=3,
        ge=1,
        le=100_000,
        description="Episodes that each candidate plays, where they differ",
    )
    evolved_share: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="The share of training that is on levels which evolve against the player",
    )
    evolved_levels: int = Field(
        default=1000, ge=4, le=100_000, description="The size of the population of such levels"
    )
    threshold: float | None = Field(default=None, description="The return that counts as solved")
    win_share: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Without a `threshold`, the share of random episodes that must be won for the "
        "task to count as solved",
    )
    validation_episodes: int = Field(
        default=100,
        ge=2,
        le=100_000,
        description="Episodes on which the champion is chosen; of many levels, at most so many",
    )
    validation_share: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="The share of the steps for validation, which then plays fewer long episodes",
    )
    test_episodes: int | None = Field(
        default=None,
        ge=2,
        le=100_000,
        description="Episodes of the final test; by default 100, or fewer if they are long",
    )
    test_share: float = Field(
        default=0.1, ge=0, le=0.5, description="The share of many levels kept for the final test"
    )
    new_instances: bool | None = Field(
        default=None,
        description="Make a new instance for each episode; by default if a trial calls for it",
    )
    decision_interval: int = Field(
        default=1, ge=1, le=1000, description="Steps for which each action is repeated (frame skip)"
    )
    max_ticks: int | None = Field(
        default=None,
        ge=1,
        le=10**9,
        description="Steps after which an episode ends; by default the environment's limit",
    )
    sampling: bool = Field(
        default=True, description="Let players draw their choices by chance, where that is better"
    )
    retakes: int = Field(
        default=8,
        ge=0,
        le=1000,
        description="Save points from before losses on which a stalled evolution scores each "
        "candidate; 0: none",
    )
    retake_decisions: int = Field(
        default=90, ge=9, le=100_000, description="The length of such a retake"
    )
    normalise: bool = Field(default=True, description="Scale inputs by what random play observes")
    backend: Literal["auto", "threads", "processes"] = Field(
        default="auto", description="auto: threads for a compiled game, else processes"
    )
    episode_timeout: float = Field(
        default=120.0, gt=0, description="Seconds after which an episode counts as hung"
    )
    tensorboard: bool = Field(default=False, description="Write figures for TensorBoard")
    neat_config: str | None = Field(default=None, description="A neat-python config file")
    neat_python: dict[str, JsonValue] = Field(
        default={}, description="Values that override those in that file"
    )
    neat_config_text: str = ""  # as it was read, so that a run needs no file. Users do not set it.


if TYPE_CHECKING:
    from neuroevo.search.gradient.a2c import A2cSettings
    from neuroevo.search.gradient.ppo import PpoSettings

    class Settings(_Common):
        es: EsSettings = EsSettings()
        a2c: A2cSettings = A2cSettings()
        ppo: PpoSettings = PpoSettings()
else:  # each algorithm's own settings are a table under its name
    _OWN = {name: find_algorithm(name).settings_class for name in ALGORITHMS}
    Settings = create_model(
        "Settings",
        __base__=_Common,
        __module__=__name__,
        **{name: (kind, kind()) for name, kind in _OWN.items() if kind},
    )

BUDGETS = ("generations", "time", "steps")
# The rest decide the network's shape, what it plays, or what its fitness so far means.
CHANGEABLE_ON_RESUME = (
    *(*BUDGETS, "keep_going", "episodes", "workers", "backend", "tensorboard"),
    *("test_episodes", "episode_timeout", "checkpoint_seconds", "neat.", "neat_python."),
    *("a2c.", "ppo.", "auto.least_share"),
    *("ars.sigma", "ars.step", "ars.top", "ars.most_episodes", "ars.patience"),
    *("es.sigma", "es.learning_rate", "es.weight_decay", "es.averaging"),
)
FIXED_ON_RESUME = {
    f"neat_python.{key}"
    for key in (
        "pop_size",
        "num_inputs",
        "num_outputs",
        "num_hidden",
        "feed_forward",
        "activation_default",
    )
}


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given. None stands for one that was left out."""
    return {key: value for key, value in options.items() if value is not None}


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out what is not set, and takes paths, or a lone level, as Python callers give them."""
    plain = given(options)
    if "levels" in plain:
        plain["levels"] = as_names(plain["levels"])
    if "neat_config" in plain:
        plain["neat_config"] = str(plain["neat_config"])
    return plain


def as_names(levels: Any) -> list[str]:
    """One level or several, as a list of names."""
    return [str(one) for one in (levels if isinstance(levels, list | tuple) else [levels])]


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merges tables of settings. Later ones win, key by key.

    A dotted key, such as `neat.add_link`, reaches into a table.
    """
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            head, dot, rest = key.partition(".")
            value = {rest: value} if dot else value
            if isinstance(value, Mapping):
                old = merged[head] if isinstance(merged.get(head), dict) else {}
                # An environment's arguments are its own business, dots and all.
                value = {**old, **value} if head == "env_args" else merge(old, value)
            merged[head] = value
    return merged


def dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting of nested tables, with its dotted name."""
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def validate(model: type[Model], values: Mapping[str, Any], source: str = "") -> Model:
    """Build settings, or explain the first thing that is wrong with them."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = max(error.errors(), key=lambda one: not one["type"].endswith("_type"))
    # A union adds the name of the branch that failed.
    name = ".".join(
        str(one) for one in problem["loc"] if not re.match(r"constrained|list\[", str(one))
    )
    where = f"{source}: " if source else ""
    if problem["type"] == "extra_forbidden":
        known = [key for key, _ in dotted(model.model_construct().model_dump())]
        name = next(dotted({name: problem["input"]}))[0]
        same_ending = [key for key in known if key.endswith(f".{name}")]
        fix = suggest(same_ending[0] if same_ending else name, known)
        raise InputError(f"{where}There is no setting '{name}'. {fix}")
    reason = problem["msg"].replace("Input should", "it should")
    raise InputError(f"{where}Setting '{name}' cannot be {problem['input']!r:.80}: {reason}.")


def changed_on_resume(settings: Model, changes: dict[str, Any], allowed: tuple[str, ...]) -> Model:
    """The settings with these changes. Only names that start as one of `allowed` may change.

    A new budget replaces the old one whole.
    """
    budgets = type(settings).model_fields.keys() & BUDGETS
    no_budget = dict.fromkeys(budgets if changes.keys() & budgets else ())
    changed = validate(type(settings), merge(settings.model_dump(), no_budget, changes))
    old = dict(dotted(settings.model_dump()))
    for name, value in dotted(changed.model_dump()):
        if value != old.get(name) and (not name.startswith(allowed) or name in FIXED_ON_RESUME):
            raise InputError(
                f"'{name}' cannot change in the middle of a run: it decides the networks' shape, "
                "or what their fitness so far means. Start a new run with it."
            )
    return changed


def read_config(path: Path) -> dict[str, Any]:
    """Reads a TOML file of settings. Paths in it are relative to the file."""
    try:
        values = merge(tomllib.loads(read_text(path, MAX_CONFIG_BYTES)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a file of settings.") from None
    settings = validate(Settings, values, str(path))

    def beside(name: str) -> str:
        if sys.getfilesystemencoding() == "ascii":  # a plain locale, whose file names are bytes
            name = os.fsdecode(name.encode())
        return str(path.parent / name) if (path.parent / name.rsplit(":", 1)[0]).exists() else name

    if settings.levels:
        values["levels"] = [beside(level) for level in settings.levels]
    if settings.neat_config:
        values["neat_config"] = beside(settings.neat_config)
    if settings.init:
        values["init"] = beside(settings.init)
    for key in ("env", "algorithm", "shaping"):
        if ".py" in values.get(key, ""):
            values[key] = beside(values[key])
    if settings.wrappers:
        values["wrappers"] = [beside(name) for name in settings.wrappers]
    return values
