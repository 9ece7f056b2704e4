"""The games that `neuroevo new-env` copies. Each is the same game, Catch, in another form."""

from typing import NamedTuple


class Starter(NamedTuple):
    """A file of this package."""

    file: str
    suffix: str  # follows the copy's path in the environment's name


STARTERS = {
    "compiled": Starter("compiled_game.py", ""),
    "plain": Starter("plain_game.py", ":Catch"),
    "gymnasium": Starter("gymnasium_env.py", ":Catch"),
}
