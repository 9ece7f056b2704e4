"""Makes commands.md from the command line's own definitions."""

import inspect
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import typer

from docs.reference.markdown import as_code, link, page, table
from neuroevo.cli.app import make_app

COMMANDS_OPENING = """\
`neuroevo COMMAND --help` prints the same in a terminal. `...` marks what can be given several
times. [Settings](settings.md) lists the keys for `--set`, and [Scripts](scripts.md) what `--json`
prints."""
LONG_LIST = 5  # so many flags that an earlier command has too are named, and not described again
HELP_DEFAULT = re.compile(r"\s*\[default: (.*?)\]")


class Parameter(NamedTuple):
    """An argument or a flag of a command."""

    name: str
    usage: str  # such as `--time SECONDS`
    default: str
    meaning: str
    is_flag: bool
    required: bool


def read_parameter(parameter: Any) -> Parameter:
    """Describe one of click's parameters, from only what the command has declared."""
    is_flag = parameter.param_type_name == "option"
    if not is_flag:
        name = usage = parameter.metavar or parameter.name.upper()
    elif parameter.is_flag:
        name = usage = " / ".join([*parameter.opts, *parameter.secondary_opts])
    else:
        name = parameter.opts[0]
        usage = f"{name} {parameter.metavar or name.removeprefix('--').upper()}"
    if parameter.multiple or parameter.nargs == -1:
        usage = f"{usage.removesuffix('...')} ..."
    meaning = parameter.help or ""
    if stated := HELP_DEFAULT.search(meaning):
        default = stated[1]
    elif parameter.required:
        default = "required"
    elif parameter.default is None or parameter.default is False:
        default = ""
    else:
        default = str(parameter.default)
    return Parameter(
        name, usage, default, HELP_DEFAULT.sub("", meaning), is_flag, parameter.required
    )


def find_commands(group: Any, words: str = "") -> Iterator[tuple[str, Any]]:
    """Each command and group of commands below `group`, with the words that call it."""
    for name, command in group.commands.items():
        yield words + name, command
        if hasattr(command, "commands"):
            yield from find_commands(command, f"{words}{name} ")


def usage_line(words: str, parameters: list[Parameter]) -> str:
    """The command with its arguments and its required flags."""
    arguments = [
        one.usage if one.required else f"[{one.usage}]" for one in parameters if not one.is_flag
    ]
    flags = [one.usage for one in parameters if one.is_flag and one.required]
    return " ".join(["neuroevo", words, *arguments, *flags])


def commands_page() -> str:
    """The text of commands.md."""
    overview = []
    parts = []
    described: dict[str, list[Parameter]] = {}  # the rows of each table so far, by its heading
    for words, command in find_commands(typer.main.get_command(make_app())):
        heading = f"`{words}`"
        description = inspect.cleandoc(command.help or "")
        parts += [f"### {heading}" if " " in words else f"## {heading}", description]
        if hasattr(command, "commands"):
            continue
        overview.append([link(heading), description.split("\n\n")[0].replace("\n", " ")])
        parameters = [
            read_parameter(one) for one in command.params if not getattr(one, "hidden", False)
        ]
        parameters.sort(key=lambda one: one.is_flag)  # arguments first
        parts.append(f"```text\n{usage_line(words, parameters)}\n```")
        shared_with = {
            earlier: [one for one in parameters if one.is_flag and one in rows]
            for earlier, rows in described.items()
        }
        closest = max(shared_with, key=lambda earlier: len(shared_with[earlier]), default="")
        shared = shared_with.get(closest, [])
        if len(shared) < LONG_LIST:
            shared = []
        described[heading] = [one for one in parameters if one not in shared]
        if rows := [[f"`{one.usage}`", one.default, one.meaning] for one in described[heading]]:
            parts.append(table(["Argument or flag", "Default", "Meaning"], rows))
        if shared:
            names = as_code(one.name for one in shared)
            parts.append(f"It also takes these flags of {link(closest)}: {names}.")
    return page("Commands", [COMMANDS_OPENING, table(["Command", "Purpose"], overview), *parts])
