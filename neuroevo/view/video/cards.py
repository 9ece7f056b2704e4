"""The cards of text with which a film opens and closes."""

from pygame import FRect

from neuroevo.runs.folder import Run
from neuroevo.search.registry import how_it_learns, learns_by_gradient
from neuroevo.spec import EnvSpec
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.replay.story import counted
from neuroevo.view.video.recording import Clip

MARGIN = 40  # scene units


def card(seconds: float, behind: Clip, moment: float, title: str, *lines: str) -> Clip:
    """Return a clip of text over a dimmed still, which is the clip `behind` at a `moment`."""
    frame = FRect((0, 0), behind.size)
    inner = frame.inflate(-2 * MARGIN, 0)

    def draw(pen: Pen, second: float) -> None:
        behind.draw(pen, moment)
        pen.veil(frame, 242)
        top = pen.heading(title, inner.move_to(top=0.32 * frame.height), 40, style.ACCENT) + 36
        for line in lines:
            top = pen.heading(line, inner.move_to(top=top), 24, style.TEXT, bold=False) + 12
        pen.write("neuroevo", 18, style.DIM, center=(frame.centerx, frame.bottom - 60))

    return Clip(seconds, draw, behind.size)


def usual_title(spec: EnvSpec) -> str:
    """Return the title of a film that has been given none."""
    is_one_level = len(spec.levels) == 1 and spec.levels[0][1]
    game = f"the level {spec.subject}" if is_one_level else spec.subject
    return f"A neural network learns to play {game if spec.levels else spec.spoken_name}"


def opening(run: Run) -> tuple[str, ...]:
    """Return the lines of the opening card, which say how the run learns."""
    if run.race.path.exists():
        return (
            "Nobody shows it how. Evolution and a gradient learner race each other.",
            "The one that does better gets more of the practice.",
        )
    if learns_by_gradient(run.agent().algorithm):
        return (
            "Nobody shows it how. One network practises, and tries things by chance.",
            "A gradient makes what went well more likely.",
        )
    return (
        "Nobody shows it how. Many networks play, and each gets a score.",
        "The next generation is made from the best, with small random changes.",
    )


def closing(run: Run) -> tuple[str, ...]:
    """Return the title and the lines of the closing card."""
    champion = run.agent()
    played, seconds = run.history.numbers("evaluations", "seconds")
    at = min(champion.generation, len(played)) - 1
    took = f"{seconds[at]:.2g} seconds" if seconds[at] < 99 else f"{seconds[at] / 60:,.0f} minutes"
    return (
        f"The champion {champion.achievement or 'has been found'}",
        f"It took {counted(at + 1, 'generation')}, {played[at]:,.0f} networks and {took}.",
        *[f"It was made by {how_it_learns(champion.learner)}."] * bool(champion.race_winner),
    )
