"""train, resume and eval"""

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
    Seed,
    Time,
    Workers,
    Wrappers,
    command_line,
    emit,
    notify,
    parse_pairs,
    with_changes,
)

KeepGoing = Annotated[bool, typer.Option("--keep-going", help="Do not stop when it is solved.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use a Dask cluster.")]
EnvName = Annotated[
    str | None,
    typer.Argument(
        help="platformer (the default), runner, a Gymnasium id, module:Id or file.py:Name."
    ),
]
Algorithm = Annotated[
    str | None, typer.Option(help="neat, es, ars, cma, a2c, neat-python or FILE.py:Name.")
]
Preset = Annotated[str | None, typer.Option(help="textbook: NEAT as in the 2002 paper.")]
Init = Annotated[str | None, typer.Option(metavar="AGENT", help="An agent or run to start from.")]
NeatConfig = Annotated[str | None, typer.Option(metavar="FILE", help="A neat-python config file.")]
Population = Annotated[int | None, typer.Option(help="Candidates in a generation.")]
Episodes = Annotated[int | None, typer.Option(help="For each candidate.")]
Steps = Annotated[int | None, typer.Option(help="The most that the run may take.")]
TensorBoard = Annotated[bool, typer.Option("--tensorboard", help="Write figures for TensorBoard.")]
Shaping = Annotated[str | None, typer.Option(metavar="NAME", help="A wrapper for training alone.")]
Config = Annotated[Path | None, typer.Option(help="A TOML file of settings.")]
# The flags that are settings of the same name.
_SETTINGS = (
    *("env", "algorithm", "init", "neat_config", "population", "episodes", "generations", "steps"),
    *("time", "keep_going", "seed", "workers", "tensorboard", "shaping", "preset"),
)
LISTED_LEVELS = 30


def options_from(arguments: dict[str, Any]) -> dict[str, Any]:
    """The settings that a command's arguments give."""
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
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="A new folder.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show how it learns, live.")] = False,
    tensorboard: TensorBoard = False,
    config: Config = None,
    changes: Changes = None,
    env_arg: EnvArgs = None,
    wrapper: Wrappers = None,
    shaping: Shaping = None,
    as_json: Json = False,
) -> None:
    """Evolve an agent, in a new run folder under checkpoints/."""
    options = options_from(locals())
    if watch:
        from neuroevo.view.gui.window import require_display

        require_display("Leave out --watch, and use `neuroevo watch --record FILE.gif` afterwards.")
    arguments = {"out": out, "config": config, "scheduler": scheduler, **options}
    _evolve(partial(neuroevo.train, **arguments), _Start(options, watch), as_json)


def resume(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    env: Env = None,
    algorithm: Annotated[str | None, typer.Option(help="Required if it is a custom one.")] = None,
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
    _evolve(partial(neuroevo.resume, run, scheduler=scheduler, **options), _Start(options), as_json)


def evaluate(
    agent: Annotated[Path, typer.Argument(help="A run's folder, or an agent file.")],
    env: Env = None,
    env_arg: EnvArgs = None,
    wrapper: Wrappers = None,
    level: Levels = None,
    episodes: Annotated[int | None, typer.Option(help="[default: each level, or 100]")] = None,
    sticky: Annotated[
        float | None,
        typer.Option(metavar="P", help="The chance that a tick repeats the last one's action."),
    ] = None,
    final_test: Annotated[
        bool, typer.Option("--final-test", help="Play the episodes of the run's final test.")
    ] = False,
    seed: Seed = 0,
    workers: Workers = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="max_ticks=N", help="Another limit.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score an agent."""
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
        return
    by_level = defaultdict(list)
    for name, won in zip(result.levels or (), result.wins or (), strict=False):
        by_level[name].append(won)
    if 1 < len(by_level) <= LISTED_LEVELS:
        for name, wins in by_level.items():
            once = "won " if wins[0] else "lost"
            print(f"{f'won {sum(wins)} of {len(wins)}' if wins[1:] else once}  {name}")
    failed = f", of which {result.failed:,} had no finite return" * bool(result.failed)
    print(f"Episodes:       {result.episodes}{failed}")
    print(f"Mean return:    {result.mean_return:,.2f}")
    if math.isfinite(result.standard_error):
        print(f"Standard error: {result.standard_error:,.2f}")
    print(f"Median return:  {result.median_return:,.2f}")
    if result.win_rate is not None:
        print(f"Win rate:       {result.win_rate:.1%}")
    if result.endings:
        print(
            "Ended by:       "
            + ", ".join(f"{name} {count}" for name, count in result.endings.items())
        )


class _Start:
    """A callback that announces the run, and notes how later commands have to name it."""

    def __init__(self, options: dict[str, Any], watch: bool = False) -> None:
        self._options = options
        self._watch = watch
        self.run: Any = None

    def __call__(self, generation: Any) -> None:
        pass

    def on_start(self, path: Path) -> None:
        from neuroevo.runs.folder import Run

        self.run = Run(path)
        spec = self.run.task[0]
        self.settings = self.run.read_settings()
        env, algorithm = (
            self._options.get(key, getattr(self.settings, key)) for key in ("env", "algorithm")
        )
        self.to_open = [path, *(["--env", env] if spec.is_custom else [])]
        given = self._options.get("wrappers")
        wrappers = given if isinstance(given, list) else spec.wrappers
        self.to_open += [word for name in wrappers for word in ("--wrapper", name)]
        self.to_resume = [*self.to_open, *(["--algorithm", algorithm] if ":" in algorithm else [])]
        if spec.shaping:
            self.to_resume += ["--shaping", self._options.get("shaping", spec.shaping)]
        notify(f"Run: {path}")
        if self._watch:  # in a process of its own, which can neither slow training nor stop it
            words = [sys.executable, "-P", "-m", "neuroevo", "watch", *self.to_open, "--follow"]
            subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _evolve(work: Callable[..., Any], start: _Start, as_json: bool) -> None:
    try:
        with working() as shown:
            result = work(callbacks=[start, *shown])
    except KeyboardInterrupt:
        if start.run and start.run.champion_file.exists():
            go_on = command_line("resume", *start.to_resume)
            notify(f"Stopped. The run is saved. Go on with:\n  {go_on}")
        else:
            notify("Stopped. No generation was over, so there is no agent.")
        raise
    say = notify if as_json else print
    say(_outcome(result, start.run.champion_file.exists()))
    if not result.solved:
        seconds = max(60, 4 * round(start.settings.time or 0) * (not result.generations))
        say(f"Train on with:\n  {command_line('resume', *start.to_resume, '--time', seconds)}")
    if start.run.champion_file.exists():
        say(f"Watch it with:\n  {command_line('watch', *start.to_open)}")
    if as_json:
        emit(asdict(result))


def _outcome(result: Any, has_agent: bool) -> str:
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
    return f"{ending}. The champion {result.achievement}. Its fitness is {result.score}."
