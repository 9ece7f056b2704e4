"""watch, play and report"""

import os
import time
from pathlib import Path
from typing import Annotated

import typer

from neuroevo.cli.shell import Env, EnvArgs, Seed, notify, parse_pairs, working

Level = Annotated[str | None, typer.Option(metavar="L", help="A level's name, file or folder.")]


def watch(
    agent: Annotated[
        Path | None, typer.Argument(help="A run or agent. [default: the newest run]")
    ] = None,
    env: Env = None,
    env_arg: EnvArgs = None,
    level: Level = None,
    generation: Annotated[
        int | None, typer.Option(min=0, help="The champion nearest to it.")
    ] = None,
    seed: Seed = 0,
    crowd: Annotated[bool, typer.Option("--crowd", help="A whole generation at once.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Keep up with a live run.")] = False,
    record: Annotated[Path | None, typer.Option(help="Write a .gif or .mp4; no window.")] = None,
    seconds: Annotated[float, typer.Option(help="The most to record.")] = 60,
) -> None:
    """Replay an agent beside its network."""
    from neuroevo.runs.folder import Run
    from neuroevo.view import recording, window
    from neuroevo.view.viewer import Viewer

    path = agent or Run.newest().path
    if follow:
        if hasattr(os, "nice"):
            os.nice(10)  # training comes first
        run, parent = Run.open(path), os.getppid()
        while not run.champion_file.exists() and os.getppid() == parent:  # or training has failed
            time.sleep(0.2)
    with working():
        args, levels = parse_pairs(env_arg, "--env-arg"), [level] if level else []
        viewer = Viewer.open(
            path, env, env_args=args, levels=levels, generation=generation, seed=seed
        )
        viewer.following = follow
        if crowd:
            viewer.show_crowd()
        if record:
            recording.record(viewer, record, seconds)
            notify(f"Recorded {record}")
            return
    window.require_display("Use --record FILE.gif to write the replay to a file.")
    window.show(viewer, f"neuroevo: {path.name}")
