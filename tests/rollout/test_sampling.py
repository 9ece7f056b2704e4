"""Players that would freeze act by chance, and a seed still fixes each episode."""

import runpy
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import neuroevo
from neuroevo.network.kinds import sampling
from neuroevo.rollout.jobs import OUTCOME
from neuroevo.rollout.objectives.freezing import Freezing
from neuroevo.training.problem import Problem
from neuroevo.training.reopen import reopen
from neuroevo.view.replay.replays import GameReplay
from tests.helpers import play_episode


class Pumping(gymnasium.Env):
    """Each change of action pays, and nothing can be seen. Without memory, only chance scores."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.last, self.left = None, 41
        return np.zeros(1, "f4"), {}

    def step(self, action):
        reward = float(self.last not in (None, action))
        self.last, self.left = action, self.left - 1
        return np.zeros(1, "f4"), reward, not self.left, False, {}


@pytest.mark.parametrize("algorithm", ["ars", "cma", "ppo"])
def test_a_frozen_player_acts_by_chance_and_plays_alike_everywhere(algorithm):
    result = neuroevo.train(Pumping, algorithm=algorithm, generations=8, workers=1)
    agent = neuroevo.load(result.run)
    assert result.samples and agent.samples and result.best_fitness > 8
    returns = neuroevo.evaluate(agent, Pumping, episodes=6, workers=2).returns
    neuroevo.export(agent, "player.py")
    for player in (agent, runpy.run_path("player.py")["Agent"]()):
        assert [play_episode(Pumping(), player, seed) for seed in range(6)] == returns
        assert len({play_episode(Pumping(), player, None) for _ in range(6)}) > 1


@pytest.mark.parametrize("option", [{"sampling": False}, {"deterministic": True}])
def test_it_never_does_where_that_is_ruled_out(option):
    result = neuroevo.train(Pumping, algorithm="cma", generations=8, workers=1, **option)
    assert not result.samples and result.best_fitness == 0


def test_a_compiled_game_its_replay_and_gymnasium_draw_alike():
    with Problem("cartpole", hidden=0) as problem:
        greedy = problem.agent(np.zeros(problem.size))
    agent = replace(greedy, network=sampling(greedy.network))
    returns = neuroevo.evaluate(agent, episodes=30).returns
    assert 17 < np.mean(returns) < 28  # as random play, where one push lasts about 9 steps
    env = gymnasium.make("neuroevo/CartPole-v0")
    assert [play_episode(env, agent, seed) for seed in range(30)] == returns
    replay = GameReplay(reopen(agent.spec).game, agent, 4)
    for tick in (replay.length, 3, replay.length):
        replay.seek(tick)
    assert replay.total == returns[4] and not len(replay.alive)


def test_chance_is_given_up_if_it_thaws_nothing():
    freezing, ways = Freezing(), []
    for _ in range(7):
        ways.append(freezing.samples)
        freezing = freezing.after(np.zeros((4, 1), OUTCOME), np.zeros(4))
    assert ways == [False] * 3 + [True] * 3 + [False]
