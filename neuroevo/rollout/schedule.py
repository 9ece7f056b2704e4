"""Which episodes are played when. All follow from the run's seed and the generation."""

import numpy as np

from neuroevo_envs.game import MANY_LEVELS, Game

# Training, validation and `eval`, which counts up from its seed, use separate ranges of seeds.
VALIDATION_SEEDS = (2**29, 2**30)
TRAINING_SEEDS = (2**30, 2**31 - 1)
HELD_OUT_SHARE = 0.2
MOST_LISTED_LEVELS = 2**24  # beyond this, a seed is as good as a level number
RECURRING_LEVELS, RECURRING_PACE = 1024, 0.25  # of endless ones: in play, and new a generation
_TRAINING, _VALIDATION, _CONFIRMATION, _NOISE = range(4)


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
        slips: bool = False,
    ) -> None:
        """`exact` says that one episode is enough, of something that is not a game. With
        `slips`, sticky actions make episodes of one level differ."""
        self.fixed = exact or is_fixed(game)
        self._seed, self.episodes = seed, episodes
        self.training_levels: np.ndarray | None = None
        levels, rng = len(game.levels) if game else 0, self._rng(_VALIDATION, 0)
        self._levels, self._slips = levels, slips
        if self.fixed:
            self.validation = np.arange(max(levels, 1))
        elif game and (game.deterministic or slips) and MANY_LEVELS <= levels <= MOST_LISTED_LEVELS:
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
        levels = self.training_levels
        return self._varied(rng.choice(levels, min(count, len(levels)), replace=False), rng)

    def recurring(self, generation: int, count: int) -> np.ndarray:
        """Training episodes for a learner that plays a level sooner than one is generated. Endless
        levels come from a window that slides along them."""
        rng = self._rng(_TRAINING, generation)
        if self.fixed:
            return rng.choice(self.validation, count)
        if self.training_levels is not None:
            return self._varied(rng.choice(self.training_levels, count), rng)
        if self._levels <= MOST_LISTED_LEVELS:
            return rng.integers(*TRAINING_SEEDS, count)
        first = self._rng(_TRAINING, 0).integers(2**29) + int(generation * RECURRING_PACE)
        return TRAINING_SEEDS[0] + first + rng.integers(RECURRING_LEVELS, size=count)

    def noise(self, generation: int, use: int = 0) -> np.random.Generator:
        """For whatever else an objective leaves to chance."""
        return self._rng(_NOISE + use, generation)

    def confirmation(self, generation: int) -> np.ndarray:
        """Episodes that have played no part in choosing anyone, if there are any left."""
        if self.training_levels is not None:
            return self.validation
        return self._rng(_CONFIRMATION, generation).integers(
            *VALIDATION_SEEDS, len(self.validation)
        )

    def _varied(self, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Seeds of the same levels, with slips of their own."""
        if not self._slips:
            return levels
        low, high = (bound // self._levels for bound in TRAINING_SEEDS)
        return levels + self._levels * rng.integers(low + 1, high, len(levels))

    def _rng(self, purpose: int, generation: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, 1 + purpose, generation])
