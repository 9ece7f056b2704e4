"""Trains every combination of some settings and seeds, as many at once as there are cores."""

import itertools
import json
import logging
import os
import queue
import re
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cloudpickle

from neuroevo.rollout.workers import ONE_THREAD
from neuroevo.runs.archive import PathLike
from neuroevo.runs.outputs import check_folder
from neuroevo.search.interrupts import Interrupts
from neuroevo.search.manners import keeping_random_state
from neuroevo.search.threads import count_cores
from neuroevo.settings import given, merge
from neuroevo.sweep_entry import Entry
from neuroevo.trainer import Result
from neuroevo.training import plan
from neuroevo_envs.errors import InputError, require_number

log = logging.getLogger(__name__)

MOST_RUNS = 10_000
SAVING_SECONDS = 30  # for a run to save, once the sweep is interrupted


class SweepError(RuntimeError):
    """Some runs failed. The others were finished."""


def sweep(
    env: Any = None,
    *,
    seeds: int,
    out: PathLike,
    vary: Mapping[str, Sequence[Any]] | None = None,
    workers: int | None = None,
    config: PathLike | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> list[Result]:
    """Makes an ordinary run folder below `out` for each combination of the values in `vary` and
    each of `seeds` seeds, counted up from `seed`. `options` are those of `train`.

    Called again, it leaves finished runs alone and goes on with the others.
    """
    require_number("seeds", seeds, 1, MOST_RUNS)
    check_folder(Path(out))
    options = given(options) | {"config": config}
    entries = _entries(env, int(seeds), Path(out), dict(vary or {}), options)
    results = {entry.run: result for entry in entries if (result := entry.finished_result())}
    waiting = [entry for entry in entries if entry.run not in results]
    if results:
        log.info("%d of the %d runs are finished already.", len(results), len(entries))
    cores = workers or count_cores()
    count, failures = min(cores, len(waiting)), []
    extra = {"workers": max(cores // max(count, 1), 1), "scheduler": scheduler}
    with Interrupts(), _trained(waiting, count, extra) as outcomes:
        for entry, outcome in outcomes:
            if isinstance(outcome, Result):
                results[entry.run], said = outcome, _summary(outcome)
            else:
                failures.append(f"{entry.run}: {outcome}")
                said = "failed"
            log.info(
                "%d of %d  %s: %s", len(results) + len(failures), len(entries), entry.run, said
            )
    if failures:
        raise SweepError(f"{len(failures)} of {len(entries)} runs failed. {failures[0]}")
    return [results[entry.run] for entry in entries]


def _entries(
    env: Any, seeds: int, out: Path, vary: dict[str, Sequence[Any]], options: dict[str, Any]
) -> list[Entry]:
    """Seed by seed, so that an interrupted sweep has some of every combination. All are checked."""
    if "seed" in vary:
        raise InputError("Seeds are varied by --seeds, not by --vary.")
    count = seeds
    for key, values in vary.items():
        if isinstance(values, str) or not len(values):
            raise InputError(f"'{key}' needs a list of values to vary over.")
        require_number("The number of runs", count := count * len(values), 1, MOST_RUNS)
    groups: dict[str, Entry] = {}
    for values in itertools.product(*vary.values()):
        changes = dict(zip(vary, values, strict=True))
        own = merge(options, changes)
        own_env, own_config = own.pop("env", env), own.pop("config")
        with keeping_random_state(), _quiet(after_first=bool(groups)):
            settings = plan(own_env, own_config, own)[0].settings
        if (name := _folder_name(changes)).casefold() in groups:
            raise InputError(f"Two combinations would share the folder '{name}'. Give each once.")
        groups[name.casefold()] = Entry(out / name, own_env, own_config, own, settings)
    return [group.with_seed(offset) for offset in range(seeds) for group in groups.values()]


def _folder_name(changes: Mapping[str, Any]) -> str:
    def spelt(value: Any) -> str:
        text = (
            value
            if isinstance(value, str)
            else getattr(value, "__name__", None) or json.dumps(value, default=str)
        )
        return re.sub(r"[^\w.+-]+", "_", text).strip("_.")[-60:]

    return ",".join(f"{spelt(key)}={spelt(value)}" for key, value in changes.items())


def _summary(result: Result) -> str:
    ending = "solved" if result.solved else "stopped"
    return f"{ending} at {result.best_fitness:,.2f} after {result.frames:,} steps"


@contextmanager
def _quiet(after_first: bool) -> Iterator[None]:
    """The same notices would come for every combination."""
    ours = logging.getLogger("neuroevo")
    level = ours.level
    ours.setLevel(logging.ERROR if after_first else level)
    try:
        yield
    finally:
        ours.setLevel(level)


@contextmanager
def _trained(
    entries: Sequence[Entry], count: int, extra: dict[str, Any]
) -> Iterator[Iterator[tuple[Entry, Result | str]]]:
    """Each entry as it ends, with its result or why it failed. On leaving, all runs save and
    stop."""
    inbox: queue.SimpleQueue[Entry] = queue.SimpleQueue()
    outbox: queue.SimpleQueue[tuple[Entry, Result | str]] = queue.SimpleQueue()
    processes: list[subprocess.Popen[bytes]] = []
    leaving = threading.Event()

    def serve() -> None:
        process = None
        with suppress(queue.Empty):
            while not leaving.is_set():
                entry = inbox.get_nowait()
                if process is None or process.poll() is not None:
                    processes.append(process := _start_process())
                outbox.put((entry, _exchange(process, (entry, extra))))

    def outcomes() -> Iterator[tuple[Entry, Result | str]]:
        for _ in entries:
            while True:
                with suppress(queue.Empty):  # Windows cannot interrupt a wait without an end
                    yield outbox.get(timeout=0.2)
                    break

    for entry in entries:
        inbox.put(entry)
    for _ in range(count):
        threading.Thread(target=serve, daemon=True).start()
    try:
        yield outcomes()
    finally:
        leaving.set()
        for process in processes:
            with suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAVING_SECONDS)
            process.kill()


def _start_process() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "neuroevo.sweep_main"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ONE_THREAD,
        start_new_session=True,  # Ctrl-C is for the sweep, which then stops its runs
    )


def _exchange(process: subprocess.Popen[bytes], message: Any) -> Result | str:
    assert process.stdin and process.stdout
    try:
        cloudpickle.dump((sys.path, cloudpickle.dumps(message)), process.stdin)
        process.stdin.flush()
        return cloudpickle.load(process.stdout)
    except (EOFError, OSError):
        return f"Its process died with exit code {process.wait()}."
    except Exception as error:  # such as an environment that cannot be pickled
        return f"{type(error).__name__}: {error}"
