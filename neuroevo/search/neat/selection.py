"""Decides which species live on, how many children each has, and who their parents are."""

from typing import NamedTuple

import numpy as np

from neuroevo.search.neat.breeding import NO_FATHER, UNCHANGED
from neuroevo.search.neat.settings import NeatSettings
from neuroevo.search.neat.species import Speciation
from neuroevo.search.strategy import ranks


class Matings(NamedTuple):
    kept: np.ndarray  # the rows of the species that live on, best first
    champions: np.ndarray  # the best member of each
    mothers: np.ndarray  # for each child
    fathers: np.ndarray
    homes: np.ndarray  # for each child, its mother's species as an index into `kept`


def plan_matings(
    fitness: np.ndarray,
    lengths: np.ndarray,
    speciation: Speciation,
    children: int,
    settings: NeatSettings,
    rng: np.random.Generator,
) -> Matings:
    """Also notes in `speciation` which species have gained."""
    rows, table = speciation.rows, speciation.table
    order = np.lexsort((lengths, -fitness))  # of equals the smaller wins, which holds back bloat
    standing = np.empty_like(order)
    standing[order] = np.arange(len(order))
    grouped = order[np.argsort(rows[order], kind="stable")]
    sizes = np.bincount(rows)
    firsts = sizes.cumsum() - sizes
    champions = grouped[firsts]

    table["stale"] = np.where(fitness[champions] > table["best"], 0, table["stale"] + 1)
    table["best"] = np.maximum(table["best"], fitness[champions])
    ranked = np.argsort(standing[champions])
    lives = table["stale"][ranked] < settings.stale_generations
    lives[len(ranked) - int(settings.species_cull * len(ranked) + rng.random()) :] = False
    lives[0] = True
    kept = ranked[lives][:children]

    # Sharing: a species earns its members' mean, so growing large gains it nothing. Squaring the
    # ranks favours the top.
    shared = np.bincount(rows, ranks(fitness) ** 2)[kept] / sizes[kept]
    bounds = np.round(shared.cumsum() / shared.sum() * (children - len(kept))).astype(np.int64)
    homes = bounds.searchsorted(np.arange(children - len(kept)), "right")

    breeders = np.ceil(sizes * settings.survival)
    draws = rng.random((5, len(homes)))
    mate_homes = np.where(draws[0] < settings.interspecies, draws[1] * len(kept), homes)
    pair_rows = kept[np.array([homes, mate_homes], np.int64)]
    mothers, fathers = grouped[firsts[pair_rows] + (draws[2:4] * breeders[pair_rows]).astype(int)]
    crossed = draws[4] < settings.crossover
    swap = crossed & (standing[fathers] < standing[mothers])
    mothers, fathers = np.where(swap, fathers, mothers), np.where(swap, mothers, fathers)
    return Matings(
        kept=kept,
        champions=champions[kept],
        mothers=np.concatenate([champions[kept], mothers]),
        fathers=np.concatenate(
            [np.full(len(kept), UNCHANGED), np.where(crossed, fathers, NO_FATHER)]
        ),
        homes=np.concatenate([np.arange(len(kept)), homes]),
    )
