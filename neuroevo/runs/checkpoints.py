"""Writes the whole of a search into a run folder, and reads it back for resuming."""

import logging
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neuroevo.runs import archive
from neuroevo.runs.agent import Agent
from neuroevo.runs.folder import Run
from neuroevo.search.progress import BestCandidate, Champion, Progress, Validation
from neuroevo.search.registry import ALGORITHMS
from neuroevo.search.strategy import Strategy, stored_array, stored_count
from neuroevo_envs.errors import InputError

log = logging.getLogger(__name__)


class Checkpoint(NamedTuple):
    """What a resumed run takes from a checkpoint, besides the strategy's state."""

    progress: Progress
    blueprint: Agent | None = None  # an agent of the run's kind, whose network does not matter
    validation: Mapping[str, Any] | None = None  # the validator's state
    objective: Mapping[str, Any] = {}  # the objective's state


def write_checkpoint(
    run: Run, progress: Progress, blueprint: Agent, states: Mapping[str, Any]
) -> None:
    """Saves the search after its latest generation.

    `states` has the states of the strategy, the validator and the objective. `blueprint` is an
    agent of the run's kind, in whose form the champion is stored.
    """
    stored = vars(progress) | {"validation": None}
    if champion := progress.champion:
        stored["champion"] = blueprint.with_champion(champion).to_tree()
        stored["validation"] = {
            name: getattr(champion.validation, name) for name in ("solves", "penalty", "returns")
        }
    for name in ("unvalidated", "rival"):
        if best := getattr(progress, name):
            agent = blueprint.with_champion(Champion.of(best, Validation(math.nan)))
            stored[name] = {"agent": agent.to_tree(), "training": best.training}
    file = run.checkpoints.file(progress.generation)
    archive.save(file, "checkpoint", {"progress": stored, **states})
    archive.remove(run.unsaved_mark)


def read_checkpoint(run: Run, generation: int, strategy: Strategy) -> Checkpoint:
    """Reads the checkpoint of a generation, and restores `strategy` from it."""
    series = run.past if run.past.file(generation).exists() else run.checkpoints
    file = series.file(generation)
    with archive.reading(file, "a checkpoint", ""):
        tree = archive.load(file, "checkpoint")
        progress, agent = _read_progress(tree["progress"])
        if progress.generation != generation:
            raise ValueError(f"it holds generation {progress.generation}")
        strategy.restore(tree["strategy"])
        return Checkpoint(
            progress,
            blueprint=agent.with_levels_of(run.task.spec),
            validation=dict(tree["validation"]),
            objective=dict(tree.get("objective", {})),
        )


def restore_latest(run: Run, strategy: Strategy) -> Checkpoint:
    """Reads the newest sound checkpoint, and restores `strategy` from it.

    A run that never wrote one starts from the beginning. One that has lost them is an `InputError`.
    """
    errors = []
    for generation in reversed(run.checkpoints.generations()):
        try:
            restored = read_checkpoint(run, generation, strategy)
        except InputError as error:
            errors.append(str(error).strip())
            continue
        for message in errors:
            log.warning("%s Going on from the checkpoint of generation %d.", message, generation)
        return restored
    if errors or (run.champion_file.exists() and not run.unsaved_mark.exists()):
        cause = errors[0] if errors else f"{run.checkpoints.folder} is empty."
        raise InputError(
            f"{cause} No sound checkpoint is left. Restore the run from a copy, or start a new "
            "one from its champion, with `train --init RUN`."
        )
    return Checkpoint(Progress())


def rewind(run: Run, checkpoint: Checkpoint) -> None:
    """Removes the rows, champions and checkpoints that were written after this checkpoint."""
    generation = checkpoint.progress.generation
    champion = checkpoint.progress.champion
    for table in run.tables:
        table.rows(generation)  # all are checked before any is changed
    for table in run.tables:
        table.rewind(generation)
    for series, last in (
        (run.best, champion.generation if champion else 0),
        (run.checkpoints, generation),
    ):
        series.folder.mkdir(exist_ok=True)  # archives and version control drop empty folders
        for later in series.generations():
            if later > last:
                archive.remove(series.file(later))
        for partial in series.folder.glob(".*.partial"):
            archive.remove(partial)
    if champion and checkpoint.blueprint and not _holds_result(run, generation):
        checkpoint.blueprint.with_champion(champion).save(run.champion_file)


def _holds_result(run: Run, generation: int) -> bool:
    """Whether the champion's file has an agent of this very generation.

    A run may end with a champion that no checkpoint knows of. That one stays until the next save.
    """
    try:
        return Agent.read(run.champion_file).generation == generation
    except InputError:
        return False


def _read_progress(stored: Mapping[str, Any]) -> tuple[Progress, Agent]:
    """The stored progress of a search, and one of the agents in it as a blueprint."""
    progress = Progress.from_counters(stored)
    agents = []
    progress.steps = stored_count(stored, "steps")
    if stored["solved_generation"] is not None:
        progress.solved_generation = stored_count(stored, "solved_generation", 1)
    if stored["champion"] is not None:
        agent = Agent.from_tree(stored["champion"])
        agents.append(agent)
        validation = Validation(
            agent.fitness,
            bool(stored["validation"]["solves"]),
            penalty=float(stored["validation"]["penalty"]),
            returns=stored_array(stored["validation"], "returns", np.float64),
            achievement=agent.achievement,
        )
        progress.champion = Champion(
            agent.network, agent.generation, agent.species, validation, agent.race_winner
        )
    if stored["unvalidated"] is not None:
        progress.unvalidated, agent = _read_candidate(stored["unvalidated"])
        agents.append(agent)
        progress.overdue = bool(stored["overdue"])
    scores = dict(stored.get("learner_scores", {}))
    progress.learner_scores = {name: float(scores[name]) for name in ALGORITHMS if name in scores}
    if stored.get("rival") is not None:
        progress.rival, _ = _read_candidate(stored["rival"])
    return progress, agents[0]


def _read_candidate(stored: Mapping[str, Any]) -> tuple[BestCandidate, Agent]:
    agent = Agent.from_tree(stored["agent"])
    training = None if stored["training"] is None else float(stored["training"])
    best = BestCandidate(
        agent.network, 0, agent.generation, agent.species, training, agent.race_winner
    )
    return best, agent
