"""Fits an episode into the few seconds of a scene."""

from typing import NamedTuple

import numpy as np

from neuroevo.view.replay.replays import GameReplay
from neuroevo.view.replay.shots import Shot
from neuroevo_envs.game import TRUNCATED, WON

# The start of a long record has been seen before, so it is hurried through.
FASTEST = 6.0  # times the game's own speed
HURRIED_SHARE = 0.4  # of the scene's seconds
STUCK_SECONDS = 2.0  # without a gain before the time is up, after which a player has got stuck
AFTER_LAST_GAIN = 0.5  # seconds that are shown of such a player

CUT_SECONDS = 1e-6  # far less than a frame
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
        return (self.tick_at(second + 1e-8) - self.tick_at(second)) / (1e-8 * rate)


def pace(shot: Shot, seconds: float, slowest: float = 1.0, may_cut: bool = False) -> Pace:
    """Fit a shot's episode into at most `seconds`.

    A short episode is shown whole, slowed down to `slowest` times its speed at most. Of a long one,
    the first generation shows its start. A win that needs up to twice the time is sped up evenly.
    Any other record hurries to its end, where it does what nobody did before. If it
    `may_cut` to there, a crowd first shows its start, since by the end most of it is gone.
    """
    replay = shot.replay
    end = replay.length
    rate = replay.ticks_per_second
    if isinstance(replay, GameReplay):
        shot.seek(end)  # this finds `last_gain`, and leaves keyframes that make seeking quick
        last_gain = replay.last_gain if replay.game.progress else end
    else:
        last_gain = replay.last_change or end
    if replay.status == TRUNCATED and shot.since and end - last_gain > STUCK_SECONDS * rate:
        end = last_gain + round(AFTER_LAST_GAIN * rate)
    if end <= seconds * rate or not shot.since:
        end = min(end, max(int(seconds * rate), 1))
        return Pace((0, min(seconds, end / rate / slowest)), (0, end))
    if replay.status == WON and end <= 2 * seconds * rate:
        return Pace((0, seconds), (0, end))
    hurried = HURRIED_SHARE * seconds
    turn = end - (seconds - hurried) * rate
    if may_cut and shot.is_crowded and replay.progress is None and turn > FASTEST * hurried * rate:
        return Pace((0, hurried, hurried + CUT_SECONDS, seconds), (0, hurried * rate, turn, end))
    return Pace((0, hurried, seconds), (max(0, turn - FASTEST * hurried * rate), turn, end))
