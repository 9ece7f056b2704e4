"""Tells how a run learnt: its first generation, some on the way up, and its champion."""

import time
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from neuroevo.rollout.achievements import figure, percent
from neuroevo.runs.agent import Agent
from neuroevo.runs.curves import learning_curves
from neuroevo.search.registry import how_it_learns
from neuroevo.training.recompute import NotRepeatable
from neuroevo.view.replay.pace import Pace, pace
from neuroevo.view.replay.replays import GameReplay
from neuroevo.view.replay.shots import Shot, Shots
from neuroevo_envs.errors import InputError
from neuroevo_envs.game import WON

RECALLING_SECONDS = 4.0  # a window shows no crowd that would take longer to compute
SCENES = 40  # the most in which a story catches up with a finished run
LIVE_SCENES = 12  # the same for a run that is still training

# The longest that each kind of scene plays.
FIRST_SECONDS = 6.0
RECORD_SECONDS = 4.0
LAST_SECONDS = 20.0


class Feat(NamedTuple):
    """What a scene's leader does in the episode that is shown."""

    has_won: bool
    measure: float  # as the screen has it: the whole percent of the way, or the rounded score
    words: str  # such as "gets 63% of the way"
    score: float
    agent: Agent

    @classmethod
    def of(cls, shot: Shot) -> "Feat":
        """The feat of a shot's leader."""
        replay = shot.replay
        score = replay.final_total
        has_won = replay.status == WON
        if isinstance(replay, GameReplay) and replay.game.progress and not has_won:
            way = percent(replay.outcomes["progress"][replay.leader])
            return cls(False, int(way[:-1]), f"gets {way} of the way", score, shot.agent)
        words = f"{'wins, and ' * has_won}scores {figure(score)}"
        return cls(has_won, float(figure(score).replace(",", "")), words, score, shot.agent)

    def beats(self, other: "Feat") -> bool:
        """Whether a viewer can see that it is the better one."""
        return (self.has_won, self.measure) > (other.has_won, other.measure)


class Story:
    """The scenes of one run, which are made one after another. The run may still be training."""

    def __init__(self, shots: Shots, seed: int) -> None:
        if shots.run is None:
            raise InputError("A story needs a run folder, not a single agent.")
        self._shots = shots
        self._run = shots.run
        self._seed = seed
        self.told: list[int] = []  # the generations that have had a scene, or have been passed over
        self._last: Agent | None = None
        self._record: Feat | None = None  # the best that has been shown

    def chapters(self, most: int, patience: float = RECALLING_SECONDS) -> list[int]:
        """Return at most so many generations that are still to be told. The last is the champion's.

        They are those that did better than any before, in training or in validation. Of many, it
        takes those that divide the climb into the most even steps. One that the run has not kept
        has to be computed again, and is left out if that takes more than `patience` seconds.
        """
        newest = self._run.agent().generation
        told = max(self.told, default=0)
        if newest <= told:
            return []
        best = learning_curves(self._run).best_so_far[:newest]
        rises = 2 + np.flatnonzero(best[1:] > best[:-1])
        recall = self._shots.recall
        recallable = rises.tolist() if recall.is_possible else []
        quick = [one for one in recallable if recall.seconds_to(one) < patience]
        found = {*quick, *self._run.best.generations()}
        between = sorted(one for one in found if max(told, 1) < one < newest and one <= len(best))
        first = [1] if not told and newest > 1 else []
        room = max(most - len(first) - 1, 0)
        if len(between) > room:
            heights = np.nan_to_num(best, nan=np.nanmin(best, initial=np.inf)) / 2
            steps = np.linspace(heights[max(told, 1) - 1], heights[-1], room + 2)[1:-1]
            chosen = []
            for step in steps:
                chosen.append(min(between, key=lambda one: abs(heights[one - 1] - step)))
                between.remove(chosen[-1])
            between = sorted(chosen)
        return [*first, *between, newest]

    def next_scene(self) -> tuple[Shot, Pace] | None:
        """Return the next shot for a window, with its pace, or None if there is nothing new.

        It catches up with the run in `SCENES` or `LIVE_SCENES`, and waits while a live run has no
        champion yet.
        """
        while not self._run.champion_file.exists() and self._run.is_training:
            time.sleep(0.1)
        is_live = self._run.is_training
        while ahead := self.chapters((LIVE_SCENES if is_live else SCENES) - len(self.told)):
            is_last = len(ahead) == 1 and not is_live
            seconds = RECORD_SECONDS if self.told else FIRST_SECONDS
            if shot := self.scene(ahead[0], is_last):
                timing = pace(shot, LAST_SECONDS if is_last else seconds)
                shot.seek(int(timing.tick_at(0)))  # which may take too long for the window's thread
                return shot, timing
        return None

    def scene(
        self, generation: int, is_last: bool, patience: float = RECALLING_SECONDS
    ) -> Shot | None:
        """Make the shot of one generation, and note that it has been told.

        It is a crowd, if that can be computed again within `patience` seconds. Otherwise the
        generation's champion plays alone. Returns None if the run has not kept that either.
        """
        since = self.told[-1] if self._last else 0
        self.told.append(generation)
        nearest = self._run.agent(None if is_last else generation)
        champion = nearest if nearest.generation == generation else None
        shot = self._crowd(generation, champion, patience)
        if shot is None and not (champion or is_last or generation == 1):
            return None
        shot = shot or self._shots.champion(nearest, self._seed)
        shot.since = since
        feat = Feat.of(shot)
        is_record = self._record is None or feat.beats(self._record)
        shot.headline, shot.detail = self._captions(
            shot, feat, is_record, nearest if is_last else None
        )
        if record := self._record:
            shot.record_score = record.score
            if (game := self._shots.environment.game) and self._shots.has_ghosts:
                shot.record = GameReplay(game, record.agent, self._seed)
                shot.record.seek(shot.record.length)
        self._record = feat if is_record else self._record
        self._last = shot.agent
        return shot

    def _crowd(self, generation: int, champion: Agent | None, patience: float) -> Shot | None:
        """Return a generation's crowd, unless its champion alone is as good or far quicker."""
        shots = self._shots
        (sizes,) = self._run.history.numbers("population")
        if generation > len(sizes) or (champion and sizes[generation - 1] == 1):
            return None
        if generation > 1 and shots.recall.seconds_to(generation) >= patience:
            return None
        with suppress(NotRepeatable):
            population = shots.recall.exactly(generation)
            # Validation may have found that the champion plays better without its luck.
            if not champion or champion.samples == population.networks.samples or generation == 1:
                return shots.crowd(population, self._seed)
        return None

    def _captions(
        self, shot: Shot, feat: Feat, is_record: bool, champion: Agent | None
    ) -> tuple[str, str]:
        """Return a scene's headline, and the line of detail below it."""
        agent = shot.agent
        size = shot.crowd.size if shot.crowd else 1
        if agent.generation == 1 and size > 1:
            origin = "that start from an earlier agent" if self._run.init_file.exists() else ""
            headline = f"Generation 1: {size:,} networks {origin or 'that know nothing'}"
            return headline, f"The leader {feat.words}. The next generation is made from the best."
        if champion:  # a headline has room for one clause
            news = f"the champion {champion.achievement.partition(', and ')[0] or feat.words}"
        elif is_record and self._record:
            news = f"a new record! It {feat.words}"
        else:
            news = f"{'the leader' if size > 1 else 'it'} {feat.words}"
        return f"Generation {agent.generation:,}: {news}", self._about_network(agent)

    def _about_network(self, agent: Agent) -> str:
        nodes, links = agent.network.extent(0)
        size = f"{counted(links, 'link')} and {counted(nodes, 'hidden node')}"
        if agent.race_winner:
            return f"It was made by {how_it_learns(agent.learner)}, and has {size}."
        if not self._last:
            return f"Its network has {size}."
        old_nodes, old_links = self._last.network.extent(0)
        if (nodes, links) == (old_nodes, old_links):
            return f"Its network still has {size}."
        return f"Its network {'has grown to' if links > old_links else 'now has'} {size}."


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 link" or "1,200 links"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
