"""Many ways to balance a pole: pyribs' CMA-MAE on `neuroevo.Problem`. Needs `pip install ribs`.

The archive keeps the best player for each place and speed at which the cart ends its episode.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from ribs.archives import GridArchive
from ribs.emitters import EvolutionStrategyEmitter
from ribs.schedulers import Scheduler

import neuroevo

CELLS, RANGES = (40, 30), [(-2.4, 2.4), (-2.0, 2.0)]  # of the cart's place and speed
CORNERS = {"left": (-1, 0), "right": (1, 0), "racing-left": (0, -1), "racing-right": (0, 1)}


def illuminate(problem: neuroevo.Problem, generations: int) -> GridArchive:
    grid = {"solution_dim": problem.size, "dims": CELLS, "ranges": RANGES, "seed": 0}
    annealed, elites = GridArchive(**grid, learning_rate=0.01, threshold_min=0), GridArchive(**grid)
    rules = {"ranker": "imp", "selection_rule": "mu", "restart_rule": "basic", "batch_size": 36}
    emitters = [
        EvolutionStrategyEmitter(annealed, x0=np.zeros(problem.size), sigma0=0.5, seed=one, **rules)
        for one in range(5)
    ]
    scheduler = Scheduler(annealed, emitters, result_archive=elites)
    for _ in range(generations):
        outcome = problem.evaluate(scheduler.ask(), seed=0)
        scheduler.tell(outcome.fitness, outcome.last_observation[:, :2])
    return elites


def draw(elites: GridArchive, marked: dict[str, np.ndarray], path: Path) -> None:
    data, returns = elites.data(), np.full(np.prod(CELLS), np.nan)
    returns[data["index"]] = data["objective"]
    axes = Figure(figsize=(7, 4), layout="constrained").subplots()
    picture = axes.imshow(
        returns.reshape(CELLS).T, origin="lower", extent=np.ravel(RANGES), aspect="auto"
    )
    axes.figure.colorbar(picture, label="steps balanced")
    for name, place in marked.items():
        axes.plot(*place, "o", color="crimson", clip_on=False)
        inward = -14 * np.sign(np.round(place / np.array(RANGES)[:, 1])) - (0, 3)
        side = "center" if not inward[0] else "left" if inward[0] > 0 else "right"
        axes.annotate(name, place, inward, textcoords="offset points", color="crimson", ha=side)
    axes.set(xlabel="where the cart ends (m)", ylabel="its speed there (m/s)", title="CMA-MAE")
    axes.figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=600)
    parser.add_argument("--out", type=Path, default=Path("elites"), help="a new folder")
    arguments = parser.parse_args()
    arguments.out.mkdir()
    with neuroevo.Problem("cartpole", hidden=0, episodes=1) as problem:
        elites = illuminate(problem, arguments.generations)
        data, marked = elites.data(), {}
        good = np.flatnonzero(data["objective"] >= 0.9 * data["objective"].max())
        for name, corner in CORNERS.items():
            distances = np.linalg.norm(
                data["measures"][good] / np.array(RANGES)[:, 1] - corner, axis=1
            )
            chosen = good[distances.argmin()]
            marked[name] = data["measures"][chosen]
            agent = problem.agent(data["solution"][chosen])
            agent.save(arguments.out / f"{name}.npz")
            neuroevo.watch(agent, record=arguments.out / f"{name}.gif")
    draw(elites, marked, arguments.out / "archive.png")
    print(f"{len(elites)} cells hold an elite, and {len(good)} a good one. See {arguments.out}/.")


if __name__ == "__main__":
    main()
