"""Which levels an agent has been trained or validated on, so that none of them passes for unseen.

An agent keeps a digest of each such level, also of those that only its forebears have played.
"""

import hashlib
import json
from dataclasses import replace
from typing import Any

import numpy as np

from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.schedule import MOST_LISTED_LEVELS, split_of_run
from neuroevo.rollout.splits import TRAINED, UNUSED, VALIDATED
from neuroevo.runs.agent import Agent
from neuroevo.settings import Settings
from neuroevo.spec import EnvSpec
from neuroevo_envs.game import MANY_LEVELS


def level_identity(text: str) -> str:
    """The same for two files of one level, whatever their line endings and route marks."""
    return " ".join(text.replace("x", "-").split())


def uses_in(environment: Environment, agent: Agent) -> np.ndarray:
    """UNUSED, VALIDATED or TRAINED for each of the environment's levels, if they can be listed."""
    agent = with_known_uses(agent, environment)
    digests = _digests(environment.spec, environment)
    uses = np.full(len(digests), UNUSED, np.int8)
    uses[np.isin(digests, agent.validated_levels)] = VALIDATED  # type: ignore[arg-type]
    uses[np.isin(digests, agent.trained_levels)] = TRAINED  # type: ignore[arg-type]
    return uses


def with_uses(
    agent: Agent, environment: Environment, uses: np.ndarray | None, forebear: Agent | None
) -> Agent:
    """The agent with a record of `uses`, added to its forebear's. None: it trains on all levels."""
    digests = _digests(environment.spec, environment)
    return _recorded(agent, digests, uses, forebear and with_known_uses(forebear, environment))


def with_known_uses(agent: Agent, environment: Environment, run: Settings | None = None) -> Agent:
    """Formats 1 and 2 kept no record. The settings of the agent's `run` say how that split its
    levels, and without them all count as trained on."""
    if agent.trained_levels is not None:
        return agent
    digests = _digests(agent.spec, environment)
    given = _digests(environment.spec, environment)
    if agent.lacks_levels and np.isin(digests, given).any():  # these may be the rest of them
        digests = np.union1d(digests, given)
    uses = None
    if run and len(digests) >= MANY_LEVELS:
        unused = np.full(len(digests), UNUSED)
        uses = split_of_run(run.seed, run.validation_episodes, run.test_share, unused).uses()
    return _recorded(agent, digests, uses, None)


def _recorded(
    agent: Agent, digests: np.ndarray, uses: np.ndarray | None, forebear: Agent | None
) -> Agent:
    uses = np.full(len(digests), TRAINED) if uses is None else uses
    record: dict[str, Any] = {}
    for name, use in (("trained_levels", TRAINED), ("validated_levels", VALIDATED)):
        record[name] = np.union1d(digests[uses == use], getattr(forebear, name, digests[:0]))
    return replace(agent, **record)


def _digests(spec: EnvSpec, environment: Environment) -> np.ndarray:
    """A level with no text is known by its number and its game's arguments."""
    if spec.levels:
        return np.array([_digest(level_identity(text)) for _, text in spec.levels if text], "u8")
    count = len(environment.game.levels) if environment.game else 0
    first = np.uint64(_digest(json.dumps(spec.args, sort_keys=True)))
    return first + np.arange(count if count <= MOST_LISTED_LEVELS else 0, dtype=np.uint64)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=7).digest())
