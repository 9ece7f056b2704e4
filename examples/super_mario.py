"""The real Super Mario Bros., seen as MarI/O saw it: a grid of tiles around Mario, read from
memory.

It needs gym-super-mario-bros 9.1, and so Python 3.13.

    neuroevo train examples/super_mario.py:Mario --time 1800 --out mario
    neuroevo watch mario --env examples/super_mario.py:Mario

`--env-arg level=4-1` chooses another level.
"""

from typing import Any

import gymnasium
import numpy as np
from gym_super_mario_bros import SuperMarioBrosEnv
from gymnasium import spaces

BUTTONS = {"left": 0x40, "right": 0x80, "down": 0x20, "run": 0x02, "jump": 0x01}
TILE = 16  # pixels
REACH = 6  # tiles that Mario sees in each direction
SIDE = 2 * REACH + 1
SENSES = ["on ground", "can jump", "speed x", "speed y"]
PATIENCE = 60  # frames with no progress, after which an episode is not worth its time

# Addresses in the console's memory. Each object has one byte from each address on, and Mario first.
PAGE, X, Y_SCREEN, Y = 0x6D, 0x86, 0xB5, 0xCE
ENEMY_ALIVE, ENEMIES = 0x0F, 5
IN_THE_AIR, SPEED_X, SPEED_Y = 0x1D, 0x57, 0x9F
TILES, ROWS, COLUMNS = 0x500, 13, 32  # two screens, reused in turn
TOP = 32  # pixels above the first row of tiles
NOT_SOLID = (0x00, 0xC2, 0xC3)  # the sky, and coins


class Mario(gymnasium.Wrapper):
    def __init__(self, level: str = "1-1", render_mode: str | None = None) -> None:
        world, stage = map(int, level.split("-"))
        self.console = SuperMarioBrosEnv(target=(world, stage), render_mode=render_mode)
        super().__init__(gymnasium.wrappers.TimeLimit(self.console, 10_000))
        self.observation_space = spaces.Box(-1, 1, (SIDE * SIDE + len(SENSES),), np.float32)
        self.action_space = spaces.MultiBinary(len(BUTTONS))
        self.metadata = self.console.metadata | {
            "deterministic": True,
            "place": ["column", "row"],
            "win": "flag_get",
            "grid": (SIDE, SIDE, ["tiles"], SIDE * SIDE // 2),
            "input_names": SENSES,
            "buttons": list(BUTTONS),
        }
        self.furthest = self.waited = self.pressed = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        _, info = self.env.reset(seed=seed)
        self.furthest, self.waited, self.pressed = self.position(0)[0], 0, 0
        return self.observe(), info

    def step(self, action: np.ndarray) -> Any:
        """The reward is the pixels gained, less a little for the time."""
        self.pressed = sum(bit for bit, on in zip(BUTTONS.values(), action, strict=True) if on)
        _, _, terminated, truncated, info = self.env.step(self.pressed)
        x, y = self.position(0)
        gain = max(x - self.furthest, 0)
        self.furthest, self.waited = self.furthest + gain, 0 if gain else self.waited + 1
        reward = gain - 0.05 + 500 * info["flag_get"]
        info |= {"column": x // TILE, "row": y // (2 * TILE)}
        return self.observe(), reward, terminated, truncated or self.waited > PATIENCE, info

    def position(self, index: int) -> tuple[int, int]:
        """Of the middle of Mario's lower half (0), or of an enemy (1 to 5), in the level."""
        page, x, screen, y = (int(self.console.ram[at + index]) for at in (PAGE, X, Y_SCREEN, Y))
        return 256 * page + x + TILE // 2, 256 * (screen - 1) + y + (16 if index else 24) - TOP

    def observe(self) -> np.ndarray:
        """1 is solid and -1 an enemy."""
        ram, (x, y) = self.console.ram, self.position(0)
        screens = ram[TILES : TILES + ROWS * COLUMNS].reshape(2, ROWS, COLUMNS // 2)
        solid = ~np.isin(np.hstack(screens), NOT_SOLID)
        rows, columns = (at // TILE + np.arange(-REACH, REACH + 1) for at in (y, x))
        inside = (rows >= 0) & (rows < ROWS)
        grid = np.zeros((SIDE, SIDE), np.float32)
        grid[inside] = solid[rows[inside]][:, columns % COLUMNS]
        for enemy in np.flatnonzero(ram[ENEMY_ALIVE : ENEMY_ALIVE + ENEMIES]).tolist():
            enemy_x, enemy_y = self.position(1 + enemy)
            row, column = (REACH + round(gap / TILE) for gap in (enemy_y - y, enemy_x - x))
            if 0 <= row < SIDE and 0 <= column < SIDE:
                grid[row, column] = -1
        stands = ram[IN_THE_AIR] == 0
        can_jump = stands and not self.pressed & BUTTONS["jump"]  # it has to be let go first
        speeds = np.clip(ram[[SPEED_X, SPEED_Y]].view(np.int8) / [40, -5], -1, 1)
        return np.concatenate([grid.ravel(), [stands, can_jump], speeds], dtype=np.float32)
