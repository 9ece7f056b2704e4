"""One step of a Gymnasium environment before training, and what users should be told of it."""

import logging
from typing import Any, NamedTuple

from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import STARTED
from neuroevo.rollout.random_play import random_actions
from neuroevo.rollout.save_points import SavePoints
from neuroevo.rollout.stepping import start_episode
from neuroevo_envs.errors import InputError, suggest

log = logging.getLogger(__name__)


class Findings(NamedTuple):
    quirks: list[str]
    info_keys: list[str]
    save_points: bool | None  # whether they are faithful; None if it has none


class FirstTrial(NamedTuple):
    max_ticks: int

    def __call__(self, worker: Any) -> Findings:
        environment, env = worker.environment, worker.stepping.env(self.max_ticks)
        worker.cursor[STARTED] += 1
        info = env.step(random_actions(env, environment, 0)(start_episode(env, 0)[1]))[4]
        faithful = None
        if environment.deterministic and SavePoints.of(env):
            faithful = worker.back_end.save_points(env) is not None
        return Findings(sorted(environment.maker.quirks), list(map(str, info)), faithful)


def announce(findings: Findings, environment: Environment) -> None:
    (quirks, keys, save_points), traits = findings, environment.traits
    for key in set(traits.place) - set(keys):
        fix = suggest(key, keys) if keys else "It is empty."
        raise InputError(f"The place '{key}' is not a key of the environment's info. {fix}")
    if traits.win and traits.win not in keys:
        log.warning(
            "The first step's info has no key '%s' (only: %s). Unless a later one has, nothing "
            "counts as a win.",
            *(traits.win, ", ".join(keys) or "none"),
        )
    if traits.place and not traits.deterministic:
        log.warning("`place` is used only with --set deterministic=true.")
    if quirks:
        log.info(
            "The environment follows older conventions, and is adapted: %s.", "; ".join(quirks)
        )
    if paths := ["".join(f"[{key!r}]" for key in path) for path in environment.left_out]:
        log.info("Left out observation%s, which is not numbers.", " and observation".join(paths))
    if any(part["kind"] == "image" for part in environment.observations):
        size = environment.spec.image_size
        log.info("Images shrink to at most %d × %d (--set image_size=N).", size, size)
    if save_points is False:
        log.warning(
            "An episode goes on differently after loading its state, so some of that is not saved. "
            "Episodes are played from their start."
        )
