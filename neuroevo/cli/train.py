"""train, resume and eval"""

import math
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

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
    command_line,
    emit,
    notify,
    parse_pairs,
    with_changes,
)

KeepGoing = Annotated[bool, typer.Option("--keep-going", help="Do not stop when it is solved.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use a Dask cluster.")]
LISTED_LEVELS = 30


def train(
    env: Annotated[
        str | None,
        typer.Argument(
            help="platformer (the default), runner, a Gymnasium id, module:Id or file.py:Name."
        ),
    ] = None,
    level: Levels = None,
    algorithm: Annotated[str | None, typer.Option(help="neat, es or neat-python.")] = None,
    neat_config: Annotated[Path | None, typer.Option(help="A neat-python config file.")] = None,
    population: Annotated[int | None, typer.Option(help="Candidates in a generation.")] = None,
    episodes: Annotated[int | None, typer.Option(help="For each candidate.")] = None,
    generations: Generations = None,
    time: Time = None,
    keep_going: KeepGoing = False,
    seed: RunSeed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="A new folder.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show the best so far, live.")] = False,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    changes: Changes = None,
    env_arg: EnvArgs = None,
    as_json: Json = False,
) -> None:
    """Evolve an agent, in a new run folder under checkpoints/."""
    from neuroevo import training
    from neuroevo.settings import Settings

    flags = {
        "env": env,
        "levels": level,
        "algorithm": algorithm,
        "neat_config": neat_config and str(neat_config),
        "population": population,
        "episodes": episodes,
        "generations": generations,
        "time": time,
        "keep_going": keep_going or None,
        "seed": seed,
        "workers": workers,
        "env_args": parse_pairs(env_arg, "--env-arg"),
    }
    options = with_changes(Settings, changes, flags)
    if watch:
        from neuroevo.view.window import require_display

        require_display("Leave out --watch, and use `neuroevo watch --record FILE.gif` afterwards.")
    arguments = {"out": out, "config": config, "scheduler": scheduler, **options}
    _evolve(lambda **hooks: training.train(**arguments, **hooks), None, as_json, watch)


def resume(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    env: Env = None,
    generations: Generations = None,
    time: Time = None,
    keep_going: KeepGoing = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Go on with a run, exactly as if it had never stopped."""
    from neuroevo import training
    from neuroevo.settings import Settings

    flags = {"generations": generations, "time": time, "workers": workers, "env": env}
    options = with_changes(Settings, changes, flags | {"keep_going": keep_going or None})
    _evolve(
        lambda **hooks: training.resume(run, scheduler=scheduler, **options, **hooks), env, as_json
    )


def evaluate(
    agent: Annotated[Path, typer.Argument(help="A run's folder, or an agent file.")],
    env: Env = None,
    env_arg: EnvArgs = None,
    level: Levels = None,
    episodes: Annotated[int | None, typer.Option(help="[default: each level, or 100]")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="max_ticks=N", help="Another limit.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score an agent."""
    from neuroevo import evaluation
    from neuroevo_envs.errors import InputError

    limit = parse_pairs(changes, "--set")
    for name in limit.keys() - {"max_ticks"}:
        raise InputError(f"eval has no setting '{name}'. It takes only --set max_ticks=N.")
    with working():
        args = parse_pairs(env_arg, "--env-arg")
        result = evaluation.evaluate(
            agent,
            env,
            env_args=args,
            levels=level or (),
            episodes=episodes,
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
            print(f"{'won ' if all(wins) else 'lost'}  {name}")
    failed = f", of which {result.failed:,} had no finite return" * bool(result.failed)
    print(f"Episodes:       {result.episodes}{failed}")
    print(f"Mean return:    {result.mean_return:,.2f}")
    print(f"Median return:  {result.median_return:,.2f}")
    if result.win_rate is not None:
        print(f"Win rate:       {result.win_rate:.1%}")
    if result.endings:
        print(
            "Ended by:       "
            + ", ".join(f"{name} {count}" for name, count in result.endings.items())
        )


def _evolve(work: Callable[..., Any], env: str | None, as_json: bool, watch: bool = False) -> None:
    from neuroevo.runs.folder import Run

    runs: list[Run] = []
    run_words: list[object] = []  # what follows a command's name in order to open this run

    def on_start(run: Run) -> None:
        runs.append(run)
        spec = run.task[0]
        run_words.extend([run.path, *(["--env", env or spec.name] if spec.is_custom else [])])
        notify(f"Run: {run.path}")
        if watch:  # in a process of its own, which can neither slow training nor stop it
            words = [
                sys.executable,
                "-P",
                "-m",
                "neuroevo",
                "watch",
                *map(str, run_words),
                "--follow",
            ]
            subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    try:
        with working() as shown:
            result = work(observers=shown, on_start=on_start)
    except KeyboardInterrupt:
        saved = f" The run is saved. Go on with:\n  {command_line('resume', *run_words)}"
        is_saved = any(run.champion_file.exists() for run in runs)
        notify("Stopped." + (saved if is_saved else " No generation was over, so it has no agent."))
        raise
    say = notify if as_json else print
    say(_outcome(result))
    if not result.solved:
        seconds = max(60, 4 * round(runs[0].read_settings().time or 0) * (not result.generations))
        say(f"Train on with:\n  {command_line('resume', *run_words, '--time', seconds)}")
    if result.generations:
        say(f"Watch it with:\n  {command_line('watch', *run_words)}")
    if as_json:
        emit(asdict(result))


def _outcome(result: Any) -> str:
    if not result.generations:
        return "The time ran out before the first generation was over, so there is no agent yet."
    spent = f"after {result.generations:,} generations ({result.seconds:.2f} s)"
    if not result.solved:
        ending = f"Stopped {spent}"
    elif result.solved_generation == result.generations:
        ending = f"Solved {spent}"
    else:
        ending = f"Solved in generation {result.solved_generation:,}, and stopped {spent}"
    if math.isnan(result.best_fitness):
        return f"{ending}. The champion has no fitness: none of its episodes gave a return."
    return f"{ending}. The champion's fitness is {result.best_fitness:,.2f}."
