"""The run folder: where its files are, how it comes to exist, and who may write to it."""

import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import (
    FORMAT_VERSION,
    PathLike,
    check_version,
    flush_folder,
    reading,
    writing,
)
from neuroevo.runs.history import DETAILS, HISTORY, RACE, Table
from neuroevo.runs.migrations import ENV_OPTIONS_1, SETTINGS_2
from neuroevo.runs.outputs import check_folder
from neuroevo.search.registry import ALGORITHMS, find_algorithm
from neuroevo.settings import Settings, validate
from neuroevo.spec import EnvSpec
from neuroevo_envs.errors import InputError, read_text

RUNS_FOLDER = Path("checkpoints")  # where runs go that are given no folder
LOCK_SECONDS = 0.2  # to wait for the lock, since `is_training` holds it for a moment
MAX_JSON_BYTES = 256 * 1024**2
_NUMBERED = re.compile(r"generation-([0-9]+)")


class StoredTask(NamedTuple):
    """The environment as it was read when a run began."""

    spec: EnvSpec  # with the text of all its levels
    rules_version: int


class Run:
    """A run folder, with the paths of its files. Making this object reads and writes nothing."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.settings_file = self.path / "settings.json"
        self.task_file = self.path / "task.json"
        self.champion_file = self.path / "champion.npz"
        self.failure_file = self.path / "failed.npz"
        self.init_file = self.path / "init.npz"
        self.best = Series(self.path / "best")
        self.checkpoints = Series(self.path / "checkpoints")
        # This empty file exists until the first checkpoint does. It tells a run that was never
        # saved from one that has lost its checkpoints.
        self.unsaved_mark = self.checkpoints.folder / "none-yet"
        self.past = Series(self.path / "past")
        # Each has the settings that held until its generation, where a resume changed them.
        self.earlier_settings = Series(self.path / "past", ".json")
        self.history = Table(self.path / "history.csv", HISTORY)
        self.details = Table(self.path / "details.csv", DETAILS)
        self.race = Table(self.path / "race.csv", RACE)

    @classmethod
    def open(cls, path: PathLike) -> "Run":
        """The run at `path`. A folder that is missing, or is not a run, is an `InputError`."""
        run = cls(path)
        if not run.path.exists():
            raise InputError(f"The run {path} does not exist. Check the path.")
        if not run.settings_file.is_file():
            raise InputError(
                f"{path} is not a run, or is damaged: it has no {run.settings_file.name}. "
                "Give a folder that `neuroevo train` made."
            )
        return run

    @property
    def tables(self) -> list[Table]:
        """Those that it has."""
        return [self.history, self.details, *[self.race] * self.race.path.exists()]

    @classmethod
    def create(
        cls,
        path: Path | None,
        settings: Settings,
        spec: EnvSpec,
        rules_version: int,
        init: Agent | None,
    ) -> "Run":
        """Makes a new run folder at `path`, or under a free name in RUNS_FOLDER.

        The folder is filled under another name, so it is whole from the moment it exists. `init` is
        the agent that the run starts from, if any.
        """
        path = path or _free_name(settings)
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"{path} already exists and is never overwritten. Choose another --out, or go on "
                f"with `neuroevo resume {path}`."
            )
        staged = cls(path.resolve().with_name(f".new-run-{uuid.uuid4().hex}"))
        try:
            for series in (staged.best, staged.checkpoints):
                series.folder.mkdir(parents=True)
            staged.unsaved_mark.touch()
            staged.write_settings(settings)
            staged.history.create()
            staged.details.create()
            if settings.algorithm in ALGORITHMS and find_algorithm(settings.algorithm).is_race:
                staged.race.create()
            if init:
                init.save(staged.init_file)
            task = {"spec": spec.model_dump(), "rules_version": rules_version}
            with writing(staged.task_file) as file:
                file.write(json.dumps({"format": FORMAT_VERSION, **task}).encode())
            if path.exists():
                path.resolve().rmdir()
            staged.path.rename(path.resolve())  # fails if another process got there first
            flush_folder(path.resolve().parent)
        except OSError as error:
            raise InputError(
                f"Cannot create {path}: {error.strerror}. Choose another --out."
            ) from None
        finally:
            shutil.rmtree(staged.path, ignore_errors=True)
        return cls(path)

    @classmethod
    def all_below(cls, path: PathLike) -> list["Run"]:
        """The run at `path`, or else those with a champion anywhere below it."""
        champions = () if cls(path).settings_file.exists() else Path(path).rglob("champion.npz")
        found = [cls(file.parent) for file in sorted(champions) if file.parent.name[0] != "."]
        return [run for run in found if run.settings_file.is_file()] or [cls.open(path)]

    @classmethod
    def newest(cls) -> "Run":
        """The run in RUNS_FOLDER whose champion was written last."""
        champions = [
            file for file in RUNS_FOLDER.glob("*/champion.npz") if file.parent.name[0] != "."
        ]
        if not champions:
            raise InputError(
                f"There is no run in {RUNS_FOLDER}/ yet. Start one with `neuroevo train`."
            )
        return cls(max(champions, key=lambda file: file.stat().st_mtime).parent)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the right to train this run. If another process has it, that is an `InputError`.

        The system frees the lock when its holder dies, however that happens.
        """
        import filelock

        check_folder(self.path)
        lock = filelock.FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=LOCK_SECONDS)
        except filelock.Timeout:
            raise InputError(
                f"Another process is training {self.path}. Stop it, or wait."
            ) from None
        try:
            yield
        finally:
            lock.release()

    @property
    def is_training(self) -> bool:
        """Whether a process holds the run's lock."""
        try:
            with self.locked():
                return False
        except InputError:
            return os.access(self.path, os.W_OK)

    def read_settings(self, generation: int | None = None) -> Settings:
        """The run's newest settings, or those with which `generation` was trained."""
        file = self.settings_file
        earlier = self.earlier_settings
        if generation and (later := [one for one in earlier.generations() if one >= generation]):
            file = earlier.file(later[0])
        with reading(file, "a run's settings"):
            stored = _read_json(file)
            if stored["format"] == 1:  # format 1 kept neat-python's config with the task
                stored["settings"]["neat_config_text"] = _read_json(self.task_file)["neat_config"]
                stored["settings"] |= ENV_OPTIONS_1
            if stored["format"] <= 2:
                stored["settings"] |= SETTINGS_2
            return validate(Settings, stored["settings"], f"{file} is damaged")

    def write_settings(self, settings: Settings, after: int = 0) -> None:
        """Saves the settings that hold after generation `after`. Earlier ones go to `past/`."""
        earlier = self.earlier_settings.file(after)
        if after and not earlier.exists() and (old := self.read_settings()) != settings:
            earlier.parent.mkdir(exist_ok=True)
            _write_settings(earlier, old)
        _write_settings(self.settings_file, settings)

    @cached_property
    def task(self) -> StoredTask:
        """The environment with its levels, and the version of its rules."""
        with reading(self.task_file, "a run's task"):
            stored = _read_json(self.task_file)
            spec = EnvSpec.model_validate(
                stored["spec"] | (ENV_OPTIONS_1 if stored["format"] == 1 else {})
            )
            return StoredTask(spec, int(stored["rules_version"]))

    def agent(self, generation: int | None = None) -> Agent:
        """The champion, or the kept champion that is nearest to `generation`."""
        if not self.champion_file.exists():
            raise InputError(
                f"{self.path} has no champion yet. `neuroevo resume {self.path}` makes one."
            )
        file = self.champion_file
        if generation is not None and (kept := self.best.generations()):
            file = self.best.file(min(kept, key=lambda one: abs(one - generation)))
        return Agent.read(file).with_levels_of(self.task.spec)


class Series:
    """A folder of files that are named by generation."""

    def __init__(self, folder: Path, suffix: str = ".npz") -> None:
        self.folder = folder
        self._suffix = suffix

    def file(self, generation: int) -> Path:
        """The path for a generation, whether or not the file exists."""
        return self.folder / f"generation-{generation:06}{self._suffix}"

    def generations(self) -> list[int]:
        """The generations that have a file, in rising order."""
        matches = (_NUMBERED.fullmatch(file.stem) for file in self.folder.glob(f"*{self._suffix}"))
        return sorted(int(match[1]) for match in matches if match)


def load(path: PathLike, generation: int | None = None) -> Agent:
    """Loads a trained agent from a run folder or from an agent's file. Nothing is executed.

    Args:
        path: a run folder, whose champion is loaded, or an agent's `.npz` file.
        generation: for a run folder, loads the kept champion that is nearest to this generation
            instead.

    Returns:
        The agent, ready to `act`.

    Raises:
        InputError: if there is no agent at `path`, or its file is damaged.
    """
    if not Path(path).exists():
        raise InputError(f"There is no run or agent at {path}. Check the path.")
    if Path(path).is_dir():
        return Run.open(path).agent(generation)
    if generation is not None:
        raise InputError(f"--generation needs a run folder, and {path} is a single agent.")
    return Agent.read(Path(path))


def as_agent(source: Any, generation: int | None = None) -> Agent:
    """The agent that a caller means: an `Agent`, a result of `evolve`, or what `load` takes."""
    if isinstance(source, str | os.PathLike):
        return load(source, generation)
    for agent in (source, getattr(source, "network", None)):
        if isinstance(agent, Agent):
            return agent
    raise InputError(f"An agent is an `Agent`, its file or a run folder, not {source!r:.80}.")


def _write_settings(path: Path, settings: Settings) -> None:
    stored = {"format": FORMAT_VERSION, "settings": settings.model_dump()}
    with writing(path) as file:
        file.write(json.dumps(stored, indent=2).encode() + b"\n")


def _read_json(path: Path) -> dict[str, Any]:
    stored = json.loads(read_text(path, MAX_JSON_BYTES))
    check_version(path, stored)
    return stored


def _free_name(settings: Settings) -> Path:
    """A new folder's name, made of the level or the environment, the time and a random ending."""
    subject = (
        Path(settings.levels[0]).stem if len(settings.levels) == 1 else Path(settings.env).name
    )
    stem = re.sub(r"[^\w-]+", "-", subject).strip("-")[:60] + time.strftime("-%m%d-%H%M")
    # The random ending keeps apart runs that a script starts in the same second.
    return RUNS_FOLDER / f"{stem}-{uuid.uuid4().hex[:4]}"
