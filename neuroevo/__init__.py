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
    from neuroevo.bridge import NeatEvaluator
    from neuroevo.evaluation import Evaluation, evaluate
    from neuroevo.functions import evolve
    from neuroevo.runs.agent import Agent
    from neuroevo.runs.folder import load
    from neuroevo.training import resume, train
    from neuroevo.view.exporting import export
    from neuroevo.view.playing import play
    from neuroevo.view.reporting import report
    from neuroevo.view.watching import watch
    from neuroevo_envs.errors import InputError

_HOMES = {
    "Agent": "neuroevo.runs.agent",
    "Evaluation": "neuroevo.evaluation",
    "InputError": "neuroevo_envs.errors",
    "NeatEvaluator": "neuroevo.bridge",
    "evolve": "neuroevo.functions",
    "export": "neuroevo.view.exporting",
    "play": "neuroevo.view.playing",
    "report": "neuroevo.view.reporting",
    "watch": "neuroevo.view.watching",
    "evaluate": "neuroevo.evaluation",
    "load": "neuroevo.runs.folder",
    "resume": "neuroevo.training",
    "train": "neuroevo.training",
}
__all__ = [
    "Agent",
    "Evaluation",
    "InputError",
    "NeatEvaluator",
    "evaluate",
    "evolve",
    "export",
    "load",
    "play",
    "report",
    "resume",
    "train",
    "watch",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neuroevo' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
