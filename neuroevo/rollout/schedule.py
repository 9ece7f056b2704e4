"""Which episodes are played when. All follow from the run's seed and the generation."""

import numpy as np

from neuroevo_envs.game import MANY_LEVELS, Game

# Training, validation and `eval`, which counts up from its seed, use separate ranges of seeds.
VALIDATION_SEEDS = (2**29, 2**30)
TRAINING_SEEDS = (2**30, 2**31 - 1)
HELD_OUT_SHARE = 0.2
MOST_LISTED_LEVELS = 2**24  # beyond this, a seed is as good as a level number
_TRAINING, _VALIDATION, _CONFIRMATION = range(3)


def is_fixed(game: Game | None) -> bool:
    """Whether every generation plays the same episodes, which makes fitness exact."""
    return game is not None and game.deterministic and len(game.levels) < MANY_LEVELS


class Schedule:
    def __init__(
        self,
        game: Game | None,
        seed: int,
        episodes: int,
        validation_episodes: int,
        exact: bool = False,
    ) -> None:
        """`exact` says that one episode is enough, of something that is not a game."""
        self.fixed = exact or is_fixed(game)
        self._seed, self.episodes = seed, episodes
        self.training_levels: np.ndarray | None = None
        levels, rng = len(game.levels) if game else 0, self._rng(_VALIDATION, 0)
        if self.fixed:
            self.validation = np.arange(max(levels, 1))
        elif game and game.deterministic and levels <= MOST_LISTED_LEVELS:
            held_out = min(validation_episodes, int(levels * HELD_OUT_SHARE))
            self.validation, self.training_levels = np.split(rng.permutation(levels), [held_out])
            self.episodes = min(episodes, len(self.training_levels))
        else:
            self.validation = rng.integers(*VALIDATION_SEEDS, validation_episodes)

    def training(self, generation: int, episodes: int | None = None) -> np.ndarray:
        if self.fixed:
            return self.validation
        rng, count = self._rng(_TRAINING, generation), episodes or self.episodes
        if self.training_levels is None:
            return rng.integers(*TRAINING_SEEDS, count)
        return rng.choice(
            self.training_levels, min(count, len(self.training_levels)), replace=False
        )

    def confirmation(self, generation: int) -> np.ndarray:
        """Episodes that have played no part in choosing anyone, if there are any left."""
        if self.training_levels is not None:
            return self.validation
        return self._rng(_CONFIRMATION, generation).integers(
            *VALIDATION_SEEDS, len(self.validation)
        )

    def _rng(self, purpose: int, generation: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, 1 + purpose, generation])
