"""Chooses how many episodes a candidate plays, from how much of a return is luck."""

import math
from typing import NamedTuple

import numpy as np

WANTED_SIGNAL = 0.3  # the variance between candidates, over that of their means' errors
MEMORY = 0.7  # of the estimate, for each generation that measures
PROBE_GENERATIONS = 8  # one episode shows no noise, so now and then two are played
FREE_STEPS, AFFORDABLE_SHARE = 20_000, 0.02  # a generation may take these, or this of all so far


class Noise(NamedTuple):
    """An estimate of how much luck there is in returns."""

    episodes: float  # that the estimate calls for
    signal_share: float = 0.5  # of the variance of one return, the part that is not luck
    steps: float = 0.0  # played so far

    def episodes_at(self, generation: int, most: int) -> int:
        """How many episodes each candidate of this generation plays."""
        is_probe = generation % PROBE_GENERATIONS == PROBE_GENERATIONS - 1
        return min(max(round(self.episodes), 1 + is_probe), most)

    def after(self, returns: np.ndarray, steps: int, fewest: int, most: int) -> "Noise":
        """The estimate after a generation whose `returns`, (candidates, episodes), took `steps`."""
        count = returns.shape[1]
        share = self.signal_share
        total = self.steps + steps
        returns = returns[np.isfinite(returns).all(axis=1)]
        if len(returns) < 2 or not np.ptp(returns, axis=0).any():  # rewards may be rare
            wanted = 1.5 * self.episodes
        else:
            if count > 1:
                share = MEMORY * share + (1 - MEMORY) * _signal_share(returns)
            wanted = WANTED_SIGNAL * (1 - share) / share if share > 0 else math.inf
        affordable = count * max(FREE_STEPS, AFFORDABLE_SHARE * total) / max(steps, 1)
        episodes = min(max(wanted, self.episodes / 2), 2 * self.episodes, affordable, most)
        return Noise(max(episodes, fewest), share, total)


def _signal_share(returns: np.ndarray) -> float:
    """The intraclass correlation, once what a seed gives to all candidates is taken out."""
    returns = returns / np.abs(returns).max()
    returns -= returns.mean(axis=0)
    total = returns.var(axis=0, ddof=1).mean()
    luck = returns.var(axis=1, ddof=1).sum() / (len(returns) - 1)
    return float(1 - luck / total) if total else 0.0
