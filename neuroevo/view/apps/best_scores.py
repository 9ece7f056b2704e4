"""Keeps a person's best scores in their data folder."""

import hashlib
import json
import logging
import re
from contextlib import suppress
from pathlib import Path, PurePath

import platformdirs

from neuroevo.runs.archive import writing
from neuroevo.spec import EnvSpec

log = logging.getLogger(__name__)


class BestScores:
    """A person's best scores: a file for each level, or for each game and its options."""

    def __init__(self, spec: EnvSpec) -> None:
        self._folder = platformdirs.user_data_path("neuroevo") / "best-scores"
        self._spec = spec

    def read(self, seed: int) -> float | None:
        """Return the best score on the level that `seed` plays, or None if there is none yet."""
        with suppress(OSError, ValueError):
            return float(self._file(seed).read_text())
        return None

    def write(self, seed: int, score: float) -> None:
        """Store a new best score. If that fails, it warns, and play goes on."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with writing(self._file(seed)) as file:
                file.write(repr(score).encode())
        except OSError as error:
            log.warning("The best score could not be saved: %s", error)

    def _file(self, seed: int) -> Path:
        """Return the score's file. It is named by the tiles, so an edited level starts anew."""
        levels = self._spec.levels
        tiles = levels[seed % len(levels)][1].split() if levels else []
        args = {key: value for key, value in self._spec.args.items() if key != "view"}
        digest = hashlib.sha256(json.dumps([tiles, args], sort_keys=True).encode()).hexdigest()
        name = re.sub(r"[^\w-]+", "-", PurePath(self._spec.name).name)[:80]
        return self._folder / f"{name}-{digest[:16]}.txt"
