"""The example's Flappy Bird with neat-python, on all cores.

Arguments: SEED SECONDS

It stops as `neuroevo train` does: when a generation's best wins 20 new episodes in a row. It prints
"first" when any bird has passed 500 pipes, and "solved" at that end.
"""

import random
import sys
import time
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import neat

from examples.flappy import FlappyBird

CONFIG = Path(__file__).with_suffix(".cfg")
EPISODES = 1  # of each genome in a generation
WINS_IN_A_ROW = 20
# What neuroevo measures by random play: each input's median, and its typical distance from that.
SHIFTS = (148, -46, 31, -7)
SPREADS = (44, 83, 31, 2)


def score(job: tuple[Any, Any, list[int]]) -> float:
    """A genome's mean number of pipes in some episodes."""
    genome, config, seeds = job
    activate = neat.nn.FeedForwardNetwork.create(genome, config).activate
    total = 0
    for seed in seeds:
        random.seed(seed)
        bird = FlappyBird()
        while bird.alive and not bird.won:
            sensed = zip(bird.sense().values(), SHIFTS, SPREADS, strict=True)
            bird.update(activate([(one - shift) / spread for one, shift, spread in sensed])[0] > 0)
        total += bird.score
    return total / len(seeds)


def main(seed: int, seconds: int) -> None:
    """Evolve until the game is solved, or the time is up."""
    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
    config = neat.Config(*parts, neat.DefaultStagnation, str(CONFIG))
    population = neat.Population(config, seed=seed)
    seeds = iter(range(seed * 10**6, (seed + 1) * 10**6))
    deadline = time.monotonic() + seconds
    with Pool() as pool:

        def evaluate(genomes: list[tuple[int, Any]], _: Any) -> None:
            common = [next(seeds) for _ in range(EPISODES)]
            scores = pool.map(score, [(genome, config, common) for _, genome in genomes], 4)
            for (_, genome), fitness in zip(genomes, scores, strict=True):
                genome.fitness = fitness
            best = max((genome for _, genome in genomes), key=lambda one: one.fitness)
            if best.fitness < 500:
                return
            print("first", flush=True)
            pairs = (
                [(best, config, [next(seeds)]) for _ in "ab"] for _ in range(WINS_IN_A_ROW // 2)
            )
            if all(pool.map(score, pair) == [500, 500] for pair in pairs):
                print("solved", flush=True)
                sys.exit()

        while time.monotonic() < deadline:
            population.run(evaluate, 1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
