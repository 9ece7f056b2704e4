"""A resizable window that shows a scene."""

import os

import pygame

from neuroevo.rollout.environments.headless import close_display
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.gui.style import legible
from neuroevo_envs.errors import InputError

DESKTOP_SHARE = 0.9  # the most of the desktop's width or height that a new window covers
MOST_SKIPPED_FRAMES = 3  # in a row; a scene that is slower still plays in slow motion
FULL_SCREEN_KEYS = (pygame.K_f, pygame.K_F11)
CLOSING_KEYS = (pygame.K_ESCAPE, pygame.K_q)


class Scene:
    """What a window shows. In each frame it gets the events, is updated, and is drawn."""

    size: tuple[int, int]  # in scene units, in which it also gets the mouse's position
    frames_per_second = 30
    window_keys = {"F": "full screen", "Esc": "close"}  # noqa: RUF012

    def handle(self, event: pygame.event.Event) -> None:
        """React to an event. The window keeps the keys for closing and full screen to itself."""

    def update(self) -> None:
        """Let one frame's worth of time pass."""

    def draw(self, pen: Pen) -> None:
        """Draw the whole scene onto a cleared surface."""
        raise NotImplementedError

    def takes(self, key: int) -> bool:
        """Whether it needs a key for itself, even if that is one of the window's."""
        return False

    def lets_go(self) -> bool:
        """Answer Esc or Q: True closes the window. A scene may take a step back instead."""
        return True


def require_display(advice: str) -> None:
    """Raise an `InputError` that ends in `advice`, unless a window can be opened."""
    try:
        pygame.display.init()
        # With no screen, SDL quietly falls back on a driver that shows nothing.
        found = pygame.display.get_driver() not in ("offscreen", "dummy")
    except pygame.error:
        found = False
    if not found and os.environ.get("SDL_VIDEODRIVER") not in ("offscreen", "dummy"):
        raise InputError(f"There is no display to open a window on. {advice}")


def show(scene: Scene, title: str) -> None:
    """Run a scene until its window is closed."""
    pygame.display.set_caption(legible(title))
    _open_window(scene)
    clock = pygame.time.Clock()
    try:
        late = 0.0  # frames
        while run_frame(scene, 1 + int(late)):
            passed = clock.tick(scene.frames_per_second) / 1000 * scene.frames_per_second
            late = min(max(late % 1 + passed - 1, 0), MOST_SKIPPED_FRAMES)
    finally:
        close_display()


def run_frame(scene: Scene, updates: int = 1) -> bool:
    """Handle the events, update the scene and draw it. Returns whether the window stays open.

    A scene that is slow to draw gets more `updates`, so that it keeps its pace.
    """
    for event in pygame.event.get():
        is_ours = event.type == pygame.KEYDOWN and not scene.takes(event.key)
        key = event.key if is_ours else None
        if event.type == pygame.QUIT or (key in CLOSING_KEYS and scene.lets_go()):
            return False
        if key in FULL_SCREEN_KEYS:
            _toggle_full_screen(scene)
        elif key not in CLOSING_KEYS:
            if hasattr(event, "pos"):
                event.pos = _pen(scene).scene_point(event.pos)
            scene.handle(event)
    for _ in range(updates):
        scene.update()
    pen = _pen(scene)
    pen.clear()
    scene.draw(pen)
    pygame.display.flip()
    return True


def _pen(scene: Scene) -> Pen:
    screen = pygame.display.get_surface()
    assert screen
    return Pen.fitting(screen, scene.size)


def _open_window(scene: Scene) -> None:
    room = pygame.Vector2(pygame.display.get_desktop_sizes()[0]) * DESKTOP_SHARE
    zoom = min(1, room.x / scene.size[0], room.y / scene.size[1])
    pygame.display.set_mode(pygame.Vector2(scene.size) * zoom, pygame.RESIZABLE)


def _toggle_full_screen(scene: Scene) -> None:
    if pygame.display.is_fullscreen():
        _open_window(scene)
    else:
        pygame.display.set_mode(pygame.display.get_desktop_sizes()[0], pygame.FULLSCREEN)
