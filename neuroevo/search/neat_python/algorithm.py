"""neat-python's entry in the table of algorithms. The library is imported only when it is used."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neuroevo.search.registry import POPULATION_SETTINGS, Brief, NetworkStrategy
from neuroevo_envs.errors import InputError, read_text


class NeatPythonAlgorithm(NetworkStrategy):
    """Reads a config, and makes the strategy that runs neat-python's own reproduction."""

    reads = (*POPULATION_SETTINGS, "neat_python")

    @classmethod
    def prepare(cls, settings: Any, chosen: Mapping[str, Any], brief: Brief) -> dict[str, Any]:
        """Reads and checks the config. Its `pop_size` holds unless the user chose a population."""
        from neuroevo.search.neat_python import config

        if brief.start:
            raise InputError("neat-python cannot start from an agent. Leave out --init.")
        sizes = (brief.inputs, brief.outputs)
        name = settings.neat_config
        text = read_text(Path(name), config.MAX_BYTES) if name else config.default_text(*sizes)
        name = name or config.DEFAULT_FILE.name
        sections = config.read_sections(text, name, settings.neat_python)
        population = chosen.get("population") or config.stated_population(sections, name)
        config.refuse_continuous_time(config.build_config(sections, name, *sizes, population), name)
        config.announce_differences(sections, name, *sizes)
        return {"population": population, "neat_config_text": text}

    @classmethod
    def for_task(cls, brief: Brief, settings: Any) -> NetworkStrategy:
        from neuroevo.search.neat_python import config, strategy

        name = settings.neat_config or config.DEFAULT_FILE.name
        sections = config.read_sections(settings.neat_config_text, name, settings.neat_python)
        built = config.build_config(
            sections, name, brief.inputs, brief.outputs, settings.population
        )
        return strategy.NeatPython(built, settings.seed)
