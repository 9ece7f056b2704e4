"""Real event queues and surfaces, on SDL's dummy display."""

import time

import pygame

from neuroevo.runs.folder import Run
from neuroevo.training.reopen import reopen
from neuroevo.view.apps.viewer import CHAMPION, Viewer
from neuroevo.view.gui import window
from neuroevo.view.replay.shots import Shots

_opened = []


class Driver:
    def __init__(self, scene, size=None, owns=True):
        pygame.display.init()
        pygame.display.set_mode(size or scene.size, pygame.RESIZABLE)
        pygame.event.clear()
        self.scene, self.open = scene, True
        _opened.extend([scene] * owns)

    def send(self, kind, **details):
        pygame.event.post(pygame.event.Event(kind, **details))
        return self

    def tap(self, key):
        return self.send(pygame.KEYDOWN, key=key).send(pygame.KEYUP, key=key).frames(1)

    def drag(self, start, end=None, button=1):
        self.send(pygame.MOUSEBUTTONDOWN, pos=start, button=button)
        self.send(pygame.MOUSEMOTION, pos=end or start)
        return self.send(pygame.MOUSEBUTTONUP, pos=end or start, button=button).frames(1)

    def frames(self, count):
        self.open = all(window.run_frame(self.scene) for _ in range(count))
        return self

    def until(self, condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            self.frames(1)
            time.sleep(0.01)
        return self

    def settle(self):
        return self.until(lambda: not self.scene.is_waiting)

    def pixels(self):
        """All but the line of keys."""
        pixels = pygame.surfarray.array3d(pygame.display.get_surface())
        return pixels[:, : int(0.95 * pixels.shape[1])]


def close_all():
    while _opened:
        _opened.pop().close()


def shots_of(path, env=None):
    run = Run(path)
    return Shots(reopen(run.task[0], env), run)


def view(path, mode=CHAMPION, generation=None, size=None, env=None):
    viewer = Viewer(shots_of(path, env), Run(path).agent(), 0, mode, generation)
    return Driver(viewer, size).settle()
