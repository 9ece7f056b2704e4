"""Turns picture files, and pictures of another size, into a model's inputs."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from neuroevo.classify.data.dataset import Intake
from neuroevo.runs.archive import reading
from neuroevo_envs.errors import InputError

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
SUFFIXES = {suffix for suffix, kind in Image.registered_extensions().items() if kind in FORMATS}
LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R 601, as Pillow has it
QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with reading(path, "a picture", "Replace it, or move it away."), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # large photos are usual
        try:
            with Image.open(path, formats=FORMATS) as image:
                yield image
        except Image.DecompressionBombError as error:
            raise InputError(f"{path} is too large. {error} Shrink it.") from None


def upright_size(path: Path) -> tuple[int, int]:
    """(rows, columns)"""
    with _opened(path) as image:
        turned = image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
        return image.size if turned else image.size[::-1]


def read_layers(paths: Sequence[Path], rows: int, columns: int) -> np.ndarray:
    """uint8 (pictures, rows, columns, RGBA), upright, and stretched to that size."""
    layers = np.empty((len(paths), rows, columns, 4), np.uint8)
    for index, path in enumerate(paths):
        with _opened(path) as image:
            image.draft(None, (8 * max(rows, columns),) * 2)  # decodes a large JPEG much faster
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I"):  # Pillow would clip 16 bits to 8, not scale them
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            layers[index] = _stretched(upright, rows, columns)
    return layers


def _stretched(image: Image.Image, rows: int, columns: int) -> np.ndarray:
    return np.asarray(image.convert("RGBA").resize((columns, rows), Image.Resampling.BOX))


def flatten_layers(layers: np.ndarray, intake: Intake) -> np.ndarray:
    x = np.empty((len(layers), *intake.shape), np.float32)
    for index, picture in enumerate(layers):
        opacity = picture[..., 3:] / 255
        colour = picture[..., :3] * opacity + intake.background * (1 - opacity)
        x[index] = np.round(colour if intake.shape[2] == 3 else colour @ LUMA[:, None])
    x /= 255
    return x


def read_pictures(paths: Sequence[Path], intake: Intake) -> np.ndarray:
    if not intake.is_image:
        raise InputError(f"The model takes rows of a table, not pictures such as {paths[0]}.")
    return flatten_layers(read_layers(paths, *intake.shape[:2]), intake)


def conform(x: np.ndarray, intake: Intake) -> np.ndarray:
    """As if each picture had been saved as a file, and read."""
    layers = np.empty((len(x), *intake.shape[:2], 4), np.uint8)
    for index, picture in enumerate(x):
        layers[index] = _stretched(to_image(picture), *intake.shape[:2])
    return flatten_layers(layers, intake)


def to_image(picture: np.ndarray) -> Image.Image:
    pixels = np.round(picture.clip(0, 1) * 255).astype(np.uint8)
    return Image.fromarray(pixels if pixels.shape[2] > 1 else pixels[..., 0])


def usual_background(x: np.ndarray) -> int:
    """The grey of the pictures' corners, from 0 to 255."""
    return round(255 * float(np.median(x[:1000, [0, -1]][:, :, [0, -1]])))
