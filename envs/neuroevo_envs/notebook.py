"""Tells whether this is a notebook, where messages should name keywords in place of flags."""

import re
import sys

# Flags by what follows them. The others take no value.
_TAKE_TEXT = [
    "algorithm",
    "env",
    "init",
    "layout",
    "level",
    "neat-config",
    "out",
    "preset",
    "record",
    "shaping",
    "wrapper",
]
_TAKE_NUMBERS = [
    "episodes",
    "generation",
    "generations",
    "population",
    "seconds",
    "seed",
    "steps",
    "time",
    "workers",
]
_SWITCHES = ["breeding", "crowd", "final-test", "follow", "force", "keep-going"]
_KEYWORDS = {"env-arg": "env_args", "wrapper": "wrappers", "level": "levels"}
_FLAGS = "|".join([*_TAKE_TEXT, *_TAKE_NUMBERS, *_SWITCHES, "env-arg", "set"])
_FLAG = re.compile(rf"(?<![\w/-])--({_FLAGS})(?![\w-])(?: (\S*[^\s.,;:)`]))?")
_COMMAND = re.compile(r"`neuroevo (train|resume|watch|eval)(?: ([^`]+))?`")
_PROSE = "a and as cannot does for if in is it keeps means needs or shows takes that the to with"


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel, as in JupyterLab, VS Code and Colab."""
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def in_keywords(message: str) -> str:
    """The message with each flag as Python has it: `--set max_ticks=5` becomes `max_ticks=5`."""
    return _FLAG.sub(_as_keyword, _COMMAND.sub(_as_call, message))


def _as_call(command: re.Match[str]) -> str:
    function = {"eval": "evaluate"}.get(command[1], command[1])
    words = command[2] or ""
    arguments = words if not words or words.startswith("--") else f'"{words}"'
    return f"`neuroevo.{function}({arguments})`"


def _as_keyword(found: re.Match[str]) -> str:
    flag, word = found[1], found[2] or ""
    keyword = _KEYWORDS.get(flag, flag.replace("-", "_"))
    rest = f" {word}" if word else ""
    key, equals, value = word.partition("=")
    if flag == "set":
        table, dot, inner = key.partition(".")
        if not equals:
            return f"keywords{rest}"
        return f'{table}={{"{inner}": {_literal(value)}}}' if dot else f"{key}={_literal(value)}"
    if flag in _SWITCHES:
        return f"{keyword}=True{rest}"
    if flag == "env-arg" and equals:
        return f'{keyword}={{"{key}": {_literal(value)}}}'
    is_value = flag in _TAKE_TEXT or word.isupper() or word[:1].isdigit()
    if word and is_value and word not in _PROSE.split():
        return f"{keyword}={_literal(word)}"
    return f"`{keyword}`{rest}"


def _literal(word: str) -> str:
    """A value as Python writes it. A word in capitals stands for one that the user is to choose."""
    if word in ("true", "false"):
        return word.title()
    return word if word.isupper() or re.fullmatch(r"-?[\d.]+", word) else f'"{word}"'
