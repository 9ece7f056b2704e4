"""The `cmaes` library's CMA-ES, with generations that cost the square of the number of weights.

The library multiplies two whole matrices for every sample, keeps a matrix for every sample while it
updates, and decomposes the covariance in every generation. This takes its constants and its state,
and makes the same update (Hansen, "The CMA Evolution Strategy: A Tutorial") without those costs.
"""

import math

import cmaes
import numpy as np

# The covariance is decomposed again once the share STALENESS / dimension of it is new.
# The number is that of Hansen's own `purecma`.
STALENESS = 0.5
TINY = 1e-8


class FullCma(cmaes.CMA):
    """The covariance `_C` is `_B @ diag(_D**2) @ _B.T`, as of its last decomposition."""

    _B: np.ndarray | None
    _D: np.ndarray | None
    _C: np.ndarray
    _p_sigma: np.ndarray
    _pc: np.ndarray

    def samples(self) -> np.ndarray:
        """A whole generation, with a row a sample."""
        axes, lengths = self._eigen_decomposition()
        noise = self._rng.randn(self.population_size, self.dim)
        return self._mean + self._sigma * (noise * lengths) @ axes.T

    def tell(self, solutions: list[tuple[np.ndarray, float]]) -> None:
        """Updates the distribution from each sample and its loss."""
        axes, lengths = self._eigen_decomposition()
        best_first = np.array([sample for sample, _ in sorted(solutions, key=lambda one: one[1])])
        steps = (best_first - self._mean) / self._sigma
        whitened = steps @ axes / lengths  # along the axes, where each step is standard normal
        parents = self._weights[: self._mu]
        step = parents @ steps[: self._mu]
        self._g += 1
        self._mean += self._sigma * step
        self._adapt_sigma(axes @ (parents @ whitened[: self._mu]))
        self._adapt_covariance(step, steps, whitened)
        # The generation's number alone decides, so that a resumed run decomposes at the same times.
        if self._g % max(1, int(STALENESS / (self.dim * (self._c1 + self._cmu)))) == 0:
            self._B = self._D = None

    def _adapt_sigma(self, whitened_step: np.ndarray) -> None:
        """Lengthens the steps if successive ones point the same way, and else shortens them."""
        self._p_sigma = self._cumulated(self._p_sigma, whitened_step, self._c_sigma)
        excess = np.linalg.norm(self._p_sigma) / self._chi_n - 1
        self._sigma *= np.exp(self._c_sigma / self._d_sigma * excess)

    def _adapt_covariance(self, step: np.ndarray, steps: np.ndarray, whitened: np.ndarray) -> None:
        """The rank-one update along the path, and the rank-μ update from all the steps."""
        settled = math.sqrt(1 - (1 - self._c_sigma) ** (2 * (self._g + 1)))
        longest = (1.4 + 2 / (self.dim + 1)) * self._chi_n
        # While sigma is far too small the path stalls, or the covariance would grow in its place.
        stalls = bool(np.linalg.norm(self._p_sigma) / settled >= longest)
        self._pc = self._cumulated(self._pc, step * (not stalls), self._cc)
        # Negative weights are scaled so that the covariance stays positive definite.
        scales = np.where(self._weights < 0, self.dim / ((whitened**2).sum(axis=1) + TINY), 1)
        lost = stalls * self._cc * (2 - self._cc)
        self._C = self._C * (1 - self._c1 * (1 - lost) - self._cmu * self._weights.sum())
        self._C += np.outer(self._c1 * self._pc, self._pc)
        self._C += (self._cmu * self._weights * scales * steps.T) @ steps

    def _cumulated(self, path: np.ndarray, step: np.ndarray, rate: float) -> np.ndarray:
        return (1 - rate) * path + math.sqrt(rate * (2 - rate) * self._mu_eff) * step
