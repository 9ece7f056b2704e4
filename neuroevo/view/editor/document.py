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
from neuroevo_envs.platformer.reader import MAX_COLUMNS, MIN_COLUMNS, parse_grid, pipe_side

EMPTY = ord("-")
# The shape of a new, flat level.
NEW_ROWS = 15
NEW_COLUMNS = 39
GROUND_ROWS = 2
UNDO_BYTES = 64 * 1024**2  # the most that the undo history may hold


class Draft:
    """A level as it is being edited.

    Attributes:
        path: the level's own file.
        file: the draft's file, beside it.
        grid: uint8 (rows, columns): the level's characters, with all changes.
        saved: the grid as the level's file has it, or None for a new level.
        notice: what to tell the user about a draft from an earlier edit.
    """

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
        self._history = [self.grid.copy()]
        self._position = 0
        self.notice = self._take_up_draft(copy_of) if self.file.exists() else ""

    @property
    def text(self) -> str:
        """The level as the text of a file."""
        return text_of(self.grid)

    @property
    def has_changes(self) -> bool:
        """Whether there is work that the file does not have."""
        return not np.array_equal(self.grid, self._history[0] if self.saved is None else self.saved)

    def paint(self, row: int, column: int, character: str) -> None:
        """Set one tile, if it is inside the level. Painting the start or the goal moves it."""
        if 0 <= row < self.grid.shape[0] and 0 <= column < self.grid.shape[1]:
            if character in (legend.START, legend.GOAL):
                self.grid[self.grid == ord(character)] = EMPTY
            if character == legend.PLANT_PIPE:
                self._place_plant_pipe(row, column)
            else:
                self.grid[row, column] = ord(character)

    def _place_plant_pipe(self, row: int, column: int) -> None:
        """A plant needs a pipe that is two tiles wide. One that is there gets it, and otherwise a
        new pipe reaches from this tile down to whatever is solid."""
        is_pipe = legend.table(legend.PIPES)[self.grid]
        while row and is_pipe[row - 1, column]:
            row -= 1
        if is_pipe[row, column]:
            is_right_half = pipe_side(self.grid, row, column) == "right"
        else:  # a lone half to its left would be paired with it
            beside_pipe = column > 0 and is_pipe[row, column - 1]
            is_right_half = beside_pipe and pipe_side(self.grid, row, column - 1) == "single"
        left = min(column - is_right_half, self.grid.shape[1] - 2)
        pair = self.grid[:, left : left + 2]
        is_base = legend.IS_SOLID[pair] & ~is_pipe[:, left : left + 2]
        bottom = next((one for one in range(row + 1, len(pair)) if is_base[one].any()), len(pair))
        shaft = pair[row:bottom]
        shaft[~legend.table(legend.START + legend.GOAL)[shaft]] = ord(legend.PLANT_PIPE)

    def resize(self, change: int) -> None:
        """Add or remove `change` columns at the right end. A goal near that end moves along."""
        rows, old = self.grid.shape
        new = min(max(old + change, MIN_COLUMNS), MAX_COLUMNS)
        goals = np.argwhere(self.grid == ord(legend.GOAL))
        self.grid = np.hstack([self.grid, _flat(rows, max(new - old, 0))])[:, :new].copy()
        if len(goals) and goals[0, 1] >= min(old, new) - MIN_COLUMNS:
            self.paint(goals[-1, 0], min(goals[0, 1] + max(new - old, 0), new - 2), legend.GOAL)
        self.commit()

    def commit(self) -> None:
        """Make all changes since the last commit one step of undo, and write the draft."""
        if not np.array_equal(self.grid, self._history[self._position]):
            self._history[self._position + 1 :] = [self.grid.copy()]
            # The first state always stays, since `has_changes` compares a new level with it.
            del self._history[1 : -max(UNDO_BYTES // self.grid.size, 1)]
            self._position = len(self._history) - 1
            self._write_draft()

    def step(self, direction: int) -> None:
        """Undo with −1, and redo with 1."""
        self.commit()
        self._position = min(max(self._position + direction, 0), len(self._history) - 1)
        self.grid = self._history[self._position].copy()
        self._write_draft()

    def save(self) -> Path | None:
        """Write the level's file.

        If something else has changed that file, its version is kept, and the backup's path is
        returned.
        """
        self.commit()
        backup = self._files.write_level(self.text)
        self.saved = self.grid.copy()
        self._write_draft()
        return backup

    def _take_up_draft(self, copy_of: str | None) -> str:
        """Go on from the draft of an earlier edit, and return what to tell the user.

        If `copy_of` is given, or the level has changed since, the draft becomes a backup instead.
        """
        if copy_of:
            return f"An earlier draft is kept as {self._files.set_draft_aside()}."
        drafted = _read(self.file)
        if np.array_equal(drafted, self.grid):
            self._write_draft()
            return ""
        if not self._files.adopt_draft():
            backup = self._files.set_draft_aside()
            return f"{self.path} has changed since its last draft, which is kept as {backup}."
        self.grid = drafted
        self.commit()
        return "Unsaved changes were restored. Z takes them back."

    def _write_draft(self) -> None:
        self._files.write_draft(self.text if self.has_changes else None)


def text_of(grid: np.ndarray) -> str:
    """Return a grid of characters as the text of a level's file."""
    return "".join(f"{row.tobytes().decode()}\n" for row in grid)


def _read(path: Path) -> np.ndarray:
    """Read a level's grid. It keeps the marks of a route, which playing ignores."""
    grid = parse_grid(text := read_text(path, MAX_FILE_BYTES), str(path))
    return np.frombuffer("".join(text.split()).encode(), np.uint8).reshape(grid.shape).copy()


def _flat(rows: int, columns: int) -> np.ndarray:
    """Return a grid of empty sky over flat ground."""
    grid = np.full((rows, columns), EMPTY, np.uint8)
    grid[-min(GROUND_ROWS, max(rows - 2, 1)) :] = ord(legend.GROUND[0])
    return grid


def _starting_point(copy_of: str | None) -> np.ndarray:
    if copy_of:
        return load_levels([copy_of])[0][1].characters.copy()
    grid = _flat(NEW_ROWS, NEW_COLUMNS)
    grid[-GROUND_ROWS - 1, 2] = ord(legend.START)
    grid[-GROUND_ROWS - 1, -3] = ord(legend.GOAL)
    return grid
