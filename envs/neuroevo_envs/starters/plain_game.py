"""Catch: move a paddle under falling fruit.

    neuroevo train THIS_FILE.py:Catch
    neuroevo watch --env THIS_FILE.py:Catch --crowd --generation 1
    neuroevo play THIS_FILE.py:Catch
    neuroevo check THIS_FILE.py:Catch          after each change

One instance is one episode, so keep all that changes in `self`.
"""

import random

import pygame

# Lengths are in px, and speeds in px a tick.
WIDTH = 480
HEIGHT = 360
PADDLE_Y = 330
PADDLE_SPEED = 16
REACH = 32  # half the paddle's width
FALL_SPEED = 12


class Catch:
    # What the player can do. `buttons` or `amounts` would give `update` a value for each name.
    choices = ("left", "stay", "right")
    keys = ("left", "", "right")  # for `play`; with no key, it stays
    size = (WIDTH, HEIGHT)

    def __init__(self) -> None:
        self.alive = True  # the episode ends when this turns false
        self.won = False  # or when this turns true
        self.score = 0
        self.paddle = WIDTH / 2
        self.drop_fruit()

    def drop_fruit(self) -> None:
        """Puts a new fruit at the top."""
        self.fruit = pygame.Vector2(random.uniform(100, WIDTH - 100), 0)
        self.wind = random.uniform(-3, 3)

    def sense(self) -> dict[str, float]:
        """All that the player knows. A list of numbers would do too."""
        return {"offset": self.fruit.x - self.paddle, "height": self.fruit.y, "wind": self.wind}

    def update(self, choice: int) -> None:
        """Plays one tick. `choice` is an index into `choices`."""
        self.paddle = min(max(self.paddle + (choice - 1) * PADDLE_SPEED, 0), WIDTH)
        self.fruit += (self.wind, FALL_SPEED)
        if self.fruit.y < PADDLE_Y:
            return
        if abs(self.fruit.x - self.paddle) > REACH:
            self.alive = False
            return
        self.score += 1
        self.won = self.score == 20
        self.drop_fruit()

    def draw_scene(self, surface: pygame.Surface) -> None:
        """Draws what all players of a crowd share."""
        surface.fill("#1c2547")
        pygame.draw.circle(surface, "#ff6b81", self.fruit, 12)

    def draw(self, surface: pygame.Surface) -> None:
        """Draws this player."""
        paddle = (self.paddle - REACH, PADDLE_Y, 2 * REACH, 12)
        pygame.draw.rect(surface, "#ffd84d", paddle, border_radius=6)
