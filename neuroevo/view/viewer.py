"""The viewer: a game beside the network that plays it, with a timeline and a run's generations."""

import numpy as np
import pygame

from neuroevo.reopening import fitted_to
from neuroevo.rollout.environment import Environment
from neuroevo.rollout.remote import RemoteEnv
from neuroevo.runs.agent import Agent
from neuroevo.runs.folder import Run
from neuroevo.view import style
from neuroevo.view.brain import BrainView
from neuroevo.view.crowds import checkpointed_crowd
from neuroevo.view.diagram import lay_out
from neuroevo.view.replays import EnvReplay, GameReplay, Replay
from neuroevo.view.style import write
from neuroevo.view.window import blit_picture
from neuroevo_envs.errors import InputError

SIZE = (1232, 628)
GAME = pygame.Rect(16, 64, 640, 480)
PANEL = pygame.Rect(672, 64, 544, 480)
BRAIN = PANEL.inflate(-28, -24)
TIMELINE = pygame.Rect(16, 562, 1200, 8)
STAGE = pygame.Rect(0, 0, SIZE[0], 580)  # all but the keys, for recordings

SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
LINGER_SECONDS = 1.5  # on the last frame, before the episode starts again
FOLLOW_SECONDS = 4  # the least that a champion is shown before a newer one takes over
KEYS = {"Space": "pause", "← →": "step", "↑ ↓": "speed", "R": "restart", "N": "next episode"}
RUN_KEYS = {"[ ]": "generation", "C": "crowd"}


class Viewer:
    def __init__(self, environment: Environment, agent: Agent, run: Run | None, seed: int) -> None:
        self.environment, self.agent, self.run, self.seed = environment, agent, run, seed
        self.look, self._source = environment.look, environment.game or RemoteEnv(environment)
        self.ticks_per_second = self.look.ticks_per_second if self.look else 30
        self.frames_per_second = min(self.ticks_per_second, 60)
        self.canvas = pygame.Surface(SIZE)
        self.paused = self.following = False
        self.speed: float = 1
        self.crowd_generation: int | None = None
        self.notice = ""
        self._dragging = False
        self._clock: float = 0  # in ticks
        try:
            self._reload(crowd=False)
        except BaseException:
            self.close()
            raise

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self.notice = ""
            try:
                self._press(event.key)
            except InputError as error:  # such as a file that a live run has just pruned
                self.notice = str(error)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            on_timeline = TIMELINE.inflate(20, 24).collidepoint(event.pos)
            self._dragging = event.type == pygame.MOUSEBUTTONDOWN and on_timeline
        if self._dragging and hasattr(event, "pos"):
            self.seek(round((event.pos[0] - TIMELINE.x) / TIMELINE.width * self.replay.length))

    def update(self) -> None:
        if self.paused or self._dragging:
            return
        self._clock += self.speed * self.ticks_per_second / self.frames_per_second
        over = (
            self._clock > self.replay.length + LINGER_SECONDS * self.ticks_per_second * self.speed
        )
        if self.following and (over or self._clock > FOLLOW_SECONDS * self.ticks_per_second):
            over = not self._follow() and over
        if over:
            self._clock = 0
        self.replay.seek(int(self._clock))

    def seek(self, tick: int) -> None:
        self.replay.seek(max(tick, 0))
        self._clock = self.replay.tick

    def show_crowd(self) -> None:
        """The checkpointed generation that is nearest to the agent's."""
        game = self.environment.game
        if not (self.run and game and self.look and self.look.draw_ghost):
            raise InputError(
                "A crowd needs a run folder, and a compiled game that can draw ghosts."
            )
        generation, networks, species = checkpointed_crowd(
            self.run, self.environment, self.agent.generation
        )
        self._play(GameReplay(game, self.agent, self.seed, networks, species))
        self.crowd_generation = generation

    def draw(self) -> None:
        canvas, replay, controls = self.canvas, self.replay, self.agent.controls
        canvas.fill(style.BACKGROUND)
        self._draw_header()
        for area in (GAME, PANEL):
            pygame.draw.rect(canvas, style.PANEL, area, border_radius=8)
        if picture := replay.picture():
            blit_picture(canvas, picture, GAME)
        else:
            write(canvas, "This environment draws no picture.", 16, style.DIM, center=GAME.center)
        seen = replay.observation
        inputs = controls.inputs(seen)
        if self.look and self.look.grid and not self.environment.game:
            cells = self.look.grid.size  # shifted, a missing floor would look like an enemy
            inputs = np.concatenate([seen[:cells], inputs[cells:]])
        nodes = replay.policy.networks.activity(replay.policy.memory)
        self._brain(replay.policy.networks.expert_for(seen)).draw(
            canvas.subsurface(BRAIN), inputs, nodes, replay.policy.action
        )
        if replay.tick == replay.length:
            style.write_banner(canvas, replay.ending.upper(), (GAME.centerx, GAME.top + 70))
        self._draw_footer()

    def close(self) -> None:
        if isinstance(self._source, RemoteEnv):
            self._source.close()

    def _play(self, replay: Replay) -> None:
        self.replay, self.crowd_generation = replay, None
        self._clock = 0
        self._brains: dict[int, BrainView] = {}

    def _brain(self, expert: int) -> BrainView:
        if expert not in self._brains:
            graph = self.replay.policy.networks.graph(self.agent.inputs, expert)
            diagram = lay_out(graph, self.look, self.agent.actions, *BRAIN.size)
            self._brains[expert] = BrainView(diagram, self.agent.controls.decoders, BRAIN.size)
        return self._brains[expert]

    def _press(self, key: int) -> None:
        if key == pygame.K_SPACE:
            self.paused = not self.paused
        elif key in (pygame.K_LEFT, pygame.K_RIGHT):
            self.paused = True
            self.seek(self.replay.tick + (1 if key == pygame.K_RIGHT else -1))
        elif key in (pygame.K_UP, pygame.K_DOWN):
            index = SPEEDS.index(self.speed) + (1 if key == pygame.K_UP else -1)
            self.speed = SPEEDS[min(max(index, 0), len(SPEEDS) - 1)]
        elif key == pygame.K_r:
            self.seek(0)
        elif key in (pygame.K_LEFTBRACKET, pygame.K_PAGEUP):
            self._step_generation(-1)
        elif key in (pygame.K_RIGHTBRACKET, pygame.K_PAGEDOWN):
            self._step_generation(1)
        elif key in (pygame.K_c, pygame.K_n):
            self.seed += key == pygame.K_n
            self._reload(crowd=(self.crowd_generation is not None) != (key == pygame.K_c))

    def _reload(self, crowd: bool) -> None:
        if crowd:
            self.show_crowd()
        elif isinstance(self._source, RemoteEnv):
            self._play(EnvReplay(self._source, self.agent, self.seed))
        else:
            self._play(GameReplay(self._source, self.agent, self.seed))

    def _step_generation(self, direction: int) -> None:
        kept = self.run.best.generations() if self.run else []
        beyond = [one for one in kept[::direction] if (one - self.agent.generation) * direction > 0]
        if self.run and beyond:
            self.agent = fitted_to(self.run.agent(beyond[0]), self.environment)
            self._reload(crowd=self.crowd_generation is not None)

    def _follow(self) -> bool:
        """Take up a live run's new champion, if it has one."""
        assert self.run
        if self.run.best.generations()[-1:] == [self.agent.generation] or self.crowd_generation:
            return False
        if (champion := self.run.agent()).generation == self.agent.generation:
            return False
        self.agent = fitted_to(champion, self.environment)
        self._reload(crowd=False)
        return True

    def _draw_header(self) -> None:
        agent, replay, spec = self.agent, self.replay, self.environment.spec
        figures = {"generation": f"{agent.generation:,}", "species": str(agent.species)}
        if agent.fitness == agent.fitness:  # one from another optimiser has none
            figures["fitness"] = f"{agent.fitness:,.1f}"
        if self.crowd_generation is not None and isinstance(replay, GameReplay):
            figures = {
                "generation": f"{self.crowd_generation:,}",
                "species": str(len(set(replay.species))),
            }
            figures["playing"] = f"{len(replay.alive)}/{len(replay.species)}"
        if not agent.species:  # its strategy has none
            del figures["species"]
        style.write_figures(
            self.canvas, figures | {"return": f"{replay.total:,.1f}"}, PANEL.right, 14
        )
        write(self.canvas, spec.title(self.seed)[-44:], 20, bold=True, topleft=(GAME.x, 10))
        nodes, links = replay.policy.networks.extent(0)
        name = agent.algorithm.rpartition(":")[2][:30]
        about = f"{name} · {nodes} hidden nodes · {links:,} links · episode {self.seed}"
        write(self.canvas, about + " · live" * self.following, 12, style.DIM, topleft=(GAME.x, 38))

    def _draw_footer(self) -> None:
        canvas, replay = self.canvas, self.replay
        played = TIMELINE.copy()
        played.width = round(TIMELINE.width * replay.tick / max(replay.length, 1))
        pygame.draw.rect(canvas, style.LINE, TIMELINE, border_radius=4)
        pygame.draw.rect(canvas, style.ACCENT, played, border_radius=4)
        pygame.draw.aacircle(canvas, style.TEXT, played.midright, 7)
        if self.notice:
            write(canvas, self.notice, 13, style.NEGATIVE, midleft=(16, 601))
            return
        style.write_keys(canvas, KEYS | (RUN_KEYS if self.run else {}) | {"Esc": "close"}, 16, 601)
        pace = "paused" if self.paused else f"{self.speed:g}×"
        write(
            canvas,
            f"{pace}   tick {replay.tick:,} / {replay.length:,}",
            13,
            midright=(PANEL.right, 601),
        )
