"""Strategies as users write them."""

import numpy as np


class Climber:
    def __init__(self, size, population, seed):
        self.rng, self.best, self.population = (
            np.random.default_rng(seed),
            np.zeros(size),
            population,
        )

    def ask(self):
        self.samples = self.best + self.rng.normal(size=(self.population, len(self.best)))
        self.samples[0] = self.best
        return self.samples

    def tell(self, fitness):
        self.best = self.samples[fitness.argmax()]


class Resumable(Climber):
    def state(self):
        return {"best": self.best, "rng": self.rng.bit_generator.state}

    def restore(self, state):
        self.best, self.rng.bit_generator.state = state["best"], state["rng"]


class Transposed(Climber):
    def ask(self):
        return super().ask().T


class Unstorable(Resumable):
    def state(self):
        return {"rng": self.rng}
