"""Every command, by its name."""

import pkgutil

import typer

# Each is a function, or a `Typer` with commands of its own.
COMMANDS = {
    **{"train": "train:train", "resume": "train:resume", "eval": "train:evaluate"},
    "sweep": "sweep:sweep",
    **{name: f"watch:{name}" for name in ("watch", "film", "play", "report", "export")},
    **{"envs": "envs:envs", "check": "envs:check", "new-env": "envs:new_env"},
    **{name: f"{name}:app" for name in ("levels", "pictures", "classify")},
}


def make_app(wanted: str | None = None) -> typer.Typer:
    """With only the `wanted` command if there is such a one, since each takes time to set up."""
    app = typer.Typer(
        help="Evolve neural networks that play games. Start with `neuroevo train`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)  # or a lone command would lose its name
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        command = pkgutil.resolve_name(f"neuroevo.cli.{COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app
