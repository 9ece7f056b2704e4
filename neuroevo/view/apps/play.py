"""Lets a person play a game by keyboard, alone or against an agent's ghost."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import pygame
from pygame import FRect, Vector2

from neuroevo.rollout.achievements import figure
from neuroevo.rollout.environments.environment import Environment, make_spec, name_of, name_wrappers
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import as_agent
from neuroevo.runtime.global_state import keeping_random_state
from neuroevo.settings import as_names
from neuroevo.training.reopen import fitted_to, reopen
from neuroevo.view.apps.attempts import View, attempts_at
from neuroevo.view.apps.best_scores import BestScores
from neuroevo.view.apps.keys import Keyboard
from neuroevo.view.gui import effects, style, window
from neuroevo.view.gui.background import Loading
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.panels.gauges import draw_bar
from neuroevo_envs.errors import InputError
from neuroevo_envs.game import ENDED, RUNNING, TRUNCATED, WON
from neuroevo_envs.platformer import MAX_TICKS
from neuroevo_envs.platformer.library import ENDLESS_COUNT

# These are in scene units.
LARGEST_GAME = (960, 720)  # the game's picture is made as large as fits
UNKNOWN_GAME = (900, 600)  # for a game that does not tell its size beforehand
NARROWEST = 760  # the window, so that the line of keys fits
HEADER = 84
FOOTER = 64
MARGIN = 16

RANDOM_COURSES = 1_000_000  # an endless game draws its seed from below this
ENDINGS = {WON: "You made it!", ENDED: "Game over.", TRUNCATED: "Time is up."}


def play(
    game: Any = None,
    *,
    level: str | None = None,
    against: Agent | PathLike | None = None,
    env_args: Mapping[str, Any] | None = None,
    wrappers: Sequence[Any] = (),
    seed: int | None = None,
) -> None:
    """Play a game by keyboard, in a window. Returns when the window is closed.

    Args:
        game: any environment that draws itself, as for `train`. By default the rival's, or else the
            platformer. Required if it is your own code.
        level: a platformer level's name, file or folder. By default the rival's levels.
        against: a rival whose ghost plays beside you: an `Agent`, an agent file or a run folder.
        env_args: keyword arguments of the game.
        wrappers: those of the rival's training, if it had any.
        seed: the number of the first course or level. By default a random one where they are
            generated, and else 0.
    """
    environment, rival = open_match(game, level, against, dict(env_args or {}), wrappers)
    window.require_display("Playing needs a screen and a keyboard.")
    loading = Loading(lambda: Match(environment, rival, seed), _scene_size(_game_area(environment)))
    with keeping_random_state(), closing(loading) as match:
        window.show(match, f"neuroevo: {environment.spec.name}")


def open_match(
    game: Any, level: str | None, against: Any, args: dict[str, Any], wrappers: Sequence[Any] = ()
) -> tuple[Environment, Agent | None]:
    """Return the environment and the rival, if any, for the arguments of `play`."""
    rival = None if against is None else as_agent(against)
    name = name_of(game or (rival.spec.name if rival else "platformer"))
    if name == "platformer":  # people stop to think, so standing still must not end the episode
        args = {"patience": MAX_TICKS} | args
    levels = as_names(level) if level else []
    if rival and not game and rival.spec.is_custom:
        raise InputError(
            f"The rival plays {rival.spec.name!r}, and opening that runs its code. If you trust "
            "it, name it as the game to play."
        )
    if rival:
        environment = reopen(rival.spec, game, args, levels, sticky=0.0, wrappers=wrappers)
    else:
        options: dict[str, Any] = {"wrappers": list(wrappers)}
        given = name_wrappers(options)
        maker = None if isinstance(game, str) else game
        environment = Environment(make_spec(name, args, levels, **options), maker, given)
    if environment.look is None:
        raise InputError(f"{name} has no `look`, so there is nothing to play on.")
    return environment, rival and fitted_to(rival, environment)


def _game_area(environment: Environment) -> FRect:
    assert environment.look
    size = environment.look.size if all(environment.look.size) else UNKNOWN_GAME
    area = FRect((0, 0), size).fit((0, 0), LARGEST_GAME)
    return area.move_to(midtop=(max(area.width + 2 * MARGIN, NARROWEST) / 2, HEADER))


def _scene_size(game_area: FRect) -> tuple[int, int]:
    return round(2 * game_area.centerx), round(game_area.bottom + FOOTER)


class Match(window.Scene):
    """The scene in which a person plays: one attempt after another, with an optional ghost."""

    def __init__(self, environment: Environment, rival: Agent | None, seed: int | None) -> None:
        assert environment.look
        self.spec = environment.spec
        self.frames_per_second = environment.look.ticks_per_second
        self._area = _game_area(environment)
        self.size = _scene_size(self._area)
        self._keyboard = Keyboard(environment)
        self._scores = BestScores(self.spec)
        self._held: list[int] = []  # the keys that are down, oldest first
        self._tapped: list[int] = []  # those pressed since the last tick, so no quick tap is lost
        levels = environment.levels
        self._has_one_course = environment.deterministic and levels <= 1
        self._endless = not (0 < levels < ENDLESS_COUNT or self._has_one_course)
        self.attempts = attempts_at(environment, rival)
        self.start(self._next_seed(-1) if seed is None else seed)

    @property
    def score(self) -> float:
        """The person's score in this attempt."""
        return self.attempts.player.score

    @property
    def over(self) -> bool:
        """Whether the attempt has ended, by a win or otherwise."""
        return self.attempts.player.status != RUNNING

    def start(self, seed: int) -> None:
        """Begin an attempt at the course or level of `seed`. It waits for the first key."""
        self.seed = seed
        self.best = self._scores.read(seed)
        self.waiting = True
        self.paused = False
        self._seconds_over = 0.0
        self._keyboard.reset()
        self.attempts.start(seed)

    def close(self) -> None:
        """Save the score if it is a new best, and close the game."""
        self._save_score()
        self.attempts.close()

    def takes(self, key: int) -> bool:
        return key != pygame.K_ESCAPE and self._keyboard.has(key)

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.WINDOWFOCUSLOST:
            self._held = []
            self.paused = not self.waiting and not self.over
        elif event.type == pygame.KEYUP and event.key in self._held:
            self._held.remove(event.key)
        elif event.type == pygame.KEYDOWN:
            self._press(event.key)

    def update(self) -> None:
        keys = self._held + self._tapped
        self._tapped = []
        if self.over:
            self._seconds_over += 1 / self.frames_per_second
        if self.waiting or self.paused or self.over:
            return
        if self._keyboard.is_one_choice:  # a new key ends the last one's turn for good
            self._held = self._held[-1:]
        self.attempts.step(self._keyboard.action(keys))
        if self.over:
            self._save_score()

    def draw(self, pen: Pen) -> None:
        view = self.attempts.view()
        area = pen.picture(view.picture, self._area)
        self._draw_marks(pen, view, area)
        self._draw_progress(pen)
        ghost = self.attempts.ghost
        figures = {"ghost": figure(ghost.score)} if ghost else {}
        figures |= {"best": figure(self.best or 0), "score": figure(self.score)}
        room = pen.figures(figures, self.size[0] - MARGIN, 10) - MARGIN
        pen.write(self.spec.title(self.seed), 20, bold=True, room=room, topleft=(MARGIN, 16))
        bindings = self._keyboard.bindings
        pen.keys({one.caption: one.name for one in bindings}, MARGIN, self._area.bottom + 19)
        keys = {"P": "pause", "R": "restart"} | ({} if self._has_one_course else {"N": "next"})
        pen.keys(keys | self.window_keys, MARGIN, self._area.bottom + 46)
        if message := self._message():
            plate = pen.badge(message, center=(area.centerx, area.top + 0.28 * area.height))
            if self.result:
                pen.badge(self.result, 18, style.TEXT, midtop=plate.move(0, 8).midbottom)

    @property
    def result(self) -> str:
        """Who won the race and by how much, in words. Empty without a ghost, or until the end."""
        player = self.attempts.player
        if not (self.over and (ghost := self.attempts.to_beat)):
            return ""
        if player.status == ghost.status == WON:
            lead: float = ghost.ticks - player.ticks
            by = f"{abs(lead) / self.frames_per_second:.2f} s"
        else:
            lead = player.score - ghost.score
            by = "1 point" if abs(lead) == 1 else f"{figure(abs(lead))} points"
        if not lead:
            return "A dead heat"
        return f"You beat the ghost by {by}" if lead > 0 else f"The ghost wins by {by}"

    def _press(self, key: int) -> None:
        """A key that the game uses is the game's, until the attempt is over."""
        if self._keyboard.has(key) and not self.over:
            self.waiting = False
            self._held = [one for one in self._held if one != key] + [key]
            self._tapped.append(key)
        elif key == pygame.K_SPACE:
            self.waiting = False
        elif key == pygame.K_p:
            self.paused = not self.paused
        elif key in (pygame.K_r, pygame.K_n):
            self._save_score()
            self.start(self.seed if key == pygame.K_r else self._next_seed(self.seed))

    def _save_score(self) -> None:
        """An attempt that is given up counts too, if it has earned anything."""
        is_better = self.best is None or self.score > self.best
        if is_better and (self.score > 0 or self.over):
            self.best = self.score
            self._scores.write(self.seed, self.score)

    def _draw_marks(self, pen: Pen, view: View, area: FRect) -> None:
        """Draw the confetti of a win, the burst of a death, and the arrow to an unseen ghost."""
        zoom = area.width / view.picture.get_width()
        status = self.attempts.player.status
        if status == WON:
            effects.draw_confetti(pen, area, self._seconds_over)
        elif status == ENDED and view.player:
            centre = Vector2(view.player) * zoom + area.topleft + (0, 20)
            effects.draw_burst(pen, area, centre, self._seconds_over, size=1.5)
        if view.ghost:
            x, y = Vector2(view.ghost) * zoom + area.topleft
            if not area.left <= x <= area.right:
                side = 1 if x > area.right else -1
                y = min(max(y, area.top + 60), area.bottom - 30)
                tip = Vector2(area.centerx + side * (area.width / 2 - 8), y)
                effects.draw_pointer(pen, tip, style.POSITIVE, 16, -90 * side)
                pen.badge("ghost", 13, style.POSITIVE, center=tip - (62 * side, 0))

    def _draw_progress(self, pen: Pen) -> None:
        """Draw the bar of progress toward the goal or, without a goal, the score to beat."""
        ghost = self.attempts.ghost
        to_beat = self.attempts.to_beat
        bar = FRect(MARGIN, HEADER - 14, self.size[0] - 2 * MARGIN, 6)
        own = self.attempts.player.progress
        other = ghost.progress if ghost else None
        if own is None:
            most = max(self.score, self.best or 0, to_beat.score if to_beat else 0, 1)
            own = max(self.score / most, 0)
            other = min(max(ghost.score / most, 0), 1) if ghost else None
        pen.circle(style.ACCENT, draw_bar(pen, bar, own), 6)
        if other is not None:
            effects.draw_pointer(pen, (bar.left + other * bar.width, bar.top), style.POSITIVE)

    def _message(self) -> str:
        if self.over:
            return f"{ENDINGS[self.attempts.player.status]} Press R to play again"
        if self.paused:
            return "Paused"
        return "Press Space or a key of the game to start" if self.waiting else ""

    def _next_seed(self, seed: int) -> int:
        return secrets.randbelow(RANDOM_COURSES) if self._endless else seed + 1
