"""The domain of picture generators, the search in it, and the baselines that it has to beat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.optimize import linear_sum_assignment

from neuroevo.meta.graphs import Domain, Graph, Pairs, Part
from neuroevo.meta.pictures import generators as g
from neuroevo.meta.pictures.generators import Generator, open_generator
from neuroevo.meta.pictures.sampling import sample, window_of
from neuroevo.meta.pictures.valuing import Critic, Verdict
from neuroevo.meta.recombining import Found, recombine
from neuroevo.runs.archive import PathLike
from neuroevo.search.loop import Callback
from neuroevo.settings import given
from neuroevo_envs.errors import InputError, require_number

# Values of good blends differ by hundredths, and a strange one is no use unless it is clean.
VALUE_WEIGHT = 30.0
STEPS, GENERATIONS = 2, 80  # only a chain's last step is varied, so a long one buries its mistakes
OVERLAP = 0.4  # the cosine between two parts' ink, from which they are comparable


@dataclass(frozen=True)
class Blend:
    generator: Generator
    found: Found
    inputs: dict[str, Generator]
    verdict: Verdict


class Pictures(Domain):
    def __init__(self, first: Generator, second: Generator, seed: int = 0) -> None:
        self.shape = first.shape
        self.critic = Critic(first, second, seed)
        self._footprints = WeakKeyDictionary[Part, np.ndarray]()

    def value(self, model: Graph) -> float:
        generator = Generator.from_graph(model, self.shape)
        return self.critic.judge(generator).value if generator else 0.0

    def mapping(self, first: Graph, second: Graph) -> Pairs:
        """Parts that cover the same place beside the body are comparable, and so are scenes."""
        ours, theirs = (
            np.array([self._footprint(part) for part in model.parts.values()])
            for model in (first, second)
        )
        overlaps = ours @ theirs.T
        names = (list(first.parts), list(second.parts))
        pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
        return [(names[0][a], names[1][b]) for a, b in pairs if overlaps[a, b] >= OVERLAP]

    def _footprint(self, part: Part) -> np.ndarray:
        """A unit vector: the part's mean ink on the canvas, or for a scene one more cell."""
        if part not in self._footprints:
            side = g.canvas_side(self.shape)
            ink = np.zeros((side, side), np.float32)
            if part.kind == g.FIGURE and g.is_sound(part):
                place, sprite = g.figure_of(part, self.shape)
                on_canvas, in_sprite = window_of(place + side // 2, sprite.shape[-1], side)
                ink[on_canvas] = sprite[:, g.INK].mean(axis=0)[in_sprite]
            cells = np.append(ink, part.kind == g.SCENE)
            self._footprints[part] = cells / (np.linalg.norm(cells) or 1)
        return self._footprints[part]


def blend(
    sources: Sequence[Generator | PathLike], *, callbacks: Sequence[Callback] = (), **options: Any
) -> Blend:
    """Search for a generator between two. `options` are any of `MetaSettings`."""
    if len(sources) != 2:
        raise InputError(f"Blending takes two picture models, not {len(sources)}.")
    first, second = map(open_generator, sources)
    names = [
        one.recipe if isinstance(one, Generator) else Path(one).resolve().stem for one in sources
    ]
    names[1] += " 2" * (names[0] == names[1])
    if first.shape != second.shape:
        raise InputError(
            f"{names[0]} draws {_in_words(first)}, and {names[1]} {_in_words(second)}. "
            "Learn both from pictures of one size and kind; a folder's shrink with --set size=N."
        )
    chosen: dict[str, Any] = {"value": VALUE_WEIGHT, "steps": STEPS} | given(options)
    chosen.setdefault("generations", None if "time" in chosen else GENERATIONS)
    require_number("seed", chosen.get("seed", 0), 0, 2**63 - 1)
    domain = Pictures(first, second, int(chosen.get("seed", 0)))
    found = recombine(domain, [first.to_graph(), second.to_graph()], callbacks=callbacks, **chosen)
    generator = Generator.from_graph(found.model, first.shape, found.recipe.describe(names))
    if generator is None:
        raise InputError(
            "The search found no model that draws. Give it more --generations or --value."
        )
    inputs = dict(zip(names, (first, second), strict=True))
    return Blend(generator, found, inputs, domain.critic.judge(generator))


def averaged(first: Generator, second: Generator) -> Generator:
    """A baseline: the mean of their weights, with each part matched to the nearest."""
    apart = np.linalg.norm(first.places[:, None] - second.places, axis=2)
    ours, theirs = linear_sum_assignment(apart)
    return replace(
        first,
        names=tuple(first.names[one] for one in ours),
        places=(first.places[ours] + second.places[theirs]) // 2,
        sprites=(first.sprites[ours] + second.sprites[theirs]) / 2,
        scenes=(first.scenes + second.scenes) / 2,
        joints=(),
    )


def cross_fade(first: Generator, second: Generator, count: int, seed: int) -> np.ndarray:
    """A baseline: the mean of their finished pictures."""
    return (sample(first, count, seed) + sample(second, count, seed ^ 1)) / 2


def _in_words(generator: Generator) -> str:
    rows, columns, channels = generator.shape
    return f"{columns} × {rows} px in {'grey' if channels == 1 else 'colour'}"
