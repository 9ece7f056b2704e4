"""What training adds to the steps of a Python environment, and what a second worker gains."""

import gymnasium
import numpy as np

import neuroevo
from benchmarks.common import require_module, seconds_of, table, train

SEEDS = range(3)
STEPS = 300_000
BALANCING_WEIGHTS = [0.1, 0.5, 3, 1]  # of a linear rule that keeps CartPole's pole up


def bare_pace() -> float:
    """Steps a second of a loop that only replays a list of actions on CartPole.

    The actions keep the pole up, so that resets are as rare as they are for a trained player.
    """
    env = gymnasium.make("CartPole-v1")
    actions = []
    observation, _ = env.reset(seed=0)
    over = False
    while not over:
        actions.append(int(observation @ BALANCING_WEIGHTS > 0))
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        over = terminated or truncated
    episodes = STEPS // len(actions)

    def replay() -> None:
        for _ in range(episodes):
            env.reset(seed=0)
            for action in actions:
                env.step(action)

    return episodes * len(actions) / seconds_of(replay)


def training_pace(env: str, seed: int, workers: int) -> float:
    """Steps a second of training, from the end of the first generation on."""
    generations: list[neuroevo.Generation] = []
    options = {"workers": workers, "vector": False, "keep_going": True, "steps": STEPS}
    train(env, algorithm="ars", seed=seed, callbacks=[generations.append], **options)
    first = generations[0]
    last = generations[-1]
    return (last.steps - first.steps) / (last.seconds - first.seconds)


def row(name: str, pairs: list[tuple[float, float]]) -> list[str]:
    """The medians of a pace, of the pace that it is compared with, and of their ratio."""
    paces, others = np.transpose(pairs)
    ratio = np.median(paces / others)
    return [name, f"{np.median(paces):,.0f}", f"{np.median(others):,.0f}", f"**{ratio:.2f}×**"]


def run() -> str:
    """A row for one worker against a bare loop, and one for two workers against one."""
    require_module("Box2D")
    cartpole = [(training_pace("CartPole-v1", seed, workers=1), bare_pace()) for seed in SEEDS]
    lander = [
        (
            training_pace("LunarLander-v3", seed, workers=2),
            training_pace("LunarLander-v3", seed, workers=1),
        )
        for seed in SEEDS
    ]
    rows = [
        row("`CartPole-v1` with one worker, against a bare loop", cartpole),
        row("`LunarLander-v3` with two workers, against one", lander),
    ]
    return table(["Training", "Steps a second", "Against", "Ratio"], rows)
