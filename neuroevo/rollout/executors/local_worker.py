"""Does jobs in this process."""

import traceback
from typing import Any

from neuroevo.rollout.backends.registry import back_end_for
from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.environments.importing import MISSING_PACKAGE, missing_package
from neuroevo.rollout.jobs import STOP, Job, RolloutError, new_cursor
from neuroevo_envs.errors import InputError


class LocalWorker:
    """A back end, and the cursor in which it notes where it is. It does one job at a time."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.cursor = new_cursor()
        self.back_end = back_end_for(environment)(environment)
        self.guest: Any = None  # the object of a `Remote`

    def do(self, job: Job) -> Any:
        """Returns the job's result. Whatever the environment raises becomes a `RolloutError`."""
        try:
            if callable(job):
                return job(self)
            return self.back_end.play(job, self.cursor)
        except InputError:  # such as a game that does not compile, whatever the episode
            raise
        except MISSING_PACKAGE as error:
            cause = missing_package(self.environment.spec.name, error)
            raise RolloutError.during(job, self.cursor, cause) from None
        except (Exception, SystemExit):
            raise RolloutError.during(job, self.cursor, traceback.format_exc()) from None

    def dismiss(self) -> None:
        """Tells the job under way to stop."""
        self.cursor[STOP] = 1

    def close(self) -> None:
        """Closes its environments."""
        self.back_end.close()
        if self.guest:
            self.guest.close()
