"""The commands `train`, `resume` and `eval`."""

import math
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import neuroevo
from neuroevo.cli.progress import working
from neuroevo.cli.shell import (
    Changes,
    Env,
    EnvArgs,
    Generations,
    Json,
    Levels,
    RunSeed,
    Time,
    Workers,
    Wrappers,
    command_line,
    emit,
    notify,
    parse_pairs,
    with_changes,
)

KeepGoing = Annotated[
    bool, typer.Option("--keep-going", help="Do not stop when the task is solved.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Play the episodes on the Dask cluster at this address."),
]
EnvName = Annotated[
    str | None,
    typer.Argument(
        help="The environment: platformer (the default), runner, a Gymnasium id, module:Id or "
        "file.py:Name."
    ),
]
Algorithm = Annotated[
    str | None,
    typer.Option(help="One of auto, neat, es, ars, cma, ppo, a2c, neat-python or FILE.py:Name."),
]
Preset = Annotated[
    str | None,
    typer.Option(help="A set of defaults. The only one is textbook: NEAT as in the 2002 paper."),
]
Init = Annotated[str | None, typer.Option(metavar="AGENT", help="An agent or run to start from.")]
NeatConfig = Annotated[str | None, typer.Option(metavar="FILE", help="A neat-python config file.")]
Population = Annotated[int | None, typer.Option(help="The number of candidates in a generation.")]
Episodes = Annotated[
    int | None, typer.Option(help="The number of episodes that each candidate plays.")
]
Steps = Annotated[
    int | None, typer.Option(help="The most environment steps that the run may take.")
]
TensorBoard = Annotated[bool, typer.Option("--tensorboard", help="Write figures for TensorBoard.")]
Shaping = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="A wrapper for training episodes only, named as for --wrapper."
    ),
]
Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A TOML file of settings. Flags and --set win over it."),
]

# The flags that are settings of the same name.
_SETTINGS = (
    "env",
    "algorithm",
    "init",
    "neat_config",
    "population",
    "episodes",
    "generations",
    "steps",
    "time",
    "keep_going",
    "seed",
    "workers",
    "tensorboard",
    "shaping",
    "preset",
)
MOST_LISTED_LEVELS = 30  # `eval` gives each level a line, unless there are more than this


def options_from(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that a command's flags give. `arguments` are its `locals()`."""
    from neuroevo.settings import Settings

    flags = {name: arguments.get(name) for name in _SETTINGS if arguments.get(name) is not False}
    flags |= {"levels": arguments.get("level"), "wrappers": arguments.get("wrapper")}
    flags |= {"env_args": parse_pairs(arguments.get("env_arg"), "--env-arg")}
    return with_changes(Settings, arguments["changes"], flags)


def train(
    env: EnvName = None,
    level: Levels = None,
    algorithm: Algorithm = None,
    preset: Preset = None,
    init: Init = None,
    neat_config: NeatConfig = None,
    population: Population = None,
    episodes: Episodes = None,
    generations: Generations = None,
    steps: Steps = None,
    time: Time = None,
    keep_going: KeepGoing = False,
    seed: RunSeed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN", help="A new folder for the run. [default: one in checkpoints/]"
        ),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Show how it learns, live, in a window.")
    ] = False,
    tensorboard: TensorBoard = False,
    config: Config = None,
    changes: Changes = None,
    env_arg: EnvArgs = None,
    wrapper: Wrappers = None,
    shaping: Shaping = None,
    as_json: Json = False,
) -> None:
    """Evolve an agent, in a new run folder."""
    options = options_from(locals())
    if watch:
        from neuroevo.view.gui.window import require_display

        require_display("Leave out --watch, and use `neuroevo watch --record FILE.gif` afterwards.")
    arguments = {"out": out, "config": config, "scheduler": scheduler, **options}
    _evolve(partial(neuroevo.train, **arguments), _Announcer(options, watch), as_json)


def resume(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    env: Env = None,
    algorithm: Annotated[
        str | None,
        typer.Option(help="The run's strategy, as FILE.py:Name. Required if it is your own code."),
    ] = None,
    wrapper: Wrappers = None,
    shaping: Shaping = None,
    generations: Generations = None,
    steps: Steps = None,
    tensorboard: TensorBoard = False,
    time: Time = None,
    keep_going: KeepGoing = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Go on with a run, exactly as if it had never stopped."""
    options = options_from(locals())
    work = partial(neuroevo.resume, run, scheduler=scheduler, **options)
    _evolve(work, _Announcer(options), as_json)


def evaluate(
    agent: Annotated[Path, typer.Argument(help="A run's folder, or an agent file.")],
    env: Env = None,
    env_arg: EnvArgs = None,
    wrapper: Wrappers = None,
    level: Levels = None,
    episodes: Annotated[
        int | None, typer.Option(help="The number of episodes. [default: each level once, or 100]")
    ] = None,
    sticky: Annotated[
        float | None,
        typer.Option(metavar="P", help="The chance that a tick repeats the last one's action."),
    ] = None,
    final_test: Annotated[
        bool, typer.Option("--final-test", help="Play the episodes of the run's final test.")
    ] = False,
    seed: Annotated[
        int, typer.Option(min=0, help="The number of the first episode. The others count up.")
    ] = 0,
    workers: Workers = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="max_ticks=N", help="End each episode after at most N steps."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Score an agent by letting it play."""
    from neuroevo_envs.errors import InputError

    limit = parse_pairs(changes, "--set")
    for name in limit.keys() - {"max_ticks"}:
        raise InputError(f"eval has no setting '{name}'. It takes only --set max_ticks=N.")
    with working():
        args = parse_pairs(env_arg, "--env-arg")
        result = neuroevo.evaluate(
            agent,
            env,
            env_args=args,
            levels=level or (),
            wrappers=wrapper or (),
            episodes=episodes,
            sticky=sticky,
            final_test=final_test,
            seed=seed,
            workers=workers,
            **limit,
        )
    if as_json:
        emit(asdict(result))
    else:
        _print_evaluation(result)


def _print_evaluation(result: Any) -> None:
    by_level = defaultdict(list)
    for name, won in zip(result.levels or (), result.wins or (), strict=False):
        by_level[name].append(won)
    if 1 < len(by_level) <= MOST_LISTED_LEVELS:
        for name, wins in by_level.items():
            if len(wins) > 1:
                verdict = f"won {sum(wins)} of {len(wins)}"
            else:
                verdict = "won " if wins[0] else "lost"
            print(f"{verdict}  {name}")
    failed = f", of which {result.failed:,} had no finite return" if result.failed else ""
    print(f"Episodes:       {result.episodes}{failed}")
    print(f"Mean return:    {result.mean_return:,.2f}")
    if math.isfinite(result.standard_error):
        print(f"Standard error: {result.standard_error:,.2f}")
    print(f"Median return:  {result.median_return:,.2f}")
    if result.win_rate is not None:
        print(f"Win rate:       {result.win_rate:.1%}")
    if result.endings:
        endings = ", ".join(f"{name} {count}" for name, count in result.endings.items())
        print(f"Ended by:       {endings}")


class _Announcer:
    """A callback that prints the run's folder, and opens the window of `--watch`.

    It also notes the words by which later commands must name the run: `to_open` for `watch`, and
    `to_resume` for `resume`. A run never imports the user's code by itself, so these words name it.
    """

    def __init__(self, options: dict[str, Any], watch: bool = False) -> None:
        self._options = options
        self._watch = watch
        self.run: Any = None

    def __call__(self, generation: Any) -> None:
        pass

    def on_start(self, path: Path) -> None:
        """Announce the run in the folder `path`, before its first generation."""
        from neuroevo.runs.folder import Run

        self.run = Run(path)
        spec = self.run.task.spec
        self.settings = self.run.read_settings()

        self.to_open: list[Any] = [path]
        if spec.is_custom:
            self.to_open += ["--env", self._options.get("env", self.settings.env)]
        given = self._options.get("wrappers")
        for name in given if isinstance(given, list) else spec.wrappers:
            self.to_open += ["--wrapper", name]

        self.to_resume = list(self.to_open)
        algorithm = self._options.get("algorithm", self.settings.algorithm)
        if ":" in algorithm:
            self.to_resume += ["--algorithm", algorithm]
        if spec.shaping:
            self.to_resume += ["--shaping", self._options.get("shaping", spec.shaping)]

        notify(f"Run: {path}")
        if self._watch:
            # The window has a process of its own, so that it can neither block nor stop training.
            words = [sys.executable, "-P", "-m", "neuroevo", "watch", *self.to_open, "--follow"]
            subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _evolve(work: Callable[..., Any], announcer: _Announcer, as_json: bool) -> None:
    """Call `work`, which trains or resumes, and print its outcome and the commands to try next."""
    try:
        with working() as shown:
            result = work(callbacks=[announcer, *shown])
    except KeyboardInterrupt:
        if announcer.run and announcer.run.champion_file.exists():
            go_on = command_line("resume", *announcer.to_resume)
            notify(f"Stopped. The run is saved. Go on with:\n  {go_on}")
        else:
            notify("Stopped. No generation was over, so there is no agent.")
        raise
    say = notify if as_json else print
    say(_outcome(result, announcer.run.champion_file.exists()))
    if not result.solved:
        seconds = 60
        if not result.generations:  # the time was too short for even one, so suggest much more
            seconds = max(seconds, 4 * round(announcer.settings.time or 0))
        say(f"Train on with:\n  {command_line('resume', *announcer.to_resume, '--time', seconds)}")
    if announcer.run.champion_file.exists():
        say(f"Watch it with:\n  {command_line('watch', *announcer.to_open)}")
    if as_json:
        emit(asdict(result))


def _outcome(result: Any, has_agent: bool) -> str:
    """Say in words how a run ended, and how good its champion is."""
    if not has_agent:
        return "The time ran out before the first generation was over, so there is no agent yet."
    spent = f"after {result.generations:,} generations ({result.seconds:.2f} s)"
    if not result.solved:
        ending = f"Stopped {spent}"
    elif result.solved_generation == result.generations:
        ending = f"Solved {spent}"
    else:
        ending = f"Solved in generation {result.solved_generation:,}, and stopped {spent}"
    if not result.test_seeds:
        return f"{ending}. The champion is saved, but has not been tested."
    if math.isnan(result.best_fitness):
        return f"{ending}. The champion has no fitness: none of its episodes gave a return."
    verdict = f"{ending}. The champion {result.achievement}. Its fitness is {result.score}."
    return verdict + _origin(result)


def _origin(result: Any) -> str:
    """Say which learner of a race made the champion, and whether that acts by chance."""
    from neuroevo.rollout.achievements import figure
    from neuroevo.search.registry import how_it_learns

    words = ""
    if scores := result.learner_scores:
        both = ", and ".join(f"{figure(scores[name])} for {how_it_learns(name)}" for name in scores)
        words = f"\nIt was made by {result.learner}. The best score in validation was {both}."
    if result.samples:
        words += "\nIt draws its choices by chance, since it plays better so."
    return words
