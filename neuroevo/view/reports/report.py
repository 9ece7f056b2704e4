"""One self-contained HTML page about one run, or comparing several."""

import io
import os
from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run
from neuroevo.runs.outputs import Output
from neuroevo.runtime.global_state import keeping_random_state
from neuroevo.search.registry import ALGORITHMS, find_algorithm, how_it_learns
from neuroevo.settings import dotted
from neuroevo.training.reopen import reopen
from neuroevo.view.charts import comparison, history
from neuroevo.view.charts.pages import chart_url, data_url, render
from neuroevo.view.inline import show_inline
from neuroevo.view.replay.shots import Shots, sample
from neuroevo.view.reports.deaths import death_picture
from neuroevo.view.reports.svg import network_svg
from neuroevo.view.video.recording import episode, write_gif

MOST_SECTIONS = 3  # of more runs than this, only the best gets a section
RECORDED_SECONDS = 15  # of a champion's play
SHORT_SECONDS = 4  # the same, for the best of many runs
# The sentences below each chart, by its title.
EXPLANATIONS = {
    "Fitness": "The champion is the best player so far. Where they are drawn, best and mean are "
    "the scores of each generation's players. A flat stretch is a stall.",
    "The race": "Evolution and a gradient learner took turns. A curve is the longer, the more "
    "steps its learner has earned by being ahead or by still gaining.",
    "Training against validation": "A generation's best player, on episodes that it trained on "
    "and on ones that it has never seen. A growing gap means that it learns them by heart.",
    "Species": "Each band is a species, a group of similar networks, and is as thick as its "
    "number of members. A band ends when its species is dropped.",
    "Network size": "The links and hidden nodes of each generation's best player. NEAT adds them "
    "by mutation, while other algorithms keep one shape for long.",
}


class _TrustedCode(NamedTuple):
    """The custom environment and wrappers that the caller has named, and so allows to run."""

    env: Any
    wrappers: Sequence[Any]


def report(
    runs: PathLike | Sequence[PathLike],
    out: PathLike = "report.html",
    env: Any = None,
    *,
    wrappers: Sequence[Any] = (),
    generation: int | None = None,
    force: bool = False,
) -> None:
    """Write one self-contained HTML page about a run, or comparing several.

    In a notebook it is shown too.

    Args:
        runs: one run folder, or several. A folder that is no run stands for all the runs below it,
            such as those of a sweep.
        out: the `.html` file to write.
        env: the environment, if it is your own code. Without it, such a run has no recording.
        wrappers: the wrappers of training. Without them, a run that had any has no recording.
        generation: the generation whose deaths are mapped. By default, the last.
        force: replace `out`, even if `report` did not write it.
    """
    output = Output(out, "report", ".html", ".htm", force=force)
    paths = [runs] if isinstance(runs, str | os.PathLike) else runs
    folders = [run for path in paths for run in Run.all_below(path)]
    names = _distinct_names(folders)
    groups = comparison.group_runs(folders, names)
    summaries = [_summary(run, name) for run, name in zip(folders, names, strict=True)]
    # A section's recording is slow to make and large, so of many runs only the best gets one.
    best = groups[0].runs[int(np.nan_to_num(groups[0].scores, nan=-np.inf).argmax())]
    few = len(folders) <= MOST_SECTIONS
    seconds = RECORDED_SECONDS if few else SHORT_SECONDS
    sections = [
        _section(run, name, _TrustedCode(env, wrappers), generation, seconds)
        for run, name in zip(folders, names, strict=True)
        if few or run is best
    ]
    settings = [_settings(group.runs[0]) for group in groups]
    keys = dict.fromkeys(key for one in settings for key in one if key != "seed")
    differing = [key for key in keys if len({one.get(key, "") for one in settings}) > 1]
    page = render(
        "report.html",
        title=names[0] if len(names) == 1 else f"{len(names)} runs",
        runs=sections,
        summaries=summaries,
        scores=comparison.final_scores(groups),
        comparison={
            across: chart_url(comparison.comparison_chart(groups, across))
            for across in comparison.AXES
            if len(folders) > 1
        },
        explanations=EXPLANATIONS,
        most_curves=comparison.MOST_CURVES,
        groups=[group.name.replace(",", ", ") for group in groups],
        differences=[[key, *(one.get(key, "") for one in settings)] for key in differing],
    )
    with output.open() as file:
        file.write(page.encode(errors="backslashreplace"))
    show_inline(output.path)


def _distinct_names(runs: Sequence[Run]) -> list[str]:
    """Name each run by as few of the last parts of its path as tell all runs apart."""
    paths = [run.path.resolve().parts for run in runs]
    for count in range(1, max(map(len, paths)) + 1):
        if len(set(names := ["/".join(parts[-count:]) for parts in paths])) == len(set(paths)):
            break
    return names


def _summary(run: Run, name: str) -> dict[str, str]:
    """Return a run's row in the table of runs, with its cells by heading."""
    agent = run.agent()
    spec = run.task.spec
    if not run.unsaved_mark.exists():
        for table in (run.history, run.details):
            table.rows(max(agent.generation, 1))  # raises an error if the table has lost rows
    generations, evaluations, steps, seconds = run.history.totals(
        "generation", "evaluations", "frames", "seconds"
    )
    return {
        "Run": name,
        "Played": f"{spec.name}: {spec.subject}" if spec.levels else spec.name,
        "Result": f"The champion {agent.achievement}." if agent.achievement else "Not recorded",
        "Algorithm": _algorithm(agent),
        "Champion's fitness": agent.score,
        "Generations": f"{generations:,.0f}",
        "Evaluations": f"{evaluations:,.0f}",
        "Steps": f"{steps:,.0f}",
        "Seconds": f"{seconds:,.2f}",
    }


def _algorithm(agent: Agent) -> str:
    """Name the run's algorithm and, after a race, the learner that made the champion."""
    if not agent.race_winner:
        return agent.algorithm
    return f"{agent.algorithm}: the champion is by {how_it_learns(agent.learner)}"


def _settings(run: Run) -> dict[str, str]:
    """Return a run's settings as text, without those of other algorithms.

    The `es.` settings for a fixed network's shape stay, since every algorithm that tunes such a
    network uses them.
    """
    settings = run.read_settings()
    name = settings.algorithm
    used = {name, *find_algorithm(name).reads} if name in ALGORITHMS else set()
    unused = ("neat_config_text", *(f"{one}." for one in ALGORITHMS if one not in used))
    shape = {f"es.{name}" for name in run.agent().network.to_arrays()}
    return {
        key: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for key, value in dotted(settings.model_dump())
        if value not in (None, {}, []) and (key in shape or not key.startswith(unused))
    }


def _section(
    run: Run, name: str, code: _TrustedCode, generation: int | None, seconds: float
) -> dict[str, Any]:
    """Return what the template shows of one run: its charts, settings and pictures."""
    drawn = {
        "Fitness": history.fitness_chart(run),
        "The race": history.race_chart(run),
        "Training against validation": history.validation_chart(run),
        "Species": history.species_chart(run),
        "Network size": history.size_chart(run),
    }
    return {
        "name": name,
        "charts": {title: chart_url(axes) for title, axes in drawn.items() if axes},
        "settings": _settings(run),
        **_pictures(run, run.agent(), code, generation, seconds),
    }


def _pictures(
    run: Run, agent: Agent, code: _TrustedCode, generation: int | None, seconds: float
) -> dict[str, Any]:
    """Make a run's recording, its map of deaths and the drawing of its network.

    The first two need the environment, so they are None if that would run untrusted code.
    """
    pictures = dict.fromkeys(("recording", "map", "map_caption"))
    look = None
    spec = agent.spec
    needs_env = spec.is_custom or spec.is_function
    env = code.env if needs_env else None
    wrappers = code.wrappers if spec.wrappers else ()
    missing_flags = []
    if needs_env and env is None:
        missing_flags.append("--env")
    if spec.wrappers and not wrappers:
        missing_flags.append("--wrapper")
    if not missing_flags:
        environment = reopen(spec, env, wrappers=wrappers)
        look = environment.look
        movie = io.BytesIO()
        with keeping_random_state(), closing(Shots(environment, run)) as shots:
            shot = shots.champion(agent, 0)
            write_gif(episode(environment, shot, seconds), movie)
            pictures["recording"] = data_url(movie.getvalue(), "gif")
            if environment.game and look and look.locate and run.history.rows():
                population = shots.recall.population(generation or len(run.history.rows()))
                crowd = population.networks.select(sample(population))
                picture = death_picture(environment.game, shot.agent, crowd, 0)
                pictures["map"] = picture and data_url(picture, "png")
                pictures["map_caption"] = (
                    f"Where {crowd.size} players of generation {population.generation:,} ended, "
                    f"unless they won, on {spec.title(0)}. {population.notice}"
                )
    return pictures | {
        "absence": "A recording would run the code that this was trained with. "
        f"Name it with {' and '.join(missing_flags)}.",
        "network": data_url(network_svg(agent, look).encode(), "svg+xml"),
    }
