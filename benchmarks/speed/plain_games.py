"""What two tutorial games learn in a minute, and how fast a crowd of 150 cars is drawn."""

import os
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pygame

import neuroevo
from benchmarks.common import ROOT, table, temporary_run
from neuroevo.runs.folder import Run
from neuroevo.training.reopen import reopen
from neuroevo.view.apps.viewer import CROWD, Viewer
from neuroevo.view.gui import window
from neuroevo.view.replay.shots import Shots

CAR = f"{ROOT}/tests/cases/car.py:Car"
SNAKE = f"{ROOT}/tests/cases/snake.py:Snake"
SEEDS = (0, 1, 2)
SECONDS = 60
POINTS_A_LAP = 14
FRAMES = 200


def frames_a_second(path: Path) -> float:
    """How fast the viewer can show the run's last generation, a tick a frame."""
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    run = Run(path)
    shots = Shots(reopen(run.task.spec, CAR), run)
    pygame.display.init()
    with closing(Viewer(shots, run.agent(), 0, CROWD, len(run.history.rows()))) as viewer:
        pygame.display.set_mode(viewer.size)
        while viewer.is_waiting:
            window.run_frame(viewer)
            time.sleep(0.05)
        assert viewer.shot.is_crowded and len(viewer.shot.replay.alive) == 150
        started = time.perf_counter()
        for _ in range(FRAMES):
            window.run_frame(viewer)
        return FRAMES / (time.perf_counter() - started)


def run() -> str:
    """A row for each game, and one for the crowd."""
    laps = []
    apples = []
    for seed in SEEDS:
        with temporary_run(CAR, seed=seed, time=SECONDS) as result:
            laps.append(neuroevo.evaluate(result, CAR, max_ticks=600).mean_return / POINTS_A_LAP)
            if seed == SEEDS[0]:
                rate = frames_a_second(result.run)
        with temporary_run(SNAKE, seed=seed, time=SECONDS) as result:
            apples.append(result.best_fitness)
        print(seed, laps[-1], apples[-1], rate, flush=True)
    rows = [
        [words, f"**{np.median(own):.{digits}f}**", ", ".join(f"{one:.{digits}f}" for one in own)]
        for words, own, digits in (
            (f"The car's laps in 600 ticks, after {SECONDS} s", laps, 2),
            (f"The snake's mean apples, after {SECONDS} s", apples, 1),
        )
    ]
    return table(
        ["Figure", "Median", "By seed"],
        [*rows, ["The crowd's frames a second", f"**{rate:.0f}**", ""]],
    )
