"""Our `ppo` beside Stable-Baselines3's: its speed with the same settings, and untuned scores."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import gymnasium
import numpy as np

from benchmarks.common import require_module, seconds_of, table, train
from benchmarks.gymnasium_tasks import suite
from benchmarks.gymnasium_tasks.tasks import SEEDS, Task, figure, train_and_score
from neuroevo.search.gradient.ppo import PpoSettings

TIMED_TASK = "LunarLander-v3"
TIMED_STEPS = 200_000
PEER_STEPS = 40_000  # its speed hardly changes as it learns
LANES = 16
# Its threads, and whether its environments are in two processes.
PEER_SET_UPS = ((1, False), (2, False), (1, True))
SCORED_TASKS = (
    Task.plain("LunarLander-v3", 300_000, 100),
    Task.plain("Hopper-v5", 200_000, 20),
    *(task._replace(steps=200_000) for task in suite.TASKS[4:6]),
    Task.plain("Acrobot-v1", 100_000, 100),
)


def peer_speed(seed: int, threads: int, in_processes: bool) -> float:
    """The peer's steps a second with our settings."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

    own = PpoSettings()
    torch.set_num_threads(threads)
    lanes = 2 if in_processes else LANES
    kind = SubprocVecEnv if in_processes else DummyVecEnv
    # Given an id, it would ask for a render mode, in which the lander simulates its exhaust too.
    make = partial(gymnasium.make, TIMED_TASK)
    env = VecNormalize(make_vec_env(make, lanes, seed, vec_env_cls=kind))
    model = PPO(
        "MlpPolicy",
        env,
        learning_rate=own.learning_rate,
        n_steps=own.decisions // lanes,
        batch_size=own.minibatch,
        n_epochs=own.epochs,
        gamma=own.discount,
        gae_lambda=own.trace_decay,
        clip_range=own.clip,
        ent_coef=own.entropy,
        seed=seed,
    )
    seconds = seconds_of(model.learn, PEER_STEPS)
    env.close()
    return model.num_timesteps / seconds


def our_speed(seed: int) -> float:
    """Our steps of training a second. Validation's time counts, and its steps do not."""
    validated = []
    result = train(
        TIMED_TASK,
        algorithm="ppo",
        seed=seed,
        steps=TIMED_STEPS,
        keep_going=True,
        callbacks=[lambda one: validated.append((one.steps, one.validation))],
    )
    steps = validated[-1][0] - sum(one.frames for _, one in validated if one)
    return steps / result.seconds


def peer_score(task: Task, seed: int) -> float:
    """The mean return of the peer's last policy, with all of its own defaults, on one core."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    torch.set_num_threads(1)
    model = PPO("MlpPolicy", gymnasium.make(task.env), seed=seed).learn(task.steps)
    score = evaluate_policy(
        model, make_vec_env(partial(gymnasium.make, task.env), seed=10_000), task.episodes
    )[0]
    print(task.env, "Stable-Baselines3", seed, score, flush=True)
    return float(np.mean(score))


def in_new_process(work: Any, *arguments: Any) -> Any:
    """So that neither side's threads and libraries can slow the other."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def speed_table() -> str:
    """The sides take turns. The peer gets the fastest of its ways to use two cores."""
    speeds = [
        (
            in_new_process(our_speed, seed),
            max(in_new_process(peer_speed, seed, *set_up) for set_up in PEER_SET_UPS),
        )
        for seed in SEEDS
    ]
    ours, peer = np.median(speeds, axis=0)
    row = [f"{ours:,.0f}", f"{peer:,.0f}", f"**{ours / peer:.1f}×**"]
    return table(["Our steps a second", "Stable-Baselines3's", "Ratio"], [row])


def score_table() -> str:
    """A row for each task. Two runs go at once."""
    rows: list[Any] = []
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for task in SCORED_TASKS:
            peers = [pool.submit(peer_score, task, seed) for seed in SEEDS]
            rows.append((peers, [pool.submit(train_and_score, task, "ppo", one) for one in SEEDS]))
        rows = [
            [
                task.title,
                f"{task.steps / 1e6:g} M",
                figure(float(np.median([one.result().score for one in ours]))),
                figure(float(np.median([one.result() for one in peers]))),
            ]
            for task, (peers, ours) in zip(SCORED_TASKS, rows, strict=True)
        ]
    return table(["Task", "Steps", "Our `ppo`", "Stable-Baselines3's, untuned"], rows)


def run() -> str:
    """Both tables."""
    for module in ("stable_baselines3", "Box2D", "mujoco"):
        require_module(module)
    return f"{speed_table()}\n\n{score_table()}"
