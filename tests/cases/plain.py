"""Ordinary Gymnasium environments and wrappers, as users write them."""

import gymnasium
import numpy as np
from gymnasium import spaces

from neuroevo_envs.catalogue import make_game
from neuroevo_envs.episodes import Episodes
from neuroevo_envs.game import ENDED, RUNNING, WON


class Platformer(gymnasium.Env):
    """Our platformer as if it were an emulator. It declares nothing."""

    metadata = {"render_fps": 30}

    def __init__(self, level="overworld-1"):
        self.game = make_game("platformer", level=level)
        self.observation_space = self.game.observation_space
        self.action_space = self.game.action_space
        self.episodes = Episodes(self.game, 1)

    def reset(self, *, seed=None, options=None):
        self.episodes.start(0, 0)
        return self.episodes.observations[0].copy(), {}

    def step(self, action):
        episodes = self.episodes
        episodes.actions[0] = action
        episodes.advance()
        reward, status = episodes.slots["reward"][0], episodes.slots["status"][0]
        info = {
            "cell": self.game.place(episodes.state(0), episodes.params[0]),
            "flag": status == WON,
        }
        ended = status in (ENDED, WON)
        return episodes.observations[0].copy(), reward, ended, status != RUNNING and not ended, info


class SavingPlatformer(Platformer):
    def dump_state(self):
        return self.episodes.states.copy(), self.episodes.slots.copy()

    def load_state(self, state):
        self.episodes.states[:], self.episodes.slots[:] = state


class Forgetful(SavingPlatformer):
    """Its reward rests on a record that its saved state leaves out."""

    def reset(self, *, seed=None, options=None):
        self.rewards = []
        return super().reset(seed=seed)

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.rewards.append(reward)
        return observation, reward - 0.001 * len(self.rewards), *rest


class Strict(gymnasium.Env):
    """Pays for the highest action, of which the mask allows two at a time."""

    observation_space = spaces.Dict(note=spaces.Text(5), turn=spaces.Box(0, 9, (1,)))
    action_space = spaces.Discrete(5)

    def show(self):
        self.mask = np.zeros(5, np.int8)
        self.mask[self.np_random.choice(5, 2, replace=False)] = 1
        seen = {"note": "go", "turn": np.array([self.turn], np.float32)}
        return seen, {"action_mask": self.mask}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.turn = 0
        return self.show()

    def step(self, action):
        assert self.mask[action], "a forbidden action"
        reward, self.turn = float(action == np.flatnonzero(self.mask)[-1]), self.turn + 1
        seen, info = self.show()
        return seen, reward, self.turn == 6, False, info


class Lottery(gymnasium.Env):
    """The right action earns 1, and luck adds several times as much."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, luck=5.0):
        self.luck = luck

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.sign = self.np_random.uniform(-1, 1, 1).astype(np.float32)
        return self.sign, {}

    def step(self, action):
        luck = self.luck * self.np_random.normal(size=2)[action]
        return self.sign, float(action == (self.sign[0] > 0)) + luck, True, False, {}


class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward + 100


class Padded(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = spaces.Box(-np.inf, np.inf, (env.observation_space.shape[0] + 1,))

    def observation(self, observation):
        return np.append(observation, np.float32(1))


def lanes(num_envs, mode="NextStep"):
    makers = [lambda: gymnasium.make("CartPole-v1")] * num_envs
    return gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode)


def three_lanes():
    return gymnasium.vector.SyncVectorEnv([Strict] * 3)
