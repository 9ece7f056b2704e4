"""A bird that learns to flap through pipes. It has won once it has passed 500.

neuroevo train examples/flappy.py:FlappyBird --out bird
neuroevo film bird --env examples/flappy.py:FlappyBird --layout game --size 1080x1920
"""

import random

import pygame

# Lengths are in px, and speeds in px a tick.
WIDTH = 288
HEIGHT = 512
GROUND = 440
BIRD_X = 60
RADIUS = 12
FLAP = -9
FASTEST_FALL = 10
PIPE_SPEED = 4
PIPE_WIDTH = 52
PIPE_SPACING = 160
GAP = 100


class FlappyBird:
    buttons = ("flap",)
    size = (WIDTH, HEIGHT)
    max_ticks = 21_000  # enough for 500 pipes

    def __init__(self):
        self.alive = True
        self.won = False
        self.score = 0
        self.y = 220
        self.fall = 0
        self.pipe_x = WIDTH  # the left edge of the next pipe
        self.gaps = [random.randint(150, 290) for _ in range(4)]  # the last pipe's, and three more

    def sense(self):
        return {
            "to the pipe": self.pipe_x - BIRD_X,
            "below the gap": self.y - self.gaps[1],
            "next gap": self.gaps[2] - self.gaps[1],
            "falling": self.fall,
        }

    def update(self, flap):
        self.fall = FLAP if flap else min(self.fall + 1, FASTEST_FALL)
        self.y += self.fall
        self.pipe_x -= PIPE_SPEED
        if self.pipe_x + PIPE_WIDTH < BIRD_X - RADIUS:
            self.pipe_x += PIPE_SPACING
            self.gaps = [*self.gaps[1:], random.randint(150, 290)]
            self.score += 1
            self.won = self.score >= 500
        hits_pipe = self.pipe_x < BIRD_X + RADIUS and abs(self.y - self.gaps[1]) > GAP / 2 - RADIUS
        self.alive = RADIUS < self.y < GROUND - RADIUS and not hits_pipe

    def draw_scene(self, surface):
        surface.fill("#7cc8e0")
        for number, gap in enumerate(self.gaps, -1):
            x = self.pipe_x + number * PIPE_SPACING
            if self.score + number >= 0:  # no pipe stands behind the start
                for y in (gap - GAP / 2 - HEIGHT, gap + GAP / 2):
                    pygame.draw.rect(surface, "#4fae45", (x, y, PIPE_WIDTH, HEIGHT), 0, 6)
                    pygame.draw.rect(surface, "#2c6e2d", (x, y, PIPE_WIDTH, HEIGHT), 3, 6)
        surface.fill("#d9c586", (0, GROUND, WIDTH, HEIGHT))

    def draw(self, surface):
        x, y = BIRD_X, self.y
        pygame.draw.polygon(surface, "#f06b2f", [(x + 8, y - 3), (x + 19, y + 2), (x + 8, y + 6)])
        pygame.draw.circle(surface, "#ffd43b", (x, y), RADIUS)
        pygame.draw.ellipse(surface, "#f2a516", (x - 13, y - 3 - self.fall / 3, 13, 8))
        pygame.draw.circle(surface, "#1b2238", (x + 5, y - 4), 2.5)
