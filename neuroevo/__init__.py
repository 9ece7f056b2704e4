"""Evolve neural networks that play games.

    import neuroevo

    result = neuroevo.train("platformer", levels=["overworld-1"])
    agent = neuroevo.load(result.run)
    action = agent.act(observation)

Names are imported when first used, so that `neuroevo --help` starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neuroevo.runs.agent import Agent
    from neuroevo.runs.folder import load
    from neuroevo.training import evaluate, resume, train
    from neuroevo_envs.errors import InputError

_HOMES = {
    "Agent": "neuroevo.runs.agent",
    "InputError": "neuroevo_envs.errors",
    "evaluate": "neuroevo.training",
    "load": "neuroevo.runs.folder",
    "resume": "neuroevo.training",
    "train": "neuroevo.training",
}
__all__ = ["Agent", "InputError", "evaluate", "load", "resume", "train"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neuroevo' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
