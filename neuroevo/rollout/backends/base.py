"""What a back end can be asked.

Every back end plays a `Play` job. Its other methods give more than outcomes, and an objective asks
for those only where the back end has them.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, ClassVar, NamedTuple

import numpy as np

from neuroevo.network.controls import Controls
from neuroevo.network.dense.backward import Differentiable
from neuroevo.network.policy.actor import Actor, Learner, Trajectory
from neuroevo.network.scratch import scratch
from neuroevo.rollout.backends.instance import Instance
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.jobs import STOP, Play, Start

# What came of one episode of practice, with all its retries. `status` and `progress` are those of
# the first attempt, and the status is RUNNING if the actor's share ended before that did.
PRACTICE = np.dtype(
    [
        ("decisions", "i8"),
        ("ticks", "i8"),
        ("attempts", "i8"),
        ("status", "i8"),
        ("reward", "f8"),
        ("progress", "f8"),
    ]
)


class Traced(NamedTuple):
    """What one network saw in one episode."""

    inputs: np.ndarray  # float32 (decisions, inputs): scaled, of the last `TRACED_DECISIONS`
    simulated: int  # ticks


class Trace(NamedTuple):
    """A job that plays one episode with one network, and tells what the network saw."""

    play: Play

    def packed(self) -> "Trace":
        return Trace(self.play.packed())

    def __call__(self, worker: Any) -> Traced:
        return worker.back_end.trace(self.play, worker.cursor)


class Scouted(NamedTuple):
    """What a scout has found in one episode."""

    starts: list[Start]  # a save point from shortly before each mistake that was kept
    glimpses: np.ndarray  # float32 (starts, glimpses, inputs): scaled, from each start onwards
    progress: float  # the share of the way at which the first of them happened
    ticks: int


class Stint(NamedTuple):
    """A part of an actor's work: it goes round these starts until it has made enough decisions."""

    starts: Sequence[Start]
    until: int  # decisions, with those of earlier stints


class Practised(NamedTuple):
    """The result of a `Practise`."""

    learner: Any  # with what it has made of the trajectories
    episodes: np.ndarray  # PRACTICE
    starts: list[Start]  # of each episode


class Practise(NamedTuple):
    """A job in which a network acts by chance, and a learner gets its trajectories."""

    network: Differentiable
    log_deviations: np.ndarray  # of each amount
    learner: Learner
    stints: Sequence[Stint]
    overtime: int  # decisions beyond a stint's end, in which an episode may be finished
    retries: int  # how often to go back to shortly before a loss, if there are save points
    seed: int  # of the actor's chance
    controls: Controls
    max_ticks: int
    shaped: bool  # these two are as in `Play`
    new_instances: bool
    lanes: int = 0  # episodes to play at once, in a vector environment
    threads: int = 1  # that such an environment may use

    @property
    def most_decisions(self) -> int:
        """The most that the job can make."""
        return self.stints[-1].until + self.overtime

    def __call__(self, worker: Any) -> Practised:
        learner = self.learner.for_one_actor(self.most_decisions)
        episodes, starts = worker.back_end.practise(self, learner, worker.cursor)
        return Practised(learner.finished(), np.array(episodes, PRACTICE), starts)


class Saved(NamedTuple):
    """The result of a `Save`."""

    save_point: Any  # for a `Start`. None if the moment cannot be brought back faithfully
    ticks: int


class Save(NamedTuple):
    """A job that plays one episode with one network up to a tick, and saves that moment."""

    play: Play
    tick: int
    checked_ticks: int  # for which the save point may be played, to see whether it is faithful

    def __call__(self, worker: Any) -> Saved:
        return worker.back_end.save(self, worker.cursor)


class BackEnd:
    """A way of playing episodes. Each worker has its own."""

    # Whether it is safe and quick to use on any thread of the main process, beside the workers'.
    is_lightweight: ClassVar[bool] = False

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.instance = Instance(environment)  # the probes step this one, whatever the back end
        self._trajectories: dict[tuple[int, ...], Trajectory] = {}

    @classmethod
    def suits(cls, environment: Environment) -> bool:
        """Whether it can play this environment."""
        raise NotImplementedError

    @classmethod
    def has_retakes(cls, environment: Environment) -> bool:
        """Whether it can `scout` this environment, and play from the save points it finds."""
        return False

    def play(self, job: Play, cursor: np.ndarray) -> np.ndarray:
        """Returns OUTCOME (members, seeds). It notes each episode in `cursor`, and obeys STOP."""
        raise NotImplementedError

    def trace(self, job: Play, cursor: np.ndarray) -> Traced:
        """Does a `Trace`. That is asked only for a deterministic environment with places."""
        raise NotImplementedError

    def scout(self, job: Play, most_mistakes: int, seed: int, cursor: np.ndarray) -> Scouted:
        """Plays one start with one network, and keeps a sample of its mistakes, which `seed` draws.

        That is asked only if it `has_retakes`.
        """
        raise NotImplementedError

    def save(self, job: Save, cursor: np.ndarray) -> Saved:
        """Does a `Save`. A back end that gives a save point can `play` from it, on any worker."""
        return Saved(None, 0)

    def practise(
        self, job: Practise, learner: Learner, cursor: np.ndarray
    ) -> tuple[list[tuple[Any, ...]], list[Start]]:
        """Does a `Practise`. Returns the fields of each episode's PRACTICE, and its start."""
        play = self.practice(job, learner, cursor)
        episodes = []
        played = []
        decisions = 0
        for starts, until in job.stints:
            for start in cycle(starts):
                if decisions >= until or cursor[STOP]:
                    break
                episodes.append(play(start, until - decisions + job.overtime))
                played.append(start)
                decisions += episodes[-1][0]
        return episodes, played

    def practice(self, job: Practise, learner: Learner, cursor: np.ndarray) -> Any:
        """Returns a function that has the job's actor play one episode.

        It takes a start and the most decisions, and returns the fields of a PRACTICE as a tuple.
        """
        raise NotImplementedError

    def close(self) -> None:
        """Closes its environments."""
        self.instance.close()

    def actor_for(self, job: Practise) -> Actor:
        """The job's actor. Its trajectory is large, and so is kept from job to job."""
        shape = job.network.shape
        key = shape.memory, *shape.widths.tolist()
        if key not in self._trajectories:
            self._trajectories[key] = Trajectory.empty(shape, job.controls)
        trajectory = self._trajectories[key]
        trajectory.length[0] = 0
        rng = scratch(1, np.uint64)
        rng[0] = job.seed
        return Actor(job.network, job.log_deviations, trajectory, rng)
