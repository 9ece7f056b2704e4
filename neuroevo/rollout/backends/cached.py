"""The back end for deterministic Gymnasium environments: no step is simulated twice.

The same actions always lead to the same moment, so a worker keeps a tree of the moments that it has
seen. A network walks the tree for as long as it acts as some relative did. Where it first differs,
the environment is put there from the nearest save point, or else from the start.

Only jobs that ask for it are played so. `objectives.fixed` holds their results against plain play.
"""

from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np

from neuroevo.network.policy.policy import Policy
from neuroevo.rollout.backends.base import Traced
from neuroevo.rollout.backends.episode_loop import EpisodeLoop, Played
from neuroevo.rollout.backends.instance import Instance, LiveEpisode
from neuroevo.rollout.backends.random_play import save_points_are_faithful
from neuroevo.rollout.backends.single import SingleBackEnd
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.save_points import SavePoints
from neuroevo.rollout.jobs import Play, note_episode
from neuroevo.search.strategy import TRACED_DECISIONS
from neuroevo_envs.game import RUNNING

MOST_BYTES = 128 * 1024**2  # a tree that has grown so large is dropped
MOMENT_BYTES = 450  # without its observation
SAVING_TICKS = 8  # between save points
MOST_SAVE_POINTS = 512


class Moment(NamedTuple):
    """What the environment showed after a certain row of actions."""

    number: int
    seen: np.ndarray | None  # the flat observation, if a network decides here
    digest: int  # of the observation
    mask: np.ndarray | None
    action: Any = None  # that led here: a number, or the bytes of a flat action
    reward: float = 0.0
    status: int = RUNNING
    place: int = 0  # known only where an episode may end


class Tree:
    """The moments that a worker has seen, and save points of some of them."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        # Each is under the number of the moment before it and the action, or a root's own key.
        self.moments: dict[tuple[Any, ...], Moment] = {}
        self._bytes = 0
        self._saved: OrderedDict[int, Any] = OrderedDict()  # the least recently used first
        self._save_points: dict[Any, SavePoints | None] = {}  # by environment
        instance.on_close = self._forget_save_points

    def drop_if_large(self) -> None:
        """Forgets all moments if they take too much memory. No episode may be under way."""
        if self._bytes > MOST_BYTES:
            self.moments.clear()
            self._saved.clear()
            self._bytes = 0

    def add(self, key: tuple[Any, ...], live: LiveEpisode, decides: bool, **step: Any) -> Moment:
        """Notes the moment at which `live` is. `step` has the fields of the step that led there."""
        seen = live.flat_observation()
        self._bytes += MOMENT_BYTES + (seen.nbytes if decides else 0)
        kept = seen if decides else None
        moment = Moment(len(self.moments), kept, hash(seen.tobytes()), live.mask(), **step)
        self.moments[key] = moment
        return moment

    def go_to(self, path: list[Moment], job: Play) -> tuple[LiveEpisode, int]:
        """Brings the environment to the end of a path. Also returns the ticks that this took.

        Save points are made only here: a way that is taken a second time is a parent's, while most
        new ways lead nowhere.
        """
        instance = self.instance
        env = instance.env(job.max_ticks, job.shaped)
        saved = self._saved
        save_points = self._faithful_save_points(env) if job.save_points else None
        ticks = range((len(path) - 1) // SAVING_TICKS * SAVING_TICKS, 0, -SAVING_TICKS)
        start = next((tick for tick in ticks if path[tick].number in saved), 0)
        if start and save_points:
            saved.move_to_end(path[start].number)
            save_points.load(saved[path[start].number])
            live = LiveEpisode(instance.environment, env, None)
        else:
            live = instance.start(0, job.max_ticks, job.new_instances, job.shaped)
        for tick in range(start + 1, len(path)):
            _take(live, path[tick].action)
            if save_points and tick % SAVING_TICKS == 0:
                saved[path[tick].number] = save_points.save()
                if len(saved) > MOST_SAVE_POINTS:
                    saved.popitem(last=False)
        return live, len(path) - 1 - start

    def _faithful_save_points(self, env: Any) -> SavePoints | None:
        """The environment's save points, if it has any and they pass a trial."""
        if env not in self._save_points:
            found = SavePoints.of(env)
            is_faithful = found and save_points_are_faithful(found, env, self.instance.environment)
            self._save_points[env] = found if is_faithful else None
        return self._save_points[env]

    def _forget_save_points(self) -> None:
        self._saved.clear()
        self._save_points.clear()


class CachedEpisode:
    """An episode that walks the tree, and steps the environment only beyond its leaves."""

    def __init__(self, tree: Tree, job: Play) -> None:
        self.simulated = 0  # ticks
        self._tree = tree
        self._job = job
        self._live: LiveEpisode | None = None  # the environment, once it is at the path's end
        tree.drop_if_large()
        # Jobs that differ in any of these each have a root of their own.
        key = job.max_ticks, job.controls.interval, job.shaped, job.save_points
        if key not in tree.moments:
            self._live = tree.instance.start(0, job.max_ticks, job.new_instances, job.shaped)
            tree.add(key, self._live, decides=True)
        self.path = [tree.moments[key]]

    def look(self, seen: np.ndarray) -> np.ndarray | None:
        now = self.path[-1]
        if now.seen is not None:
            seen[...] = now.seen
        return now.mask

    def step(self, action: Any) -> tuple[float, int]:
        key = self.path[-1].number, action
        moment = self._tree.moments.get(key) or self._explore(key, action)
        self.path.append(moment)
        return moment.reward, moment.status

    def step_flat(self, action: np.ndarray) -> tuple[float, int]:
        return self.step(action.tobytes())

    def digest(self, seen: np.ndarray) -> int:
        return self.path[-2].digest

    def place(self) -> int:
        return self.path[-1].place

    def _explore(self, key: tuple[Any, ...], action: Any) -> Moment:
        """Takes a step that nobody has taken before."""
        job = self._job
        if self._live is None:
            self._live, self.simulated = self._tree.go_to(self.path, job)
        live = self._live
        reward, status = _take(live, action)
        self.simulated += 1
        ticks = len(self.path)
        may_end = status or reward <= 0 or ticks == job.max_ticks  # it may end for idling
        place = live.place() if may_end else 0
        decides = ticks % job.controls.interval == 0
        step = {"action": action, "reward": reward, "status": status, "place": place}
        return self._tree.add(key, live, decides, **step)


def _take(live: LiveEpisode, action: Any) -> tuple[float, int]:
    if isinstance(action, bytes):
        return live.step_flat(np.frombuffer(action, np.float32))
    return live.step(action)


class CachedBackEnd(SingleBackEnd):
    """Plays jobs that are `cached` in its tree, and all others plainly."""

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self._tree = Tree(self.instance)

    @classmethod
    def suits(cls, environment: Environment) -> bool:
        return environment.deterministic

    def trace(self, job: Play, cursor: np.ndarray) -> Traced:
        policy = Policy(job.networks, job.controls, self.environment.inputs, job.members)
        loop = EpisodeLoop(self.environment, policy, cursor)
        note_episode(cursor, int(job.seeds[0]))
        episode = CachedEpisode(self._tree, job)
        loop.play(episode, job.max_ticks, job)
        decisions = episode.path[: -1 : job.controls.interval][-TRACED_DECISIONS:]
        seen = np.array([moment.seen for moment in decisions])
        return Traced(job.controls.inputs(seen), episode.simulated)

    def _start(self, job: Play, seed: int) -> Any:
        return CachedEpisode(self._tree, job) if job.cached else super()._start(job, seed)

    def _simulated(self, episode: Any, played: Played) -> int:
        return episode.simulated if isinstance(episode, CachedEpisode) else played.ticks
