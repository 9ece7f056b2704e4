"""A bank of moments from shortly before losses, from which candidates can play on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.kinds import read_network, stored_network
from neuroevo.search.strategy import stored_count
from neuroevo_envs.game import ENDED

MOST_MOMENTS = 100
MOST_LINKS = 2_000_000  # of all their networks together, which every checkpoint holds


class Moment(NamedTuple):
    """Where one network got to in one episode.

    A checkpoint holds only data, and so has no save points. Each is made again when it is needed.
    """

    network: Networks  # a batch of one
    seed: int
    tick: int
    save_point: Any = None


def with_moments(bank: Sequence[Moment], new: Sequence[Moment]) -> list[Moment]:
    """The bank with some more moments. The oldest make room for them."""
    links = max((moment.network.extent(0)[1] for moment in new), default=0)
    return [*bank, *new][-min(MOST_LINKS // (links + 1) + len(new), MOST_MOMENTS) :]


def stored_moments(bank: Sequence[Moment]) -> list[dict[str, Any]]:
    """The bank as plain values and arrays."""
    return [
        {"network": stored_network(one), "seed": seed, "tick": tick} for one, seed, tick, _ in bank
    ]


def read_moments(stored: Sequence[Mapping[str, Any]], inputs: int, outputs: int) -> list[Moment]:
    """The reverse of `stored_moments`. Raises ValueError or KeyError if they are not sound."""
    return [
        Moment(
            read_network(one["network"], inputs, outputs),
            stored_count(one, "seed"),
            stored_count(one, "tick", 1),
        )
        for one in stored[:MOST_MOMENTS]
    ]


def are_losses(outcomes: np.ndarray, can_win: bool) -> np.ndarray:
    """Which episodes were lost. One that ends in success, or only for lack of time, is not.

    Most environments do not say whether an end is good. It is taken as bad if the last step paid
    less than the others did, or no more while they paid for going on.
    """
    has_ended = (outcomes["status"] == ENDED) & np.isfinite(outcomes["reward"])
    if can_win:
        return has_ended
    last = outcomes["last_reward"]
    with np.errstate(invalid="ignore", over="ignore"):
        usual = (outcomes["reward"] - last) / np.maximum(outcomes["ticks"] - 1, 1)
        return has_ended & np.where(np.isclose(last, usual), usual > 0, last < usual)
