"""Proximal policy optimisation (Schulman and others, 2017), in which nothing evolves.

Each generation, actors play whole episodes by chance. The policy and its critic then go over that
experience for several epochs, each on a thread of its own.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from neuroevo.network.dense.backward import Differentiable
from neuroevo.network.dense.network import DenseNetworks
from neuroevo.runtime.threads import side_by_side
from neuroevo.search.gradient import epochs
from neuroevo.search.gradient.actor_critic import ActorCritic
from neuroevo.search.gradient.advantage import Discounting
from neuroevo.search.gradient.critic import Critic
from neuroevo.search.gradient.experience import Experience, Keeper
from neuroevo.search.registry import Brief, Lesson
from neuroevo.search.standardising import Standard
from neuroevo.search.strategy import NO_INFO, Info, StrictSettings, stored_array, stored_count
from neuroevo_envs.game import RUNNING

MOST_VALUES = 2**26  # that a generation's experience may hold. Large observations get fewer rows
LARGEST_REWARD = 1e100  # whose square still has room in a float
AVERAGING_LAG = 0.1  # of the generations so far: early on, the average reaches back no further
FIRST_EPISODES = 8  # that a generation is taken to hold, until one has been played
# A small change to an amount's output changes its likelihood far more than a choice's. So a policy
# of amounts starts with the step size that others have after so many times `halving_decisions`.
AMOUNT_HEAD_START = 2
_CRITIC, _SHUFFLING = range(2)


class PpoSettings(StrictSettings):
    """The settings under `ppo.`."""

    decisions: int = Field(
        default=2048,
        ge=16,
        le=10**6,
        description="Decisions that are played in a generation; more if episodes are long",
    )
    epochs: int = Field(default=8, ge=1, le=100, description="Passes over a generation's decisions")
    minibatch: int = Field(
        default=256, ge=1, le=10**6, description="Decisions for each step of Adam"
    )
    clip: float = Field(
        default=0.2, gt=0, le=10, description="How far an action's likelihood is drawn at most"
    )
    learning_rate: float = Field(default=0.003, gt=0, le=1, description="Adam's first step size")
    halving_decisions: int = Field(
        default=100_000,
        ge=1,
        description="The step size is half after so many decisions, and a third after twice that",
    )
    averaging: float = Field(
        default=0.9, ge=0, lt=1, description="The decay of the moving average that is validated"
    )
    discount: float = Field(
        default=0.99, gt=0, le=1, description="The discount of rewards, for each decision"
    )
    trace_decay: float = Field(
        default=0.95, ge=0, le=1, description="The λ of generalised advantage estimation"
    )
    entropy: float = Field(
        default=0.01, ge=0, le=10, description="The weight of the entropy bonus for choices"
    )


class Ppo(ActorCritic):
    """Proximal policy optimisation. Its one candidate is a moving average of the policy.

    It learns on standardised inputs. That is folded into the first layer of each network that
    plays, so an agent needs nothing beside its network.
    """

    settings_class = PpoSettings

    def __init__(self, brief: Brief, settings: Any) -> None:
        super().__init__(brief, settings)
        self._own = settings.ppo
        self._seed = settings.seed
        self._generation = 0
        self._critic = Critic(self._shape, self._rng(_CRITIC))
        self._decisions = 0  # so far
        self._input_sums = np.zeros((3, brief.inputs))
        self._episode_decisions = self._own.decisions / FIRST_EPISODES  # the last generation's mean
        self._average = self._playing_weights()

    def ask(self) -> DenseNetworks:
        return self._as_candidate(self._average)

    def lesson(self) -> Lesson:
        shape = self._shape
        cells = shape.inputs + shape.memory
        most = MOST_VALUES // (cells + shape.outputs)
        return Lesson(
            network=Differentiable.of(shape, self._playing_weights()),
            log_deviations=self._log_deviations.copy(),
            learner=Keeper(cells, shape.outputs, len(self._brief.decoders), self._amounts),
            decisions=min(self._own.decisions, most // 2),
            episode_decisions=self._episode_decisions,
            most_decisions=most,
        )

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        experience = Experience.joined([learner.kept for learner in info["learners"]])
        decisions = experience.decisions
        decisions["reward"] = decisions["reward"].clip(-LARGEST_REWARD, LARGEST_REWARD)
        self._episode_decisions = len(decisions) / np.count_nonzero(decisions["status"] != RUNNING)
        self._learn(self._standardised(experience))
        self._generation += 1
        kept = min(self._own.averaging, 1 - 1 / (1 + AVERAGING_LAG * self._generation))
        self._average = self._average + np.float32(1 - kept) * (
            self._playing_weights() - self._average
        )

    def state(self) -> dict[str, Any]:
        return {
            "policy": self._adam.state("weights"),
            "critic": self._critic.state(),
            "average": self._average,
            "generation": self._generation,
            "decisions": self._decisions,
            "input_sums": self._input_sums.flatten(),
            "episode_decisions": self._episode_decisions,
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self._adam.restore(state["policy"], "weights")
        self._critic.restore(state["critic"])
        self._average = stored_array(state, "average", np.float32, self._shape.size)
        self._generation = stored_count(state, "generation")
        self._decisions = stored_count(state, "decisions")
        sums = stored_array(state, "input_sums", float, self._input_sums.size)
        self._input_sums = sums.reshape(3, -1)
        self._episode_decisions = float(state["episode_decisions"])
        if not 1 <= self._episode_decisions < np.inf:
            raise ValueError("its episodes have an impossible length")

    def _learn(self, experience: Experience) -> None:
        own = self._own
        critic = self._critic
        values = critic.values(experience.sights)
        discounting = Discounting(own.discount, own.trace_decay)
        advantages = epochs.advantages_of(experience.decisions, values, discounting)
        has_advantage = ~np.isnan(advantages)
        if not has_advantage.any() or not advantages[has_advantage].any():  # nothing was paid yet
            return
        targets = critic.aim_at(values + advantages)
        advantages -= np.nanmean(advantages)
        advantages /= np.nanstd(advantages) or 1
        has_memory = self._shape.memory > 0
        rng = self._rng(_SHUFFLING)
        order = epochs.Minibatches.of(
            experience, has_advantage, has_memory, own.epochs, own.minibatch, rng
        )
        slowing = 1 + self._decisions / own.halving_decisions
        rate = own.learning_rate / slowing
        policy_rate = own.learning_rate / (slowing + (AMOUNT_HEAD_START if self._amounts else 0))
        goal = epochs.Goal(False, advantages, self._brief.decoders, own.clip, own.entropy)
        critics_goal = goal._replace(is_critic=True, targets=targets)
        side_by_side(
            partial(epochs.train, self._shape, self._adam, policy_rate, experience, order, goal),
            partial(epochs.train, critic.shape, critic.adam, rate, experience, order, critics_goal),
            self._threads,
        )

    def _standardised(self, experience: Experience) -> Experience:
        """Takes these inputs into the standard, and rewrites both networks to compute what they
        did. Only untrained weights stay as they are, since they suit standardised inputs."""
        before = self._standard()
        self._input_sums = self._input_sums + experience.sights.sums(self._brief.inputs)
        self._decisions += len(experience.decisions)
        standard = self._standard()
        change = before.relative_to(standard)
        memory = self._shape.memory
        if self._generation or self._brief.start:
            change.fold(self._adam.weights, self._shape)
        if self._generation:
            change.padded(memory).fold(self._critic.adam.weights, self._critic.shape)
        return experience._replace(sights=experience.sights.standardised(*standard.padded(memory)))

    def _standard(self) -> Standard:
        return Standard.keeping_zeros(self._input_sums, self._decisions)

    def _playing_weights(self) -> np.ndarray:
        """The policy's weights for inputs as they come."""
        weights = self._adam.weights[: self._shape.size].copy()
        self._standard().fold(weights, self._shape)
        return weights

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, 0, purpose, self._generation])
