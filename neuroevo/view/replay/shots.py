"""Finds what there is to see of an agent or a run: a champion, or a whole generation."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from neuroevo.network import Networks
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.executors.remote import Remote
from neuroevo.rollout.jobs import RolloutError
from neuroevo.runs.agent import Agent
from neuroevo.runs.curves import Curves, learning_curves
from neuroevo.runs.folder import Run
from neuroevo.training.recompute import Population, Recall
from neuroevo.training.reopen import fitted_to
from neuroevo.view.gui import style
from neuroevo.view.replay.ensemble import Ensemble
from neuroevo.view.replay.env_replay import EnvReplay
from neuroevo.view.replay.replays import GameReplay
from neuroevo_envs.errors import InputError

MOST_GHOSTS = 300  # players in a crowd
FEWEST_GHOSTS = 8  # however long each takes to draw
REHEARSED = 5  # players, by whom it is found whether they can share a picture
SIDE_BY_SIDE = 4  # players in a crowd, if they cannot
# The time for the ghosts of one frame, where each has to draw a whole picture.
WINDOW_FRAME_SECONDS = 0.04
RECORDED_FRAME_SECONDS = 0.12

Replay = GameReplay | EnvReplay


class Crowd(NamedTuple):
    """The members of a generation that a shot shows."""

    size: int  # of the whole generation
    members: np.ndarray  # the indices of those that are shown
    species: np.ndarray  # the species of each of those; empty for a strategy that has none
    species_count: int  # in the whole generation

    @property
    def colours(self) -> list[str]:
        """The colour of each member's ghost."""
        species = self.species.tolist()
        legend = style.species_colours(species)
        return [legend[one] for one in species] or [style.GHOST] * len(self.members)


@dataclass(eq=False)
class Shot:
    """One episode to show, with its captions and all else that is drawn around it."""

    agent: Agent  # the leader, whose network is drawn
    replay: Replay
    seed: int
    headline: str
    detail: str = ""
    crowd: Crowd | None = None
    others: list[Replay] = field(default_factory=list)  # shown side by side, if there are no ghosts
    record: GameReplay | None = None  # the best episode of the earlier scenes, at its last tick
    record_score: float | None = None  # of that episode
    curves: Curves | None = None
    notice: str = ""  # a warning, which is shown in place of the detail
    since: int | None = None  # in a story, the generation of the scene before, or 0 in the first

    @property
    def is_crowded(self) -> bool:
        """Whether several players share one picture."""
        return self.crowd is not None and len(self.crowd.members) > 1 and not self.others

    def generation_reached(self, grown: float) -> float:
        """How far its curve is drawn, once a story's has `grown` from 0 to 1 toward this one."""
        generation = self.agent.generation
        return max(self.since + grown * (generation - self.since) if self.since else generation, 1)

    def seek(self, tick: int) -> None:
        """Move every replay to a tick, or to its own end if that comes first."""
        for replay in (self.replay, *self.others):
            replay.seek(min(tick, self.replay.length))

    def close(self) -> None:
        """Hand back the environments that the replays have borrowed."""
        for replay in (self.replay, *self.others):
            replay.close()


class Shots:
    """The maker of the shots of one agent or run. It owns the environments that they play in.

    Making a shot may take long, and only one thread at a time may do so.
    """

    def __init__(
        self, environment: Environment, run: Run | None = None, own: Environment | None = None
    ) -> None:
        """Show play in `environment`. If that is not the run's own, `own` must be."""
        self.environment = environment
        self.run = run
        self._recall = Recall(run, own or environment) if run else None
        self.frame_seconds = RECORDED_FRAME_SECONDS
        self._remotes: list[Remote] = []
        self._spare: list[Remote] = []

    @property
    def recall(self) -> Recall:
        """What computes the run's past generations again. Without a run it is an `InputError`."""
        if self._recall is None:
            raise InputError("A whole generation needs a run folder, not a single agent.")
        return self._recall

    @property
    def has_ghosts(self) -> bool:
        """Whether it is a compiled game that draws its own ghosts."""
        game = self.environment.game
        return bool(game and game.look and game.look.draw_ghost)

    def champion(self, agent: Agent, seed: int) -> Shot:
        """Return the shot of one agent that plays the episode `seed` alone."""
        agent = fitted_to(agent, self.environment)
        headline = f"The champion of generation {agent.generation:,}"
        detail = f"It {agent.achievement}." if agent.achievement else ""
        replay = self.replay(agent, seed)
        return Shot(agent, replay, seed, headline, detail, curves=self.curves())

    def crowd(self, population: Population, seed: int) -> Shot:
        """Return the shot of a generation in which all, or a sample, play the episode `seed`."""
        assert self.run
        networks = population.networks
        species = population.species
        game = self.environment.game
        blueprint = fitted_to(self.run.agent(), self.environment)
        replays: list[Replay]
        if game and self.has_ghosts:
            members = sample(population)
            at = None if population.best is None else members.tolist().index(population.best)
            replays = [GameReplay(game, blueprint, seed, networks.select(members), at)]
        else:
            members, replays = self._remote_crowd(population, blueprint, seed)
        leader = members[replays[0].leader]
        agent = replace(
            blueprint,
            network=networks.select([leader]),
            generation=population.generation,
            species=int(species[leader]) if len(species) else 0,
            race_winner=population.learner,
        )
        shown = "All" if len(members) == networks.size else f"{len(members)} of its"
        if networks.size > 1:
            detail = f"{shown} {networks.size:,} players at once. The network is the leader's."
        else:
            detail = "This generation has a single player."
        return Shot(
            agent,
            replays[0],
            seed,
            headline=f"Generation {population.generation:,}",
            detail=detail,
            crowd=_crowd_of(population, members),
            others=replays[1:],
            curves=self.curves(),
            notice=population.notice,
        )

    def replay(self, agent: Agent, seed: int) -> Replay:
        """Return a replay of one agent. Only a compiled game plays in this process."""
        if game := self.environment.game:
            return GameReplay(game, agent, seed)
        return self._remote_replay(agent, seed)

    def _remote_replay(self, agent: Agent, seed: int) -> EnvReplay:
        if not self._spare:
            self._remotes.append(Remote(self.environment, Ensemble))
            self._spare.append(self._remotes[-1])
        return EnvReplay(self._spare, agent, seed)

    def _remote_crowd(
        self, population: Population, blueprint: Agent, seed: int
    ) -> tuple[np.ndarray, list[Replay]]:
        """Return the members, with the leader first, and one replay of all or else one of each."""

        def cast(most: int) -> tuple[np.ndarray, list[Networks]]:
            members = sample(population, most)
            leader = members[0] if population.best is None else population.best
            members = np.append(leader, members[members != leader])
            return members, [population.networks.select([one]) for one in members]

        leader, *others = cast(REHEARSED)[1]
        replay = self._remote_replay(replace(blueprint, network=leader), seed)
        try:
            seconds = replay.rehearse(others)
        except RolloutError:  # an emulator may allow only one instance in a process
            seconds = None
            replay.close(is_sound=False)
            replay = self._remote_replay(replace(blueprint, network=leader), seed)
        if seconds is None:
            members, (_, *others) = cast(SIDE_BY_SIDE)
            agents = [replace(blueprint, network=network) for network in others]
            return members, [replay, *(self.replay(agent, seed) for agent in agents)]
        affordable = self.frame_seconds / seconds if seconds else MOST_GHOSTS
        members, (_, *others) = cast(int(min(max(affordable, FEWEST_GHOSTS), MOST_GHOSTS)))
        replay.join(others, _crowd_of(population, members).colours[1:])
        return members, [replay]

    def curves(self) -> Curves | None:
        """Read the run's learning curves as they are now. Returns None without a run."""
        return learning_curves(self.run) if self.run else None

    def close(self) -> None:
        """End the processes and workers that the shots have needed."""
        for closable in (*self._remotes, self._recall):
            if closable:
                closable.close()


def _crowd_of(population: Population, members: np.ndarray) -> Crowd:
    species = population.species
    shown = species[members] if len(species) else species
    return Crowd(population.networks.size, members, shown, len(set(species.tolist())))


def sample(population: Population, most: int = MOST_GHOSTS) -> np.ndarray:
    """Return the indices of at most `most` members, evenly spread and with the best among them."""
    size = population.networks.size
    members = np.linspace(0, size - 1, min(size, most)).round().astype(np.int64)
    if population.best is not None:
        members[np.abs(members - population.best).argmin()] = population.best
    return members
