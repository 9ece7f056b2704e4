"""Level styles as a domain of the meta search."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.meta.graphs import Domain, Graph
from neuroevo.meta.levels.sampling import Drawn, Sampler
from neuroevo.meta.levels.styles import Style, open_style
from neuroevo.meta.recombining import Found, recombine
from neuroevo.rollout.pools import count_cores
from neuroevo.runs.archive import PathLike
from neuroevo.search.loop import Observer
from neuroevo_envs.errors import InputError, require_number
from neuroevo_envs.platformer import solver
from neuroevo_envs.platformer.reader import build_level

SAMPLES, MAX_INPUTS = 32, 16
VALUE_WEIGHT = 4.0  # a strange style is no use if its levels cannot be played
CONTENT_RANGE = (0.6, 1.5)  # of the emptiest input's, and of the fullest one's
TELLING = 2.0  # a kind is an input's own if it has this many times as much of it as the others


@dataclass(frozen=True)
class Blend:
    style: Style
    found: Found
    inputs: dict[str, Style]
    domain: "Levels"


class Levels(Domain):
    """A style is worth the share of its levels that pass: they hold about as much as the inputs'
    do, show something of each, cannot be won by only running right, and can be finished."""

    def __init__(self, inputs: Sequence[Style], samples: int = SAMPLES, seed: int = 0) -> None:
        self.known = np.unique(np.concatenate([one.known for one in inputs]))
        self._seeds = np.random.default_rng([seed, 2]).integers(2**63, size=samples).tolist()
        drawn = [self.draw(one.graph) for one in inputs]
        amounts = [np.mean([_content(level) for level in levels]) for levels in drawn]
        self._least, self._most = CONTENT_RANGE[0] * min(amounts), CONTENT_RANGE[1] * max(amounts)
        counts = [
            Counter(shape.kind for level in levels for shape in level.shapes) for levels in drawn
        ]
        everything = sum(counts, Counter[str]())
        self._marks = [
            {
                kind
                for kind, count in own.items()
                if count
                >= max(samples * 0.9, TELLING * (everything[kind] - count) / (len(inputs) - 1))
            }
            for own in counts
        ]

    def draw(self, model: Graph) -> list[Drawn]:
        sampler = Sampler(Style(model, self.known))
        return [sampler.draw(seed) for seed in self._seeds]

    def value(self, model: Graph) -> float:
        levels = [build_level(one.text) for one in self.draw(model) if self.resembles_inputs(one)]
        with ThreadPoolExecutor(count_cores()) as threads:
            passes = threads.map(
                lambda one: not solver.falls_to_running(one) and solver.can_finish(one), levels
            )
            return sum(passes) / len(self._seeds)

    def resembles_inputs(self, level: Drawn) -> bool:
        kinds = {shape.kind for shape in level.shapes}
        shows_each = all(2 * len(marks & kinds) >= len(marks) for marks in self._marks)
        return shows_each and self._least <= _content(level) <= self._most


def _content(level: Drawn) -> int:
    return level.gaps + sum(shape.kind != "ground" for shape in level.shapes)


def blend(
    sources: Sequence[Style | PathLike],
    *,
    samples: int = SAMPLES,
    observers: Sequence[Observer] = (),
    **options: Any,
) -> Blend:
    """Search for a style between two or more. `options` are any of `MetaSettings`."""
    if not 2 <= len(sources) <= MAX_INPUTS:
        raise InputError(f"Blending takes from 2 to {MAX_INPUTS} styles, not {len(sources)}.")
    require_number("samples", samples, 1, 10_000)
    inputs: dict[str, Style] = {}
    for source in sources:
        name = "style" if isinstance(source, Style) else Path(source).resolve().stem
        inputs[f"{name} {len(inputs) + 1}" if name in inputs else name] = open_style(source)
    chosen = {"value": VALUE_WEIGHT} | {key: one for key, one in options.items() if one is not None}
    require_number("seed", chosen.get("seed", 0), 0, 2**63 - 1)
    domain = Levels(list(inputs.values()), samples, int(chosen.get("seed", 0)))
    found = recombine(domain, [one.graph for one in inputs.values()], observers=observers, **chosen)  # type: ignore[arg-type]
    return Blend(
        Style(found.model, domain.known, found.recipe.describe(list(inputs))), found, inputs, domain
    )
