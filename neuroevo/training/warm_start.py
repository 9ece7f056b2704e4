"""Finds the agent that `init` names, with all that its run knows of its levels."""

from pathlib import Path
from typing import NamedTuple

from neuroevo.rollout.environments.environment import Environment
from neuroevo.runs.agent import Agent
from neuroevo.runs.archive import PathLike
from neuroevo.runs.folder import Run, load
from neuroevo.training.level_use import with_known_uses
from neuroevo_envs.errors import InputError


class WarmStart(NamedTuple):
    """An agent to start from, and the run that it came from, if that is at hand."""

    agent: Agent
    run: Run | None

    @classmethod
    def find(cls, init: PathLike) -> "WarmStart":
        """Reads the agent. A file that lies in its run's folder gets all of that run's levels."""
        agent = load(init)
        path = Path(init).resolve()
        # The path is a run's folder, or a file that lies one or two levels within it.
        for run in map(Run, [path, *path.parents[:2]]):
            if run.task_file.is_file() and _has_levels_of(agent, run):
                return cls(agent.with_levels_of(run.task.spec), run)
        return cls(agent, None)

    def agent_in(self, environment: Environment) -> Agent:
        """The agent with its record of levels, ready to train in the environment.

        Raises `InputError` if that would train on only the few levels that the agent's file keeps.
        """
        agent = self.agent
        if agent.lacks_levels and environment.spec.levels == agent.spec.levels:
            raise InputError(
                f"This agent file keeps only {len(agent.spec.levels)} of its run's levels. "
                "Give the run's folder as --init, or name the levels to train on with --level."
            )
        return with_known_uses(agent, environment, self.run.read_settings() if self.run else None)


def _has_levels_of(agent: Agent, run: Run) -> bool:
    """Whether the run has the agent's game, and levels that begin with those the agent keeps."""
    spec = run.task.spec
    kept = agent.spec.levels
    is_as_long = agent.level_count in (None, len(spec.levels))
    return spec.name == agent.spec.name and is_as_long and spec.levels[: len(kept)] == kept
