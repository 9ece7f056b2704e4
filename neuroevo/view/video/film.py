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
from neuroevo.search.registry import how_it_learns, learns_by_gradient
from neuroevo.training.reopen import check_fit, reopen
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.panels.layout import SIZE, Stage
from neuroevo.view.replay.shots import Shot, Shots
from neuroevo.view.replay.story import TICK_TOLERANCE, Story, counted, pace
from neuroevo.view.video import recording
from neuroevo.view.video.recording import Clip
from neuroevo_envs.errors import InputError, require_number

# Sizes, in px.
MP4_SIZE = (1920, 1080)
GIF_SIZE = (800, 450)
SMALLEST_SIDE = 80
LARGEST_SIDE = 4096

# A film is an opening card, generation 1, some records, the champion and a closing card.
CARD_SHARE = 0.06  # of the film, for each card
CARD_SECONDS = 3.5  # the most for each card
FIRST_SHARE = 0.12  # of the film, for generation 1
LAST_SHARE = 0.27  # of the film, for the champion
SHORTEST_RECORD = 3.0  # seconds; records are left out rather than shown more briefly
RECALLING_SHARE = 0.4  # of the film's length, which computing the records' crowds may take

LINGER_SHARE = 0.25  # of a scene, for its last frame
LINGER_SECONDS = 1.4  # the most for that frame
SLOWEST = 0.5  # times the game's speed; if an episode is too short even so, the film gets shorter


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
    """Write a video of how a run learnt: generation 1, its records and its champion.

    Args:
        run: a run folder.
        out: the file to write, a `.mp4` or a `.gif`. An MP4 needs the `video` extra.
        env: the environment, as for `train`. Required if it is your own code.
        size: the width and height in pixels, as `"1280x720"` or a pair. Both are even, from 80 to
            4096. By default 1920x1080, or 800x450 for a GIF.
        seconds: the longest that the film may last. It is shorter if the run has little to show.
        seed: the number of the episode or level that is played.
        wrappers: the wrappers of training, if it had any.
        force: replace `out`, even if `film` did not write it.

    Returns:
        The film's length in seconds.
    """
    require_number("seconds", seconds, 1, 3600)
    require_number("seed", seed, 0, 2**62)
    output = Output(out, "film", ".mp4", ".gif", force=force)
    folder = Run.open(run)
    usual_size = GIF_SIZE if Path(out).suffix.lower() == ".gif" else MP4_SIZE
    sides = _parse_size(size) if size else usual_size
    environment = reopen(folder.task.spec, env, wrappers=wrappers)
    check_fit(folder.agent(), environment)
    with keeping_random_state(), closing(Shots(environment, folder)) as shots:
        return recording.write(_clips(shots, folder, seed, seconds), output, sides)


def _parse_size(size: str | Sequence[int]) -> tuple[int, int]:
    words = size if isinstance(size, str) else "x".join(map(str, size))
    found = re.fullmatch(r"\s*([0-9]{1,5})\s*[xX×]\s*([0-9]{1,5})\s*", words)
    sides = [int(side) for side in found.groups()] if found else [0]
    if any(not SMALLEST_SIDE <= side <= LARGEST_SIDE or side % 2 for side in sides):
        raise InputError(
            f"The size cannot be {words!r:.40}. Give two even numbers from {SMALLEST_SIDE} to "
            f"{LARGEST_SIDE}, such as 1280x720."
        )
    return sides[0], sides[1]


def _clips(shots: Shots, run: Run, seed: int, seconds: float) -> Iterator[Clip]:
    """Make the film's clips one at a time. Time that a scene leaves over goes to the later ones."""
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
                settled = clip.seconds + 60  # long after the last animation has ended
                yield _card(card, clip, settled, *_closing(run))


def _choose(records: list[int], left: float, seconds: float) -> tuple[list[int], list[float]]:
    """Return the generations that fit into the seconds `left`, and each one's share of the film."""
    if len(records) == 1:
        return records, [1.0]
    first, *middle, last = records
    share = left / seconds - FIRST_SHARE - LAST_SHARE
    count = min(len(middle), int(share * seconds / SHORTEST_RECORD))
    chosen = [middle[int(at)] for at in (np.arange(count) + 0.5) * len(middle) / max(count, 1)]
    each = min(share / max(count, 1), FIRST_SHARE)
    return [first, *chosen, last], [FIRST_SHARE, *[each] * count, LAST_SHARE]


def _scene(shots: Shots, shot: Shot, seconds: float, is_last: bool) -> Clip:
    """Return the clip of one shot, which lasts at most `seconds`."""
    stage = Stage(shots.environment, shot)
    rate = shot.replay.ticks_per_second
    linger = min(LINGER_SHARE * seconds, LINGER_SECONDS)
    timing = pace(shot, seconds - linger, 1 if is_last else SLOWEST)

    def draw(pen: Pen, second: float) -> None:
        shot.seek(int(timing.tick_at(second) + TICK_TOLERANCE))
        stage.draw(pen, max(second - timing.seconds[-1], 0), second, timing.speed_at(second, rate))

    return Clip(timing.seconds[-1] + linger, draw)


def _card(seconds: float, behind: Clip, moment: float, title: str, *lines: str) -> Clip:
    """Return a clip of text over a dimmed still, which is the clip `behind` at a `moment`."""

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
    """Return the title and the lines of the opening card."""
    title = f"A neural network learns {shots.environment.spec.subject}"
    assert shots.run
    if shots.run.race.path.exists():
        return (
            title,
            "Nobody shows it how. Evolution and a gradient learner race each other.",
            "The one that does better gets more of the practice.",
        )
    if learns_by_gradient(shots.run.agent().algorithm):
        return (
            title,
            "Nobody shows it how. One network practises, and tries things by chance.",
            "A gradient makes what went well more likely.",
        )
    return (
        title,
        "Nobody shows it how. Many networks play, and each gets a score.",
        "The next generation is made from the best, with small random changes.",
    )


def _closing(run: Run) -> tuple[str, ...]:
    """Return the title and the lines of the closing card."""
    champion = run.agent()
    played, seconds = run.history.numbers("evaluations", "seconds")
    at = min(champion.generation, len(played)) - 1
    took = f"{seconds[at]:.2g} seconds" if seconds[at] < 99 else f"{seconds[at] / 60:,.0f} minutes"
    return (
        f"The champion {champion.achievement or 'has been found'}",
        f"It took {counted(at + 1, 'generation')}, {played[at]:,.0f} networks and {took}.",
        *[f"It was made by {how_it_learns(champion.learner)}."] * bool(champion.race_winner),
    )
