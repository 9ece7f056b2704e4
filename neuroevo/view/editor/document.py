"""A level that is being edited, with its undo history.

Every change is written at once to a draft beside the file, so that no crash or closed window loses
it. The next edit of that file goes on from the draft, unless the file has changed since.
"""

from pathlib import Path

import numpy as np

from neuroevo.runs.outputs import check_folder
from neuroevo.view.editor.level_files import LevelFiles
from neuroevo_envs.errors import InputError, read_text
from neuroevo_envs.platformer import legend
from neuroevo_envs.platformer.library import MAX_FILE_BYTES, built_in_names, load_levels
from neuroevo_envs.platformer.reader import MAX_COLUMNS, MIN_COLUMNS, parse_grid

EMPTY = ord("-")
NEW_ROWS, NEW_COLUMNS, GROUND_ROWS = 15, 39, 2
UNDO_BYTES = 64 * 1024**2


class Draft:
    def __init__(self, path: Path, copy_of: str | None = None) -> None:
        self.path = path
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"Cannot edit {path}: give a file in a folder that exists.")
        if path.exists() and copy_of:
            raise InputError(f"{path} already exists. --from is for a new file.")
        if not path.exists() and str(path).lower() in built_in_names():
            raise InputError(f"{path} is built in. Edit a copy: levels edit my.txt --from {path}")
        check_folder(path.parent)
        self._files = LevelFiles(path)
        self.file = self._files.draft
        self.saved = _read(path) if self._files.has_level else None
        self.grid = _starting_point(copy_of) if self.saved is None else self.saved.copy()
        self._states = [self.grid.copy()]
        self._at = 0
        self.notice = self._take_up_draft(copy_of) if self.file.exists() else ""

    @property
    def text(self) -> str:
        return text_of(self.grid)

    @property
    def has_changes(self) -> bool:
        """Whether there is work that the file does not have."""
        return not np.array_equal(self.grid, self._states[0] if self.saved is None else self.saved)

    def paint(self, row: int, column: int, character: str) -> None:
        """There is one start and one goal, so these move."""
        if 0 <= row < self.grid.shape[0] and 0 <= column < self.grid.shape[1]:
            if character in (legend.START, legend.GOAL):
                self.grid[self.grid == ord(character)] = EMPTY
            self.grid[row, column] = ord(character)

    def resize(self, change: int) -> None:
        """Columns come and go at the right end, and a goal near it moves along."""
        rows, old = self.grid.shape
        new = min(max(old + change, MIN_COLUMNS), MAX_COLUMNS)
        goals = np.argwhere(self.grid == ord(legend.GOAL))
        self.grid = np.hstack([self.grid, _flat(rows, max(new - old, 0))])[:, :new].copy()
        if len(goals) and goals[0, 1] >= min(old, new) - MIN_COLUMNS:
            self.paint(goals[-1, 0], min(goals[0, 1] + max(new - old, 0), new - 2), legend.GOAL)
        self.commit()

    def commit(self) -> None:
        """Makes all since the last commit one step of undo."""
        if not np.array_equal(self.grid, self._states[self._at]):
            self._states[self._at + 1 :] = [self.grid.copy()]
            del self._states[1 : -max(UNDO_BYTES // self.grid.size, 1)]
            self._at = len(self._states) - 1
            self._keep()

    def step(self, direction: int) -> None:
        """Undo with −1, and redo with 1."""
        self.commit()
        self._at = min(max(self._at + direction, 0), len(self._states) - 1)
        self.grid = self._states[self._at].copy()
        self._keep()

    def save(self) -> Path | None:
        """Writes the level. If something else has changed the file, that version is kept, and
        its name is returned."""
        self.commit()
        backup = self._files.write_level(self.text)
        self.saved = self.grid.copy()
        self._keep()
        return backup

    def _take_up_draft(self, copy_of: str | None) -> str:
        """Goes on from the draft of an earlier edit, unless something newer outranks it. Returns
        what the user is to be told."""
        if copy_of:
            return f"An earlier draft is kept as {self._files.set_draft_aside()}."
        drafted = _read(self.file)
        if np.array_equal(drafted, self.grid):
            self._keep()
            return ""
        if not self._files.adopt_draft():
            backup = self._files.set_draft_aside()
            return f"{self.path} has changed since its last draft, which is kept as {backup}."
        self.grid = drafted
        self.commit()
        return "Unsaved changes were restored. Z takes them back."

    def _keep(self) -> None:
        self._files.write_draft(self.text if self.has_changes else None)


def text_of(grid: np.ndarray) -> str:
    return "".join(f"{row.tobytes().decode()}\n" for row in grid)


def _read(path: Path) -> np.ndarray:
    """With the marks of a route, which playing ignores."""
    grid = parse_grid(text := read_text(path, MAX_FILE_BYTES), str(path))
    return np.frombuffer("".join(text.split()).encode(), np.uint8).reshape(grid.shape).copy()


def _flat(rows: int, columns: int) -> np.ndarray:
    grid = np.full((rows, columns), EMPTY, np.uint8)
    grid[-min(GROUND_ROWS, max(rows - 2, 1)) :] = ord(legend.GROUND[0])
    return grid


def _starting_point(copy_of: str | None) -> np.ndarray:
    if copy_of:
        return load_levels([copy_of])[0][1].characters.copy()
    grid = _flat(NEW_ROWS, NEW_COLUMNS)
    grid[-GROUND_ROWS - 1, [2, -3]] = ord(legend.START), ord(legend.GOAL)
    return grid
