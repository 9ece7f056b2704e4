"""What all commands share: common options, output, notices and exit codes."""

import ast
import json
import logging
import math
import os
import shlex
import shutil
import subprocess
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

BAD_INPUT = 2
FAILED = 1

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that it did not write.")]
Env = Annotated[str | None, typer.Option(help="The environment; required if it is a custom one.")]
Wrappers = Annotated[
    list[str] | None,
    typer.Option("--wrapper", metavar="NAME", help="module:Name or file.py:Name; innermost first."),
]
EnvArgs = Annotated[
    list[str] | None, typer.Option("--env-arg", metavar="KEY=VALUE", help="For the environment.")
]
Levels = Annotated[
    list[str] | None, typer.Option("--level", metavar="L", help="A level's name, file or folder.")
]
RunSeed = Annotated[int | None, typer.Option(help="Fixes the whole run. [default: 0]")]
Search = Annotated[str | None, typer.Option(help="random, hill, annealing or genetic.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="By default, one a core.")]
Generations = Annotated[int | None, typer.Option(help="Stop when the run has this many.")]
Time = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop after so long. [default: 300]")
]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting, by name.")
]


def run(app: typer.Typer) -> None:
    handler = _Notices()
    logging.getLogger("neuroevo").addHandler(handler)
    logging.getLogger("neuroevo").setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):  # a plain locale cannot encode every file name
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="neuroevo")
    except Exception as error:
        code = _explain(error)
        if code is None:
            raise
        sys.exit(code)


def _explain(error: Exception) -> int | None:
    """Prints the errors that are not our own faults, and returns their exit code."""
    from neuroevo.rollout.jobs import RolloutError
    from neuroevo_envs.errors import InputError

    if isinstance(error, InputError):
        notify(f"Error: {error}")
        return BAD_INPUT
    if isinstance(error, OSError) and error.errno and not _from_user_code(error):
        notify(f"Error: {error.strerror}{f': {error.filename}' if error.filename else ''}.")
    elif isinstance(error, RolloutError | ConnectionError):
        notify(str(error))
    else:
        return None
    for note in getattr(error, "__notes__", ()):
        notify(note)
    return FAILED


def _from_user_code(error: Exception) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(
        frame.f_globals.get("__name__", "").startswith("neuroevo_user_") for frame, _ in frames
    )


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notify(record.getMessage())


def notify(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def emit(values: dict[str, Any]) -> None:
    """As strict JSON, which has no word for infinity or NaN."""

    def finite(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        if isinstance(value, list):
            return [finite(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    print(json.dumps(finite(values), default=str))


def with_changes(model: Any, changes: list[str] | None, flags: dict[str, Any]) -> dict[str, Any]:
    """The settings of `--set`, and over them the flags that were given."""
    from neuroevo.settings import merge, validate

    chosen = merge(parse_pairs(changes, "--set"))
    validate(model, chosen)  # or a key such as `out` would be taken for an argument
    return merge(chosen, {name: value for name, value in flags.items() if value not in (None, {})})


def parse_pairs(pairs: Sequence[str] | None, flag: str) -> dict[str, Any]:
    """Values are read as Python or JSON literals where they are such, and else as text."""
    from neuroevo_envs.errors import InputError

    values: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or not key:
            raise InputError(f"{flag} takes KEY=VALUE, not '{pair}'.")
        values[key] = {"true": True, "false": False, "null": None}.get(text.lower(), text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            values[key] = json.loads(json.dumps(ast.literal_eval(text)))
    return values


def command_line(*words: object) -> str:
    """A command that can be pasted, also where the program is not on the PATH."""
    is_script = Path(sys.argv[0]).stem == "neuroevo"
    program = sys.argv[0] if is_script and not shutil.which("neuroevo") else "neuroevo"
    program = os.path.relpath(program) if Path(program).is_relative_to(Path.cwd()) else program
    if sys.platform == "win32":
        return subprocess.list2cmdline([program, *map(str, words)])
    return " ".join(map(_quoted, [program, *map(str, words)]))


def _quoted(word: str) -> str:
    """A file name with bytes that are no text cannot be printed, but a shell can spell it out."""
    if word.isprintable():
        return shlex.quote(word)
    spelt = (chr(one) if bytes([one]).isalnum() else f"\\x{one:02x}" for one in os.fsencode(word))
    return f"$'{''.join(spelt)}'"
