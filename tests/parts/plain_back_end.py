"""A back end in one file, which plays as plainly as can be."""

from pathlib import Path

import numpy as np

from neuroevo.network.policy.policy import Policy
from neuroevo.rollout.backends.base import BackEnd
from neuroevo.rollout.jobs import OUTCOME, note_episode


class PlainBackEnd(BackEnd):
    @classmethod
    def suits(cls, environment):
        return True

    def play(self, job, cursor):
        Path("played-plainly").touch()
        outcomes = np.zeros((len(job.members), len(job.seeds)), OUTCOME)
        for (row, column), outcome in np.ndenumerate(outcomes):
            seed = int(job.seeds[column])
            note_episode(cursor, seed, row)
            policy = Policy(job.networks, job.controls, self.environment.inputs, [job.members[row]])
            policy.reset(seed)
            episode = self.instance.start(seed, job.max_ticks)
            while not outcome["status"] and outcome["ticks"] < job.max_ticks:
                action = policy.act(episode.flat_observation(), episode.mask())
                reward, outcome["status"] = episode.step_flat(action)
                outcome["reward"] += reward
                outcome["ticks"] += 1
            outcome["simulated"] = outcome["ticks"]
            outcomes[row, column] = outcome
        return outcomes
