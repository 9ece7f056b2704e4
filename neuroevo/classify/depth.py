"""A forest that labels every pixel of a depth image, as Kinect's body tracking does."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from neuroevo.classify.methods.forest import Grove, question_ranges
from neuroevo.classify.networks.trees import NODE, OUTSIDE, SPOT, Trees
from neuroevo.runtime.threads import count_cores
from neuroevo_envs.errors import InputError, require_number

BACKGROUND = -1
SMALLEST_NODE = 8
NEAREST = 1e-3  # of the typical depth


@dataclass(kw_only=True)
class DepthForest:
    """Depth images are (images, rows, columns), in any one unit, with 0 where there is nothing.
    Offsets are divided by a pixel's depth, so a body gives the same answers near and far."""

    trees: int = 6
    depth: int = 20
    questions: int = 100  # tried at each node
    reach: int = 30  # px, at the typical depth
    pixels_per_image: int = 300  # that each tree learns from
    seed: int = 0
    workers: int | None = None

    def fit(self, depths: ArrayLike, parts: ArrayLike) -> "DepthForest":
        """`parts` numbers each pixel's part from 0, wherever it has a depth."""
        for name in ("trees", "depth", "questions", "reach", "pixels_per_image"):
            require_number(name, getattr(self, name), 1, 100_000)
        depths = _checked(depths)
        parts = np.asarray(parts)
        if parts.shape != depths.shape or parts.dtype.kind not in "iu" or not depths.any():
            raise InputError(
                "parts must be whole numbers, one for each pixel of a scene that is not empty."
            )
        labels = parts[depths > 0].astype(np.int64)
        if labels.min() < 0:
            raise InputError("Every pixel that has a depth needs a part, numbered from 0.")
        self.typical_depth_ = float(np.median(depths[depths > 0]))
        classes = int(labels.max()) + 1
        images, spots = self._scene(depths)
        ranges = question_ranges(
            (-self.reach, self.reach), (-self.reach, self.reach), 1, lone=False
        )
        # Small parts are drawn as often as large ones, or a hand would never be the likeliest.
        chances = 1 / np.bincount(labels)[labels]

        def grow(number: int) -> np.ndarray:
            rng = np.random.default_rng([self.seed, number])
            count = self.pixels_per_image * len(images)
            chosen = np.sort(rng.choice(len(labels), count, p=chances / chances.sum()))
            limits = self.depth, self.questions, SMALLEST_NODE
            return Grove(images, spots[chosen], labels[chosen], classes, ranges, *limits).grow(
                int(rng.integers(2**63))
            )

        with ThreadPoolExecutor(self.workers or count_cores()) as threads:
            grown = list(threads.map(grow, range(self.trees)))
        self.trees_ = Trees(np.zeros(0, NODE), np.zeros(0, np.int64), classes).plus(grown)
        return self

    def predict(self, depths: ArrayLike) -> np.ndarray:
        """Each pixel's part, and −1 where there is nothing."""
        depths = _checked(depths)
        parts = np.full(depths.shape, BACKGROUND)
        parts[depths > 0] = self.trees_.votes(*self._scene(depths)).argmax(axis=1)
        return parts

    def _scene(self, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        relative = depths / np.float32(self.typical_depth_)
        body = depths > 0
        spots = np.zeros(body.sum(), SPOT)
        spots["image"], spots["row"], spots["column"] = np.nonzero(body)
        spots["scale"] = 1 / np.maximum(relative[body], NEAREST)
        return np.where(body, relative, OUTSIDE)[..., None], spots


def _checked(depths: ArrayLike) -> np.ndarray:
    depths = np.ascontiguousarray(depths, np.float32)
    if depths.ndim != 3 or not (np.isfinite(depths) & (depths >= 0)).all():
        raise InputError("depths must be (images, rows, columns), with 0 where there is nothing.")
    return depths
