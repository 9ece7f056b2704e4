"""Keeps a run folder up to date while a search goes on."""

import math
from collections.abc import Callable
from typing import Any

from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import remove
from neuroevo.runs.checkpoints import write_checkpoint
from neuroevo.runs.folder import Run
from neuroevo.runs.history import details_row, history_row, validation_cells
from neuroevo.runs.past import retire_checkpoints, thin
from neuroevo.search.progress import BestCandidate, Champion, Generation, Progress, Validation

KEPT_CHAMPIONS = 64  # the most in `best/`
KEPT_CHAMPION_BYTES = 20 * 1000**2


class Recorder:
    """Writes a search's tables, champions and checkpoints into its run folder.

    A checkpoint is written after the rows and the kept champions that lead up to it. So whatever a
    kill leaves beyond the last checkpoint can be cut off and made again.

    Args:
        run: the folder.
        progress: the search's own `Progress`, which is read at each save.
        states: gives the states of the strategy, the validator and the objective.
        blueprint: an agent of the run's kind, with any network.
    """

    def __init__(
        self,
        run: Run,
        progress: Progress,
        states: Callable[[], dict[str, Any]],
        blueprint: Agent,
    ) -> None:
        self._run = run
        self._progress = progress
        self._states = states
        self._blueprint = blueprint
        self._new_champions: dict[int, Champion] = {}
        self._written: Champion | None = None

    def record(self, generation: Generation) -> None:
        """Notes a generation's rows and any new champion, in memory until the next `write`."""
        self._run.history.waiting.append(history_row(generation))
        self._run.details.waiting.append(details_row(generation))
        if generation.standing:
            self._run.race.waiting.append((generation.number, *generation.standing))
        self._note_champion(self._progress)

    def amend(self, validation: Validation) -> None:
        """Adds a validation that came late to the last saved generation's row."""
        self._run.details.amend_last_row(validation_cells(self._progress.champion, validation))
        self._note_champion(self._progress)

    def save_result(self, final: Progress) -> None:
        """Saves the champion with which the run ends, even if no checkpoint has it."""
        if final.champion and final.champion is not self._written:
            self._new_champions[final.champion.generation] = final.champion
            self._save_kept_champions()
            self._save_champion(final.champion)

    def _note_champion(self, progress: Progress) -> None:
        if progress.champion and progress.champion.generation == progress.generation:
            self._new_champions[progress.generation] = progress.champion

    def write(self) -> None:
        """Saves all that has been noted, and a checkpoint."""
        run = self._run
        progress = self._progress
        for table in run.tables:
            table.flush()
        self._save_kept_champions()
        write_checkpoint(run, progress, self._blueprint, self._states())
        if progress.champion:
            self._save_champion(progress.champion)
        elif progress.unvalidated:  # better than no agent at all
            self.save_unvalidated(progress.unvalidated)
        retire_checkpoints(run)

    def save_unvalidated(self, best: BestCandidate) -> None:
        """Saves a candidate as the run's agent, for want of a champion."""
        self._save_champion(Champion.of(best, Validation(math.nan)))

    def _save_champion(self, champion: Champion) -> None:
        self._blueprint.with_champion(champion).save(self._run.champion_file)
        self._written = champion

    def _save_kept_champions(self) -> None:
        """Adds the new champions to `best/`, and thins that out to its limits."""
        best = self._run.best
        stored = best.generations()
        size = best.file(stored[-1]).stat().st_size if stored else 0
        count = min(max(KEPT_CHAMPION_BYTES // (size + 1), 3), KEPT_CHAMPIONS)
        kept = thin(sorted({*stored, *self._new_champions}), count)
        for generation, champion in self._new_champions.items():
            if generation in kept:
                self._blueprint.with_champion(champion).save(best.file(generation), durable=False)
        for generation in set(stored) - set(kept):
            remove(best.file(generation))
        self._new_champions = {}
