"""Makes the story of a run into a film."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run
from neuroevo.runs.outputs import Output
from neuroevo.runtime.global_state import keeping_random_state
from neuroevo.training.reopen import check_fit, reopen
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.inline import show_inline
from neuroevo.view.panels.game_layout import GameStage, scene_size
from neuroevo.view.panels.layout import SIZE, Stage
from neuroevo.view.replay.pace import TICK_TOLERANCE, Pace, pace
from neuroevo.view.replay.shots import Shot, Shots
from neuroevo.view.replay.story import Story
from neuroevo.view.video import cards, recording
from neuroevo.view.video.recording import Clip
from neuroevo_envs.errors import InputError, require_number, suggest

LAYOUTS = ("full", "game")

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
RECALLING_SECONDS = 10.0  # that computing one generation's crowd again may take

LINGER_SHARE = 0.25  # of a scene, for its last frame
LINGER_SECONDS = 1.4  # the most for that frame
SLOWEST = 0.5  # times the game's speed; if an episode is too short even so, the film gets shorter


def film(
    run: PathLike,
    out: PathLike = "film.mp4",
    env: Any = None,
    *,
    title: str | None = None,
    layout: str = "full",
    size: str | Sequence[int] | None = None,
    seconds: float = 60.0,
    seed: int = 0,
    wrappers: Sequence[Any] = (),
    force: bool = False,
) -> float:
    """Write a video of how a run learnt: generation 1, the way up, and its champion.

    In a notebook it is shown too.

    Args:
        run: a run folder.
        out: the file to write, a `.mp4` or a `.gif`. An MP4 needs the `video` extra.
        env: the environment, as for `train`. Required if it is your own code.
        title: the words that open the film. By default, "A neural network learns to play" the game.
        layout: `"full"` shows the game beside its network and the run's curve. With `"game"`, the
            game fills a frame of any shape, also an upright one.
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
    if layout not in LAYOUTS:
        raise InputError(f"There is no layout {layout!r:.40}. {suggest(str(layout), LAYOUTS)}")
    output = Output(out, "film", ".mp4", ".gif", force=force)
    folder = Run.open(run)
    usual_size = GIF_SIZE if Path(out).suffix.lower() == ".gif" else MP4_SIZE
    sides = _parse_size(size) if size else usual_size
    design = _Design(title and str(title), layout, scene_size(sides) if layout == "game" else SIZE)
    environment = reopen(folder.task.spec, env, wrappers=wrappers)
    check_fit(folder.agent(), environment)
    with keeping_random_state(), closing(Shots(environment, folder)) as shots:
        length = recording.write(_clips(shots, folder, seed, seconds, design), output, sides)
    show_inline(output.path)
    return length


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


class _Design(NamedTuple):
    """How a film looks."""

    title: str | None  # the user's
    layout: str
    size: tuple[int, int]  # in scene units


def _clips(shots: Shots, run: Run, seed: int, seconds: float, design: _Design) -> Iterator[Clip]:
    """Make the film's clips one at a time. Time that a scene leaves over goes to the later ones."""
    story = Story(shots, seed)
    card = min(CARD_SHARE * seconds, CARD_SECONDS)
    left = seconds - 2 * card
    middle = left / seconds - FIRST_SHARE - LAST_SHARE
    most = 2 + int(middle * seconds / SHORTEST_RECORD)
    generations = story.chapters(most, RECALLING_SECONDS)
    count = len(generations) - 2
    each = min(middle / max(count, 1), FIRST_SHARE)
    shares = [FIRST_SHARE, *[each] * count, LAST_SHARE][-len(generations) :]
    title = design.title or cards.usual_title(run.task.spec)
    for index, generation in enumerate(generations):
        is_last = generation == generations[-1]
        if (shot := story.scene(generation, is_last, RECALLING_SECONDS)) is None:
            continue
        with closing(shot):
            stage: Stage | GameStage
            allowed = left * shares[index] / sum(shares[index:])
            linger = min(LINGER_SHARE * allowed, LINGER_SECONDS)
            timing = pace(shot, allowed - linger, 1 if is_last else SLOWEST, may_cut=True)
            if design.layout == "game":
                stage = GameStage(shot, design.size, title)
            else:
                stage = Stage(shots.environment, shot, title=design.title or "")
            draw = partial(_draw_scene, shot, stage, timing)
            clip = Clip(timing.seconds[-1] + linger, draw, design.size)
            if not index:
                yield cards.card(card, clip, 0, title, *cards.opening(run))
            yield clip
            left -= clip.seconds
            if is_last:
                settled = clip.seconds + 60  # long after the last animation has ended
                yield cards.card(card, clip, settled, *cards.closing(run))


def _draw_scene(
    shot: Shot, stage: Stage | GameStage, timing: Pace, pen: Pen, second: float
) -> None:
    shot.seek(int(timing.tick_at(second) + TICK_TOLERANCE))
    speed = timing.speed_at(second, shot.replay.ticks_per_second)
    stage.draw(pen, max(second - timing.seconds[-1], 0), second, speed)
