"""Records the viewer as a GIF or an MP4, a frame at a time, with no display."""

import logging
import shutil
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pygame
from PIL import GifImagePlugin, Image

from neuroevo.runs.archive import PathLike
from neuroevo.runs.outputs import Output
from neuroevo.view.viewer import LINGER_SECONDS, STAGE, Viewer
from neuroevo_envs.errors import require_extra, require_number

log = logging.getLogger(__name__)

GIF_RATE, MP4_RATE = 17, 30  # frames a second, roughly
GIF_ZOOM = 0.75
PALETTE_SAMPLES = 5
UNCHANGED = 255  # the palette entry that lets the last frame show through


def record(viewer: Viewer, path: PathLike, seconds: float = 60.0, force: bool = False) -> None:
    """The episode, or its first `seconds`."""
    path = Path(path)
    require_number("seconds", seconds, 0.1, 10**6)
    output = Output(path, "watch", ".gif", ".mp4", force=force)
    if viewer.replay.length > seconds * viewer.ticks_per_second:
        log.warning("Recording the first %g s of the episode. --seconds allows more.", seconds)
    with output.open() as file:
        (write_gif if path.suffix.lower() == ".gif" else _write_mp4)(viewer, file, seconds)


def write_gif(viewer: Viewer, file: IO[bytes], seconds: float, zoom: float = GIF_ZOOM) -> None:
    """Pillow's own writer holds every frame until the end, so only its encoder is used."""
    ticks = _ticks(viewer, seconds, GIF_RATE)
    samples = [_frame(viewer, tick, zoom) for tick in ticks[:: len(ticks) // PALETTE_SAMPLES + 1]]
    samples.append(_frame(viewer, ticks[-1], zoom))
    palette = Image.fromarray(np.vstack(samples)).quantize(UNCHANGED, Image.Quantize.FASTOCTREE)
    colours = (palette.getpalette() or [])[: 3 * UNCHANGED]
    previous = None
    for tick, end in zip(
        ticks, [*ticks[1:], ticks[-1] + LINGER_SECONDS * viewer.ticks_per_second], strict=True
    ):
        frame = Image.fromarray(_frame(viewer, tick, zoom))
        indices = np.asarray(frame.quantize(palette=palette, dither=Image.Dither.NONE))
        image = Image.fromarray(np.where(indices == previous, np.uint8(UNCHANGED), indices))
        image.putpalette(colours + [0] * (768 - len(colours)))
        if previous is None:
            file.writelines(GifImagePlugin.getheader(image, info={"loop": 0})[0])
        # A GIF counts in hundredths of a second. Rounding both ends keeps the pace true.
        start_at, end_at = (round(100 * one / viewer.ticks_per_second) for one in (tick, end))
        options: dict[str, Any] = {
            "duration": 10 * max(end_at - start_at, 2),
            "transparency": UNCHANGED,
            "disposal": 1,
        }
        pieces = GifImagePlugin.getdata(image, **options)
        file.writelines(pieces)
        pieces.clear()  # Pillow keeps this list alive until the garbage collector comes by
        previous = indices
    file.write(b";")


def _write_mp4(viewer: Viewer, file: IO[bytes], seconds: float) -> None:
    require_extra("imageio_ffmpeg", "video", "MP4")
    import imageio_ffmpeg

    ticks = _ticks(viewer, seconds, MP4_RATE)
    rate = viewer.ticks_per_second / _stride(viewer, MP4_RATE)
    with tempfile.TemporaryDirectory() as folder:
        movie = Path(folder) / "movie.mp4"
        encoder = imageio_ffmpeg.write_frames(str(movie), STAGE.size, fps=rate, macro_block_size=2)
        encoder.send(None)
        for tick in ticks + ticks[-1:] * int(LINGER_SECONDS * rate):
            encoder.send(_frame(viewer, tick, 1).tobytes())
        encoder.close()
        with movie.open("rb") as made:
            shutil.copyfileobj(made, file)


def _stride(viewer: Viewer, rate: int) -> int:
    return max(1, round(viewer.ticks_per_second / rate))


def _ticks(viewer: Viewer, seconds: float, rate: int) -> list[int]:
    last = min(viewer.replay.length, int(seconds * viewer.ticks_per_second))
    return [*range(0, last, _stride(viewer, rate)), last]


def _frame(viewer: Viewer, tick: int, zoom: float) -> np.ndarray:
    viewer.seek(tick)
    viewer.draw()
    picture = pygame.transform.smoothscale_by(viewer.canvas.subsurface(STAGE), zoom)
    return pygame.surfarray.array3d(picture).swapaxes(0, 1)
