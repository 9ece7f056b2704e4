"""Makes the story of a run into a film."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from pygame import FRect

from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run
from neuroevo.runs.outputs import Output
from neuroevo.runtime.global_state import keeping_random_state
from neuroevo.training.reopen import check_fit, reopen
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.panels.layout import SIZE, Stage
from neuroevo.view.replay.shots import Shot, Shots
from neuroevo.view.replay.story import Story, counted, pace
from neuroevo.view.video import recording
from neuroevo.view.video.recording import Clip
from neuroevo_envs.errors import InputError, require_number

FULL_HD = (1920, 1080)
SMALL = (800, 450)
SIDES = (80, 4096)
# Shares of the film, and the most seconds that each of its two cards gets.
CARD_SHARE = 0.06
CARD_SECONDS = 3.5
FIRST_SHARE = 0.12
LAST_SHARE = 0.27
RECALLING_SHARE = 0.4
SHORTEST_RECORD = 3.0  # seconds
LINGER_SHARE = 0.25
LINGER_SECONDS = 1.4
SLOWEST = 0.5  # a short episode is slowed down so far, and beyond that the film gets shorter


def film(
    run: PathLike,
    out: PathLike = "film.mp4",
    env: Any = None,
    *,
    size: str | Sequence[int] | None = None,
    seconds: float = 60.0,
    seed: int = 0,
    wrappers: Sequence[Any] = (),
    force: bool = False,
) -> float:
    """Writes an MP4 or a GIF of at most `seconds`, and returns its length."""
    require_number("seconds", seconds, 1, 3600)
    require_number("seed", seed, 0, 2**62)
    output = Output(out, "film", ".mp4", ".gif", force=force)
    folder = Run.open(run)
    sides = _sides(size) if size else SMALL if Path(out).suffix.lower() == ".gif" else FULL_HD
    environment = reopen(folder.task[0], env, wrappers=wrappers)
    check_fit(folder.agent(), environment)
    with keeping_random_state(), closing(Shots(environment, folder)) as shots:
        return recording.write(_clips(shots, folder, seed, seconds), output, sides)


def _sides(size: str | Sequence[int]) -> tuple[int, int]:
    words = size if isinstance(size, str) else "x".join(map(str, size))
    found = re.fullmatch(r"\s*([0-9]{1,5})\s*[xX×]\s*([0-9]{1,5})\s*", words)
    sides = [int(side) for side in found.groups()] if found else [0]
    if any(not SIDES[0] <= side <= SIDES[1] or side % 2 for side in sides):
        raise InputError(
            f"The size cannot be {words!r:.40}. Give two even numbers from {SIDES[0]} to "
            f"{SIDES[1]}, such as 1280x720."
        )
    return sides[0], sides[1]


def _clips(shots: Shots, run: Run, seed: int, seconds: float) -> Iterator[Clip]:
    story = Story(shots, seed)
    card = min(CARD_SHARE * seconds, CARD_SECONDS)
    left = seconds - 2 * card
    generations, shares = _choose(story.records(), left, seconds)
    patience = RECALLING_SHARE * seconds / len(generations)
    for index, generation in enumerate(generations):
        is_last = generation == generations[-1]
        with closing(story.scene(generation, is_last, patience)) as shot:
            clip = _scene(shots, shot, left * shares[index] / sum(shares[index:]), is_last)
            if not index:
                yield _card(card, clip, 0, *_opening(shots))
            yield clip
            left -= clip.seconds
            if is_last:
                yield _card(card, clip, clip.seconds + 60, *_closing(run))


def _choose(records: list[int], left: float, seconds: float) -> tuple[list[int], list[float]]:
    """(the generations that there is time for, the share of each)"""
    if len(records) == 1:
        return records, [1.0]
    first, *middle, last = records
    share = left / seconds - FIRST_SHARE - LAST_SHARE
    count = min(len(middle), int(share * seconds / SHORTEST_RECORD))
    chosen = [middle[int(at)] for at in (np.arange(count) + 0.5) * len(middle) / max(count, 1)]
    each = min(share / max(count, 1), FIRST_SHARE)
    return [first, *chosen, last], [FIRST_SHARE, *[each] * count, LAST_SHARE]


def _scene(shots: Shots, shot: Shot, seconds: float, is_last: bool) -> Clip:
    stage = Stage(shots.environment, shot)
    rate = shot.replay.ticks_per_second
    linger = min(LINGER_SHARE * seconds, LINGER_SECONDS)
    timing = pace(shot, seconds - linger, 1 if is_last else SLOWEST)

    def draw(pen: Pen, second: float) -> None:
        shot.seek(int(timing.tick_at(second) + 1e-6))
        stage.draw(pen, max(second - timing.seconds[-1], 0), second, timing.speed_at(second, rate))

    return Clip(timing.seconds[-1] + linger, draw)


def _card(seconds: float, behind: Clip, moment: float, title: str, *lines: str) -> Clip:
    def draw(pen: Pen, second: float) -> None:
        behind.draw(pen, moment)
        pen.veil(FRect((0, 0), SIZE), 242)
        middle = SIZE[0] / 2
        room = SIZE[0] - 80
        pen.write(
            title, 44 if len(title) < 44 else 32, style.ACCENT, True, room, center=(middle, 280)
        )
        for index, line in enumerate(lines):
            pen.write(line, 24, room=room, center=(middle, 360 + 42 * index))
        pen.write("neuroevo", 18, style.DIM, center=(middle, 660))

    return Clip(seconds, draw)


def _opening(shots: Shots) -> tuple[str, ...]:
    return (
        f"A neural network learns {shots.environment.spec.subject}",
        "Nobody shows it how. Many networks play, and each gets a score.",
        "The next generation is made from the best, with small random changes.",
    )


def _closing(run: Run) -> tuple[str, ...]:
    champion = run.agent()
    played, seconds = run.history.numbers("evaluations", "seconds")
    at = min(champion.generation, len(played)) - 1
    took = f"{seconds[at]:.2g} seconds" if seconds[at] < 99 else f"{seconds[at] / 60:,.0f} minutes"
    return (
        f"The champion {champion.achievement or 'has been found'}",
        f"It took {counted(at + 1, 'generation')}, {played[at]:,.0f} networks and {took}.",
    )
