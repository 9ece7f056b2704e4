"""Opens an agent in the viewer, and shows or records it."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from neuroevo.reopening import fitted_to, reopen
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run, load
from neuroevo.search.manners import keeping_random_state
from neuroevo.view import recording, window
from neuroevo.view.viewer import Viewer
from neuroevo_envs.errors import InputError, require_number


def watch(
    agent: Agent | PathLike | None = None,
    env: Any = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    level: PathLike | None = None,
    wrappers: Sequence[Any] = (),
    generation: int | None = None,
    seed: int = 0,
    crowd: bool = False,
    follow: bool = False,
    record: PathLike | None = None,
    seconds: float = 60.0,
    force: bool = False,
) -> None:
    """Replay an agent, or the newest run's champion, in a window or into the file `record`."""
    require_number("seed", seed, 0, 2**62)
    source = Run.newest().path if agent is None else agent
    run = Run.open(source) if not isinstance(source, Agent) and Path(source).is_dir() else None
    if follow:
        _await_first_champion(run)
    player = source if isinstance(source, Agent) else load(source, generation)
    environment = reopen(player.spec, env, env_args, [level] if level else [], wrappers=wrappers)
    player = fitted_to(player, environment)
    if not record:
        window.require_display("Use --record FILE.gif to write the replay to a file.")
    with keeping_random_state(), closing(Viewer(environment, player, run, seed)) as viewer:
        viewer.following = follow
        if crowd:
            viewer.show_crowd()
        if record:
            recording.record(viewer, record, seconds, force)
        else:
            window.show(viewer, f"neuroevo: {run.path.name if run else player.spec.name}")


def _await_first_champion(run: Run | None) -> None:
    if run is None:
        raise InputError("--follow needs a run folder, not a single agent.")
    if hasattr(os, "nice"):
        os.nice(10)  # training comes first
    while not run.champion_file.exists() and run.is_training:
        time.sleep(0.2)
