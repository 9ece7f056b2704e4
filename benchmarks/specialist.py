"""One player for each real level, with default settings."""

import gymnasium
import numpy as np

import neuroevo
from benchmarks.common import data, real_level, save_chart, table, train, trained
from neuroevo.view.pages import new_chart

STICKY_LEVELS, STICKY_EPISODES = ("1-1", "1-2", "1-3", "3-1"), 30


def sticky_wins(level: str) -> int:
    """Each tick repeats the last one's buttons with a chance of a quarter."""
    with trained(levels=level) as result:
        agent, wins = neuroevo.load(result.run), 0
    plain = gymnasium.make("neuroevo/Platformer-v0", level=level)
    env = gymnasium.wrappers.StickyAction(plain, 0.25)
    for seed in range(STICKY_EPISODES):
        (observation, info), over = env.reset(seed=seed), False
        agent.reset()
        while not over:
            observation, _, terminated, truncated, info = env.step(agent.act(observation))
            over = terminated or truncated
        wins += info["is_success"]
    return wins


def run() -> str:
    axes, rows = new_chart("Real levels won, of 45 runs", "seconds", "runs"), []
    for folder in ("vglc-smb", "maf-original"):
        files = sorted(data(f"levels/{folder}").glob("*.txt"))
        runs = [[train(levels=file, seed=seed, time=60) for seed in range(3)] for file in files]
        won = np.array([[run.solved for run in level] for level in runs])
        times = np.array([[run.seconds for run in level] for level in runs])
        slowest = f"{times.max():.1f} s (`{files[times.max(axis=1).argmax()].stem}`)"
        rows.append(
            [
                f"`{folder}`",
                f"**{won.sum()} of {won.size}**",
                f"{won.any(axis=1).sum()} of {len(files)}",
                f"{np.median(times):.2f} s",
                slowest,
            ]
        )
        axes.step(np.sort(times[won]), 1 + np.arange(won.sum()), where="post", gid=folder)
    axes.set_xscale("log")
    save_chart(axes, "specialist")
    first = [train(levels=real_level("1-1"), seed=seed) for seed in range(10)]
    sticky = sum(sticky_wins(real_level(name)) for name in STICKY_LEVELS)
    header = ["Levels", "Runs won in 60 s", "Levels won", "Median time", "Slowest run"]
    return (
        f"{table(header, rows)}\n\n"
        f"On `mario-1-1`, {sum(run.solved for run in first)} of seeds 0 to 9 win, after a median "
        f"of **{np.median([run.evaluations for run in first]):,.0f}** evaluations.\n\n"
        f"With 25% sticky actions, the champions of levels {', '.join(STICKY_LEVELS)} win "
        f"**{sticky} of {len(STICKY_LEVELS) * STICKY_EPISODES}** episodes."
    )
