"""Reads a neat-python config file as version 0.92 meant it, and hands it to version 2."""

import configparser
import logging
import math
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import neat
from neat.genes import DefaultConnectionGene, DefaultNodeGene
from neat.genome import DefaultGenomeConfig

from neuroevo.network.activations import ACTIVATIONS, AGGREGATIONS, SQUASH
from neuroevo_envs.errors import InputError, read_text, suggest

log = logging.getLogger(__name__)

Sections = dict[str, dict[str, str]]  # a config's values in lower case, by section and key

DEFAULT_FILE = Path(__file__).with_name("default.cfg")
MAX_BYTES = 1_000_000
TRUE_WORDS = ("1", "yes", "true", "on")
FIRST_LINKS = 16  # about so many in a first genome of the default file, if the network is large
MAX_FIRST_GENES = 20_000_000  # in the whole first generation
GENOME = "DefaultGenome"
_PARTS = {
    "DefaultSpeciesSet": neat.DefaultSpeciesSet,
    "DefaultStagnation": neat.DefaultStagnation,
    "DefaultReproduction": neat.DefaultReproduction,
}
_GENE_KEYS = [
    parameter.name
    for gene in (DefaultNodeGene, DefaultConnectionGene)
    for parameter in gene.get_config_params()
]
_KEYS = {
    "NEAT": [
        "pop_size",
        "fitness_criterion",
        "fitness_threshold",
        "reset_on_extinction",
        "no_fitness_termination",
        "seed",
    ],
    GENOME: [
        "num_inputs",
        "num_outputs",
        "num_hidden",
        "feed_forward",
        "initial_connection",
        "compatibility_disjoint_coefficient",
        "compatibility_weight_coefficient",
        "conn_add_prob",
        "conn_delete_prob",
        "node_add_prob",
        "node_delete_prob",
        "single_structural_mutation",
        "structural_mutation_surer",
        *_GENE_KEYS,
    ],
    "DefaultSpeciesSet": ["compatibility_threshold"],
    "DefaultStagnation": ["species_fitness_func", "max_stagnation", "species_elitism"],
    "DefaultReproduction": ["elitism", "survival_threshold", "min_species_size"],
}
# What 0.92 assumed for a missing key, where 2.0 assumes something else or refuses the file.
_OLD_DEFAULTS = {
    GENOME: {
        "single_structural_mutation": "false",
        "activation_options": "sigmoid",
        "aggregation_options": "sum",
    },
    "DefaultReproduction": {"min_species_size": "2"},
}
# Sections that give away a kind of file that cannot be read.
_DIALECTS = {
    "phenotype": "the format that neat-python had before 0.9",
    "genetic": "the format that neat-python had before 0.9",
    "gym": "the dialect of neat-gym",
    "substrate": "a HyperNEAT dialect",
    "izgenome": "the form for spiking networks, which are not supported",
}
# How neat-python reads these values of `initial_connection` when there are hidden nodes. It would
# warn of that for every genome, so it is given the exact name.
_VAGUE_CONNECTIONS = {
    "full": "full_nodirect",
    "partial": "partial_nodirect",
    "fs_neat": "fs_neat_nohidden",
}


def read_sections(text: str, name: str, overrides: Mapping[str, Any]) -> Sections:
    """The sections of a config's text, with every section and key checked by name.

    `name` is the file's, for error messages. `overrides` replace values, by key alone.
    """
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string("\n".join(line.strip() for line in text.splitlines()), name)
    except configparser.Error as error:
        raise InputError(
            f"{name} is not a neat-python config: {' '.join(str(error).split()):.300}"
        ) from None
    sections: Sections = {}
    proper = {section.lower(): section for section in _KEYS}
    for section in parser.sections():
        if dialect := _DIALECTS.get(section.lower()):
            raise InputError(
                f"{name} is in {dialect}: it has a [{section}] section. Rewrite it with only "
                f"{', '.join(f'[{known}]' for known in _KEYS)}."
            )
        if section.lower() in proper:  # neat-python lets a program keep sections of its own
            own = {
                key: value.lower()
                for key, value in parser[section].items()
                if key in _KEYS[proper[section.lower()]] or key not in parser.defaults()
            }
            sections[proper[section.lower()]] = own
    for section, known in _KEYS.items():
        if section not in sections:
            raise InputError(f"{name} has no [{section}] section. Add it, or check its spelling.")
        for key in sections[section]:
            if key not in known:
                home = [other for other in _KEYS if key in _KEYS[other]]
                fix = f"It belongs in [{home[0]}]." if home else suggest(key, known)
                raise InputError(f"{name}: [{section}] has no key '{key}'. {fix}")
        sections[section] = _OLD_DEFAULTS.get(section, {}) | sections[section]
    homes = {key: section for section, known in _KEYS.items() for key in known}
    for key, value in overrides.items():
        if key not in homes:
            raise InputError(f"neat-python has no key '{key}'. {suggest(key, homes)}")
        sections[homes[key]][key] = str(value).lower()
    return sections


def default_text(inputs: int, outputs: int) -> str:
    """The built-in config. A large network starts with only a few of its possible links."""
    text = DEFAULT_FILE.read_text("utf-8")
    if inputs * outputs <= 4 * FIRST_LINKS:
        return text
    return text.replace("full_direct", f"partial_direct {FIRST_LINKS / (inputs * outputs)}")


def stated_population(sections: Sections, name: str) -> int:
    """The config's `pop_size`."""
    size = sections["NEAT"].get("pop_size", "")
    if not size.isdecimal():
        raise InputError(f"{name}: [NEAT] needs a whole number as pop_size, not {size!r}.")
    return int(size)


def announce_differences(sections: Sections, name: str, inputs: int, outputs: int) -> None:
    """Logs a notice for each thing in the config that is not used as it is written."""
    _announce_sizes(sections, name, inputs, outputs)
    if "fitness_threshold" in sections["NEAT"]:
        log.warning(
            "%s: fitness_threshold was written for another fitness scale, so it does not decide "
            "when the task is solved. Use --set threshold=N for that.",
            name,
        )
    connection = sections[GENOME].get("initial_connection", "").partition(" ")[0]
    if connection in _VAGUE_CONNECTIONS and int(sections[GENOME]["num_hidden"]):
        log.warning(
            "%s: with hidden nodes, initial_connection = %s means %s, as in neat-python.",
            name,
            connection,
            _VAGUE_CONNECTIONS[connection],
        )
    if "seed" in sections["NEAT"]:
        log.warning("%s: its seed is not used. Use --seed.", name)


def _announce_sizes(sections: Sections, name: str, inputs: int, outputs: int) -> None:
    for key, real in (("num_inputs", inputs), ("num_outputs", outputs)):
        if (stated := sections[GENOME].get(key, str(real))) != str(real):
            log.warning("%s has %s = %s; the environment needs %d.", name, key, stated, real)


def build_config(sections: Sections, name: str, inputs: int, outputs: int, population: int) -> Any:
    """The object that neat-python takes as its config, for a task of this size.

    `neat.Config` itself cannot be used: it reads only from a path, and refuses files of 0.92.
    """
    genome = sections[GENOME] | {"num_inputs": str(inputs), "num_outputs": str(outputs)}
    defaults = {}
    for kind, known in (("activation", ACTIVATIONS[:SQUASH]), ("aggregation", AGGREGATIONS)):
        genome[f"{kind}_options"] = " ".join(genome[f"{kind}_options"].split())
        # 0.92 let the default lie outside the options, so it is set after 2.0 has made its checks.
        defaults[f"{kind}_default"] = default = genome.pop(f"{kind}_default", "random")
        named = genome[f"{kind}_options"].split(" ")
        for function in named if default in ("none", "random") else [default, *named]:
            if function not in known:
                raise InputError(
                    f"{name}: the {kind} '{function}' is not one of neat-python's own, so it "
                    f"cannot be compiled. {suggest(function, known)}"
                )
    connection = genome.get("initial_connection", "unconnected").split() or [""]
    words = 2 if "partial" in connection[0] else 1  # a partial one is followed by its share
    if connection[0] not in DefaultGenomeConfig.allowed_connectivity or len(connection) != words:
        fix = suggest(connection[0], DefaultGenomeConfig.allowed_connectivity)
        raise InputError(f"{name}: initial_connection is wrong; 'partial' takes a share. {fix}")
    connection[0] = _VAGUE_CONNECTIONS.get(connection[0], connection[0])
    genome["initial_connection"] = " ".join(connection)
    try:
        genome_config = neat.DefaultGenome.parse_config(genome)
        species, stagnation, reproduction = (
            part.parse_config(sections[section]) for section, part in _PARTS.items()
        )
        neat.DefaultStagnation(stagnation, None)  # checks `species_fitness_func`
        reset = sections["NEAT"].get("reset_on_extinction", "false")
        if reset not in configparser.ConfigParser.BOOLEAN_STATES:
            raise ValueError("reset_on_extinction must be True or False")
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{name}: {str(error).rstrip('.')}.") from None
    vars(genome_config).update(defaults)
    for part in (genome_config, species, stagnation, reproduction):
        _check_numbers(part, name)
    hidden = genome_config.num_hidden
    if population * (inputs + hidden + 1) * (hidden + outputs) > MAX_FIRST_GENES:
        raise InputError(
            f"{name}: the first generation could hold more than {MAX_FIRST_GENES:,} genes. "
            "Lower pop_size or num_hidden."
        )
    return SimpleNamespace(
        pop_size=population,
        reset_on_extinction=configparser.ConfigParser.BOOLEAN_STATES[reset],
        genome_type=neat.DefaultGenome,
        genome_config=genome_config,
        species_set_config=species,
        stagnation_config=stagnation,
        reproduction_config=reproduction,
    )


def read_config(path: Path, sizes: tuple[int, int] | None = None) -> Any:
    """A file's config as `neat.Population` takes it, for these (inputs, outputs) or its own."""
    name = str(path)
    sections = read_sections(read_text(path, MAX_BYTES), name, {})
    stated = [sections[GENOME].get(key, "") for key in ("num_inputs", "num_outputs")]
    own = sections["NEAT"]
    try:
        inputs, outputs = sizes or map(int, stated)
        ending = {
            "fitness_criterion": own.get("fitness_criterion", "max"),
            "fitness_threshold": float(own.get("fitness_threshold", math.inf)),
            "no_fitness_termination": own.get("no_fitness_termination") in TRUE_WORDS,
            "seed": None if own.get("seed", "none") == "none" else int(own["seed"]),
        }
    except ValueError as error:
        raise InputError(f"{name} lacks a number where one is needed: {error}.") from None
    _announce_sizes(sections, name, inputs, outputs)
    config = build_config(sections, name, inputs, outputs, stated_population(sections, name))
    refuse_continuous_time(config, name)
    parts = ("species_set_type", "stagnation_type", "reproduction_type")
    vars(config).update(ending, **dict(zip(parts, _PARTS.values(), strict=True)))
    return config


def refuse_continuous_time(config: Any, name: str) -> None:
    """Raises an `InputError` if the config varies time constants, which only a CTRNN reads."""
    unused = {"init_mean": 1, "init_stdev": 0, "mutate_rate": 0, "replace_rate": 0}
    for key, value in unused.items():
        if getattr(config.genome_config, f"time_constant_{key}") != value:
            raise InputError(
                f"{name} sets time_constant_{key}, but continuous-time networks (CTRNN) are not "
                "supported. Remove the time_constant keys to evolve ordinary ones."
            )


def _check_numbers(part: Any, name: str) -> None:
    """Refuses values on which neat-python would fail only once it is running."""
    for key, value in vars(part).items():
        if key.endswith("_init_type") and not any(
            kind in value for kind in ("gauss", "normal", "uniform")
        ):
            raise InputError(f"{name}: {key} must be gaussian or uniform, not {value!r}.")
        is_count = isinstance(value, int)
        finite = (
            not isinstance(value, float)
            or math.isfinite(value)
            or (key.endswith("_value") and not math.isnan(value))  # a bound may be infinite
        )
        if not finite or (is_count and not 0 <= value <= 10**9):
            raise InputError(f"{name}: {key} cannot be {value}.")
