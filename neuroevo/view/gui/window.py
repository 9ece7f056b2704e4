"""A resizable window that shows a scene."""

import os

import pygame

from neuroevo.rollout.environments.headless import close_display
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.gui.style import legible
from neuroevo_envs.errors import InputError

DESKTOP_SHARE = 0.9  # that a new window may cover
FULL_SCREEN_KEYS = (pygame.K_f, pygame.K_F11)
CLOSING_KEYS = (pygame.K_ESCAPE, pygame.K_q)


class Scene:
    size: tuple[int, int]  # in its own units, which are also those of the mouse
    frames_per_second = 30
    window_keys = {"F": "full screen", "Esc": "close"}  # noqa: RUF012

    def handle(self, event: pygame.event.Event) -> None:
        pass

    def update(self) -> None:
        """One frame's worth of time passes."""

    def draw(self, pen: Pen) -> None:
        raise NotImplementedError

    def lets_go(self) -> bool:
        """Whether Esc closes the window. A scene may take it for a step back."""
        return True


def require_display(advice: str) -> None:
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
        while run_frame(scene):
            clock.tick(scene.frames_per_second)
    finally:
        close_display()


def run_frame(scene: Scene) -> bool:
    """Returns whether the window is still open."""
    for event in pygame.event.get():
        key = event.key if event.type == pygame.KEYDOWN else None
        if event.type == pygame.QUIT or (key in CLOSING_KEYS and scene.lets_go()):
            return False
        if key in FULL_SCREEN_KEYS:
            _toggle_full_screen(scene)
        elif key not in CLOSING_KEYS:
            if hasattr(event, "pos"):
                event.pos = _pen(scene).scene_point(event.pos)
            scene.handle(event)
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
