"""The replay of any environment, with one player or a crowd, which plays in a worker process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame

from neuroevo.network import Networks
from neuroevo.network.policy.policy import Policy
from neuroevo.rollout.executors.remote import Remote
from neuroevo.runs.agent import Agent
from neuroevo.view.replay.ensemble import Cast, Ensemble, Report
from neuroevo.view.replay.player import Terms
from neuroevo.view.replay.replays import ending_of
from neuroevo_envs.game import RUNNING, TRUNCATED

MOST_SIGHT_VALUES = 2**20  # that one call fetches of the leader's observations
RECENT_BYTES = 128 * 1024**2  # of pictures, to which it can go back without starting again


@dataclass
class _Moment:
    """All that is shown of one tick."""

    standings: np.ndarray
    observation: np.ndarray
    memory: Any  # a snapshot of the leader's policy
    picture: pygame.Surface | None = None
    leader_place: tuple[float, float] | None = None


class EnvReplay:
    """The leader's episode, at any tick. Going back by more than a moment means starting again.

    The worker's players decide for themselves. `policy` follows the leader's, for the viewer.
    """

    progress = None
    leader = 0

    def __init__(self, spare: list[Remote], agent: Agent, seed: int) -> None:
        """It borrows one of the `spare` ensembles until it is closed."""
        self._spare = spare
        self._remote = spare.pop()
        self._terms = Terms(seed, agent.max_ticks, agent.new_instances)
        self._cast = Cast([agent.network], agent.controls)
        self._stride = max(MOST_SIGHT_VALUES // agent.inputs, 1)
        self.policy = Policy(agent.network, agent.controls, agent.inputs)
        self._remote.call(Ensemble.start, self._cast, self._terms)
        end = self._remote.call(Ensemble.play_to, agent.max_ticks, None, False).standings[0]
        self.length = int(end["ticks"])
        self.final_total = float(end["total"])
        self.last_change = int(end["last_change"])
        self.status = int(end["status"])
        self.ending = ending_of(self.status)
        self.ticks_per_second: float = self._remote.call(Ensemble.rate)
        self._restart()

    @property
    def standings(self) -> np.ndarray:
        """What each member has done so far, as a `STANDING`. The leader comes first."""
        return self._shown.standings

    @property
    def tick(self) -> int:
        """The tick that is shown."""
        return int(self.standings["ticks"][0])

    @property
    def total(self) -> float:
        """The leader's score so far."""
        return float(self.standings["total"][0])

    @property
    def alive(self) -> np.ndarray:
        """The members that have not ended, unless by the time limit."""
        is_level = self.standings["ticks"] == self.tick
        return np.flatnonzero(is_level & np.isin(self.standings["status"], (RUNNING, TRUNCATED)))

    @property
    def observation(self) -> np.ndarray:
        """What the leader sees."""
        return self._shown.observation

    @property
    def leader_place(self) -> tuple[float, float] | None:
        """The pixel above the leader in the `picture`, if it has been found."""
        return self._shown.leader_place if self.picture() else None

    def rehearse(self, others: Sequence[Networks]) -> float | None:
        """The seconds that a ghost adds to a frame, or None if such others cannot be ghosts."""
        cast = self._cast._replace(networks=[self._cast.networks[0], *others])
        seconds = self._remote.call(Ensemble.rehearse, cast, self._terms, self.length)
        self._restart()
        return seconds

    def join(self, others: Sequence[Networks], colours: Sequence[str]) -> None:
        """Adds ghosts, after a rehearsal has shown that they fit."""
        self._cast = self._cast._replace(
            networks=[self._cast.networks[0], *others], colours=colours
        )
        self._restart()

    def seek(self, tick: int) -> None:
        """Goes to this tick."""
        tick = min(max(tick, 0), self.length)
        if tick == self.tick:
            return
        if tick in self._recent:
            self._show(self._recent[tick])
            return
        self._show(self._latest)
        if tick < self.tick:
            self._restart()
        while self.tick < tick and self.standings["status"][0] == RUNNING:
            self._take(self._remote.call(Ensemble.play_to, min(tick, self.tick + self._stride)))

    def picture(self) -> pygame.Surface | None:
        """The present frame, if the environment draws one."""
        moment = self._shown
        if moment.picture is None and (picture := self._remote.call(Ensemble.picture)):
            moment.picture = picture.surface()
            moment.leader_place = picture.leader
            self._recent[self.tick] = moment
            while len(self._recent) > 1 + RECENT_BYTES // len(picture.pixels):
                del self._recent[next(iter(self._recent))]
        return moment.picture

    def close(self, is_sound: bool = True) -> None:
        """Gives the borrowed ensemble back, or ends it if it has failed."""
        if is_sound:
            self._spare.append(self._remote)
        else:
            self._remote.close()

    def _restart(self) -> None:
        self._recent: dict[int, _Moment] = {}
        self.policy.reset(self._terms.seed)
        self._take(self._remote.call(Ensemble.start, self._cast, self._terms))

    def _take(self, report: Report) -> None:
        for sight in report.sights:
            self.policy.act(*sight)
        self._latest = _Moment(report.standings, report.sights[-1][0], self.policy.snapshot())
        self._shown = self._latest

    def _show(self, moment: _Moment) -> None:
        self._shown = moment
        self.policy.rewind(moment.memory)
