"""The game contract: what a game provides in order to run on the compiled path.

    reset(state, params, rng)                  fill in a zeroed state
    step(state, params, action, rng)           one tick; returns (reward, status)
    observe(state, params, observation)        write all that the player sees

These are `@njit` functions. `state` is one record of the game's dtype and holds all that changes,
so a copy of it (and of `rng`) is a save point. `params` never changes. `action` and `observation`
are flat float32 arrays. An episode is named by one integer, its seed.
"""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numba.extending import is_jitted

from neuroevo_envs.debugging import DEBUGGING
from neuroevo_envs.errors import InputError, require_number

RUNNING = 0
ENDED = 1  # terminated: lost, or simply over
WON = 2
TRUNCATED = 3

MOST_TICKS = 10**9  # of any episode
MANY_LEVELS = 10  # from here on, training holds some out and draws from the rest each generation


class Grid(NamedTuple):
    """Says that an observation starts with pictures, so that a viewer can draw them as such.

    Attributes:
        rows, columns: of each picture.
        channels: the name of each picture.
        own_cell: where the player is, if the grid moves with it.
    """

    rows: int
    columns: int
    channels: tuple[str, ...]
    own_cell: int | None = None

    @property
    def size(self) -> int:
        """The number of its values."""
        return self.rows * self.columns * len(self.channels)

    def emphasis(self, factor: float, others: int) -> np.ndarray:
        """An `input_scale` for a mostly blank grid, whose few lit cells must outweigh the rest.

        Args:
            factor: what the grid's cells are multiplied by.
            others: how many values follow the grid.
        """
        return np.repeat([factor, 1.0], [self.size, others])


class Retakes(NamedTuple):
    """Compiled functions that let a search replay just the approach to a mistake of the drill.

    A mistake is a negative reward. The game must be deterministic, and have no switches.

    Attributes:
        trouble_ticks: `(state, params)` tells for how long things have been going wrong, or 0.
        is_past: `(state, mishap)` tells whether the player is safely beyond the state `mishap`,
            which is the one just after the mistake.
    """

    trouble_ticks: Callable[..., int]
    is_past: Callable[..., bool]


class LevelEditing(NamedTuple):
    """Plain functions by which short levels evolve against a player.

    A level's genome is a uint8 array of one shape, and `rng` is NumPy's generator.

    Attributes:
        cut: `(params, share, rng)` gives the genome of a level's part at that share of its way.
        edit: `(genome, rng)` gives a changed copy.
        build: `(genome)` gives its params, and raises ValueError if it is not sound.
        can_finish: `(params)` is a quick proof that it can be won, the same on every machine.
    """

    cut: Callable[..., np.ndarray]
    edit: Callable[..., np.ndarray]
    build: Callable[..., Any]
    can_finish: Callable[..., bool]


@dataclass(frozen=True, kw_only=True)
class Look:
    """How a game is shown to people. The functions are plain Python, and take pygame surfaces.

    Attributes:
        size: of its picture, as (width, height) in pixels.
        draw: `(surface, state, params)` draws the game with one player.
        ticks_per_second: the pace at which it is shown.
        draw_ghost: `(surface, state, params, other_state, colour)` adds another player of a crowd.
        on_screen: `(state, params, other_state)` gives the pixel of that player's head.
        draw_map: `(params)` gives a surface with the whole level.
        locate: `(state, params)` gives the player's pixel on that map.
        grid: says that the observation starts with pictures.
        input_names: of the observed values that follow the grid.
        input_sets: how many copies of the grid and those values there are. All but one are zero.
        output_names: of the network's outputs.
        keys: pygame's name of the key for each output, with which a person plays. A tuple of names
            offers several, and "" none. For an amount, a pair has the key for less and for more.
    """

    size: tuple[int, int]
    draw: Callable[..., None]
    ticks_per_second: int = 30
    draw_ghost: Callable[..., None] | None = None
    on_screen: Callable[..., tuple[float, float]] | None = None
    draw_map: Callable[..., Any] | None = None
    locate: Callable[..., tuple[float, float]] | None = None
    grid: Grid | None = None
    input_names: Sequence[str] = ()
    input_sets: int = 1
    output_names: Sequence[str] = ()
    keys: Sequence[Any] = ()


@dataclass(frozen=True, kw_only=True)
class Game:
    """A game that is compiled together with its players. Only the first six fields are needed.

    Attributes:
        reset: compiled `(state, params, rng)` fills in a zeroed state.
        step: compiled `(state, params, action, rng)` plays one tick, and returns (reward, status).
            The status is RUNNING, ENDED, WON or TRUNCATED.
        observe: compiled `(state, params, observation)` writes all that the player sees.
        state: a NumPy dtype with named fields, which hold all that changes in an episode.
        observation_space: a flat float32 `Box`.
        action_space: a `Box`, `Discrete`, `MultiDiscrete` or `MultiBinary`.
        name: only a built-in game has one. Training finds its preset by it.
        params: whatever never changes. The functions get it as it is.
        levels: one value of `params` for each level. Seed `n` plays `levels[n % len(levels)]`.
        max_ticks: after so many, an episode is truncated.
        version: of the rules and the observation. A stored agent names it, and refuses another.
        deterministic: true if the functions never use `rng`.
        can_win: true if `step` may return WON.
        reward_threshold: the return that counts as solved.
        input_scale: what networks multiply observations by. Without it, training measures a shift
            and a scale.
        observe_cells: compiled `(state, params, cells, observation)` writes at least the listed
            cells, as `observe` would. It is faster where a network reads few of many.
        place: compiled `(state, params)` gives an integer for where an episode ended. NEAT keeps
            the best genome of each place.
        progress: compiled `(state, params)` gives the share of the way that has been covered.
        solver: plain `(params, seconds)` tells whether a level can be won. Its first result is
            True, False, or None if it is undecided.
        ending: compiled `(state, params)` tells why an episode ended, as an index into `endings`.
        endings: the names of those reasons.
        drill: plain `(params, turn)` gives the params of a form of the game that ranks players
            better. Where episodes differ, `es` trains on it. Champions play the real game.
        retakes: lets `es` replay just the approaches to the mistakes of the drill.
        editing: lets levels evolve against the player.
        switches: cells of the observation that announce different rules, of which at most one is
            on. `es` gives each its own weights, and trains them by turns. In the drill for turn 0
            no switch may be on, in that for turn 1 only the first, and so on.
        look: how it is drawn.
        settings: the training defaults that suit it.
    """

    reset: Callable[..., None]
    step: Callable[..., tuple[float, int]]
    observe: Callable[..., None]
    state: np.dtype
    observation_space: spaces.Box
    action_space: spaces.Space
    name: str = ""
    params: Any = ()
    levels: Sequence[Any] = ()
    max_ticks: int = 1000
    version: int = 1
    deterministic: bool = False
    can_win: bool = False
    reward_threshold: float | None = None
    input_scale: float | np.ndarray | None = None
    observe_cells: Callable[..., None] | None = None
    place: Callable[..., int] | None = None
    progress: Callable[..., float] | None = None
    solver: Callable[[Any, float], Sequence[Any]] | None = None
    ending: Callable[..., int] | None = None
    endings: Sequence[str] = ()
    drill: Callable[[Any, int], Any] | None = None
    retakes: Retakes | None = None
    editing: LevelEditing | None = None
    switches: Sequence[int] = ()
    look: Look | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("reset", "step", "observe", "observe_cells", "place", "progress", "ending"):
            function = getattr(self, name)
            if function is not None and not is_jitted(function) and not DEBUGGING:
                raise InputError(f"A game's {name} must be compiled. Put @njit above it.")
        space = self.observation_space
        state = self.state
        if not isinstance(space, spaces.Box) or len(space.shape) != 1 or space.dtype != np.float32:
            raise InputError(f"A game's observation_space must be a flat float32 Box, not {space}.")
        if isinstance(self.action_space, spaces.Tuple | spaces.Dict):
            raise InputError(
                "A game's action is one flat array, so its action_space cannot be a Tuple or a "
                "Dict. Use Box, Discrete, MultiDiscrete or MultiBinary."
            )
        if not isinstance(state, np.dtype) or not state.names or state.hasobject:
            raise InputError(
                'A game\'s state must have named fields, as np.dtype([("x", "f8")]) has.'
            )
        if self.switches and not (
            self.drill and 0 <= min(self.switches) <= max(self.switches) < space.shape[0]
        ):
            raise InputError(
                "A game's switches must be cells of its observation, and need a drill."
            )
        if self.retakes and not (self.drill and self.deterministic and not self.switches):
            raise InputError("A game's retakes need a drill, deterministic=True and no switches.")
        require_number("A game's max_ticks", self.max_ticks, 1, MOST_TICKS)

    @property
    def level_count(self) -> int:
        """The number of its levels. A game without any counts as having one."""
        return max(len(self.levels), 1)

    @property
    def is_fixed(self) -> bool:
        """Whether it has so few episodes that every generation plays them all."""
        return self.deterministic and len(self.levels) < MANY_LEVELS

    def params_for(self, seed: int) -> Any:
        """The params with which an episode is played.

        Args:
            seed: the episode's.
        """
        return self.levels[seed % len(self.levels)] if self.levels else self.params


def late(target: str) -> Callable[..., Any]:
    """The function `module:name`, imported when first called: training never loads pygame."""
    return lambda *arguments: pkgutil.resolve_name(target)(*arguments)


def action_size(space: spaces.Space) -> int:
    """The length of the flat array that `step` gets: one number for a Discrete action."""
    return int(np.prod(space.shape or ()))
