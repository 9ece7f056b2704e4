"""watch, film, play, report and export"""

from pathlib import Path
from typing import Annotated

import typer

import neuroevo
from neuroevo.cli.progress import working
from neuroevo.cli.shell import Env, EnvArgs, Force, Seed, Wrappers, notify, parse_pairs

Level = Annotated[str | None, typer.Option(metavar="L", help="A level's name, file or folder.")]


def watch(
    agent: Annotated[
        Path | None, typer.Argument(help="A run or agent. [default: the newest run]")
    ] = None,
    env: Env = None,
    env_arg: EnvArgs = None,
    wrapper: Wrappers = None,
    level: Level = None,
    generation: Annotated[
        int | None, typer.Option(min=0, help="Its crowd or breeding, or the nearest champion.")
    ] = None,
    seed: Seed = 0,
    crowd: Annotated[bool, typer.Option("--crowd", help="A whole generation at once.")] = False,
    breeding: Annotated[bool, typer.Option("--breeding", help="Species and parents.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="The run's story, live.")] = False,
    record: Annotated[
        Path | None, typer.Option(help="A .gif or .mp4, or a .png of breeding.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="The most to record.")] = 60,
    force: Force = False,
) -> None:
    """Replay an agent beside its network."""
    with working():
        neuroevo.watch(
            agent,
            env,
            env_args=parse_pairs(env_arg, "--env-arg"),
            level=level,
            wrappers=wrapper or (),
            generation=generation,
            seed=seed,
            crowd=crowd,
            breeding=breeding,
            follow=follow,
            record=record,
            seconds=seconds,
            force=force,
        )
    if record:
        notify(f"Recorded {record}")


def film(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .mp4 or .gif.")] = Path("film.mp4"),
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="[default: 1920x1080; 800x450 for a GIF]")
    ] = None,
    seconds: Annotated[float, typer.Option(help="The most that it may last.")] = 60,
    seed: Annotated[int, typer.Option(min=0, help="The episode or level that is played.")] = 0,
    env: Env = None,
    wrapper: Wrappers = None,
    force: Force = False,
) -> None:
    """Make a video of how a run learnt. It needs no display."""
    with working():
        length = neuroevo.film(
            run,
            out,
            env,
            size=size,
            seconds=seconds,
            seed=seed,
            wrappers=wrapper or (),
            force=force,
        )
    notify(f"Wrote {out}, which lasts {length:.0f} s")


def play(
    game: Annotated[str | None, typer.Argument(help="platformer (the default) or runner.")] = None,
    level: Level = None,
    against: Annotated[Path | None, typer.Option(metavar="AGENT", help="Race its ghost.")] = None,
    env_arg: EnvArgs = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The course. [default: a new one]")
    ] = None,
) -> None:
    """Play a game yourself."""
    with working():
        args = parse_pairs(env_arg, "--env-arg")
        neuroevo.play(game, level=level, against=against, env_args=args, seed=seed)


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs, or folders of them.")],
    env: Env = None,
    wrapper: Wrappers = None,
    out: Annotated[Path, typer.Option(metavar="FILE.html")] = Path("report.html"),
    generation: Annotated[
        int | None, typer.Option(min=1, help="Whose deaths are mapped. [default: the last]")
    ] = None,
    force: Force = False,
) -> None:
    """Write one self-contained page about runs."""
    with working():
        neuroevo.report(runs, out, env, wrappers=wrapper or (), generation=generation, force=force)
    notify(f"Wrote {out}")


def export(
    agent: Annotated[Path, typer.Argument(help="A run's folder, or an agent file.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ending in .py, .json or .svg.")],
    force: Force = False,
) -> None:
    """Write an agent as a Python file that needs only NumPy, as JSON, or as a drawing."""
    neuroevo.export(agent, out, force=force)
    notify(f"Wrote {out}")
