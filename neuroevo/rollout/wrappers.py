"""What the wrappers around a Gymnasium environment mean for its time limit and its threshold."""

from collections.abc import Iterator

import gymnasium
from gymnasium import wrappers

from neuroevo.rollout.older import Forgiving
from neuroevo_envs.game import MOST_TICKS

# Each of these has a `step` that passes the reward on as it is.
_HARMLESS = (
    *(gymnasium.Wrapper, gymnasium.ObservationWrapper, gymnasium.ActionWrapper, Forgiving),
    *(wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker),
    *(wrappers.RecordEpisodeStatistics, wrappers.FrameStackObservation),
    *(wrappers.TimeAwareObservation, wrappers.RenderCollection, wrappers.RecordVideo),
)


def layers_of(env: gymnasium.Env) -> Iterator[gymnasium.Wrapper]:
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def time_limit(env: gymnasium.Env) -> int | None:
    """The lowest `TimeLimit`, wherever it sits, or else the limit that the spec declares."""
    limits = [one._max_episode_steps for one in _time_limits(env)]
    return min(limits, default=_declared_limit(env))


def lift_time_limits(env: gymnasium.Env) -> None:
    """For a caller that counts the steps itself. Gymnasium has no public way to do this."""
    for one in _time_limits(env):
        one._max_episode_steps = MOST_TICKS


def reward_changer(env: gymnasium.Env) -> str | None:
    """The name of a wrapper that may change rewards, if there is one."""
    harmless = {kind.step for kind in _HARMLESS}
    return next(
        (type(one).__name__ for one in layers_of(env) if type(one).step not in harmless), None
    )


def _declared_limit(env: gymnasium.Env) -> int | None:
    """An Atari game counts frames by itself."""
    if not (spec := env.spec):
        return None
    frames, skip = spec.kwargs.get("max_num_frames_per_episode"), spec.kwargs.get("frameskip")
    return spec.max_episode_steps or (-(-frames // skip) if frames and type(skip) is int else None)


def _time_limits(env: gymnasium.Env) -> list[wrappers.TimeLimit]:
    return [one for one in layers_of(env) if isinstance(one, wrappers.TimeLimit)]
