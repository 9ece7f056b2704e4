"""Lays a shot out: the game beside its network, over a caption, a track and the run's curve."""

from pygame import FRect, Vector2

from neuroevo.rollout.achievements import figure, percent
from neuroevo.rollout.environments.environment import Environment
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.panels.diagram import lay_out
from neuroevo.view.panels.game import Arena
from neuroevo.view.panels.gauges import Track, draw_curves
from neuroevo.view.panels.network import BrainView
from neuroevo.view.replay.shots import Shot

# The whole picture and its parts, in scene units.
SIZE = (1280, 720)
MARGIN = 16
GAME = FRect(MARGIN, 54, 640, 480)
LEGEND = FRect(MARGIN, GAME.bottom, GAME.width, 22)
PANEL = FRect(672, GAME.top, 592, GAME.height + LEGEND.height)
BRAIN = FRect(PANEL.left + 14, PANEL.top + 34, PANEL.width - 28, GAME.height - 40)
ROW_TOP = LEGEND.bottom + 8

GROWING_SECONDS = 1.0  # how long a story's curve takes to grow to a new generation


class Stage:
    """The whole picture of one shot, down to the height `bottom`."""

    def __init__(
        self, environment: Environment, shot: Shot, bottom: float = SIZE[1] - 12, title: str = ""
    ) -> None:
        self._title = title or environment.spec.title(shot.seed)
        self.shot = shot
        self._environment = environment
        self._bottom = bottom
        self._arena = Arena(shot)
        self._track = Track(shot, self._arena.colours)
        self._brains: dict[int, BrainView] = {}  # by expert

    def draw(
        self,
        pen: Pen,
        after: float = 0.0,
        shown: float = GROWING_SECONDS,
        speed: float = 1.0,
        mouse: Vector2 | None = None,
    ) -> None:
        """Draw the shot at its current tick.

        Args:
            pen: what to draw with.
            after: the seconds since the episode ended, for bursts and confetti.
            shown: the seconds for which the shot has been shown, for the growing curve.
            speed: how many times faster than real time it plays. A badge tells of a high speed.
            mouse: where the mouse is, or None in a recording.
        """
        self._draw_header(pen)
        pen.panel(GAME.union(LEGEND))
        self._arena.draw(pen, GAME, after)
        self._arena.draw_ending(pen, GAME, after)
        self._arena.draw_legend(pen, LEGEND)
        if speed > 1.4:
            pen.badge(f"▶▶ {speed:.0f}×", 13, style.TEXT, topright=GAME.move(-8, 36).topright)
        self._draw_brain(pen, mouse)
        self._draw_row(pen, min(shown / GROWING_SECONDS, 1))

    @property
    def brain(self) -> BrainView:
        """The view of the network. Of a network with experts, it shows the one that is acting."""
        agent = self.shot.agent
        replay = self.shot.replay
        if (expert := replay.policy.networks.expert_for(replay.observation)) not in self._brains:
            graph = replay.policy.networks.graph(agent.inputs, expert)
            diagram = lay_out(graph, self._environment.look, agent.actions, *map(int, BRAIN.size))
            self._brains[expert] = BrainView(diagram, agent.controls.decoders, BRAIN.size)
        return self._brains[expert]

    def _draw_header(self, pen: Pen) -> None:
        shot = self.shot
        agent = self.shot.agent
        replay = self.shot.replay
        figures = {"generation": f"{agent.generation:,}"}
        if shot.crowd and shot.crowd.species_count:
            figures["species"] = str(shot.crowd.species_count)
        if shot.crowd and shot.is_crowded:
            figures["playing"] = f"{len(replay.alive)}/{len(shot.crowd.members)}"
        if replay.progress is not None:
            figures["of the way"] = percent(replay.progress)
        room = pen.figures(figures | {"score": figure(replay.total)}, PANEL.right, 9) - MARGIN
        pen.write(self._title, 20, bold=True, room=room, topleft=(MARGIN, 6))
        nodes, links = agent.network.extent(0)
        name = agent.learner.rpartition(":")[2][:30]
        about = f"{name} · hidden nodes: {nodes} · links: {links:,} · episode {shot.seed}"
        pen.write(about, 12, style.DIM, room=room, topleft=(MARGIN, 33))

    def _draw_brain(self, pen: Pen, mouse: Vector2 | None) -> None:
        replay = self.shot.replay
        pen.panel(PANEL)
        y = PANEL.top + 10
        pen.write("What it sees", 13, bold=True, topleft=(BRAIN.left, y))
        pen.write("Its network", 13, bold=True, midtop=(BRAIN.left + 0.64 * BRAIN.width, y))
        pen.write("What it does", 13, bold=True, topright=(BRAIN.right, y))
        inputs = self.shot.agent.controls.inputs(replay.observation)
        nodes = replay.policy.networks.activity(replay.policy.memory)
        inner = pen.at(BRAIN.topleft)
        point = mouse - BRAIN.topleft if mouse else None
        self.brain.draw(inner, inputs, nodes, replay.policy.action, point)
        self.brain.draw_legend(inner, 0, LEGEND.centery - BRAIN.top - 2, mouse is not None)

    def _draw_row(self, pen: Pen, grown: float) -> None:
        """Draw the bottom row: the caption, the track and the curves.

        `grown` is how far, from 0 to 1, a story's curve has grown toward this generation.
        """
        shot = self.shot
        height = self._bottom - ROW_TOP
        left = FRect(MARGIN, ROW_TOP, GAME.width if shot.curves else PANEL.right - MARGIN, height)
        pen.panel(left)
        inner = left.inflate(-28, -14)
        large = height > 120
        size = 17 if large and len(shot.headline) < 60 else 15
        colour = style.TEXT if shot.since is None else style.ACCENT
        line = pen.write(shot.headline, size, colour, True, inner.width, topleft=inner.topleft)
        words, colour = (shot.notice, style.NEGATIVE) if shot.notice else (shot.detail, style.TEXT)
        top = pen.paragraph(words, inner.move(0, line.height + 1), 13 if large else 12, colour) + 3
        self._track.draw(pen, FRect(inner.left, top, inner.width, inner.bottom - top))
        if shot.curves:
            right = FRect(PANEL.left, ROW_TOP, PANEL.width, height)
            pen.panel(right)
            reached = shot.generation_reached(grown)
            draw_curves(pen, right.inflate(-28, -14), shot.curves, reached, shot.since is None)
