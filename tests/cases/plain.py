"""Ordinary Gymnasium environments and wrappers, as users write them."""

import gymnasium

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
