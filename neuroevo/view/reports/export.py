"""Writes an agent for use without neuroevo: as Python, JSON or a drawing."""

import inspect
import json
import re
from pathlib import Path
from typing import Any

from neuroevo.network import controls
from neuroevo.network.kinds import find_kind
from neuroevo.network.policy import masks, normalisers, sampling, spaces
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import as_agent
from neuroevo.runs.outputs import Output
from neuroevo.training.reopen import reopen
from neuroevo.view.charts.pages import render
from neuroevo.view.reports.svg import network_svg
from neuroevo_envs import BUILT_IN, randomness

LINE_LENGTH = 90  # characters of data on each line of a Python export
JSON_FORMAT = 1  # the version of the exported JSON


def export(agent: Agent | PathLike, out: PathLike, *, force: bool = False) -> None:
    """Write an agent for use without neuroevo.

    Args:
        agent: an `Agent`, an agent file, a run folder or a result of `evolve`.
        out: the file to write. Its ending chooses the form: `.py` is a player that needs only
            NumPy, `.json` is the network as data, and `.svg` is a drawing of it.
        force: replace `out`, even if `export` did not write it.
    """
    path = Path(out)
    writers = {".py": _python, ".json": _json, ".svg": _svg}
    output = Output(path, "export", *writers, force=force)
    text = writers[path.suffix.lower()](as_agent(agent))
    with output.open() as file:
        file.write(text.encode())


def _svg(agent: Agent) -> str:
    """Draw the network. Only a built-in game is opened for its names, so no user's code runs."""
    is_ours = agent.spec.name in BUILT_IN and not agent.spec.wrappers
    return network_svg(agent, reopen(agent.spec).look if is_ours else None)


def _json(agent: Agent) -> str:
    described = {
        "format": JSON_FORMAT,
        "environment": agent.spec.name,
        "env_args": agent.spec.args,
        "rules_version": agent.rules_version,
        "decision_interval": agent.decision_interval,
        "observations": agent.observations,
        "shift": agent.shift.tolist(),
        "scale": agent.scale.tolist(),
        "statistics": agent.spec.statistics or [],
        "far": controls.FAR,
        "actions": agent.actions,
        "action_mask": agent.spec.action_mask,
        "decoders": agent.controls.decoders.tolist(),
        "samples": agent.samples,
        "network": {"kind": agent.network.kind, **agent.network.describe()},
    }
    return json.dumps(described) + "\n"


def _python(agent: Agent) -> str:
    """Return a module that carries the source of the very functions the agent was trained with."""
    kind = find_kind(agent.network.kind)
    carried: list[Any] = [
        *spaces.EXPORTED,
        *masks.EXPORTED,
        *normalisers.EXPORTED,
        controls.decode,
        *kind.exported,
    ]
    constants: dict[str, Any] = {
        "CHOICE": controls.CHOICE,
        "SWITCH": controls.SWITCH,
        "FAR": controls.FAR,
    }
    constants |= {"OFF": masks.OFF, "ON": masks.ON, "FREE": masks.FREE}
    constants |= kind.constants
    if agent.samples:
        carried += [*sampling.EXPORTED, *randomness.EXPORTED]
        constants |= sampling.EXPORTED_CONSTANTS | randomness.EXPORTED_CONSTANTS
    data = _json(agent)
    return render(
        "agent.py",
        samples=agent.samples,
        forward=kind.exported[0].__name__,
        constants={name: repr(value) for name, value in constants.items()},
        decoder_fields=repr(controls.DECODER.names),
        sources=[re.sub(r"^@\w+\n", "", inspect.getsource(one)).rstrip() for one in carried],
        # The data goes in as string literals, so that no name in the agent can become code.
        data=[repr(data[at : at + LINE_LENGTH]) for at in range(0, len(data), LINE_LENGTH)],
    )
