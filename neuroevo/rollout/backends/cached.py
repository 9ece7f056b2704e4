"""The back end for deterministic Gymnasium environments: no step is simulated twice.

The same actions always lead to the same moment, so a worker keeps a tree of the moments that it has
seen. A network walks the tree for as long as it acts as some relative did. Where it first differs,
the environment is put there from the nearest save point, or else from the start.

Only jobs that ask for it are played so. `objectives.fixed` holds their results against plain play.
"""

from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.policy.quick import QuickPolicy
from neuroevo.network.policy.single import Policy
from neuroevo.network.policy.spaces import flatten, unflatten
from neuroevo.rollout.backends.random_play import save_points_are_faithful
from neuroevo.rollout.backends.single import SteppingBackEnd, status_of
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.save_points import SavePoints
from neuroevo.rollout.idling import IdleWatch
from neuroevo.rollout.jobs import CUT, IDLE, STARTED, STOP, Play
from neuroevo.search.strategy import TRACED_DECISIONS
from neuroevo_envs.game import RUNNING

MOST_BYTES, MOMENT_BYTES = 128 * 1024**2, 450  # a tree that has grown so large is dropped
SAVING_TICKS = 8
MOST_SAVE_POINTS = 512


class Moment(NamedTuple):
    number: int
    seen: Any  # float32, if a network decides here
    digest: int  # of the observation
    mask: np.ndarray | None
    action: bytes = b""  # that led here
    reward: float = 0.0
    total: float = 0.0
    status: int = RUNNING
    place: int = 0  # if the episode ends here


class Trace(NamedTuple):
    """A job whose result is what one network saw, scaled, at its last decisions; and the ticks."""

    play: Play

    def packed(self) -> "Trace":
        return Trace(self.play.packed())

    def __call__(self, worker: Any) -> tuple[np.ndarray, int]:
        job = self.play
        worker.cursor[STARTED] += 1
        policy = Policy(job.networks, job.controls, int(job.members[0]))
        path, ticks = worker.back_end.walk(job, policy, job.max_ticks, worker.cursor.data)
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
        self, job: Play, policy: QuickPolicy, seed: int, most: int, cursor: memoryview
    ) -> tuple[Any, Any]:
        if not job.cached:
            return super().episode(job, policy, seed, most, cursor)
        path, simulated = self.walk(
            job, Policy(job.networks, job.controls, policy.member), most, cursor
        )
        end = path[-1]
        return (end.total, len(path) - 1, simulated, end.place, 0.0, 0, end.status or CUT), None

    def close(self) -> None:
        self._forget()
        super().close()

    def walk(
        self, job: Play, policy: Policy, most: int, cursor: memoryview
    ) -> tuple[list[Moment], int]:
        """(an episode's moments, the ticks that had to be simulated)"""
        env = self.env(job.max_ticks, job.shaped)
        moments = self._moments
        if self._bytes > MOST_BYTES:
            self._forget()
        # Jobs that differ in any of these each have a tree of their own.
        key: Any = job.max_ticks, job.controls.interval, job.shaped, job.patience, job.save_points
        if is_there := key not in moments:  # whether the environment is at the path's end
            env, observation, info = self.start(0, job.max_ticks, job.new_instances, job.shaped)
            moments[key] = self._new_moment(observation, info, decides=True)
        path = [moments[key]]
        simulated = 0
        watch = IdleWatch(job.patience)
        for tick in range(most):
            if (last := path[-1]).status or cursor[STOP]:
                break
            action = policy.act(last.seen, last.mask).tobytes()
            if known := moments.get((last.number, action)):
                if known.reward <= 0 and job.patience:
                    watch.note(tick, known.reward, last.digest)
            else:
                if not is_there:
                    env, ticks = self._go_to(job, path)
                    simulated += ticks
                    is_there = True
                known = self._explore(env, job, tick, last, action, watch)
                moments[last.number, action] = known
                simulated += 1
            path.append(known)
        return path, simulated

    def _explore(
        self, env: Any, job: Play, tick: int, last: Moment, action: bytes, watch: IdleWatch
    ) -> Moment:
        """Takes a step that nobody has taken before."""
        traits = self.environment.traits
        observation, reward, terminated, truncated, info = self._step(env, action)
        reward = float(reward)
        total = last.total + reward
        status = status_of(traits.win and info.get(traits.win), terminated, truncated)
        if not status and job.patience and reward <= 0 and watch.note(tick, reward, last.digest):
            total += reward * (job.max_ticks - tick - 1)
            status = IDLE
        place = (
            traits.place_in(info) if traits.place and (status or tick + 1 == job.max_ticks) else 0
        )
        sight = self._new_moment(observation, info, (tick + 1) % job.controls.interval == 0)
        return Moment(*sight[:4], action, reward, total, status, place)

    def _new_moment(self, observation: Any, info: dict[str, Any], decides: bool) -> Moment:
        seen = flatten(self.environment.observations, observation)
        self._bytes += MOMENT_BYTES + seen.nbytes * decides
        number = len(self._moments)
        mask = self.environment.mask(info)
        return Moment(number, seen if decides else None, hash(seen.tobytes()), mask)

    def _go_to(self, job: Play, path: list[Moment]) -> tuple[Any, int]:
        """Returns the instance that is there, and the ticks that it took. Only here are save points
        made: a way that is taken a second time is a parent's, while most new ones lead nowhere."""
        env = self.env(job.max_ticks, job.shaped)
        saved = self._saved
        save_points = self._save_points_of(env) if job.save_points else None
        ticks = range((len(path) - 1) // SAVING_TICKS * SAVING_TICKS, 0, -SAVING_TICKS)
        start = next((tick for tick in ticks if path[tick].number in saved), 0)
        if start and save_points:
            saved.move_to_end(path[start].number)
            save_points.load(saved[path[start].number])
        else:
            env = self.start(0, job.max_ticks, job.new_instances, job.shaped)[0]
        for tick in range(start + 1, len(path)):
            self._step(env, path[tick].action)
            if save_points and tick % SAVING_TICKS == 0:
                saved[path[tick].number] = save_points.save()
                if len(saved) > MOST_SAVE_POINTS:
                    saved.popitem(last=False)
        return env, len(path) - 1 - start

    def _save_points_of(self, env: Any) -> SavePoints | None:
        """If it has any that pass a trial."""
        if env not in self._save_points:
            found = SavePoints.of(env)
            is_faithful = found and save_points_are_faithful(found, env, self.environment)
            self._save_points[env] = found if is_faithful else None
        return self._save_points[env]

    def _step(self, env: Any, action: bytes) -> Any:
        return env.step(unflatten(self.environment.actions, np.frombuffer(action, np.float32)))

    def _close_instance(self) -> None:
        self._saved.clear()
        self._save_points.clear()
        super()._close_instance()

    def _forget(self) -> None:
        self._moments.clear()
        self._saved.clear()
        self._bytes = 0
