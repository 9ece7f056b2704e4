"""A game that opens its display and its font at import, and stops pygame when it is closed."""

import gymnasium
import numpy as np
import pygame

pygame.init()
screen = pygame.display.set_mode((200, 100))
font = pygame.font.Font(None, 20)


class E(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"]}
    observation_space = gymnasium.spaces.Box(0, 1, (1,), np.float32)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode
        self.sprite = pygame.Surface((4, 4)).convert()
        screen.fill("red")

    def reset(self, seed=None, options=None):
        self.count = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.count += 1
        pygame.event.pump()
        screen.fill("red")
        screen.blit(font.render(str(self.count), True, "white"))
        pygame.display.flip()
        return np.zeros(1, np.float32), float(action), self.count > 20, False, {}

    def render(self):
        return pygame.surfarray.array3d(screen).swapaxes(0, 1)

    def close(self):
        pygame.quit()
