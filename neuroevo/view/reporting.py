"""One self-contained HTML page about one run, or comparing several."""

import io
import os
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run
from neuroevo.runs.outputs import Output
from neuroevo.search.manners import keeping_random_state
from neuroevo.settings import dotted
from neuroevo.tasks import checkpointed_generation, fitted_to, reopen
from neuroevo.view import charts
from neuroevo.view.deaths import death_picture
from neuroevo.view.pages import chart_url, data_url, render
from neuroevo.view.recording import write_gif
from neuroevo.view.svg import network_svg
from neuroevo.view.viewer import Viewer, sample_crowd

RECORDED_SECONDS = 15


def report(
    runs: PathLike | Sequence[PathLike],
    out: PathLike = "report.html",
    env: Any = None,
    *,
    force: bool = False,
) -> None:
    """A run on a custom environment is shown without its recording, unless `env` names it."""
    output = Output(out, "report", ".html", ".htm", force=force)
    folders = [Run.open(run) for run in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    names = [run.path.resolve().name for run in folders]
    names = names if len(set(names)) == len(names) else [str(run.path) for run in folders]
    sections = [_section(run, name, env) for run, name in zip(folders, names, strict=True)]
    keys = dict.fromkeys(key for section in sections for key in section["settings"])
    rows = [[key, *(section["settings"].get(key, "") for section in sections)] for key in keys]
    page = render(
        "report.html",
        title=names[0] if len(names) == 1 else f"{len(names)} runs",
        runs=sections,
        summaries=[list(section["summary"].values()) for section in sections],
        comparison={
            across: chart_url(charts.comparison_chart(folders, names, across))
            for across in ("evaluations", "seconds") * (len(folders) > 1)
        },
        differences=[row for row in rows if len(set(row[1:])) > 1],
    )
    with output.open() as file:
        file.write(page.encode(errors="backslashreplace"))


def _section(run: Run, name: str, env: Any) -> dict[str, Any]:
    agent, settings = run.agent(), run.read_settings()
    for table in (run.history, run.details):
        table.rows(max(agent.generation, 1))  # refuses one that has lost rows
    generations, evaluations, seconds = run.history.numbers("generation", "evaluations", "seconds")
    drawn = {
        "Fitness": charts.fitness_chart(run),
        "Training against validation": charts.validation_chart(run),
        "Species": charts.species_chart(run),
        "Network size": charts.size_chart(run),
    }
    unused = tuple(f"{one}." for one in ("neat", "es") if one != settings.algorithm)
    return {
        "name": name,
        "summary": {
            "Run": name,
            "Environment": agent.spec.name,
            "Algorithm": settings.algorithm,
            "Champion's fitness": f"{agent.fitness:,.2f}",
            "Generations": f"{generations[-1]:,.0f}",
            "Evaluations": f"{evaluations[-1]:,.0f}",
            "Seconds": f"{seconds[-1]:,.1f}",
        },
        "charts": {title: chart_url(axes) for title, axes in drawn.items() if axes},
        "settings": {
            key: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            for key, value in dotted(settings.model_dump())
            if value not in (None, {}, []) and not key.startswith(unused)
        },
        **_pictures(run, agent, env),
    }


def _pictures(run: Run, agent: Agent, env: Any) -> dict[str, Any]:
    pictures, look = dict.fromkeys(("recording", "map", "map_caption")), None
    if env is not None or not agent.spec.is_custom:
        environment = reopen(agent.spec, env if agent.spec.is_custom else None)
        agent, movie = fitted_to(agent, environment), io.BytesIO()
        with keeping_random_state(), closing(Viewer(environment, agent, run, 0)) as viewer:
            write_gif(viewer, movie, RECORDED_SECONDS)
        pictures["recording"] = data_url(movie.getvalue(), "gif")
        if environment.game:
            look = environment.game.look
            generation, networks, species = checkpointed_generation(run, environment)
            crowd, _ = sample_crowd(networks, species)
            picture = death_picture(environment.game, agent, crowd, 0)
            pictures["map"] = picture and data_url(picture, "png")
            pictures["map_caption"] = (
                f"{crowd.size} players of generation {generation:,}, on {agent.spec.title(0)}."
            )
    return pictures | {
        "absence": "A recording would run this custom environment's code. Name it with --env.",
        "network": data_url(network_svg(agent, look).encode(), "svg+xml"),
    }
