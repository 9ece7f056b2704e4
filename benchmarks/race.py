"""Whole training on `mario-1-1`, against neat-python with its parallel evaluator."""

import time
from functools import partial

import neat
import numpy as np

from benchmarks import baseline
from benchmarks.common import real_level, table, train
from neuroevo.rollout.pools import count_cores

SEEDS = range(5)
MORE_SEEDS = range(5, 105)  # for our side alone: five runs of a few milliseconds owe much to luck
LIMIT_SECONDS = 300


def their_run(level: str, seed: int) -> tuple[float, int, bool]:
    """(seconds, generations, whether it won)"""
    config = baseline.read_config()
    config.fitness_threshold = baseline.winning_return(level)
    population = neat.Population(config, seed=seed)
    baseline.play(level, next(iter(population.population.values())), config)  # loads the game
    with neat.ParallelEvaluator(count_cores(), partial(baseline.play, level)) as evaluator:
        started, generations, won = time.perf_counter(), 0, False
        while not won and time.perf_counter() - started < LIMIT_SECONDS:
            won = population.run(evaluator.evaluate, 1).fitness >= config.fitness_threshold
            generations += 1
        return time.perf_counter() - started, generations, won


def run() -> str:
    level, figures, rows = real_level("1-1"), [], []
    for seed in SEEDS:
        their_seconds, their_generations, won = their_run(level, seed)
        default = train(levels=level, seed=seed)
        equal = train(levels=level, seed=seed, population=baseline.POPULATION)
        rates = equal.generations / equal.seconds, their_generations / their_seconds
        assert default.solved
        figures.append(
            (default.seconds, their_seconds, *rates, default.generations / default.seconds)
        )
        stopped = "" if won else ", stopped without a win"
        rows.append(
            [
                seed,
                f"{default.seconds:.3f} s",
                f"{their_seconds:.1f} s{stopped}",
                f"{rates[0]:.0f}",
                f"{rates[1]:.2f}",
            ]
        )
        print(rows[-1], flush=True)
    ours, theirs, our_rate, their_rate, default_rate = np.median(figures, axis=0)
    rows.append(
        ["median", f"{ours:.3f} s", f"{theirs:.1f} s", f"{our_rate:.0f}", f"{their_rate:.2f}"]
    )
    typical = np.median([train(levels=level, seed=seed).seconds for seed in MORE_SEEDS])
    header = [
        "Seed",
        "First win: neuroevo",
        "neat-python",
        "Generations of 300 a second: neuroevo",
        "neat-python",
    ]
    return (
        f"{table(header, rows)}\n\nThe first win comes **{theirs / ours:.0f}×** sooner. "
        f"Generations of 300 run **{our_rate / their_rate:.0f}×** as fast, and our default ones "
        f"{default_rate / their_rate:.0f}×. Over {len(MORE_SEEDS)} other seeds our first win takes "
        f"a median of {typical:.3f} s, which is {theirs / typical:.0f}× sooner than theirs above."
    )
