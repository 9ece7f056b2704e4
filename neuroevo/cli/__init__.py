"""The `neuroevo` command. Modules here import the heavy libraries only inside their commands."""

import typer

from neuroevo.cli import envs, levels, train, watch
from neuroevo.cli.shell import run

app = typer.Typer(
    help="Evolve neural networks that play games. Start with `neuroevo train`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(train.train)
app.command()(train.resume)
app.command("eval")(train.evaluate)
app.command()(watch.watch)
app.command()(watch.play)
app.command()(watch.report)
app.command()(watch.export)
app.command()(envs.envs)
app.command()(envs.check)
app.command()(envs.new_env)
app.add_typer(levels.app, name="levels")


def main() -> None:
    run(app)
