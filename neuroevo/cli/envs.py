"""The commands `envs`, `check` and `new-env`."""

import textwrap
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import typer

from neuroevo.cli.progress import working
from neuroevo.cli.shell import (
    FAILED,
    EnvArgs,
    Force,
    Json,
    Levels,
    Seed,
    Wrappers,
    command_line,
    emit,
    parse_pairs,
)


def envs(as_json: Json = False) -> None:
    """List the environments that can be trained by name."""
    import gymnasium

    from neuroevo_envs import BUILT_IN

    others = sorted(gymnasium.registry.keys() - {entry.id for entry in BUILT_IN.values()})
    if as_json:
        emit(
            {"compiled": {name: entry.id for name, entry in BUILT_IN.items()}, "gymnasium": others}
        )
        return
    print("Compiled games:")
    for name, entry in BUILT_IN.items():
        print(f"  {name:<12} {entry.id:<24} {entry.summary}")
    print("\nGymnasium's (some need more packages):")
    print(
        textwrap.fill(
            ", ".join(others),
            100,
            initial_indent="  ",
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
    )
    print("\nYour own: module:Id or file.py:Name. `neuroevo new-env my_game.py` starts one.")


def check(
    env: Annotated[str, typer.Argument(help="The environment, named as for train.")],
    env_arg: EnvArgs = None,
    wrapper: Wrappers = None,
    level: Levels = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Test an environment for faults, and measure its speed."""
    from neuroevo.rollout.environments.environment import Environment, make_spec, name_of
    from neuroevo.rollout.probes import checks
    from neuroevo.rollout.probes.measurements import with_frozen_normalisers

    with working():
        args = parse_pairs(env_arg, "--env-arg")
        environment = Environment(
            make_spec(name_of(env), args, level or (), wrappers=wrapper or [])
        )
        environment, _ = with_frozen_normalisers(environment)
        findings = checks.check(environment, seed)
        findings += _findings_about_keys(environment)
        passed = all(finding.passed for finding in findings)
        speed = checks.measure_speed(environment, seed) if passed else None
    path = "compiled" if environment.game else "plain" if environment.contract else "gymnasium"
    if as_json:
        listed = [finding._asdict() for finding in findings]
        emit({"passed": passed, "checks": listed, "path": path, "steps_per_second": speed})
    else:
        for finding in findings:
            print(f"{'ok  ' if finding.passed else 'FAIL'}  {finding.check:<12} {finding.detail}")
        how = "whole episodes in one kernel" if environment.game else "Python, in worker processes"
        print(f"Path:  {path} ({how})")
        if speed:
            print(f"Speed: {speed:,.0f} steps/s on one core")
    if not passed:
        raise typer.Exit(FAILED)


def _findings_about_keys(environment: Any) -> list[Any]:
    """Whether `play` can use the keys that the game brings, if it brings any."""
    if not (environment.look and environment.look.keys):
        return []
    import pygame

    from neuroevo.rollout.environments.headless import hiding_windows
    from neuroevo.rollout.probes.checks import Finding
    from neuroevo.view.apps.keys import Keyboard
    from neuroevo_envs.errors import InputError

    with hiding_windows():
        pygame.display.init()
        try:
            Keyboard(environment)
        except InputError as error:
            return [Finding("keys", False, str(error))]
    return [Finding("keys", True, "pygame knows them, and they fit the actions")]


def new_env(
    file: Annotated[Path, typer.Argument(metavar="FILE.py", help="The file to write.")],
    kind: Annotated[
        str,
        typer.Option(
            metavar="compiled|plain|gymnasium",
            help="compiled is the fastest, plain is a simple class, and gymnasium a gymnasium.Env.",
        ),
    ] = "compiled",
    force: Force = False,
) -> None:
    """Write a small working game to start from, with its drawing."""
    from neuroevo.runs.outputs import check_destination, claim
    from neuroevo_envs.errors import InputError, suggest
    from neuroevo_envs.starters import STARTERS

    if kind.lower() not in STARTERS:
        raise InputError(f"There is no kind '{kind}'. {suggest(kind, STARTERS)}")
    starter = STARTERS[kind.lower()]
    check_destination(file, ".py")
    claim(file, force)
    file.write_bytes(resources.files("neuroevo_envs.starters").joinpath(starter.file).read_bytes())
    name = f"{file}{starter.suffix}"
    lines = [command_line(command, name) for command in ("train", "play", "check")]
    print(f"Wrote {file}. Try:", *lines, sep="\n  ")
