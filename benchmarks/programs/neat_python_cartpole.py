"""CartPole with neat-python on Gymnasium: SEED POPULATION EPISODES. It prints as the others do."""

import sys
import time
from functools import partial

import gymnasium
import neat
import numpy as np

from neuroevo.search.neat_python import config

SOLVED, MOST_GENERATIONS = 475, 100


def mean_return(episodes: int, genome, settings) -> float:
    env, total = gymnasium.make("CartPole-v1"), 0.0
    network = neat.nn.FeedForwardNetwork.create(genome, settings)
    for episode in range(episodes):
        (observation, _), over = env.reset(seed=genome.key * episodes + episode), False
        while not over:
            left, right = network.activate(observation)
            observation, reward, terminated, truncated, _ = env.step(int(right > left))
            total, over = total + reward, terminated or truncated
    return total / episodes


def main(seed: int, population: int, episodes: int) -> None:
    sections = config.read_sections(config.default_text(4, 2), "default", {"feed_forward": True})
    settings = config.build_config(sections, "default", 4, 2, population)
    vars(settings).update(  # what only neat-python's own loop asks for
        reproduction_type=neat.DefaultReproduction,
        species_set_type=neat.DefaultSpeciesSet,
        stagnation_type=neat.DefaultStagnation,
        fitness_criterion="max",
        no_fitness_termination=True,
    )
    search = neat.Population(settings, seed=seed)
    pool, returns = neat.ParallelEvaluator(2, partial(mean_return, episodes)), []

    def evaluate(genomes, settings) -> None:
        pool.evaluate(genomes, settings)
        returns[:] = [genome.fitness for _, genome in genomes]

    for number in range(MOST_GENERATIONS):
        started = time.perf_counter()
        search.run(evaluate, 1)
        print(
            "generation", time.perf_counter() - started, np.mean(returns), max(returns), flush=True
        )
        if max(returns) >= SOLVED and number:
            break
    pool.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
