"""Shows where, or why, a generation's players fail."""

from collections import Counter

import numpy as np
import pygame

from neuroevo.network import Networks
from neuroevo.runs.agent import Agent
from neuroevo.view.charts.pages import chart_png, new_chart
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import as_png
from neuroevo.view.replay.replays import GameReplay
from neuroevo_envs.game import WON, Game

STRIP_WIDTH = 1280  # a long level is folded into strips
MOST_TICKS = 20_000


def death_picture(game: Game, agent: Agent, crowd: Networks, seed: int) -> bytes | None:
    """A PNG: the level's map with a mark for each player, or else how far they got."""
    if not (game.look and game.look.locate):
        return None
    replay = GameReplay(game, agent, seed, crowd)
    replay.length = min(int(replay.outcomes["ticks"].max()), MOST_TICKS)  # not just the leader's
    replay.seek(replay.length)
    params = game.params_for(seed)
    outcomes = replay.outcomes
    lost = np.flatnonzero((outcomes["status"] != WON) & (outcomes["ticks"] <= replay.length))
    places = [game.look.locate(replay.episodes.state(int(index)), params) for index in lost]
    if game.look.draw_map:
        return _marked_map(game.look.draw_map(params), places)
    axes = new_chart("", "px along the course", "players", (11, 2.8))
    for ending, count in Counter(outcomes["ending"][lost].tolist()).most_common():
        ends = [
            x for (x, _), one in zip(places, outcomes["ending"][lost], strict=True) if one == ending
        ]
        counts, edges = np.histogram(ends, 120, (0, max(x for x, _ in places) + 1))
        (line,) = axes.plot(
            [],
            [],
            linewidth=6,
            gid=f"{game.endings[ending] if game.endings else 'ended'} ({count})",
        )
        axes.stairs(counts, edges, fill=True, color=line.get_color())
    return chart_png(axes)


def _marked_map(level: pygame.Surface, places: list[tuple[float, float]]) -> bytes:
    for (column, row), count in Counter((int(x) // 16, int(y) // 16) for x, y in places).items():
        centre = (16 * column + 8, 16 * row + 8)
        radius = min(4 + 2.5 * count**0.5, 28)
        pygame.draw.aacircle(level, "white", centre, radius + 1.5)
        pygame.draw.aacircle(level, "#e5173f", centre, radius)
        if count > 2:
            style.write(level, str(count), 11, "white", True, center=centre)
    width, height = level.get_width(), level.get_height() + 6
    strips = -(-width // STRIP_WIDTH)
    folded = pygame.Surface((-(-width // strips), strips * height))
    folded.fill(style.BACKGROUND)
    for strip in range(strips):
        folded.blit(level, (-strip * folded.get_width(), strip * height))
    return as_png(folded)
