"""What a generator is worth as a blend of two others.

A classifier's confidence is easily fooled, so none is asked. Samples are compared directly with the
parents' own, pixel by pixel and patch by patch, where anything that neither parent draws costs.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from neuroevo.meta.pictures import generators as g
from neuroevo.meta.pictures.generators import Generator
from neuroevo.meta.pictures.sampling import assemble, figure, sharpened

USUAL = 0.2  # the mean ink from which a pixel belongs to a parent's figure
TELLING = 0.35  # of a parent's largest hallmark; smaller ones are optional
STRICTNESS = 4  # a stray lump costs little overlap, and has to cost much value
PATCH, PATCH_GRID = 5, 36  # patches are so many cells wide, of a canvas shrunk to about so many
KNOWN_PATCHES, STRANGEST = 1500, 0.1  # the share of a sample's patches that is judged
PATCH_TOLERANCE = 0.25  # root mean square ink, beyond what the parents' own samples need


class Verdict(NamedTuple):
    """Each from 0 to 1."""

    first: float  # it shows what sets the first parent apart
    second: float
    whole: float  # elsewhere it is one of the parents, not a mixture
    familiar: float  # every patch of it occurs in a parent
    connected: float
    varied: float

    @property
    def value(self) -> float:
        return float(np.prod(self))


class Critic:
    def __init__(self, first: Generator, second: Generator, seed: int) -> None:
        rng = np.random.default_rng([seed, 2])
        self._amounts = rng.normal(size=(g.VARIANTS, g.FACTORS))
        self._parents = self.inks(first), self.inks(second)
        means = [one.mean(axis=0) for one in self._parents]
        self.hallmarks = _hallmarks(*means), _hallmarks(*means[::-1])
        known = np.concatenate([_patches(one) for one in self._parents])
        self._known = known[rng.permutation(len(known))[:KNOWN_PATCHES]]
        self._usual_strangeness = max(map(self._strangeness, self._parents))
        self._usual_unity = min(map(_unity, self._parents))
        self._usual_spread = np.minimum(*map(_spread, (first, second), self._parents))

    def inks(self, generator: Generator) -> np.ndarray:
        """A sample of each variant, before it is coloured and placed."""
        variants = assemble(generator, slice(g.FIRST_DETAIL))
        inks = [figure(*one)[0] for one in zip(variants, self._amounts, strict=True)]
        return sharpened(np.array(inks, np.float32), generator.scenes[:, g.SHARPNESS].mean())

    def judge(self, generator: Generator) -> Verdict:
        inks = self.inks(generator)
        own = self.hallmarks
        others = self.hallmarks[::-1]
        shown = [_likeness(inks, *one) for one in zip(self._parents, own, strict=True)]
        whole = max(
            _likeness(inks, parent, ~zone)
            for parent, zone in zip(self._parents, others, strict=True)
        )
        excess = max(self._strangeness(inks) - self._usual_strangeness, 0)
        spread = (_spread(generator, inks) + 1e-6) / (self._usual_spread + 1e-6)
        return Verdict(
            shown[0],
            shown[1],
            whole**STRICTNESS,
            float(np.exp(-((excess / PATCH_TOLERANCE) ** 2))),
            min(_unity(inks) / self._usual_unity, 1),
            float(np.minimum(spread / 0.8, 1).prod()),
        )

    def _strangeness(self, inks: np.ndarray) -> float:
        """How far the strangest patches are from the nearest known one."""
        if not len(patches := _patches(inks)) or not len(self._known):
            return 1.0
        nearest = ((self._known**2).sum(axis=1) - 2 * patches @ self._known.T).min(axis=1)
        errors = np.sqrt(np.maximum(nearest + (patches**2).sum(axis=1), 0)) / PATCH
        return float(np.sort(errors)[-1 - int(STRANGEST * len(errors)) :].mean())


def _hallmarks(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Where one parent has ink and the other has none: the largest such regions, with their rim."""
    lead = np.where((own > USUAL) & (other < USUAL), own - other, 0)
    if not lead.any():  # their outlines are alike, so all of the figure counts
        return own >= min(USUAL, own.max())
    regions, count = ndimage.label(lead)
    sizes = np.array(ndimage.sum_labels(lead, regions, 1 + np.arange(count)))
    telling = np.isin(regions, 1 + np.flatnonzero(sizes >= TELLING * sizes.max()))
    return ndimage.binary_dilation(telling, iterations=1 + len(own) // 24) & (other < USUAL)


def _likeness(inks: np.ndarray, parent: np.ndarray, zone: np.ndarray) -> float:
    """Within the zone, each sample's overlap (Dice) with the parent's sample that is most like
    it."""
    mine = inks[:, zone]
    theirs = parent[:, zone]
    sizes = (mine**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1)
    return float(min((2 * mine @ theirs.T / (sizes + 1e-9)).max(axis=1).mean(), 1))


def _patches(inks: np.ndarray) -> np.ndarray:
    """Those that are not blank."""
    step = max(1, inks.shape[1] // PATCH_GRID)
    small = ndimage.uniform_filter(inks, (1, step, step))[:, ::step, ::step]
    windows = sliding_window_view(small, (PATCH, PATCH), (1, 2))[:, ::2, ::2].reshape(-1, PATCH**2)
    return windows[windows.max(axis=1) > USUAL]


def _unity(inks: np.ndarray) -> float:
    """The share of the ink that is in a sample's largest piece."""
    pieces = (np.bincount(ndimage.label(one > USUAL)[0].ravel(), minlength=2)[1:] for one in inks)
    return float(np.mean([(sizes.max() + 1e-3) / (sizes.sum() + 1) for sizes in pieces]))


def _spread(generator: Generator, inks: np.ndarray) -> np.ndarray:
    """How much shapes vary, how much scenes do, and how far figures stand out."""
    background, tint = np.split(generator.scenes[:, g.FIRST_COLOUR :].clip(0, 1), 2, axis=1)
    scenes = generator.scenes[:, g.SCALE].std() + tint.std(axis=0).mean()
    return np.array(
        [inks.std(axis=0).sum(), scenes, np.linalg.norm(tint - background, axis=1).mean()]
    )
