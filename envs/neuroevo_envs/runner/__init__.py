"""An endless runner whose rules change with every section.

Actions: Discrete(3) for nothing, jump and slide. A button acts when it is pressed, not while held.
Observation: 11 × 17 cells of plain tiles and the same of red ones, fixed to the screen; then
    height, rise, standing, sliding and flipped; then one flag for each of the seven modes.
Rewards: 100 for every 2 tiles, so the return is the score.
Start: on the floor of a plain section. The seed gives the course.
End: terminated by a red block or a gap; truncated by five seconds stuck, or at a score of 500,000.
Arguments: `modes`, `announce` and `head_start`; see `runner`.
"""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from neuroevo_envs.errors import InputError, require_flag, require_number, suggest
from neuroevo_envs.game import Game, Look, late
from neuroevo_envs.runner import observation, rules
from neuroevo_envs.runner.course import HARDEST
from neuroevo_envs.runner.state import ACTIONS, MODES, ROWS, RUNNER, TILE, Options

MAX_TICKS = 400_000  # ten times what the top score takes


def runner(
    modes: str | Sequence[str] | None = "all", announce: bool = True, head_start: int = 0
) -> Game:
    """Makes the runner. The package's docstring describes the game.

    Args:
        modes: `all`, `none`, or some of lag, invisible, fog, speed, extra-jump, gravity and memory,
            as a list or with commas between them.
        announce: whether the banner and the observation tell the mode.
        head_start: the course starts as hard as it would be after so many sections. 4 is the
            hardest.
    """
    require_flag("announce", announce)
    require_number("head_start", head_start, 0, HARDEST)
    chosen = _parse_modes(modes)
    announced = chosen if announce else chosen[:0]

    def as_drill(options: Options, turn: int) -> Options:
        """The drill's params. Announced modes take a turn each, after a plain turn 0."""
        only = announced[max(turn - 1, 0) : turn] if announce else chosen
        return Options(only, options.announce, head_start=HARDEST, drill=True)

    return Game(
        name="runner",
        reset=rules.reset,
        step=rules.step,
        observe=observation.observe,
        ending=rules.ending,
        endings=(*MODES, "finished"),
        state=RUNNER,
        params=Options(chosen, bool(announce), int(head_start), drill=False),
        switches=[observation.FIRST_MODE + int(mode) for mode in announced],
        drill=as_drill,
        observation_space=spaces.Box(
            -1, 1, (observation.CELLS + len(observation.NAMES),), np.float32
        ),
        action_space=spaces.Discrete(len(ACTIONS)),
        max_ticks=MAX_TICKS,
        reward_threshold=float(rules.TOP_SCORE),
        input_scale=observation.GRID.emphasis(3.0, len(observation.NAMES)),
        look=Look(
            size=(20 * TILE, ROWS * TILE),
            ticks_per_second=60,
            draw=late(f"{__name__}.drawing:draw"),
            draw_ghost=late(f"{__name__}.drawing:draw_ghost"),
            on_screen=late(f"{__name__}.drawing:on_screen"),
            locate=late(f"{__name__}.drawing:locate"),
            grid=observation.GRID,
            input_names=observation.NAMES,
            output_names=ACTIONS,
            keys=("", ("c", "space", "up"), ("x", "down")),
        ),
    )


def _parse_modes(modes: str | Sequence[str] | None) -> np.ndarray:
    """The numbers of the modes that the argument `modes` names, in order."""
    words = modes if isinstance(modes, list | tuple) else str(modes).split(",")
    known = {mode.replace(" ", "-"): [number] for number, mode in enumerate(MODES) if number}
    known |= {"all": list(range(1, len(MODES))), "none": [], "plain": []}
    chosen: set[int] = set()
    for word in words:
        name = str(word).strip().lower().replace("_", "-").replace(" ", "-") or "none"
        if name not in known:
            raise InputError(f"The runner has no mode '{word}'. {suggest(name, known)}")
        chosen.update(known[name])
    return np.array(sorted(chosen), np.int64)
