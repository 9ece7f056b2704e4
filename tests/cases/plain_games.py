"""Plain game classes: some sound, and the others each with one mistake that people make."""

import random

import numpy as np
import pygame


class Walker:
    """Scores by keeping near a target that jumps about."""

    choices = ("left", "stay", "right")
    size = (200, 40)
    max_ticks = 40

    def __init__(self, start=100):
        self.alive, self.score, self.x, self.target = True, 0, start, 100

    def jump(self):
        return random.randint(20, 90) + int(np.random.randint(90))

    def sense(self):
        return {"offset": self.target - self.x, "place": (self.x, 0.5)}

    def update(self, choice):
        self.x += 7 * (choice - 1)
        if abs(self.target - self.x) < 8:
            self.score += 1
            self.target = self.jump()
        self.alive = 0 < self.x < 200

    def draw_scene(self, surface):
        surface.fill("navy")
        surface.set_at((random.randrange(200), 0), "navy")  # drawing must not use up the luck

    def draw(self, surface):
        surface.fill("white", (self.x - 4, 16, 8, 8))


class Painter(Walker):
    def draw_scene(self, surface):
        pass

    def draw(self, surface):
        surface.fill("black")
        super().draw(surface)


class Winner(Walker):
    def update(self, choice):
        super().update(choice)
        self.won = self.score == 2


class Pedals:
    buttons = ("left", "gas")
    max_ticks = 5

    def __init__(self):
        self.alive, self.score = True, 10

    def sense(self):
        return np.array([[1.0, self.score]])

    def update(self, left, gas):
        assert type(left) is type(gas) is bool
        self.score += gas - 2 * left


class Steady(Pedals):
    def draw(self, surface):
        surface.set_at((random.randrange(9), 0), "white")


class Dials:
    amounts = ("steer", "gas")
    max_ticks = 5

    def __init__(self):
        self.alive, self.score = True, 0

    def sense(self):
        return pygame.Vector2(1, self.score)

    def update(self, steer, gas):
        assert type(steer) is float and -1 <= steer <= 1 and -1 <= gas <= 1
        self.score += gas - abs(steer)


class Sharing(Walker):
    trail = []

    def __init__(self):
        super().__init__()
        self.trail.clear()

    def update(self, choice):
        super().update(choice)
        self.trail.append(choice)
        self.score = len(self.trail)


class Remembering(Walker):
    best = [0]

    def update(self, choice):
        self.best[0] += 1
        self.score = self.best[0]


class Animated(Walker):
    def draw(self, surface):
        self.x += 1


class Listening(Walker):
    def update(self, choice):
        super().update(2 if pygame.key.get_pressed()[pygame.K_RIGHT] else choice)


class Growing(Walker):
    def sense(self):
        return [0.0] * (1 + self.score)


class Silent(Walker):
    def sense(self):
        pass


class Wordy(Walker):
    def sense(self):
        return {"heading": "north"}


class NoComma(Pedals):
    buttons = "flap"


class TooFew(Pedals):
    def update(self, action):
        pass


class Both(Pedals):
    choices = ("a", "b")


class Lifeless(Pedals):
    def __init__(self):
        self.score = 0


class Sprite(Pedals, pygame.sprite.Sprite):
    def __init__(self):
        self.score = 0


class TextScore(Pedals):
    def __init__(self):
        self.alive, self.score = True, "0"


class Placed(Pedals):
    def __init__(self, x, y):
        super().__init__()


class OddKeys(Pedals):
    keys = ("left", "arrow up")


class Small(Pedals):
    size = 20
