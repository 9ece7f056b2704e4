"""A person plays, by keyboard, perhaps against an agent's ghost."""

import hashlib
import json
import logging
import secrets
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
import pygame

from neuroevo.reopening import check_fit, reopen
from neuroevo.rollout.environment import Environment, make_spec, name_of
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike, writing
from neuroevo.runs.folder import load
from neuroevo.settings import as_names
from neuroevo.spec import EnvSpec
from neuroevo.view import style, window
from neuroevo.view.replays import GameReplay
from neuroevo_envs.episodes import Episodes
from neuroevo_envs.errors import InputError, suggest
from neuroevo_envs.game import RUNNING, WON
from neuroevo_envs.platformer import MAX_TICKS
from neuroevo_envs.platformer.library import ENDLESS_COUNT

log = logging.getLogger(__name__)

ZOOM = 3
HEADER, FOOTER, MARGIN = 64, 48, 16


class Button(NamedTuple):
    name: str
    caption: str
    keys: tuple[int, ...]


# In the order of the game's action: a switch each for the platformer, and choices 1 and 2 for the
# runner, whose choice 0 is to do nothing.
BUTTONS = {
    "platformer": (
        Button("left", "←", (pygame.K_LEFT, pygame.K_a)),
        Button("right", "→", (pygame.K_RIGHT, pygame.K_d)),
        Button("duck", "↓", (pygame.K_DOWN, pygame.K_s)),
        Button("jump", "Space / Z", (pygame.K_SPACE, pygame.K_z, pygame.K_UP, pygame.K_w)),
        Button("run, fire", "Shift / X", (pygame.K_LSHIFT, pygame.K_RSHIFT, pygame.K_x)),
    ),
    "runner": (
        Button("jump", "C / Space", (pygame.K_c, pygame.K_SPACE, pygame.K_UP)),
        Button("slide", "X / ↓", (pygame.K_x, pygame.K_DOWN)),
    ),
}


def play(
    game: str | None = None,
    *,
    level: str | None = None,
    against: Agent | PathLike | None = None,
    env_args: Mapping[str, Any] | None = None,
    seed: int | None = None,
) -> None:
    """With a rival, the game and the level are its own unless they are given."""
    environment, rival = open_match(game, level, against, dict(env_args or {}))
    window.require_display("Playing needs a screen and a keyboard.")
    with closing(Match(environment, rival, seed)) as match:
        window.show(match, f"neuroevo: {environment.spec.name}")


def open_match(
    game: str | None, level: str | None, against: Any, args: dict[str, Any]
) -> tuple[Environment, Agent | None]:
    rival = against if against is None or isinstance(against, Agent) else load(against)
    name = name_of(game or (rival.spec.name if rival else "platformer"))
    if name not in BUTTONS:
        raise InputError(f"'{name}' cannot be played by keyboard. {suggest(name, BUTTONS)}")
    if name == "platformer":  # people may stop and think
        args = {"patience": MAX_TICKS} | args
    levels = as_names(level) if level else []
    if rival is None:
        return Environment(make_spec(name, args, levels)), None
    environment = reopen(rival.spec, name, args, levels)
    check_fit(rival, environment)
    return environment, rival


class BestScores:
    """One number for each level, or for each choice of the runner's options."""

    def __init__(self, spec: EnvSpec) -> None:
        self._folder, self._spec = platformdirs.user_data_path("neuroevo") / "best-scores", spec

    def read(self, seed: int) -> float | None:
        with suppress(OSError, ValueError):
            return float(self._file(seed).read_text())
        return None

    def write(self, seed: int, score: float) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with writing(self._file(seed)) as file:
                file.write(repr(score).encode())
        except OSError as error:
            log.warning("The best score could not be saved: %s", error)

    def _file(self, seed: int) -> Path:
        levels = self._spec.levels
        tiles = levels[seed % len(levels)][1].split() if levels else []
        args = {key: value for key, value in self._spec.args.items() if key != "view"}
        digest = hashlib.sha256(json.dumps([tiles, args], sort_keys=True).encode()).hexdigest()
        return self._folder / f"{self._spec.name}-{digest[:16]}.txt"


class Match:
    def __init__(self, environment: Environment, rival: Agent | None, seed: int | None) -> None:
        assert environment.game and environment.game.look
        self.spec, self.game, self.look = environment.spec, environment.game, environment.game.look
        self.frames_per_second = self.look.ticks_per_second
        width, height = self.look.size
        self._area = pygame.Rect(MARGIN, HEADER, width * ZOOM, height * ZOOM)
        self.canvas = pygame.Surface((self._area.right + MARGIN, self._area.bottom + FOOTER))
        self.episodes = Episodes(self.game)
        self._rival, self._scores = rival, BestScores(self.spec)
        self._buttons = BUTTONS[self.spec.name]
        self._held: list[int] = []  # oldest first
        self._tapped: list[int] = []  # since the last tick, so that no quick tap is missed
        self._endless = not 0 < len(self.game.levels) < ENDLESS_COUNT
        self.start(self._next_seed(-1) if seed is None else seed)

    @property
    def over(self) -> bool:
        return bool(self.episodes.slots["status"][0] != RUNNING)

    def start(self, seed: int) -> None:
        self.seed, self.score, self.best = seed, 0.0, self._scores.read(seed)
        self.waiting, self.paused = True, False
        self.episodes.start(seed)
        self.ghost = GameReplay(self.game, self._rival, seed) if self._rival else None

    def close(self) -> None:
        """An attempt that is given up counts too."""
        if self.score > (self.best or 0):
            self.best = self.score
            self._scores.write(self.seed, self.score)

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.WINDOWFOCUSLOST:
            self._held, self.paused = [], not self.waiting and not self.over
        elif event.type == pygame.KEYUP and event.key in self._held:
            self._held.remove(event.key)
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_p:
            self.paused = not self.paused
        elif event.type == pygame.KEYDOWN and event.key in (pygame.K_r, pygame.K_n):
            self.close()
            self.start(self.seed if event.key == pygame.K_r else self._next_seed(self.seed))
        elif event.type == pygame.KEYDOWN and any(event.key in one.keys for one in self._buttons):
            self.waiting = False
            self._held = [key for key in self._held if key != event.key] + [event.key]
            self._tapped.append(event.key)

    def update(self) -> None:
        keys, self._tapped = self._held + self._tapped, []
        if self.waiting or self.paused or self.over:
            return
        down = [index for key in keys for index, one in enumerate(self._buttons) if key in one.keys]
        if self.game.action_space.shape:
            self.episodes.actions[0] = [index in down for index in range(len(self._buttons))]
        else:  # one choice at a time, and the newest key wins
            self.episodes.actions[0] = 1 + down[-1] if down else 0
            self._held = self._held[-1:]
        self.episodes.advance()
        self.score += float(self.episodes.slots["reward"][0])
        if self.ghost:
            self.ghost.seek(self.ghost.tick + 1)
        if self.over:
            self.close()

    def draw(self) -> None:
        canvas, picture = self.canvas, pygame.Surface(self.look.size)
        state, params = self.episodes.state(), self.episodes.params[0]
        canvas.fill(style.BACKGROUND)
        self.look.draw(picture, state, params)
        if self.ghost and self.look.draw_ghost:
            self.look.draw_ghost(
                picture, state, params, self.ghost.episodes.state(), style.POSITIVE
            )
        window.blit_picture(canvas, picture, self._area)
        style.write(canvas, self.spec.title(self.seed), 20, bold=True, topleft=(MARGIN, 20))
        figures = {"ghost": f"{self.ghost.total:,.0f}"} if self.ghost else {}
        figures |= {"best": f"{self.best or 0:,.0f}", "score": f"{max(self.score, 0):,.0f}"}
        style.write_figures(canvas, figures, self._area.right, 14)
        keys = {button.caption: button.name for button in self._buttons}
        keys |= {"P": "pause", "R": "restart"}
        keys |= {"N": "next"} if len(self.game.levels) != 1 else {}
        style.write_keys(canvas, keys | {"Esc": "close"}, MARGIN, self._area.bottom + FOOTER // 2)
        if message := self._message():
            style.write_banner(canvas, message, self._area.center)

    def _message(self) -> str:
        if self.over:
            won = self.episodes.slots["status"][0] == WON
            return f"{'You won!' if won else 'Game over.'} Press R to play again"
        return (
            "Paused"
            if self.paused
            else f"Press {'→' if self.game.levels else 'Space'} to start" * self.waiting
        )

    def _next_seed(self, seed: int) -> int:
        return secrets.randbelow(1_000_000) if self._endless else seed + 1
