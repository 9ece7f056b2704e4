"""A resizable window that shows a canvas of fixed size."""

import os
from typing import Protocol

import pygame

from neuroevo.view.style import BACKGROUND
from neuroevo_envs.errors import InputError


class Scene(Protocol):
    canvas: pygame.Surface
    frames_per_second: int

    def handle(self, event: pygame.event.Event) -> None:
        """Mouse positions are on the canvas."""

    def update(self) -> None:
        """One frame's worth of time passes."""

    def draw(self) -> None: ...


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
    pygame.display.set_caption(title)
    pygame.display.set_mode(scene.canvas.get_size(), pygame.RESIZABLE)
    clock = pygame.time.Clock()
    try:
        while run_frame(scene):
            clock.tick(scene.frames_per_second)
    finally:
        pygame.display.quit()


def run_frame(scene: Scene) -> bool:
    """Returns whether the window is still open."""
    events = pygame.event.get()
    screen = pygame.display.get_surface()
    assert screen
    area = scene.canvas.get_rect().fit(screen.get_rect())
    for event in events:
        closing = event.type == pygame.KEYDOWN and event.key in (pygame.K_ESCAPE, pygame.K_q)
        if closing or event.type == pygame.QUIT:
            return False
        if hasattr(event, "pos"):
            zoom = scene.canvas.get_width() / max(area.width, 1)
            event.pos = (pygame.Vector2(event.pos) - area.topleft) * zoom
        scene.handle(event)
    scene.update()
    scene.draw()
    screen.fill(BACKGROUND)
    fits = area.size == scene.canvas.get_size()
    screen.blit(
        scene.canvas if fits else pygame.transform.smoothscale(scene.canvas, area.size), area
    )
    pygame.display.flip()
    return True


def blit_picture(canvas: pygame.Surface, picture: pygame.Surface, area: pygame.Rect) -> pygame.Rect:
    """As large as fits. Pixel art stays sharp, and anything that has to shrink is smoothed."""
    place = picture.get_rect().fit(area)
    enlarged = place.width >= 1.5 * picture.get_width()
    scale = pygame.transform.scale if enlarged else pygame.transform.smoothscale
    return canvas.blit(scale(picture, place.size), place)
