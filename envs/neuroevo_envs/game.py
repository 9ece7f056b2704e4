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
    """Says that an observation starts with pictures, so that a viewer can draw them as such."""

    rows: int
    columns: int
    channels: tuple[str, ...]
    own_cell: int | None = None  # where the player is, if the grid moves with it

    @property
    def size(self) -> int:
        return self.rows * self.columns * len(self.channels)

    def emphasis(self, factor: float, others: int) -> np.ndarray:
        """An `input_scale` for a mostly blank grid, whose few lit cells must outweigh the rest."""
        return np.repeat([factor, 1.0], [self.size, others])


class Retakes(NamedTuple):
    """Compiled functions that let a search replay just the approach to a mistake of the drill,
    which is a negative reward. The game must be deterministic, and have no switches."""

    trouble_ticks: Callable[..., int]  # (state, params): how long it has been going wrong, or 0
    is_past: Callable[..., bool]  # (state, the state just after the mistake): safely beyond it?


class LevelEditing(NamedTuple):
    """Plain functions by which short levels evolve against a player. A genome is a uint8 array of
    one shape, and `rng` is NumPy's generator."""

    cut: Callable[..., np.ndarray]  # (a level's params, a share of its way, rng): the part there
    edit: Callable[..., np.ndarray]  # (genome, rng): a changed copy
    build: Callable[..., Any]  # (genome): its params; raises ValueError if it is not sound
    can_finish: Callable[..., bool]  # (params): a quick proof, the same on every machine


@dataclass(frozen=True, kw_only=True)
class Look:
    """How a game is shown to people. The functions are plain Python and take pygame surfaces."""

    size: tuple[int, int]
    draw: Callable[..., None]  # (surface, state, params)
    ticks_per_second: int = 30
    draw_ghost: Callable[..., None] | None = None  # (surface, state, params, other state, colour)
    # (state, params, other state) -> px of the other player's head, in the picture of `state`
    on_screen: Callable[..., tuple[float, float]] | None = None
    draw_map: Callable[..., Any] | None = None  # (params) -> a surface with the whole level
    locate: Callable[..., tuple[float, float]] | None = None  # (state, params) -> px on that map
    grid: Grid | None = None
    input_names: Sequence[str] = ()  # of the values that follow the grid
    input_sets: int = 1  # copies of the grid and those values, of which all but one are zero
    output_names: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Game:
    reset: Callable[..., None]
    step: Callable[..., tuple[float, int]]
    observe: Callable[..., None]
    state: np.dtype
    observation_space: spaces.Box
    action_space: spaces.Space
    name: str = ""  # of a built-in game, by which training finds its preset
    params: Any = ()
    # In place of `params`: one value a level. An episode plays `levels[seed % len(levels)]`.
    levels: Sequence[Any] = ()
    max_ticks: int = 1000
    version: int = 1  # of the rules and the observation; stored agents name it
    deterministic: bool = False  # true if the functions never use `rng`
    can_win: bool = False
    reward_threshold: float | None = None
    # What networks multiply observations by. Without it, training measures a shift and a scale.
    input_scale: float | np.ndarray | None = None
    # (state, params, cells, observation): write at least the listed cells, as `observe` would.
    observe_cells: Callable[..., None] | None = None
    # (state, params) -> int: where an episode ended. The search protects rare places.
    place: Callable[..., int] | None = None
    # (state, params) -> float: the share of the way to the goal that has been covered.
    progress: Callable[..., float] | None = None
    # (params, seconds) -> (True, False or None for undecided, ...): can it be won? Plain Python.
    solver: Callable[[Any, float], Sequence[Any]] | None = None
    # (state, params) -> int: why an episode ended, as an index into `endings`.
    ending: Callable[..., int] | None = None
    endings: Sequence[str] = ()
    # (params, turn) -> params: a form of the game that ranks players better than the game itself.
    # Where episodes differ, the evolution strategy trains on it; champions play the real one.
    drill: Callable[[Any, int], Any] | None = None
    retakes: Retakes | None = None
    editing: LevelEditing | None = None
    # Cells of the observation, at most one of them on, that announce different rules. The evolution
    # strategy gives each its own weights, and trains them by turns: in the drill for turn 0 no
    # switch may be on, in that for turn 1 only the first, and so on.
    switches: Sequence[int] = ()
    look: Look | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # training defaults that suit it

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
        """A game without levels counts as having one."""
        return max(len(self.levels), 1)

    @property
    def is_fixed(self) -> bool:
        """Whether it has so few episodes that every generation plays them all."""
        return self.deterministic and len(self.levels) < MANY_LEVELS

    def params_for(self, seed: int) -> Any:
        return self.levels[seed % len(self.levels)] if self.levels else self.params


def late(target: str) -> Callable[..., Any]:
    """The function `module:name`, imported when first called: training never loads pygame."""
    return lambda *arguments: pkgutil.resolve_name(target)(*arguments)


def action_size(space: spaces.Space) -> int:
    """The length of the flat array that `step` gets: one number for a Discrete action."""
    return int(np.prod(space.shape or ()))
