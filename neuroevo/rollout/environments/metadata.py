"""What a Gymnasium environment's settings or metadata declare, and what its `info` then says."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from neuroevo.rollout.environments.pace import declared_rate
from neuroevo.rollout.environments.plain.env import plain_env_in
from neuroevo.settings import validate
from neuroevo.spec import EnvOptions
from neuroevo_envs.errors import InputError
from neuroevo_envs.game import Grid, Look


class Traits(NamedTuple):
    """What is declared about a Gymnasium environment, for the search to build on."""

    deterministic: bool = False  # whether the seed makes no difference
    place: tuple[str, ...] = ()  # the keys of `info` that say where the player is
    win: str | None = None  # the key of `info` that is true once the player has won

    @classmethod
    def of(cls, options: EnvOptions, metadata: Mapping[str, Any]) -> "Traits":
        """The traits in the settings, and for any that are not set, those in the metadata."""
        declared = {name: metadata[name] for name in cls._fields if name in metadata}
        own = validate(EnvOptions, declared, "The environment's metadata")
        deterministic = (
            own.deterministic if options.deterministic is None else options.deterministic
        )
        return cls(bool(deterministic), tuple(options.place or own.place), options.win or own.win)

    def place_in(self, info: Mapping[str, Any]) -> int:
        """The player's place as one number, made from the values of all `place` keys.

        Fractions are rounded down.
        """
        values = [np.ravel(info.get(key, 0)) for key in self.place]
        # Adding 0 turns -0.0 into 0.0, so that both have one digest.
        cells = [(np.floor(one) + 0 if one.dtype.kind == "f" else one).tolist() for one in values]
        digest = hashlib.blake2b(repr(cells).encode(), digest_size=7).digest()
        return int.from_bytes(digest)


def look_of(env: gymnasium.Env, inputs: int) -> Look:
    """The `Look` of a Gymnasium environment: its pace, grid, names and keys. It draws itself."""
    metadata = env.metadata
    try:
        given: list[Any] = list(metadata.get("grid", ()))
        if len(given) == 2:
            given.append(("tiles",))
        grid = Grid(*given) if given else None
        fits = grid is not None and 0 < grid.size <= inputs  # A wrapper may have changed the view.
    except TypeError:
        raise InputError(
            f"The environment's metadata has the grid {metadata['grid']!r:.60}. "
            "It should be (rows, columns) or (rows, columns, names of channels)."
        ) from None
    buttons = metadata.get("buttons") or getattr(env.unwrapped, "get_action_meanings", list)()
    return Look(
        size=plain.size if (plain := plain_env_in(env)) else (0, 0),
        draw=lambda *_: None,
        ticks_per_second=max(1, round(declared_rate(env))),
        grid=grid if fits else None,
        input_names=[str(name) for name in metadata.get("input_names", ())],
        output_names=[str(name).lower() for name in buttons],
        keys=metadata.get("keys", ()),
    )
