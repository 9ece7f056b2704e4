"""Tells how a run learnt: its first generation, and then each that set a record."""

import time
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neuroevo.runs.agent import Agent
from neuroevo.training.recompute import NotRepeatable
from neuroevo.training.reopen import fitted_to
from neuroevo.view.replay.replays import GameReplay
from neuroevo.view.replay.shots import Shot, Shots
from neuroevo_envs.errors import InputError
from neuroevo_envs.game import TRUNCATED, WON

RECALLING_SECONDS = 4.0  # a record whose crowd would take longer to compute plays alone
# In so many scenes a story catches up with a run that is over, and with one that goes on.
SCENES = 40
LIVE_SCENES = 12
FIRST_SECONDS, RECORD_SECONDS, LAST_SECONDS = 6.0, 4.0, 20.0  # of play, at most
FASTEST, HURRIED_SHARE = 6.0, 0.4  # a record's known beginning is played so fast, for this share
AFTER_LAST_GAIN = 0.5  # seconds of standing still that are worth watching


class Pace(NamedTuple):
    """Which tick is shown when. Between the points, time runs evenly."""

    seconds: tuple[float, ...]
    ticks: tuple[float, ...]

    def tick_at(self, second: float) -> float:
        return float(np.interp(second, self.seconds, self.ticks))

    def speed_at(self, second: float, rate: float) -> float:
        return (self.tick_at(second + 0.01) - self.tick_at(second)) / (0.01 * rate)


def pace(shot: Shot, seconds: float, slowest: float = 1.0) -> Pace:
    """For at most `seconds`. The first generation is seen from its start, and a record at its end,
    where it does what nobody did before."""
    replay = shot.replay
    end = replay.length
    rate = replay.ticks_per_second
    if isinstance(replay, GameReplay):
        shot.seek(end)  # which also makes later seeking quick
        if replay.status == TRUNCATED and replay.game.progress and shot.since:
            end = min(end, replay.last_gain + round(AFTER_LAST_GAIN * rate))
    if end <= seconds * rate or not shot.since:
        end = min(end, max(int(seconds * rate), 1))
        return Pace((0, min(seconds, end / rate / slowest)), (0, end))
    if replay.status == WON and end <= 2 * seconds * rate:
        return Pace((0, seconds), (0, end))
    hurried = HURRIED_SHARE * seconds
    turn = end - (seconds - hurried) * rate
    return Pace((0, hurried, seconds), (max(0, turn - FASTEST * hurried * rate), turn, end))


class Story:
    def __init__(self, shots: Shots, seed: int) -> None:
        if shots.run is None:
            raise InputError("A story needs a run folder, not a single agent.")
        self._shots = shots
        self._run = shots.run
        self._seed = seed
        self.told: list[int] = []  # generations
        self._last: Agent | None = None

    def records(self) -> list[int]:
        """Generation 1, and those after it whose champions the run has kept."""
        newest = self._run.agent().generation
        return sorted({1, newest, *(one for one in self._run.best.generations() if one < newest)})

    def next_scene(self) -> tuple[Shot, Pace] | None:
        """For a window. None if there is nothing new."""
        while not self._run.champion_file.exists() and self._run.is_training:
            time.sleep(0.1)
        is_live = self._run.is_training
        if not (ahead := [one for one in self.records() if one > max(self.told, default=0)]):
            return None
        left = max(1, (LIVE_SCENES if is_live else SCENES) - len(self.told))
        generation = ahead[(len(ahead) - 1) // left] if self.told else 1
        is_last = generation == ahead[-1] and not is_live
        seconds = LAST_SECONDS if is_last else RECORD_SECONDS if self.told else FIRST_SECONDS
        shot = self.scene(generation, is_last)
        return shot, pace(shot, seconds)

    def scene(self, generation: int, is_last: bool, patience: float = RECALLING_SECONDS) -> Shot:
        champion = self._run.agent(generation)
        shots = self._shots
        shot = None
        if self._has_crowds and (
            generation == 1 or (shots.has_ghosts and shots.recall.seconds_to(generation) < patience)
        ):
            with suppress(NotRepeatable):
                shot = shots.crowd(shots.recall.exactly(generation), self._seed)
        shot = shot or shots.champion(champion, self._seed)
        shot.headline, shot.detail = self._captions(shot, champion, is_last)
        if self._last and shots.has_ghosts:
            shot.record = shots.replay(fitted_to(self._last, shots.environment), self._seed)
            shot.record.seek(shot.record.length)
        shot.since = self.told[-1] if self.told else 0
        self.told.append(generation)
        self._last = shot.agent
        return shot

    @cached_property
    def _has_crowds(self) -> bool:
        """A learner that does not evolve has a single network."""
        return self._run.history.numbers("population")[0].max(initial=0) != 1

    def _captions(self, shot: Shot, champion: Agent, is_last: bool) -> tuple[str, str]:
        generation = shot.agent.generation
        feat = champion.achievement if champion.generation == generation else ""
        feat = feat.partition(", and ")[0]  # a headline has room for one clause
        if generation == 1 and shot.crowd:
            origin = "that start from an earlier agent" if self._run.init_file.exists() else ""
            headline = f"Generation 1: {shot.crowd.size:,} networks {origin or 'that know nothing'}"
            best = f"The best {feat}. " if feat else ""
            return headline, f"{best}The next generation is made from the best."
        if generation == 1 and not self._has_crowds:
            return f"Generation 1: one network, which {feat or 'plays'}", "It learns by practice."
        who = "the champion" if is_last else "a new record! It"
        headline = f"Generation {generation:,}: {who} {feat or 'plays'}"
        nodes, links = shot.agent.network.extent(0)
        before = self._last.network.extent(0) if self._last else (nodes, links)
        size = f"{counted(links, 'link')} and {counted(nodes, 'hidden node')}"
        if (nodes, links) == before:
            return headline, f"Its network still has {size}."
        verb = "has grown to" if links > before[1] else "now has"
        return headline, f"Its network {verb} {size}."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
