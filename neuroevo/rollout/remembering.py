"""The back end for deterministic Gymnasium environments: no step is simulated twice.

The same actions always lead to the same moment, so a worker keeps a tree of the moments that it has
seen. A network walks the tree for as long as it acts as some relative did. Where it first differs,
the environment is put there from the nearest save point, or else from the start.
"""

from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.layouts import flatten, unflatten
from neuroevo.network.policy import Policy
from neuroevo.network.quick_policy import QuickPolicy
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import CUT, STARTED, STOP, Play
from neuroevo.rollout.save_points import SavePoints
from neuroevo.rollout.stepping import SteppingBackEnd, start_episode, status_of
from neuroevo.search.strategy import TRACED_DECISIONS
from neuroevo_envs.game import RUNNING

MOST_BYTES, MOMENT_BYTES = 128 * 1024**2, 400  # a tree that has grown so large is dropped
SAVING_TICKS, MOST_SAVE_POINTS = 8, 512


class Moment(NamedTuple):
    number: int
    action: bytes  # that led here
    seen: Any  # float32, if a network decides here
    allowed: np.ndarray | None
    total: float
    status: int
    place: int  # if the episode ends here


class Trace(NamedTuple):
    """A job whose result is what one network saw, scaled, at its last decisions; and the ticks."""

    play: Play

    def packed(self) -> "Trace":
        return Trace(self.play.packed())

    def __call__(self, worker: Any) -> tuple[np.ndarray, int]:
        job = self.play
        worker.cursor[STARTED] += 1
        policy = Policy(job.networks, job.controls, int(job.members[0]))
        path, ticks = worker.back_end.walk(job, policy, worker.cursor.data)
        seen = [one.seen for one in path[: -1 : job.controls.interval][-TRACED_DECISIONS:]]
        return job.controls.inputs(np.array(seen)), ticks


class RememberingBackEnd(SteppingBackEnd):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self._moments: dict[tuple[Any, ...], Moment] = {}  # by the one before, and the action
        self._saved: OrderedDict[int, Any] = OrderedDict()  # the least recently used first
        self._save_points: dict[Any, SavePoints | None] = {}  # by environment
        self._bytes = 0

    @classmethod
    def open(cls, environment: Environment) -> "RememberingBackEnd | None":
        return cls(environment) if environment.deterministic else None

    def episode(
        self, job: Play, policy: QuickPolicy, seed: int, cursor: memoryview
    ) -> tuple[Any, Any]:
        """Other seeds than 0 test the claim of determinism, and so are really played."""
        if seed or job.detailed or job.keeps_last:
            return super().episode(job, policy, seed, cursor)
        path, ticks = self.walk(job, Policy(job.networks, job.controls, policy.member), cursor)
        return (path[-1].total, ticks, path[-1].place, 0.0, 0, path[-1].status or CUT), None

    def save_points(self, env: Any) -> SavePoints | None:
        """If it has any that can be trusted."""
        if env not in self._save_points:
            found = SavePoints.of(env)
            trusted = found and found.are_faithful(env, self.environment)
            self._save_points[env] = found if trusted else None
        return self._save_points[env]

    def close(self) -> None:
        self._forget()
        self._save_points.clear()
        super().close()

    def walk(self, job: Play, policy: Policy, cursor: memoryview) -> tuple[list[Moment], int]:
        """(an episode's moments, the ticks that had to be simulated)"""
        env, moments = self.env(job.max_ticks, job.shaped), self._moments
        if self._bytes > MOST_BYTES:
            self._forget()
        key: tuple[Any, ...] = job.max_ticks, job.controls.interval, job.shaped
        if is_there := key not in moments:  # whether the environment is at the path's end
            observation, info = start_episode(env, 0)
            self._add(key, job, 0, b"", observation, info, 0.0, RUNNING)
        path, ticks, win = [moments[key]], 0, self.environment.traits.win
        while not ((last := path[-1]).status or cursor[STOP]) and len(path) <= job.max_ticks:
            action = policy.act(last.seen, last.allowed).tobytes()
            if (key := (last.number, action)) not in moments:
                ticks += 1 + (0 if is_there else self._go_to(env, path))
                observation, reward, terminated, truncated, info = self._step(env, action)
                status, is_there = status_of(win and info.get(win), terminated, truncated), True
                total = last.total + float(reward)
                self._add(key, job, len(path), action, observation, info, total, status)
            path.append(moments[key])
        return path, ticks

    def _add(
        self,
        key: tuple[Any, ...],
        job: Play,
        tick: int,
        action: bytes,
        observation: Any,
        info: dict[str, Any],
        total: float,
        status: int,
    ) -> None:
        environment, decides = self.environment, tick % job.controls.interval == 0
        seen = flatten(environment.observations, observation) if decides else None
        place = environment.traits.place_in(info) if status or tick == job.max_ticks else 0
        number, allowed = len(self._moments), environment.allowed(info)
        self._moments[key] = Moment(number, action, seen, allowed, total, status, place)
        self._bytes += MOMENT_BYTES + 4 * environment.inputs * decides

    def _go_to(self, env: Any, path: list[Moment]) -> int:
        """Returns the ticks that it took. Only here are save points made: a way that is taken a
        second time is a parent's, while most new ones lead nowhere."""
        save_points, saved = self.save_points(env), self._saved
        ticks = range((len(path) - 1) // SAVING_TICKS * SAVING_TICKS, 0, -SAVING_TICKS)
        start = next((tick for tick in ticks if path[tick].number in saved), 0)
        if start and save_points:
            saved.move_to_end(path[start].number)
            save_points.load(saved[path[start].number])
        else:
            start_episode(env, 0)
        for tick in range(start + 1, len(path)):
            self._step(env, path[tick].action)
            if save_points and tick % SAVING_TICKS == 0:
                saved[path[tick].number] = save_points.save()
                if len(saved) > MOST_SAVE_POINTS:
                    saved.popitem(last=False)
        return len(path) - 1 - start

    def _step(self, env: Any, action: bytes) -> Any:
        return env.step(unflatten(self.environment.actions, np.frombuffer(action, np.float32)))

    def _forget(self) -> None:
        self._moments.clear()
        self._saved.clear()
        self._bytes = 0
