"""Opens an agent or a run in the viewer, or records it."""

import logging
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run, as_agent
from neuroevo.runs.outputs import Output
from neuroevo.runtime.global_state import keeping_random_state
from neuroevo.training.notebook import showing_notices
from neuroevo.training.reopen import check_fit, reopen
from neuroevo.view.apps.viewer import BREEDING, CHAMPION, CROWD, STORY, Viewer
from neuroevo.view.gui import window
from neuroevo.view.inline import show_inline
from neuroevo.view.panels.breeding import BreedingView
from neuroevo.view.replay.shots import Shots
from neuroevo.view.video import recording
from neuroevo_envs.errors import InputError, require_number
from neuroevo_envs.notebook import in_notebook

log = logging.getLogger(__name__)

RECORDED_SECONDS = 60.0
INLINE_SECONDS = 15.0  # a notebook holds its pictures, and grows with them


@showing_notices()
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
    breeding: bool = False,
    follow: bool = False,
    record: PathLike | None = None,
    seconds: float | None = None,
    force: bool = False,
) -> None:
    """Replay an agent beside its network, in a window or into a file.

    In a notebook, the replay is shown in the cell.

    Args:
        agent: an `Agent`, an agent file or a run folder. By default the newest run in
            `checkpoints/`.
        env: the environment, as for `train`. Required if it is your own code.
        env_args: keyword arguments of the environment, in place of those of training.
        level: a level's name, file or folder, in place of the levels of training.
        wrappers: the wrappers of training, if it had any.
        generation: show the run's champion that is nearest to this generation. With `crowd` or
            `breeding`, show this very generation.
        seed: the number of the episode or level that is played.
        crowd: show a whole generation's players at once. It needs a run folder.
        breeding: show a generation's species, parents and children. It needs a NEAT run's folder.
        follow: show the run's story, and follow it while it trains. It needs a run folder, and has
            no effect on a recording: `film` records a story.
        record: write this file, and open no window. It is a `.gif` or `.mp4`, or a `.png` of the
            breeding.
        seconds: the most seconds of play to record. By default 60, or 15 for a notebook's cell.
        force: replace the file `record`, even if `watch` did not write it.
    """
    require_number("seed", seed, 0, 2**62)
    source = Run.newest().path if agent is None else agent
    run = (
        Run.open(source)
        if isinstance(source, str | os.PathLike) and Path(source).is_dir()
        else None
    )
    mode = _mode(breeding, crowd, follow)
    if run is None and mode != CHAMPION:
        flag = "follow" if mode == STORY else mode
        raise InputError(f"--{flag} needs a run folder, not a single agent.")
    is_recorded = record or in_notebook()
    if run and mode == STORY and not is_recorded:
        player = None
        spec = run.task.spec
        if run.is_training and hasattr(os, "nice"):
            os.nice(10)  # the window must not take processor time from training
    else:
        player = as_agent(source, generation)
        spec = player.spec
    environment = reopen(spec, env, env_args, [level] if level else [], wrappers=wrappers)
    if player:
        check_fit(player, environment)
    # Past generations are computed again in the run's own environment, wherever they are shown.
    own = reopen(spec, env, wrappers=wrappers) if run and (env_args or level) else None
    with keeping_random_state(), closing(Shots(environment, run, own)) as shots:
        if is_recorded and player:
            number = player.generation if generation is None else generation
            with tempfile.TemporaryDirectory() as folder:  # for a notebook's picture
                path = Path(record or Path(folder, "watch.png" if breeding else "watch.gif"))
                if seconds is None:
                    seconds = RECORDED_SECONDS if record else INLINE_SECONDS
                _record(shots, player, mode, number, seed, path, seconds, force)
                show_inline(path)
            return
        window.require_display("Use --record FILE.gif to write the replay to a file.")
        asked = generation if mode in (CROWD, BREEDING) else None
        with closing(Viewer(shots, player, seed, mode, asked)) as viewer:
            window.show(viewer, f"neuroevo: {run.path.name if run else spec.name}")


def _mode(breeding: bool, crowd: bool, follow: bool) -> str:
    if breeding:
        return BREEDING
    if crowd:
        return CROWD
    return STORY if follow else CHAMPION


def _record(
    shots: Shots,
    agent: Agent,
    mode: str,
    generation: int,
    seed: int,
    path: Path,
    seconds: float,
    force: bool,
) -> None:
    """Write the breeding as a picture, or else the crowd or the champion as a video."""
    if mode == BREEDING:
        output = Output(path, "watch", ".png", force=force)
        view = BreedingView(shots.recall.pedigree(generation), shots.environment)
        recording.write_still(view.draw, output)
        return
    require_number("seconds", seconds, 0.1, 10**6)
    output = Output(path, "watch", ".gif", ".mp4", force=force)
    if mode == CROWD:
        shot = shots.crowd(shots.recall.population(generation), seed)
    else:
        shot = shots.champion(agent, seed)
    if shot.notice:
        log.warning("%s", shot.notice)
    if shot.replay.length > seconds * shot.replay.ticks_per_second:
        log.warning("Recording the first %g s of the episode. --seconds allows more.", seconds)
    recording.write(recording.episode(shots.environment, shot, seconds), output)
