"""Copies an episode of a Python environment, as bytes from which any worker can play on.

Nothing here knows whether a copy is faithful. `SingleBackEnd.save` tries each one.
"""

import io
import pickle
from typing import Any

import cloudpickle
from gymnasium.utils import EzPickle

from neuroevo.rollout.backends.instance import LiveEpisode, live_episode
from neuroevo.rollout.environments.environment import Environment

MOST_BYTES = 1024**2  # a larger copy takes longer to load than a retake takes to play


class _Copier(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Refuses what a copy would start afresh, or would close under the original's feet."""
        if isinstance(value, EzPickle) or hasattr(type(value), "__del__"):
            raise pickle.PicklingError
        return super().reducer_override(value)


def copy_of(episode: LiveEpisode) -> bytes | None:
    """The environment with all its wrappers, and what it last showed. None if that cannot be."""
    file = io.BytesIO()
    try:
        _Copier(file).dump((episode.env, episode.observation, episode.info))
    except Exception:  # each kind of handle refuses in its own way
        return None
    return file.getvalue() if file.tell() <= MOST_BYTES else None


def episode_from(environment: Environment, copy: bytes) -> LiveEpisode:
    """The episode of a copy that a worker of this run has made. None is ever read from a file."""
    env, observation, info = pickle.loads(copy)
    episode = live_episode(environment, env, None)
    episode.observation = observation
    episode.info = info
    return episode
