"""Tells how a run learnt: its first generation, and then each that set a record."""

import time
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neuroevo.runs.agent import Agent
from neuroevo.search.registry import how_it_learns
from neuroevo.training.recompute import NotRepeatable
from neuroevo.training.reopen import fitted_to
from neuroevo.view.replay.replays import GameReplay
from neuroevo.view.replay.shots import Shot, Shots
from neuroevo_envs.errors import InputError
from neuroevo_envs.game import TRUNCATED, WON

RECALLING_SECONDS = 4.0  # a record whose crowd would take longer to compute plays alone
SCENES = 40  # the most in which a story catches up with a finished run
LIVE_SCENES = 12  # the same for a run that is still training

# The longest that each kind of scene plays.
FIRST_SECONDS = 6.0
RECORD_SECONDS = 4.0
LAST_SECONDS = 20.0

# The start of a long record has been seen before, so it is hurried through.
FASTEST = 6.0  # times the game's own speed
HURRIED_SHARE = 0.4  # of the scene's seconds
AFTER_LAST_GAIN = 0.5  # seconds that are shown of a player who has got stuck

TICK_TOLERANCE = 1e-6  # added before rounding down, so that 2.9999999 is tick 3


class Pace(NamedTuple):
    """A timetable of which tick is shown at which second. Between its points, time runs evenly."""

    seconds: tuple[float, ...]
    ticks: tuple[float, ...]

    def tick_at(self, second: float) -> float:
        """Return the tick, with its fraction, that is due at a second."""
        return float(np.interp(second, self.seconds, self.ticks))

    def speed_at(self, second: float, rate: float) -> float:
        """Return the speed at a second, as a multiple of the game's `rate` of ticks a second."""
        return (self.tick_at(second + 0.01) - self.tick_at(second)) / (0.01 * rate)


def pace(shot: Shot, seconds: float, slowest: float = 1.0) -> Pace:
    """Fit a shot's episode into at most `seconds`.

    A short episode is shown whole, slowed down to `slowest` times its speed at most. Of a long one,
    the first generation shows its start. A win that needs up to twice the time is sped up evenly.
    Any other record hurries to its end, where it does what nobody did before.
    """
    replay = shot.replay
    end = replay.length
    rate = replay.ticks_per_second
    if isinstance(replay, GameReplay):
        shot.seek(end)  # this finds `last_gain`, and leaves keyframes that make seeking quick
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
    """The scenes of one run, which are made one after another. The run may still be training."""

    def __init__(self, shots: Shots, seed: int) -> None:
        if shots.run is None:
            raise InputError("A story needs a run folder, not a single agent.")
        self._shots = shots
        self._run = shots.run
        self._seed = seed
        self.told: list[int] = []  # the generations that have had a scene
        self._last: Agent | None = None

    def records(self) -> list[int]:
        """Return generation 1, and each later one whose champion the run has kept."""
        newest = self._run.agent().generation
        return sorted({1, newest, *(one for one in self._run.best.generations() if one < newest)})

    def next_scene(self) -> tuple[Shot, Pace] | None:
        """Return the next shot for a window, with its pace, or None if there is no new record.

        Of many records it picks evenly, so as to catch up with the run in `SCENES` or
        `LIVE_SCENES`. It waits while a live run has no champion yet.
        """
        while not self._run.champion_file.exists() and self._run.is_training:
            time.sleep(0.1)
        is_live = self._run.is_training
        if not (ahead := [one for one in self.records() if one > max(self.told, default=0)]):
            return None
        left = max(1, (LIVE_SCENES if is_live else SCENES) - len(self.told))
        generation = ahead[(len(ahead) - 1) // left] if self.told else 1
        is_last = generation == ahead[-1] and not is_live
        if is_last:
            seconds = LAST_SECONDS
        else:
            seconds = RECORD_SECONDS if self.told else FIRST_SECONDS
        shot = self.scene(generation, is_last)
        return shot, pace(shot, seconds)

    def scene(self, generation: int, is_last: bool, patience: float = RECALLING_SECONDS) -> Shot:
        """Make the shot of one generation, and note that it has been told.

        Generation 1 is shown as a crowd. So is a record, if the game has ghosts and the crowd can
        be computed again within `patience` seconds. Otherwise the champion plays alone.
        """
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
        """Whether the run has a population. A learner that does not evolve has one network."""
        return self._run.history.numbers("population")[0].max(initial=0) != 1

    def _captions(self, shot: Shot, champion: Agent, is_last: bool) -> tuple[str, str]:
        """Return a scene's headline, and the line of detail below it."""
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
        old_nodes, old_links = self._last.network.extent(0) if self._last else (nodes, links)
        size = f"{counted(links, 'link')} and {counted(nodes, 'hidden node')}"
        if champion.race_winner:
            return headline, f"It was made by {how_it_learns(champion.learner)}, and has {size}."
        if (nodes, links) == (old_nodes, old_links):
            return headline, f"Its network still has {size}."
        verb = "has grown to" if links > old_links else "now has"
        return headline, f"Its network {verb} {size}."


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 link" or "1,200 links"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
