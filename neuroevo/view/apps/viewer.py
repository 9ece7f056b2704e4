"""The viewer: a window that shows an agent, a generation's crowd or breeding, or a run's story."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import pygame
from pygame import FRect, Vector2

from neuroevo.runs.agent import Agent
from neuroevo.view.gui import style
from neuroevo.view.gui.background import Background
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.gui.window import Scene
from neuroevo.view.panels.breeding import BreedingView
from neuroevo.view.panels.gauges import draw_bar
from neuroevo.view.panels.layout import GAME, MARGIN, SIZE, Stage
from neuroevo.view.replay.pace import TICK_TOLERANCE, Pace
from neuroevo.view.replay.shots import WINDOW_FRAME_SECONDS, Shot, Shots
from neuroevo.view.replay.story import Story
from neuroevo_envs.errors import InputError

TIMELINE = FRect(MARGIN, 678, SIZE[0] - 2 * MARGIN, 6)
FOOTER_Y = 703

# The viewer's modes.
CHAMPION = "champion"
CROWD = "crowd"
BREEDING = "breeding"
STORY = "story"

SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
# How long an episode's last frame stays.
LINGER_SECONDS = 1.5
STORY_LINGER_SECONDS = 0.8
KEYS = {"Space": "pause", "← →": "step", "↑ ↓": "speed", "R": "restart", "N": "next episode"}
RUN_KEYS = {"[ ]": "generation", "C": "crowd", "B": "breeding", "S": "story"}
BREEDING_KEYS = {"← →": "another child", "Click": "an ancestor", "[ ]": "generation", "B": "back"}
_MODES = {pygame.K_c: CROWD, pygame.K_b: BREEDING, pygame.K_s: STORY}
_EARLIER = pygame.K_LEFTBRACKET, pygame.K_PAGEUP
_LATER = pygame.K_RIGHTBRACKET, pygame.K_PAGEDOWN


class Viewer(Scene):
    """The viewer's scene. It holds either a `stage` with a shot, or a `breeding` view.

    Whatever a key asks for is made in the background. The old shot plays on until that is ready.
    """

    size = SIZE

    def __init__(
        self,
        shots: Shots,
        agent: Agent | None = None,
        seed: int = 0,
        mode: str = CHAMPION,
        generation: int | None = None,
    ) -> None:
        """Start making the first view. A story needs no `agent`.

        `generation` is by default the agent's own.
        """
        self.shots = shots
        shots.frame_seconds = WINDOW_FRAME_SECONDS
        self.seed = seed
        self._agent = agent
        if look := shots.environment.look:
            self.frames_per_second = min(look.ticks_per_second, 60)
        self.stage: Stage | None = None
        self.breeding: BreedingView | None = None
        self.story: Story | None = None
        self.mode = mode
        self.generation = generation or (agent.generation if agent else 1)
        self.paused = False
        self._dragging = False
        self.speed: float = 1
        self.notice = ""
        self._background = Background()
        self._mouse = Vector2(-1, -1)
        self._pending: Future[Any] | None = None
        self._shot_seconds = 0.0  # the shot's own clock, which follows the speed and the timeline
        self._shown_seconds = 0.0  # how long the shot has been playing in the window
        self._pace = Pace((0, 1), (0, 1))
        self._open(mode, self.generation)

    @property
    def shot(self) -> Shot:
        """The shot on the stage. There must be a stage."""
        assert self.stage
        return self.stage.shot

    @property
    def is_waiting(self) -> bool:
        """Whether the user is waiting for a view. A story's later scenes are made ahead of time."""
        return self._pending is not None and (self.mode != STORY or self._awaits_first_scene)

    def handle(self, event: pygame.event.Event) -> None:
        if hasattr(event, "pos"):
            self._mouse = Vector2(event.pos)
        if event.type == pygame.KEYDOWN and (self.stage or self.breeding):
            self.notice = ""
            self._press(event.key)
        if self.breeding:
            self.breeding.handle(event)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            on_timeline = TIMELINE.inflate(20, 20).collidepoint(event.pos)
            self._dragging = event.type == pygame.MOUSEBUTTONDOWN and on_timeline
        if self._dragging and self.stage and hasattr(event, "pos"):
            self.seek(round((event.pos[0] - TIMELINE.x) / TIMELINE.width * self.shot.replay.length))

    def update(self) -> None:
        if self.is_waiting:
            self._take_pending()
        if not self.stage or self.paused or self._dragging:
            return
        self._shot_seconds += self.speed / self.frames_per_second
        self._shown_seconds += 1 / self.frames_per_second
        linger = STORY_LINGER_SECONDS if self.mode == STORY else LINGER_SECONDS
        if self._shot_seconds > self._pace.seconds[-1] + linger * self.speed:
            if self.mode == STORY:
                self._take_pending()
            else:
                self._shot_seconds = 0
        self.shot.seek(int(self._pace.tick_at(self._shot_seconds) + TICK_TOLERANCE))

    def seek(self, tick: int) -> None:
        """Jump to a tick of the shot, and play on from there at the game's own pace."""
        self.shot.seek(max(tick, 0))
        self._pace = self._even_pace()
        self._shot_seconds = self.shot.replay.tick / self.shot.replay.ticks_per_second

    def draw(self, pen: Pen) -> None:
        if self.breeding:
            self.breeding.draw(pen)
        elif self.stage:
            after = max(self._shot_seconds - self._pace.seconds[-1], 0) / self.speed
            hurry = self._pace.speed_at(self._shot_seconds, self.shot.replay.ticks_per_second)
            self.stage.draw(pen, after, self._shown_seconds, hurry, self._mouse)
        if self.is_waiting:
            area = GAME if self.stage else FRect((0, 0), SIZE)
            words = "Waiting for the first generation" if self.mode == STORY else "Loading"
            self._background.draw_waiting(pen, area, words)
        self._draw_footer(pen)

    def close(self) -> None:
        """Stop the background thread, and close the environments of the shots."""
        self._background.stop()
        self.shots.close()

    def _press(self, key: int) -> None:
        if key in _MODES and self.shots.run:
            # A mode's key also leads back out of it, except that S starts the story again.
            leaves = self.mode == _MODES[key] and self.mode != STORY
            self._open(CHAMPION if leaves else _MODES[key], self.generation)
        elif key in (*_EARLIER, *_LATER) and self.shots.run:
            self._step_generation(1 if key in _LATER else -1)
        elif not self.stage:
            return
        elif key == pygame.K_SPACE:
            self.paused = not self.paused
        elif key in (pygame.K_LEFT, pygame.K_RIGHT):
            self.paused = True
            self.seek(self.shot.replay.tick + (1 if key == pygame.K_RIGHT else -1))
        elif key in (pygame.K_UP, pygame.K_DOWN):
            index = SPEEDS.index(self.speed) + (1 if key == pygame.K_UP else -1)
            self.speed = SPEEDS[min(max(index, 0), len(SPEEDS) - 1)]
        elif key == pygame.K_r:
            self.seek(0)
        elif key == pygame.K_n:
            self.seed += 1
            self._open(self.mode, self.generation)

    def _step_generation(self, direction: int) -> None:
        """Go to the next (1) or previous (-1) generation, or to the next kept champion that way."""
        assert self.shots.run
        if self.mode in (CROWD, BREEDING):
            self._open(self.mode, max(self.generation + direction, 1))
            return
        kept = self.shots.run.best.generations()[::direction]
        if beyond := [one for one in kept if (one - self.generation) * direction > 0]:
            self._open(CHAMPION, beyond[0])

    def _open(self, mode: str, generation: int) -> None:
        """Switch to a mode and a generation, and start making their view."""
        self._before = self.mode, self.generation  # to go back to, if the view cannot be made
        self.mode = mode
        self.generation = generation
        self.story = Story(self.shots, self.seed) if mode == STORY else None
        self._awaits_first_scene = True
        make = partial(self._make, mode, generation, self.seed)
        self._request(self.story.next_scene if self.story else make)

    def _make(self, mode: str, generation: int, seed: int) -> Any:
        """Make a `BreedingView`, or a (shot, pace) pair as a story does. None is the even pace."""
        shots = self.shots
        agent = self._agent
        if mode == BREEDING:
            return BreedingView(shots.recall.pedigree(generation), shots.environment)
        if mode == CROWD:
            return shots.crowd(shots.recall.population(generation), seed), None
        if shots.run and (agent is None or agent.generation != generation):
            agent = shots.run.agent(generation)
        assert agent
        return shots.champion(agent, seed), None

    def _request(self, work: Callable[[], Any]) -> None:
        """Start `work` in the background, in place of any earlier request."""
        if self._pending and not self._pending.cancel():
            self._pending.add_done_callback(_discard)
        self._pending = self._background.submit(work)

    def _take_pending(self) -> None:
        """Show what the background has made, if it is ready. A story then asks for more."""
        if not (self._pending and self._pending.done()):
            return
        finished = self._pending
        self._pending = None
        try:
            made = finished.result()
        except InputError as error:  # such as a file that a live run has just pruned
            if not (self.stage or self.breeding):
                raise
            self.notice = str(error)
            made = None
            if self.mode != STORY or self._awaits_first_scene:
                self.mode, self.generation = self._before
        if made:
            self._show(made)
            self._awaits_first_scene = False
        if self.story and self.stage and self.mode == STORY:
            if not made:  # the story has caught up with the run, so its last scene repeats
                self.seek(0)
            self._request(partial(self._next_scene, self.story, self.shot))

    def _next_scene(self, story: Story, shown: Shot) -> Any:
        """Make the story's next scene. If there is none, update the curves of the `shown` one."""
        if (scene := story.next_scene()) is None:
            shown.curves = self.shots.curves()
        return scene

    def _show(self, made: Any) -> None:
        if self.stage:
            self.shot.close()
        self.stage = None
        self.breeding = None
        if isinstance(made, BreedingView):
            self.breeding = made
            self.generation = made.pedigree.generation
            return
        shot, pace = made
        self.stage = Stage(self.shots.environment, shot, TIMELINE.top - 8)
        self.generation = shot.agent.generation
        self._pace = pace or self._even_pace()
        self._shot_seconds = 0
        self._shown_seconds = 0
        shot.seek(int(self._pace.tick_at(0)))

    def _even_pace(self) -> Pace:
        length = self.shot.replay.length
        return Pace((0, length / self.shot.replay.ticks_per_second), (0, length))

    def _draw_footer(self, pen: Pen) -> None:
        keys = BREEDING_KEYS if self.breeding else {}
        if self.stage:
            replay = self.shot.replay
            keys = KEYS | (RUN_KEYS if self.shots.run else {})
            pen.circle(style.TEXT, draw_bar(pen, TIMELINE, replay.tick / max(replay.length, 1)), 6)
            words = f"{'paused' if self.paused else f'{self.speed:g}×'}  tick {replay.tick:,}"
            if not self.notice:
                pen.write(words, 12, midright=(TIMELINE.right, FOOTER_Y))
        if self.notice:
            room = TIMELINE.width
            pen.write(self.notice, 13, style.NEGATIVE, room=room, midleft=(MARGIN, FOOTER_Y))
        else:
            pen.keys(keys | self.window_keys, MARGIN, FOOTER_Y)


def _discard(superseded: "Future[Any]") -> None:
    """Close a shot that was made for a request which a newer one has replaced."""
    if not superseded.exception() and isinstance(made := superseded.result(), tuple):
        made[0].close()
