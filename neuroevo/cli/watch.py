"""The commands `watch`, `film`, `play`, `report` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

import neuroevo
from neuroevo.cli.progress import working
from neuroevo.cli.shell import Env, EnvArgs, Force, Wrappers, notify, parse_pairs

Level = Annotated[
    str | None, typer.Option(metavar="L", help="The level to play: a name, file or folder.")
]

EpisodeSeed = Annotated[
    int, typer.Option(min=0, help="The number of the episode or level that is played.")
]


def watch(
    agent: Annotated[
        Path | None,
        typer.Argument(help="A run's folder, or an agent file. [default: the newest run]"),
    ] = None,
    env: Env = None,
    env_arg: EnvArgs = None,
    wrapper: Wrappers = None,
    level: Level = None,
    generation: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Show the champion that is nearest to this generation. With --crowd or "
            "--breeding, show this very generation.",
        ),
    ] = None,
    seed: EpisodeSeed = 0,
    crowd: Annotated[
        bool, typer.Option("--crowd", help="Show a whole generation's players at once.")
    ] = False,
    breeding: Annotated[
        bool,
        typer.Option("--breeding", help="Show a NEAT generation's species, parents and children."),
    ] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Show the run's story, and follow it while it trains.")
    ] = False,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write a .gif or .mp4, or a .png of the breeding, and open no window.",
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(help="The most seconds of play to record.")] = 60,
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
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write: .mp4 or .gif.")
    ] = Path("film.mp4"),
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The words that open the film.")
    ] = None,
    layout: Annotated[
        str,
        typer.Option(
            metavar="full|game",
            help="full: the game beside its network. game: the game fills a frame of any shape.",
        ),
    ] = "full",
    size: Annotated[
        str | None,
        typer.Option(
            metavar="WxH",
            help="Width and height in pixels. [default: 1920x1080; 800x450 for a GIF]",
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(help="The most seconds that the film may last.")] = 60,
    seed: EpisodeSeed = 0,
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
            title=title,
            layout=layout,
            size=size,
            seconds=seconds,
            seed=seed,
            wrappers=wrapper or (),
            force=force,
        )
    notify(f"Wrote {out}, which lasts {length:.0f} s")


def play(
    game: Annotated[
        str | None,
        typer.Argument(
            help="The game, named as for train. [default: the game of --against, or platformer]"
        ),
    ] = None,
    level: Level = None,
    against: Annotated[
        Path | None, typer.Option(metavar="AGENT", help="Race the ghost of this agent or run.")
    ] = None,
    env_arg: EnvArgs = None,
    wrapper: Wrappers = None,
    seed: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="The number of the first course or level. [default: a random course, or level 0]",
        ),
    ] = None,
) -> None:
    """Play a game yourself, by keyboard."""
    with working():
        args = parse_pairs(env_arg, "--env-arg")
        neuroevo.play(
            game, level=level, against=against, env_args=args, wrappers=wrapper or (), seed=seed
        )


def report(
    runs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...", help="Runs, or folders that hold runs. Several are compared."
        ),
    ],
    env: Env = None,
    wrapper: Wrappers = None,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")] = Path(
        "report.html"
    ),
    generation: Annotated[
        int | None,
        typer.Option(min=1, help="Map where this generation's players die. [default: the last]"),
    ] = None,
    force: Force = False,
) -> None:
    """Write one self-contained HTML page about a run, or comparing several."""
    with working():
        neuroevo.report(runs, out, env, wrappers=wrapper or (), generation=generation, force=force)
    notify(f"Wrote {out}")


def export(
    agent: Annotated[Path, typer.Argument(help="A run's folder, or an agent file.")],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="The file to write. Its ending chooses the form: .py, .json or .svg.",
        ),
    ],
    force: Force = False,
) -> None:
    """Write an agent as a Python file that needs only NumPy, as JSON, or as a drawing."""
    neuroevo.export(agent, out, force=force)
    notify(f"Wrote {out}")
