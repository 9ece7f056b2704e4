"""Makes settings.md from the classes of settings."""

from pydantic import BaseModel

from docs.reference.markdown import page, table
from neuroevo.classify.settings import ClassifierSettings
from neuroevo.settings import Settings

SETTINGS_OPENING = """\
Any setting can be given as `--set KEY=VALUE`, or as a keyword in Python. The most common ones also
have [flags](commands.md). `neuroevo train` and `sweep` read settings from `--config FILE.toml` too.

Flags outrank `--set`, which outranks `--config`, which outranks what the task suggests. The tables
give the defaults before those suggestions. A run's `settings.json` shows what it used.

A name with a dot, such as `neat.add_link`, is the key `add_link` of the table `[neat]` in a config
file, and `neat={"add_link": 2}` in Python. Paths in a config file are relative to that file."""


def settings_table(model: type[BaseModel], prefix: str = "") -> str:
    """The settings of a class. One without a description is not for users, and is left out."""
    rows = []
    for name, field in model.model_fields.items():
        if field.description and not isinstance(field.default, BaseModel):
            default = "" if field.default in (None, [], {}) else str(field.default).lower()
            rows.append([f"`{prefix}{name}`", default, field.description])
    return table(["Setting", "Default", "Meaning"], rows)


def settings_page() -> str:
    """The text of settings.md."""
    parts = [SETTINGS_OPENING, "## Training", settings_table(Settings)]
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, BaseModel):  # an algorithm's own settings
            parts += [f"### `{name}`", settings_table(type(field.default), f"{name}.")]
    parts += ["## Classifiers", settings_table(ClassifierSettings)]
    return page("Settings", parts)
