"""classify train, resume, eval, predict, explain, fool and extend"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from neuroevo.cli.progress import working
from neuroevo.cli.shell import (
    Changes,
    Force,
    Generations,
    Json,
    RunSeed,
    Search,
    Seed,
    Time,
    Workers,
    command_line,
    emit,
    notify,
    parse_pairs,
    with_changes,
)
from neuroevo.runtime.interrupts import finishing_on_interrupt

app = typer.Typer(help="Train classifiers, and see what they learnt.", no_args_is_help=True)

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `train` made.")]
NewModel = Annotated[Path, typer.Option(metavar="MODEL", help="A new file.")]
ItsData = Annotated[Path | None, typer.Argument(help="By default, what the model was trained on.")]
Reading = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A table's encoding, decimal or dates."),
]
KeepGoing = Annotated[bool, typer.Option("--keep-going", help="Do not stop when it levels off.")]


@app.command()
def train(
    out: NewModel,
    data: Annotated[
        Path | None,
        typer.Argument(
            help="A folder of classes or of IDX files, .npz or a table; else small digits."
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="threshold, perceptron, neat, es, backprop (the default), conv or forest."
        ),
    ] = None,
    classes: Annotated[str | None, typer.Option(metavar="A,B", help="Use only these.")] = None,
    other: Annotated[
        str | None,
        typer.Option(metavar="C,D", help='Learn "other" from noise and these classes, or `noise`.'),
    ] = None,
    label: Annotated[str | None, typer.Option(help="A table's label column.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A table's column to leave out.")] = None,
    generations: Generations = None,
    time: Time = None,
    keep_going: KeepGoing = False,
    seed: RunSeed = None,
    workers: Workers = None,
    changes: Changes = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train a classifier, and score it on held-out examples."""
    from neuroevo.classify import training
    from neuroevo.classify.settings import ClassifierSettings

    flags = {
        "method": method,
        "classes": _names(classes),
        "other": _names(other),
        "label": label,
        "ignore": ignore,
        "generations": generations,
        "time": time,
        "keep_going": keep_going or None,
        "seed": seed,
        "workers": workers,
    }
    options = with_changes(ClassifierSettings, changes, flags)
    options |= {"out": out, "force": force}
    _learn(lambda shown: training.train(data, callbacks=shown, **options), out, as_json)


@app.command()
def resume(
    model: ModelFile,
    data: ItsData = None,
    generations: Generations = None,
    time: Time = None,
    keep_going: KeepGoing = False,
    workers: Workers = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Go on training, exactly as if it had never stopped."""
    from neuroevo.classify import training
    from neuroevo.classify.settings import ClassifierSettings

    flags = {"generations": generations, "time": time, "keep_going": keep_going or None}
    options = with_changes(ClassifierSettings, changes, flags | {"workers": workers})
    _learn(lambda shown: training.resume(model, data, callbacks=shown, **options), model, as_json)


@app.command("eval")
def evaluate(
    model: ModelFile, data: ItsData = None, reading: Reading = None, as_json: Json = False
) -> None:
    """Score a model on examples that it has not learnt from."""
    from neuroevo.classify import scoring

    with working():
        score = scoring.evaluate(_load(model, reading), data)
    emit(vars(score)) if as_json else _print_score(score)


@app.command()
def predict(
    model: ModelFile,
    files: Annotated[list[str], typer.Argument(metavar="IMAGE...", help="Or folders, or tables.")],
    reading: Reading = None,
    as_json: Json = False,
) -> None:
    """Label pictures, or the rows of a table."""
    with working():
        predictions = _load(model, reading).predict_files(files)
    if as_json:
        emit({"predictions": [one._asdict() for one in predictions]})
        return
    for path, label, confidence in predictions:
        print(f"{path}: {label} ({confidence:.1%})")


@app.command()
def explain(
    model: ModelFile,
    data: ItsData = None,
    out: Annotated[Path, typer.Option(metavar="FILE.html")] = Path("explain.html"),
    time: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Train small models for at most so long."),
    ] = None,
    workers: Workers = None,
    seed: Seed = 0,
    reading: Reading = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a report on mistakes, overfitting, shortcuts and false confidence."""
    from neuroevo.view.reports import explanation

    with working():
        source = _load(model, reading) if reading else model  # the page is named after a file
        figures = explanation.explain(
            source, data, out, seed, time=time, workers=workers, force=force
        )
    emit(figures | {"report": out}) if as_json else print(f"Wrote {out}")


@app.command()
def fool(
    model: ModelFile,
    data: ItsData = None,
    kind: Annotated[str, typer.Option(help="noise, pixels or patch.")] = "noise",
    epsilon: Annotated[
        float | None,
        typer.Option(
            help="noise: the most change, of 1. [default: 0.03 for photographs, 0.15 for drawings]"
        ),
    ] = None,
    pixels: Annotated[int, typer.Option(help="pixels: how many may change.")] = 10,
    area: Annotated[float, typer.Option(help="patch: its share of the picture.")] = 0.1,
    target: Annotated[str | None, typer.Option(help="patch: the class; else an easy one.")] = None,
    robust: Annotated[bool, typer.Option("--robust", help="Survive shifts, turns, light.")] = False,
    images: Annotated[int | None, typer.Option(help="[default: 100; 1,000 for a patch]")] = None,
    queries: Annotated[int | None, typer.Option(help="For each picture, or for the patch.")] = None,
    time: Time = None,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the pictures.")] = Path("fooled"),
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Search for small changes that mislead your model, and save them as pictures."""
    from neuroevo.classify import fooling
    from neuroevo.classify.model import load
    from neuroevo.view.charts.classifier import fooled_files, save_fooled

    files = fooled_files(out, force)
    sizes = {"epsilon": epsilon, "pixels": pixels, "area": area, "images": images}
    options = {"kind": kind, "target": target, "robust": robust, "queries": queries, "time": time}
    with finishing_on_interrupt():
        with working() as shown:
            loaded = load(model)
            fooled = fooling.fool(loaded, data, callbacks=shown, seed=seed, **sizes, **options)
            save_fooled(loaded, fooled, files)
        _report_fooled(fooled, robust, out, as_json)


def _report_fooled(fooled: Any, robust: bool, out: Path, as_json: bool) -> None:
    if as_json:
        pictures = ("before", "after", "patch")
        emit({k: v for k, v in vars(fooled).items() if k not in pictures} | {"pictures": out})
        return
    what = f"pulled to '{fooled.target}'" if fooled.target else "fooled"
    size = f", changed by at most {fooled.epsilon:.2g}" if fooled.epsilon else ""
    print(f"Of {len(fooled.before):,} pictures{size}{', under new views' * robust}:")
    for name, rate, spent in (
        ("Searched", fooled.success_rate, fooled.median_queries),
        ("Random  ", fooled.random_success_rate, fooled.random_median_queries),
    ):
        cost = f", with {'' if fooled.target else 'a median of '}{spent:,.0f} queries"
        found = f"{rate:6.1%} {what}{cost if spent == spent else ''}"
        print(f"{name}  {found if rate == rate else 'not measured'}")
    print(f"See {out / 'sheet.png'}")


@app.command()
def extend(
    model: ModelFile,
    name: Annotated[str, typer.Option(metavar="CLASS", help="The new class.")],
    examples: Annotated[Path, typer.Option(metavar="DIR", help="A few pictures of it.")],
    out: NewModel,
    data: Annotated[
        Path | None, typer.Option(help="The old classes; else the model's own.")
    ] = None,
    test: Annotated[Path | None, typer.Option(metavar="DIR", help="More, to score it on.")] = None,
    value: Annotated[str, typer.Option(help="What counts: all classes, new, or a mix.")] = "mix",
    max_loss: Annotated[float, typer.Option(help="Points that the old classes may lose.")] = 2.0,
    search: Search = None,
    time: Annotated[float | None, typer.Option(metavar="SECONDS", help="Search so long.")] = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Add a class from a few pictures, by recombining the model's own filters and outputs."""
    from neuroevo.meta import extending

    options: dict[str, Any] = {
        "value": value,
        "max_loss": max_loss,
        "search": search,
        "time": time,
        "seed": seed,
    }
    options |= {"test": test, "out": out, "force": force}
    with finishing_on_interrupt():
        with working() as shown:
            result = extending.extend(model, name, examples, data, callbacks=shown, **options)
        _report_extended(result, name, out, as_json)


def _report_extended(result: Any, name: str, out: Path, as_json: bool) -> None:
    say = notify if as_json else print
    say(
        f"The old classes lost {100 * result.old_loss:.1f} points: "
        f"from {result.old_accuracy_before:.1%} to {result.old_accuracy_after:.1%}."
    )
    if math.isnan(result.new_recall):
        say(f"'{name}' is added. Measuring its recall takes more pictures, as --test gives.")
    else:
        say(f"'{name}' gained a recall of {result.new_recall:.1%}, on {result.new_recall_on}.")
    if as_json:
        emit(vars(result) | {"model": out})


def _load(file: Path, reading: list[str] | None) -> Any:
    """The model, told what `--set` says about new tables."""
    from neuroevo.classify.model import load

    return load(file).reading(**parse_pairs(reading, "--set"))


def _names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def _learn(work: Callable[[Any], Any], file: Path, as_json: bool) -> None:
    go_on = command_line("classify", "resume", file)
    try:
        with working() as shown:
            result = work(shown)
    except KeyboardInterrupt:
        notify("Stopped." + f" The model is saved. Go on with:\n  {go_on}" * file.is_file())
        raise
    spent = f"{result.generations:,} {result.unit}{'s' * (result.generations != 1)}"
    notify(
        f"{'Finished' if result.finished else 'Stopped'} after {spent} "
        f"({result.seconds:.2f} s), and saved {file}."
        + f" Train on with:\n  {go_on} --time 60"
        * (not result.finished)
    )
    emit(vars(result) | {"model": file}) if as_json else _print_score(result)


def _print_score(score: Any) -> None:
    if not score.examples:
        print("Accuracy: unknown, since no example could be held out")
        return
    print(f"Accuracy: {score.accuracy:.2%} on {score.examples:,} held-out examples")
    width = max(map(len, score.per_class))
    for name, recall in score.per_class.items():
        print(f"  {name:<{width}}  " + (f"{recall:6.1%}" if recall == recall else "no examples"))
