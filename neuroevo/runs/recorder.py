"""Keeps a run folder up to date while a search goes on, and reads it back for resuming."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from neuroevo.runs import archive
from neuroevo.runs.agent import Agent
from neuroevo.runs.folder import Run
from neuroevo.runs.history import details_row, history_row
from neuroevo.search.loop import Champion, Generation, Progress
from neuroevo.search.pacing import Pacing
from neuroevo.search.strategy import Strategy, stored_count
from neuroevo_envs.errors import InputError

log = logging.getLogger(__name__)

KEPT_CHECKPOINTS = 3
KEPT_CHAMPIONS = 64


class Recorder:
    """An observer. The checkpoint is written after all that it vouches for, so whatever a kill
    leaves beyond it can be cut off and made again."""

    def __init__(
        self, run: Run, strategy: Strategy, progress: Progress, blueprint: Agent, every: float
    ) -> None:
        """`blueprint` is an agent of the run's kind, with any network."""
        self._run, self._strategy, self._progress = run, strategy, progress
        self._blueprint, self._pacing = blueprint, Pacing(every)
        self._saved_generation = progress.generation
        self._new_champions: dict[int, Champion] = {}

    def __call__(self, generation: Generation) -> None:
        self._run.history.waiting.append(history_row(generation))
        self._run.details.waiting.append(details_row(generation))
        champion = self._progress.champion
        if champion and champion.generation == self._progress.generation:
            self._new_champions[champion.generation] = champion
        if self._pacing.is_due:
            self.save()

    def save(self) -> None:
        if self._progress.generation > self._saved_generation:
            self._saved_generation = self._progress.generation  # a full disk is reported only once
            with self._pacing.timed():
                self._write()

    def _write(self) -> None:
        run, progress = self._run, self._progress
        assert progress.champion
        run.history.flush()
        run.details.flush()
        self._save_champions()
        champion = self._blueprint.crowned(progress.champion)
        tree = {
            "progress": vars(progress)
            | {"champion": champion.to_tree(), "solved": progress.solved},
            "strategy": self._strategy.state(),
        }
        archive.save(run.checkpoints.file(progress.generation), "checkpoint", tree)
        champion.save(run.champion_file)
        for old in run.checkpoints.generations()[:-KEPT_CHECKPOINTS]:
            run.checkpoints.file(old).unlink()

    def _save_champions(self) -> None:
        best, stored = self._run.best, self._run.best.generations()
        kept = thin([*stored, *self._new_champions], KEPT_CHAMPIONS)
        for generation, champion in self._new_champions.items():
            if generation in kept:
                self._blueprint.crowned(champion).save(best.file(generation), durable=False)
        for generation in set(stored) - set(kept):
            best.file(generation).unlink()
        self._new_champions = {}


def thin(generations: list[int], count: int) -> list[int]:
    """Drop those that are closest to their neighbours. Early ones are kept more densely, since most
    learning happens then. The first and the last always stay."""
    kept = list(generations)
    while len(kept) > count:
        spaced = np.sqrt(kept)
        del kept[1 + int((spaced[2:] - spaced[:-2]).argmin())]
    return kept


def read_checkpoint(run: Run, generation: int, strategy: Strategy) -> tuple[Progress, Agent]:
    """Restores `strategy`, and returns the progress and the champion as they were then."""
    file = run.checkpoints.file(generation)
    with archive.reading(file, "a checkpoint", ""):
        tree = archive.load(file, "checkpoint")
        agent = replace(Agent.from_tree(tree["progress"]["champion"]), spec=run.task[0])
        progress = _progress(tree["progress"], agent)
        if progress.generation != generation:
            raise ValueError(f"it holds generation {progress.generation}")
        strategy.restore(tree["strategy"])
        return progress, agent


def restore_latest(run: Run, strategy: Strategy) -> tuple[Progress, Agent | None]:
    """From the newest sound checkpoint, or from the start if none was ever written."""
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
    if errors or run.champion_file.exists():
        cause = errors[0] if errors else f"{run.checkpoints.folder} is empty."
        raise InputError(f"{cause} No sound checkpoint is left. Restore the run from a copy.")
    return Progress(), None


def rewind(run: Run, generation: int, champion: Agent | None) -> None:
    """Remove what was written after the checkpoint of `generation`."""
    for table in (run.history, run.details):
        table.rows(generation)  # both are checked before either is changed
    for table in (run.history, run.details):
        table.rewind(generation)
    for series in (run.best, run.checkpoints):
        series.folder.mkdir(exist_ok=True)  # archives and version control drop empty folders
        for later in series.generations():
            if later > generation:
                series.file(later).unlink()
        for partial in series.folder.glob(".*.partial"):
            partial.unlink()
    if champion:
        champion.save(run.champion_file)


def _progress(stored: Mapping[str, Any], agent: Agent) -> Progress:
    champion = Champion(
        agent.network, agent.fitness, agent.generation, agent.species, bool(stored["solved"])
    )
    counts = {name: stored_count(stored, name) for name in ("generation", "evaluations", "frames")}
    return Progress(**counts, seconds=float(stored["seconds"]), champion=champion)
