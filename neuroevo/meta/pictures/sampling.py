"""Draws pictures from a generator, and writes them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from neuroevo.meta.pictures import generators as g
from neuroevo.meta.pictures.generators import Generator, open_generator
from neuroevo.runs.archive import PathLike, writing
from neuroevo.runs.outputs import check_free
from neuroevo_envs.errors import require_number

TEMPERATURE = 0.7  # of the factors' amounts; at the full 1 their tails leave ghosts
JITTER = 0.25  # of a scene, in the deviations of all
VISIBLE = 0.15


def sample(model: Generator | PathLike, count: int = 10, seed: int = 0) -> np.ndarray:
    """float32 (count, rows, columns, channels), from 0 to 1."""
    return np.array(list(pictures(open_generator(model), count, seed)))


def pictures(generator: Generator, count: int, seed: int) -> Iterator[np.ndarray]:
    require_number("count", count, 1, 10**6)
    require_number("seed", seed, 0, 2**63 - 1)
    rng = np.random.default_rng(seed)
    shape = generator.shape
    variants = assemble(generator)
    scenes = generator.scenes
    centre, low, high = extent_of(variants[:, g.INK].clip(0, 1).mean(axis=0))
    deviations = JITTER * (scenes - scenes.mean(axis=0)) / g.SCENES**0.5
    for _ in range(count):
        layers = figure(variants[rng.integers(g.VARIANTS)], rng.normal(size=g.FACTORS))
        scene = scenes[rng.integers(g.SCENES)] + rng.normal(size=g.SCENES) @ deviations
        # A blend may be larger than its parents, and has to stay within the picture.
        first = -2 * max(scene[g.OVERHANG], 0)
        last = np.array(shape[:2]) - 1 - first
        scale = min(max(scene[g.SCALE], 0.1), *((last - first) / np.maximum(high - low, 1)))
        place = scene[[g.ROW, g.COLUMN]].clip(first - scale * low, last - scale * high)
        layers = moved(layers, centre, place, scale, shape[:2])
        background, tint = np.split(scene[g.FIRST_COLOUR :], 2)
        shown = sharpened(layers[0], scene[g.SHARPNESS])[..., None]
        detail = layers[1:].transpose(1, 2, 0) * np.minimum(
            shown / (layers[0, ..., None] + 1e-3), 1
        )
        yield (background + shown * (tint - background) + detail).clip(0, 1).astype(np.float32)


def assemble(generator: Generator, maps: slice = slice(None)) -> np.ndarray:
    """(VARIANTS, maps, side, side): the parts on the canvas. Where their ink piles up, they share
    the pixel."""
    side = g.canvas_side(generator.shape)
    sprites = generator.sprites[:, :, maps]
    canvas = np.zeros((*sprites.shape[1:3], side, side), np.float32)
    for place, sprite in zip(generator.places, sprites, strict=True):
        on_canvas, in_sprite = window_of(place + side // 2, sprite.shape[-1], side)
        canvas[on_canvas] += sprite[in_sprite]
    return canvas / np.maximum(canvas[:, :1], 1)


def extent_of(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(its centre, and from there its upper left and lower right corner)"""
    centre = np.array(ndimage.center_of_mass(ink + 1e-9))
    inked = np.argwhere(ink >= min(VISIBLE, ink.max())) - centre
    return centre, inked.min(axis=0), inked.max(axis=0)


def figure(variant: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Its ink, and any detail."""
    factors = variant[g.FIRST_FACTOR : g.FIRST_DETAIL]
    ink = variant[g.INK] + TEMPERATURE * np.tensordot(amounts, factors, 1)
    return np.concatenate([ink[None].clip(0, 1), variant[g.FIRST_DETAIL :]])


def sharpened(ink: np.ndarray, sharpness: float) -> np.ndarray:
    return ((ink - 0.5) * max(sharpness, 1) + 0.5).clip(0, 1)


def moved(
    layers: np.ndarray, point: np.ndarray, target: np.ndarray, scale: float, size: tuple[int, ...]
) -> np.ndarray:
    """Enlarged by `scale`, with `point` at `target`. Each row and column mixes its two nearest."""
    rows, columns = (
        np.maximum(1 - abs((at + (np.arange(new) - to) / scale)[:, None] - np.arange(old)), 0)
        for at, to, new, old in zip(point, target, size, layers.shape[1:], strict=True)
    )
    return (rows @ layers @ columns.T).astype(np.float32)


def window_of(middle: np.ndarray, side: int, canvas: int) -> tuple[Any, Any]:
    """Indices of where a sprite lies on the canvas, and of the part of it that does."""
    corner = middle - side // 2
    starts = corner.clip(0, canvas)
    ends = (corner + side).clip(0, canvas)
    inner = (starts - corner).clip(0, side)
    return (..., *map(slice, starts, ends)), (..., *map(slice, inner, inner + ends - starts))


def as_image(picture: np.ndarray) -> Image.Image:
    pixels = (255 * picture).round().astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def write_pictures(
    drawn: Iterable[np.ndarray], folder: PathLike, force: bool = False
) -> list[Path]:
    check_free(Path(folder), "pictures", "*.png", force=force)
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for number, picture in enumerate(drawn, 1):
        paths.append(Path(folder, f"picture-{number:04}.png"))
        with writing(paths[-1], durable=False) as file:
            as_image(picture).save(file, "png")
    return paths
