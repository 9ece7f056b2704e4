"""Advantage actor-critic (Mnih and others, 2016): a policy gradient, in which nothing evolves.

One dense network has the policy's outputs and one more, the critic's. Each generation is one step
of Adam along the gradient that the actors have summed over their play.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from neuroevo.network.dense.backward import Differentiable
from neuroevo.network.dense.network import DenseNetworks
from neuroevo.search.gradient.actor_critic import ActorCritic
from neuroevo.search.gradient.advantage import Discounting
from neuroevo.search.gradient.one_pass import GradientSum
from neuroevo.search.registry import Brief, Lesson
from neuroevo.search.strategy import NO_INFO, Info, StrictSettings

WARM_UP_STEPS = 20
REWARD_MEMORY = 100  # generations over which the usual size of a reward is averaged


class A2cSettings(StrictSettings):
    """The settings under `a2c.`."""

    decisions: int = Field(
        default=8192, ge=16, le=10**6, description="Decisions that are played for each update"
    )
    learning_rate: float = Field(default=0.004, gt=0, le=1, description="Adam's first step size")
    halving_generations: int = Field(
        default=2000,
        ge=1,
        description="The step size is half after so many generations, and a third after twice that",
    )
    weight_decay: float = Field(
        default=0.01, ge=0, le=1, description="Each step shrinks weights by this times its size"
    )
    averaging: float = Field(
        default=0.995, ge=0, lt=1, description="The decay of the moving average that is validated"
    )
    discount: float = Field(
        default=0.985, gt=0, lt=1, description="The discount of rewards, for each decision"
    )
    trace_decay: float = Field(
        default=0.85, ge=0, le=1, description="The λ of generalised advantage estimation"
    )
    entropy: float = Field(
        default=0.004, ge=0, le=10, description="The weight of the entropy bonus"
    )
    critic: float = Field(default=1.0, gt=0, le=100, description="The weight of the critic's error")
    loss_penalty: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="What losing costs, where all future rewards are usually worth 1",
    )
    retries: int = Field(
        default=3,
        ge=0,
        le=100,
        description="How often a compiled game goes back to shortly before a loss",
    )


class A2c(ActorCritic):
    """Advantage actor-critic. Its one candidate is the average of the weights, less the critic."""

    settings_class = A2cSettings

    def __init__(self, brief: Brief, settings: Any) -> None:
        super().__init__(brief, settings, extra_outputs=1)
        self._settings = settings.a2c
        self._reward_size = 0.0  # a decision's mean absolute reward

    def ask(self) -> DenseNetworks:
        return self._as_candidate(self._adam.average)

    def lesson(self) -> Lesson:
        own = self._settings
        shape = self._shape
        # Rewards are scaled so that a future of the usual ones is worth 1.
        scale = self._reward_size and (1 - own.discount) / self._reward_size
        discounting = Discounting(own.discount, own.trace_decay, scale, own.loss_penalty)
        return Lesson(
            network=Differentiable.of(shape, self._adam.weights),
            log_deviations=self._log_deviations,
            learner=GradientSum(
                shape.size, shape.outputs, self._amounts, discounting, own.entropy, own.critic
            ),
            decisions=own.decisions,
            retries=own.retries,
        )

    def tell(self, fitness: np.ndarray, info: Info = NO_INFO) -> None:
        own = self._settings
        steps = self._adam.steps + 1
        count, total = np.sum([learner.rewards for learner in info["learners"]], axis=0)
        self._reward_size += float(total / count - self._reward_size) / min(steps, REWARD_MEMORY)
        rate = own.learning_rate * min(steps / WARM_UP_STEPS, 1)
        rate /= 1 + steps / own.halving_generations
        # Early on the average is short, or it would lag behind fast progress.
        kept = min(own.averaging, steps / (steps + 20))
        gradients = [learner.gradient for learner in info["learners"]]
        self._adam.step(gradients, rate, own.weight_decay, kept, scale=1 / own.decisions)

    def state(self) -> dict[str, Any]:
        return self._adam.state("weights") | {"reward_size": self._reward_size}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._adam.restore(state, "weights")
        self._reward_size = float(state["reward_size"])
