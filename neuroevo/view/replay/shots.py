"""Finds what there is to see of an agent or a run: a champion, or a whole generation."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.executors.remote import RemoteEnv
from neuroevo.runs.agent import Agent
from neuroevo.runs.folder import Run
from neuroevo.training.recompute import Population, Recall
from neuroevo.training.reopen import fitted_to
from neuroevo.view.charts.history import Curves, learning_curves
from neuroevo.view.replay.replays import EnvReplay, GameReplay, Replay
from neuroevo_envs.errors import InputError

MOST_GHOSTS = 300
SIDE_BY_SIDE = 4  # players of a game that has no ghosts


class Crowd(NamedTuple):
    size: int  # of the whole generation
    members: np.ndarray  # those that are shown
    species: np.ndarray  # of those; empty for a strategy that has none
    species_count: int


@dataclass(eq=False)
class Shot:
    """One episode, and all that is said about it."""

    agent: Agent  # that leads
    replay: Replay
    seed: int
    headline: str
    detail: str = ""
    crowd: Crowd | None = None
    others: list[Replay] = field(default_factory=list)  # shown beside it, where there are no ghosts
    record: Replay | None = None  # the one to beat, at its end
    curves: Curves | None = None
    notice: str = ""
    since: int | None = None  # in a story, the generation that was shown before

    def seek(self, tick: int) -> None:
        for replay in (self.replay, *self.others):
            replay.seek(min(tick, self.replay.length))

    def close(self) -> None:
        for replay in (self.replay, *self.others):
            replay.close()


class Shots:
    """Making one may take long, and only one thread at a time may do so."""

    def __init__(
        self, environment: Environment, run: Run | None = None, own: Environment | None = None
    ) -> None:
        """`own` is the run's environment, if `environment` is another."""
        self.environment = environment
        self.run = run
        self._recall = Recall(run, own or environment) if run else None
        self._remotes: list[RemoteEnv] = []
        self._spare: list[RemoteEnv] = []

    @property
    def recall(self) -> Recall:
        if self._recall is None:
            raise InputError("A whole generation needs a run folder, not a single agent.")
        return self._recall

    @property
    def has_ghosts(self) -> bool:
        game = self.environment.game
        return bool(game and game.look and game.look.draw_ghost)

    def champion(self, agent: Agent, seed: int) -> Shot:
        agent = fitted_to(agent, self.environment)
        headline = f"The champion of generation {agent.generation:,}"
        detail = f"It {agent.achievement}." if agent.achievement else ""
        replay = self.replay(agent, seed)
        return Shot(agent, replay, seed, headline, detail, curves=self.curves())

    def crowd(self, population: Population, seed: int) -> Shot:
        assert self.run
        networks = population.networks
        species = population.species
        game = self.environment.game
        blueprint = fitted_to(self.run.agent(), self.environment)
        members = sample(population, MOST_GHOSTS if self.has_ghosts else SIDE_BY_SIDE)
        replays: list[Replay]
        if game and self.has_ghosts:
            at = None if population.best is None else members.tolist().index(population.best)
            replays = [ghosts := GameReplay(game, blueprint, seed, networks.select(members), at)]
            leader = members[ghosts.leader]
        else:
            leader = members[0] if population.best is None else population.best
            members = np.append(leader, members[members != leader])
            agents = (replace(blueprint, network=networks.select([one])) for one in members)
            replays = [self.replay(agent, seed) for agent in agents]
        agent = replace(
            blueprint,
            network=networks.select([leader]),
            generation=population.generation,
            species=int(species[leader]) if len(species) else 0,
        )
        shown = "All" if len(members) == networks.size else f"{len(members)} of its"
        return Shot(
            agent,
            replays[0],
            seed,
            f"Generation {population.generation:,}",
            f"{shown} {networks.size:,} players at once. The network is the leader's."
            if networks.size > 1
            else "This run has a single player.",
            Crowd(
                networks.size,
                members,
                species[members] if len(species) else species,
                len(set(species.tolist())),
            ),
            replays[1:],
            curves=self.curves(),
            notice=population.notice,
        )

    def replay(self, agent: Agent, seed: int) -> Replay:
        if game := self.environment.game:
            return GameReplay(game, agent, seed)
        if not self._spare:
            self._remotes.append(RemoteEnv(self.environment))
            self._spare.append(self._remotes[-1])
        return EnvReplay(self._spare, agent, seed)

    def curves(self) -> Curves | None:
        return learning_curves(self.run) if self.run else None

    def close(self) -> None:
        for closable in (*self._remotes, self._recall):
            if closable:
                closable.close()


def sample(population: Population, most: int = MOST_GHOSTS) -> np.ndarray:
    """Evenly spread, and with the best among them."""
    size = population.networks.size
    members = np.linspace(0, size - 1, min(size, most)).round().astype(np.int64)
    if population.best is not None:
        members[np.abs(members - population.best).argmin()] = population.best
    return members
