"""Cuts the episodes of many networks into jobs for a pool, and puts the results together."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.network import Networks
from neuroevo.network.controls import Controls
from neuroevo.rollout.jobs import CUT, OUTCOME, Job, Play
from neuroevo.rollout.pools import Pool
from neuroevo.search.activity import Activity
from neuroevo.search.clock import Deadline

log = logging.getLogger(__name__)

MAX_JOBS_PER_WORKER = 16
LONE_JOB_SECONDS = 0.1
BATCH_EPISODES = 512


@dataclass
class Tally:
    """Of all the episodes that an evaluator has had played."""

    episodes: int = 0
    ticks: int = 0
    cut: int = 0  # by `max_ticks`
    failed: int = 0  # with no finite return

    def add(self, outcomes: np.ndarray, seeds: np.ndarray) -> None:
        self.episodes += outcomes.size
        self.ticks += int(outcomes["ticks"].sum())
        self.cut += int(np.count_nonzero(outcomes["status"] == CUT))
        finite = np.isfinite(outcomes["reward"])
        failed = finite.size - int(np.count_nonzero(finite))
        if failed and not self.failed:
            row, column = np.argwhere(~finite)[0]
            log.warning(
                "The episode with seed %d had a return of %s. Such episodes count as failures.",
                *(seeds[column], outcomes["reward"][row, column]),
            )
        self.failed += failed


class Evaluator:
    def __init__(self, pool: Pool, controls: Controls, max_ticks: int) -> None:
        self.pool, self.controls, self.max_ticks = pool, controls, max_ticks
        self.deadline, self.tally = Deadline(), Tally()  # past the deadline, playing is abandoned
        self._seconds_per_episode = 1e-5  # only sizes the jobs, and so changes no result

    def job(self, networks: Networks, seeds: np.ndarray, members: np.ndarray | None = None) -> Play:
        members = np.arange(networks.size) if members is None else members
        return Play(networks, members, seeds, self.controls, self.max_ticks)

    def play(
        self,
        networks: Networks,
        seeds: np.ndarray,
        members: np.ndarray | None = None,
        activity: str = "Playing",
    ) -> np.ndarray:
        """OUTCOME (members, seeds)"""
        return self.run(self.job(networks, seeds, members), activity)

    def run(self, job: Play, activity: str) -> np.ndarray:
        """Cuts a job of any size into ones for the workers."""
        members, seeds, episodes = job.members, job.seeds, len(job.members) * len(job.seeds)
        if not episodes:
            return np.zeros((len(members), len(seeds)), OUTCOME)
        # A batch decides its episodes' seeds, so its size must not depend on the machine.
        wanted = max(2, episodes // BATCH_EPISODES) if job.batched else self._count_jobs(episodes)
        rows = min(wanted, len(members))
        columns = min(wanted // rows, len(seeds))
        # Neighbours are relatives and take about as long, so each job takes every n-th.
        parts = [
            (slice(row, None, rows), slice(column, None, columns))
            for row in range(rows)
            for column in range(columns)
        ]
        started = time.perf_counter()
        jobs = [
            job._replace(members=members[row].copy(), seeds=seeds[column].copy())
            for row, column in parts
        ]
        results = self.submit(jobs, Activity(activity, episodes, "episodes"))
        outcomes = np.zeros((len(members), len(seeds)), results[0].dtype)
        for part, result in zip(parts, results, strict=True):
            outcomes[part] = result
        self.tally.add(outcomes, seeds)
        if not job.batched:
            self._seconds_per_episode = (time.perf_counter() - started) / episodes
        return outcomes

    def _count_jobs(self, episodes: int) -> int:
        workers = self.pool.workers
        # A lone worker has nobody to wait for: its jobs are cut only so that it can be stopped.
        job_seconds = self.pool.job_seconds if workers > 1 else LONE_JOB_SECONDS
        affordable = episodes * self._seconds_per_episode / job_seconds
        return workers * min(max(int(affordable), 1), MAX_JOBS_PER_WORKER)

    def warm_up(self, networks: Networks, batched: bool = False) -> None:
        """Start the workers and compile, so that none of it counts as training time."""
        job = self.job(networks.select([0]), np.zeros(1, np.int64), np.zeros(0, np.int64))
        self.pool.run([job._replace(batched=batched)] * self.pool.workers)

    def submit(self, jobs: Sequence[Job], activity: Activity) -> list[Any]:
        def watch(started: int) -> None:
            activity.reached(started)
            self.deadline.check()

        return self.pool.run(jobs, watch)
