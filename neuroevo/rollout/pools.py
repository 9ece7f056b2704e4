"""Spreads jobs over this machine's cores."""

import math
import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import STARTED, STOP, Job, RolloutError
from neuroevo.rollout.players import ONE_THREAD, LocalPlayer, Recipe, WorkerPlayer
from neuroevo_envs.debugging import DEBUGGING
from neuroevo_envs.errors import InputError

Player = LocalPlayer | WorkerPlayer
# Called now and then with the number of episodes begun. It may raise, which abandons the jobs.
Watch = Callable[[int], None]
PATROL_SECONDS = 0.2
START_UP_SECONDS = 600.0  # allowed for importing and compiling, before a player's first episode


class Pool(Protocol):
    @property
    def workers(self) -> int: ...

    job_seconds: float  # a job should take at least this long, to pay for its trip

    def run(self, jobs: Sequence[Job], watch: Watch | None = None) -> list[Any]: ...

    def close(self) -> None: ...


def open_pool(
    environment: Environment,
    workers: int | None = None,
    backend: str = "auto",
    timeout: float = 120.0,
    scheduler: str | None = None,
) -> Pool:
    if scheduler:
        from neuroevo.rollout.cluster import ClusterPool

        return ClusterPool(scheduler, environment, timeout)
    count = workers or count_cores()
    if DEBUGGING:  # a debugger has one terminal, and a breakpoint is no hang
        count, timeout = workers or 1, math.inf
    if backend == "threads" and not environment.game:
        raise InputError("backend=threads needs a compiled game. Use backend=processes.")
    if backend == "processes" or not environment.game:
        recipe, variables = Recipe.of(environment), ONE_THREAD if workers else {}
        return LocalPool([WorkerPlayer(recipe, variables) for _ in range(count)], timeout, 0.005)
    return LocalPool([LocalPlayer(environment) for _ in range(count)], timeout, 0.002)


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalPool:
    """A thread for each player. The caller only waits, so it can always answer Ctrl-C and notice a
    hang. Unlike an executor's, these threads do not keep a process alive when a game hangs."""

    def __init__(self, players: Sequence[Player], timeout: float, job_seconds: float) -> None:
        self.workers, self.job_seconds = len(players), job_seconds
        self._players, self._timeout = players, timeout
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._working: dict[Player, tuple[Job, int]] = {}  # with its count of episodes by then
        self._threads = [
            threading.Thread(target=self._serve, args=(player,), daemon=True) for player in players
        ]
        for thread in self._threads:
            thread.start()

    def run(self, jobs: Sequence[Job], watch: Watch | None = None) -> list[Any]:
        replies: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        results: dict[int, np.ndarray] = {}
        last_seen: dict[Player, tuple[int, float]] = {}
        abandoned, started_before = threading.Event(), self._started()
        patrol = time.monotonic() + PATROL_SECONDS
        try:
            for index, job in enumerate(jobs):
                self._inbox.put((index, job, replies, abandoned))
            while len(results) < len(jobs):
                if (now := time.monotonic()) >= patrol:
                    patrol = now + PATROL_SECONDS
                    self._look_for_hangs(last_seen)
                    if watch:
                        watch(self._started() - started_before)
                try:
                    index, result = replies.get(timeout=patrol - now)
                except queue.Empty:
                    continue
                if isinstance(result, BaseException):
                    raise result
                results[index] = result
        finally:
            abandoned.set()
            for player in list(self._working):
                player.cursor[STOP] = 1
        return [results[index] for index in range(len(jobs))]

    def close(self) -> None:
        """All players are told at once, since closing an environment can take a while."""
        for player in self._players:
            self._inbox.put(None)
            player.dismiss()
        for player in self._players:
            player.close()
        deadline = time.monotonic() + PATROL_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _started(self) -> int:
        return sum(int(player.cursor[STARTED]) for player in self._players)

    def _serve(self, player: Player) -> None:
        while order := self._inbox.get():
            index, job, replies, abandoned = order
            player.cursor[STOP] = 0
            self._working[player] = job, int(player.cursor[STARTED])
            try:
                result: Any = None if abandoned.is_set() else player.do(job)
            except BaseException as error:
                result = error
            del self._working[player]
            replies.put((index, result))

    def _look_for_hangs(self, last_seen: dict[Player, tuple[int, float]]) -> None:
        now = time.monotonic()
        for player, (job, count_before) in list(self._working.items()):
            count = int(player.cursor[STARTED])
            if player not in last_seen or last_seen[player][0] != count:
                last_seen[player] = count, now
            limit = self._timeout if count > count_before else max(self._timeout, START_UP_SECONDS)
            if now - last_seen[player][1] > limit:
                cause = (
                    f"An episode ran for more than {limit:g} s and was taken to hang. "
                    "If it is only slow, raise the limit with --set episode_timeout=SECONDS."
                )
                raise RolloutError.during(job, player.cursor, cause)
