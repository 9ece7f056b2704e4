"""Writes moving pictures as a GIF or an MP4, a frame at a time, with no display."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np
import pygame
from PIL import GifImagePlugin, Image

from neuroevo.rollout.environments.environment import Environment
from neuroevo.runs.outputs import Output
from neuroevo.view.gui.canvas import Pen, as_png
from neuroevo.view.panels.layout import SIZE, Stage
from neuroevo.view.replay.pace import TICK_TOLERANCE
from neuroevo.view.replay.shots import Shot
from neuroevo.view.video.encoder import encode

GIF_RATE = 12.5  # frames a second; a GIF's frame must last whole hundredths of a second
MP4_RATE = 30  # frames a second
GIF_SIZE = (960, 540)  # px
LINGER_SECONDS = 1.5  # how long an episode's last frame stays
UNCHANGED = 255  # the palette entry that lets the last frame show through


class Clip(NamedTuple):
    """A stretch of video: its length, and a function that draws any moment of it."""

    seconds: float
    draw: Callable[[Pen, float], None]  # takes the seconds since the clip's start
    size: tuple[int, int] = SIZE  # in scene units


def episode(environment: Environment, shot: Shot, seconds: float) -> list[Clip]:
    """Return the clips of a shot at its true pace: at most `seconds` of play, and a pause."""
    stage = Stage(environment, shot)
    rate = shot.replay.ticks_per_second
    played = min(seconds, shot.replay.length / rate)

    def draw(pen: Pen, second: float) -> None:
        shot.seek(int(min(second, played) * rate + TICK_TOLERANCE))
        stage.draw(pen, max(second - played, 0))

    return [Clip(played + LINGER_SECONDS, draw)]


def write(clips: Iterable[Clip], output: Output, size: tuple[int, int] | None = None) -> float:
    """Write clips as a GIF or an MP4, by the file's ending. Returns the length in seconds."""
    with output.open() as file:
        if output.path.suffix.lower() == ".gif":
            return write_gif(clips, file, size or GIF_SIZE)
        return _write_mp4(clips, file, size or SIZE)


def write_still(draw: Callable[[Pen], None], output: Output) -> None:
    """Write one picture of the viewer's size as a PNG."""
    surface = pygame.Surface(SIZE)
    draw(_cleared(surface))
    with output.open() as file:
        file.write(as_png(surface))


def write_gif(clips: Iterable[Clip], file: IO[bytes], size: tuple[int, int] = GIF_SIZE) -> float:
    """Write clips as a looping GIF, and return its length in seconds.

    Pillow's own writer holds every frame until the end, so only its encoder is used. Each frame
    stores only the pixels that changed, in a palette of its own.
    """
    previous = np.full(size[::-1], -1)
    count = 0
    for count, surface in enumerate(_frames(clips, size, GIF_RATE), 1):
        pixels = pygame.surfarray.array2d(surface).T
        frame = Image.frombytes("RGB", size, pygame.image.tobytes(surface, "RGB"))
        image = frame.quantize(UNCHANGED, Image.Quantize.FASTOCTREE)
        colours = (image.getpalette() or [])[: 3 * UNCHANGED]
        image = Image.fromarray(
            np.where(pixels == previous, np.uint8(UNCHANGED), np.asarray(image))
        )
        image.putpalette(colours + [0] * (768 - len(colours)))
        if count == 1:
            file.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
        options: dict[str, Any] = {"duration": 1000 / GIF_RATE, "transparency": UNCHANGED}
        pieces = GifImagePlugin.getdata(image, disposal=1, include_color_table=True, **options)
        file.writelines(pieces)
        pieces.clear()  # Pillow keeps this list alive until the garbage collector comes by
        previous = pixels
    file.write(b";")  # the trailer that ends a GIF
    return count / GIF_RATE


def _write_mp4(clips: Iterable[Clip], file: IO[bytes], size: tuple[int, int]) -> float:
    frames = (pygame.image.tobytes(one, "RGB") for one in _frames(clips, size, MP4_RATE))
    return encode(frames, size, MP4_RATE, file) / MP4_RATE


def _frames(clips: Iterable[Clip], size: tuple[int, int], rate: float) -> Iterator[pygame.Surface]:
    """Draw each frame of the clips in turn. All of them are drawn on the same surface."""
    surface = pygame.Surface(size, depth=32)
    count = 0
    start = 0.0
    for clip in clips:
        while (second := count / rate - start) < clip.seconds - 1e-9:
            clip.draw(_cleared(surface, clip.size), second)
            count += 1
            yield surface
        start += clip.seconds


def _cleared(surface: pygame.Surface, size: tuple[int, int] = SIZE) -> Pen:
    pen = Pen.fitting(surface, size)
    pen.clear()
    return pen
