"""CartPole with evosax, for an interpreter that has evosax and gymnax: SEED POPULATION EPISODES.

The network, the strategy and its rate are those of evosax's notebook on reinforcement learning.
Its episodes of 200 steps are lengthened to CartPole-v1's 500. Prints each generation's seconds,
mean return and best return.
"""

import sys
import time

import jax
import optax
from evosax.algorithms import SNES
from evosax.problems import GymnaxProblem
from evosax.problems.networks import MLP

SOLVED, MOST_GENERATIONS = 475, 100


def main(seed: int, population: int, episodes: int) -> None:
    keys = iter(jax.random.split(jax.random.key(seed), 3 + MOST_GENERATIONS))
    task = GymnaxProblem("CartPole-v1", MLP(layer_sizes=(64, 64, 2)), num_rollouts=episodes)
    statistics, weights = task.init(next(keys)), task.sample(next(keys))
    strategy = SNES(population, weights, optimizer=optax.adam(0.01))
    rates = strategy.default_params
    search = strategy.init(next(keys), weights, rates)

    @jax.jit
    def generation(key, search, statistics):
        asking, playing, telling = jax.random.split(key, 3)
        candidates, search = strategy.ask(asking, search, rates)
        returns, statistics, _ = task.eval(playing, candidates, statistics)
        return returns, strategy.tell(telling, candidates, -returns, search, rates)[0], statistics

    for number, key in enumerate(keys):
        started = time.perf_counter()
        returns, search, statistics = generation(key, search, statistics)
        mean, best = float(returns.mean()), float(returns.max())
        print("generation", time.perf_counter() - started, mean, best, flush=True)
        if best >= SOLVED and number:  # the first includes compiling, and so has no pace
            break


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
