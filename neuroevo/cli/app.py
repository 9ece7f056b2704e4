"""Every command, by its name."""

import typer

from neuroevo.cli import classify, envs, levels, pictures, styles, sweep, train, watch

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
app.command()(sweep.sweep)
app.command()(watch.watch)
app.command()(watch.film)
app.command()(watch.play)
app.command()(watch.report)
app.command()(watch.export)
app.command()(envs.envs)
app.command()(envs.check)
app.command()(envs.new_env)
levels.app.command()(styles.learn)
levels.app.command()(styles.sample)
levels.app.command()(styles.blend)
app.add_typer(levels.app, name="levels")
app.add_typer(pictures.app, name="pictures")
app.add_typer(classify.app, name="classify")
