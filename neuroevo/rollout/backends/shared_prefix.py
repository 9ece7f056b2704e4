"""Lets sibling networks share the start of their episode.

Siblings play alike until each one's fork, the decision at which its own mutation first acts. So one
leaves a snapshot at its fork, the next starts from there, and the common prefix is simulated once.
Those who fork earliest should go first.

A kind of network takes part by offering three compiled functions:

    fork_of(networks, member) -> (its family or NO_FAMILY, the decision at which it forks)
    save_state(networks, member, memory)            keep the network's state within `memory`
    load_state(networks, sibling, member, memory)   take over the state that a sibling kept
"""

from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.kinds import find_kind
from neuroevo.network.scratch import scratch
from neuroevo.network.sparse.network import NO_FAMILY
from neuroevo_envs.jit import inline

MARK = np.dtype(
    [
        *(("family", "i8"), ("member", "i8"), ("decision", "i8")),
        *(("reward", "f8"), ("last_reward", "f8"), ("quiet_since", "i8")),
    ]
)


class Snapshot(NamedTuple):
    """A save point of the game. The network's part of it is kept in the networks' memory."""

    mark: np.ndarray  # one MARK
    state: np.ndarray
    rng: np.ndarray


def new_snapshot(state: np.dtype) -> Snapshot:
    return Snapshot(scratch(1, MARK), scratch(1, state), scratch(1, np.uint64))


def running_order(networks: Networks, members: np.ndarray) -> np.ndarray:
    if not len(all_forks := getattr(networks, "forks", ())):
        return members
    forks = np.asarray(all_forks)[members]
    return members[np.lexsort((forks["decision"], forks["family"]))]


def prefix_functions(networks: Networks) -> dict[str, Any]:
    alone = {"fork_of": _no_fork, "save_state": _save_nothing, "load_state": _load_nothing}
    return dict(find_kind(networks.kind).prefix_sharing or alone)


@inline
def _no_fork(networks: Any, member: int) -> tuple[int, int]:
    return NO_FAMILY, -1


@inline
def _save_nothing(networks: Any, member: int, memory: Any) -> None:
    pass


@inline
def _load_nothing(networks: Any, sibling: int, member: int, memory: Any) -> None:
    pass
