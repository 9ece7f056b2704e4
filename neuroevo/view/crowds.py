"""Finds a whole generation of a run, to be shown at once."""

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.environment import Environment
from neuroevo.runs.checkpoints import read_checkpoint
from neuroevo.runs.folder import Run
from neuroevo.search.algorithms import ALGORITHMS
from neuroevo.search.plug_in import LastPlayed
from neuroevo.search.strategy import species_of
from neuroevo.tasks import Algorithm, brief_for
from neuroevo_envs.errors import InputError

MOST_GHOSTS = 300


def checkpointed_crowd(
    run: Run, environment: Environment, near: int | None = None
) -> tuple[int, Networks, np.ndarray]:
    """(generation, a sample of its networks, their species) from the newest checkpoint, or the one
    nearest to `near`."""
    kept = run.checkpoints.generations()
    if not kept:
        raise InputError(f"{run.path} has no checkpoint. `neuroevo resume {run.path}` makes one.")
    generation = kept[-1] if near is None else min(kept, key=lambda one: abs(one - near))
    brief, settings = brief_for(environment), run.read_settings()
    is_ours = settings.algorithm in ALGORITHMS  # ours hold the next generation to be played
    strategy = (Algorithm(settings.algorithm).make if is_ours else LastPlayed)(brief, settings)
    read_checkpoint(run, generation, strategy)
    networks, species = strategy.ask(), species_of(strategy)
    shown = np.arange(0, networks.size, -(-networks.size // MOST_GHOSTS))
    return (
        generation + is_ours,
        networks.select(shown),
        species[shown] if len(species) else 0 * shown,
    )
