"""Lets a brood of networks share the start of their episode.

They all play alike until each one's fork. So one leaves a save point at its fork, the next starts
from there, and the common part is simulated once. Those who fork earliest should go first.
"""

from typing import Any, NamedTuple

import numpy as np

from neuroevo.network import Networks, SparseNetworks
from neuroevo.network.scratch import scratch
from neuroevo.network.sparse import NO_BROOD, SparseMemory
from neuroevo_envs.jit import copy_into, inline

NEVER = -1
MARK = np.dtype([("brood", "i8"), ("member", "i8"), ("decision", "i8"), ("reward", "f8")])


class Baton(NamedTuple):
    """A save point. The nodes' values are kept in the networks' memory."""

    mark: np.ndarray  # one MARK
    state: np.ndarray
    rng: np.ndarray


def new_baton(state: np.dtype) -> Baton:
    return Baton(scratch(1, MARK), scratch(1, state), scratch(1, np.uint64))


def running_order(networks: SparseNetworks, members: np.ndarray) -> np.ndarray:
    if not len(networks.forks):
        return members
    forks = networks.forks[members]
    return members[np.lexsort((forks["decision"], forks["brood"]))]


def relay_of(networks: Networks) -> dict[str, Any]:
    """The functions that a kernel must bind."""
    if isinstance(networks, SparseNetworks):
        return {"take_over": take_over, "hand_on": hand_on}
    return {"take_over": _start_alone, "hand_on": _start_alone}


@inline
def take_over(
    baton: Baton,
    networks: SparseNetworks,
    member: int,
    memory: SparseMemory,
    states: np.ndarray,
    rng: np.ndarray,
) -> tuple[int, float, int]:
    """Move a fresh episode on to the save point, if that is of use.
    Returns (the decisions made by then, their reward, the decision at which to hand on)."""
    if len(networks.forks) == 0 or networks.forks[member].brood == NO_BROOD:
        return 0, 0.0, NEVER
    fork, mark = networks.forks[member], baton.mark[0]
    if mark.brood != fork.brood or mark.decision > fork.decision:
        return 0, 0.0, fork.decision
    states[0], rng[0] = baton.state[0], baton.rng[0]
    theirs, ours = networks.starts[mark.member].node, networks.starts[member].node
    for slot in range(networks.starts[mark.member + 1].node - theirs):
        if memory.saved[slot] != 0:  # and so a node that the whole brood has
            for at in range(networks.starts[member + 1].node - ours):
                if networks.names[ours + at] == networks.names[theirs + slot]:
                    memory.values[at] = memory.saved[slot]
                    break
    return mark.decision, mark.reward, fork.decision


@inline
def hand_on(
    baton: Baton,
    networks: SparseNetworks,
    member: int,
    memory: SparseMemory,
    states: np.ndarray,
    rng: np.ndarray,
) -> None:
    mark, fork = baton.mark[0], networks.forks[member]
    mark.brood, mark.decision, mark.member = fork.brood, fork.decision, member
    baton.state[0], baton.rng[0] = states[0], rng[0]
    nodes = networks.starts[member + 1].node - networks.starts[member].node
    copy_into(memory.values[:nodes], memory.saved)


@inline
def _start_alone(
    baton: Baton, networks: Any, member: int, memory: Any, states: np.ndarray, rng: np.ndarray
) -> tuple[int, float, int]:
    return 0, 0.0, NEVER
