"""Which episodes are played when. All follow from the run's seed and the generation."""

import numpy as np

from neuroevo.rollout.splits import TRAINED, UNUSED, Split, split_levels
from neuroevo_envs.game import MANY_LEVELS

# Training, validation and the final test use separate ranges of seeds. `eval` counts up from 0.
TEST_SEEDS = (0, 2**29)
VALIDATION_SEEDS = (2**29, 2**30)
TRAINING_SEEDS = (2**30, 2**31 - 1)
# The tests of runs with different seeds lie so far apart, so that each has luck of its own.
TEST_STRIDE = 1_000_003
MOST_LISTED_LEVELS = 2**24  # beyond this, a seed is as good as a level number
# Of endless levels, so many are in play at a time, and so many are new in each generation.
RECURRING_LEVELS = 1024
RECURRING_PACE = 0.25
_TRAINING, _VALIDATION, _CONFIRMATION, _NOISE = range(4)


def split_of_run(
    seed: int, validation_episodes: int, test_share: float, earlier_uses: np.ndarray
) -> Split:
    """The split of a run with these settings. `earlier_uses` has a value for each level."""
    order = _rng(seed, _VALIDATION, 0).permutation(len(earlier_uses))
    return split_levels(order, validation_episodes, test_share, earlier_uses)


class Schedule:
    """The seeds of a run's training, validation and final test."""

    def __init__(
        self,
        seed: int,
        episodes: int,
        validation_episodes: int,
        *,
        fixed: bool = False,
        levels: int = 0,
        repeats: bool = False,
        slips: bool = False,
        test_share: float = 0.0,
        earlier_uses: np.ndarray | None = None,
    ) -> None:
        """
        Args:
            episodes: that each candidate plays, where they differ.
            fixed: whether there are so few episodes that every generation plays them all.
            levels: how many the seeds go round.
            repeats: whether a level is the same each time, but for any slips.
            slips: whether sticky actions make the episodes of one level differ.
            test_share: of many levels, the share that is kept for the final test.
            earlier_uses: what each level has been to the agent that the run starts from.
        """
        self.fixed = fixed
        self.episodes = episodes
        self.split: Split | None = None
        self.training_levels: np.ndarray | None = None
        self._seed = seed
        self._slips = slips
        self._levels = levels
        self.validates_unseen_levels = repeats and levels >= MANY_LEVELS
        if self.fixed:
            self.validation = np.arange(max(levels, 1))
        elif repeats and MANY_LEVELS <= levels <= MOST_LISTED_LEVELS:
            uses = np.full(levels, UNUSED) if earlier_uses is None else earlier_uses
            self.split = split_of_run(seed, validation_episodes, test_share, uses)
            self.training_levels, self.validation, _ = self.split
            self.validates_unseen_levels = TRAINED not in uses[self.validation]
            self.episodes = min(episodes, len(self.training_levels))
        else:
            rng = self._rng(_VALIDATION, 0)
            self.validation = rng.integers(*VALIDATION_SEEDS, validation_episodes)

    def validation_seeds(self, count: int) -> np.ndarray:
        """The first so many episodes of validation. Beyond `validation`, there are more of its
        kind."""
        if count <= len(self.validation):
            return self.validation[:count]
        more = self._rng(_VALIDATION, 1).integers(*VALIDATION_SEEDS, count - len(self.validation))
        return np.concatenate([self.validation, more])

    def test(self, episodes: int) -> np.ndarray:
        """The seeds of the final test: about so many, with each level equally often.

        If no level was kept for it, the test has to make do with those of validation.
        """
        if self.fixed:
            return self.validation
        first = self._seed * TEST_STRIDE % (TEST_SEEDS[1] // 2)
        if self.split:
            levels = self.split.test if len(self.split.test) else np.sort(self.validation)
        elif self._slips and 0 < self._levels < MANY_LEVELS:
            levels = np.arange(self._levels)
        else:
            return first + np.arange(episodes)
        if not self._slips:
            return levels
        # The seeds below the number of levels are those of validation.
        rounds = first // self._levels + bool(self.split) + np.arange(-(-episodes // len(levels)))
        return (rounds[:, None] * self._levels + levels).ravel()

    def training(self, generation: int, episodes: int | None = None) -> np.ndarray:
        """The seeds that all candidates of a generation play."""
        if self.fixed:
            return self.validation
        rng = self._rng(_TRAINING, generation)
        count = episodes or self.episodes
        if self.training_levels is None:
            return rng.integers(*TRAINING_SEEDS, count)
        levels = self.training_levels
        return self._varied(rng.choice(levels, min(count, len(levels)), replace=False), rng)

    def recurring(self, generation: int, count: int) -> np.ndarray:
        """Training seeds for a learner that plays a level in less time than it takes to make one.

        Endless levels then come from a window that slides along them, so that each is made once
        and played often.
        """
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
        """A generator for whatever else an objective leaves to chance. Each `use` has its own."""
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
        return _rng(self._seed, purpose, generation)


def _rng(seed: int, purpose: int, generation: int) -> np.random.Generator:
    return np.random.default_rng([seed, 1 + purpose, generation])
