"""Shows the progress of a command's slow work: compiling, long activities and searches."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from neuroevo.cli.shell import notify
from neuroevo.runtime import activity

# By the module or package of a kernel that takes seconds to compile.
COMPILED_SUBJECTS = {
    "neuroevo.rollout.backends.compiled.practice": "the gradient learner for this game",
    "neuroevo.rollout.backends.compiled.retakes": "the retakes of this game",
    "neuroevo.rollout.backends.compiled": "this game with this kind of network",
    "neuroevo.search.gradient": "the gradient learner",
    "neuroevo.search": "the search strategy",
    "neuroevo.network.policy.policy": "the network's forward pass",
    "neuroevo.classify": "this classifier's method",
    "neuroevo_envs.episodes": "the game's single steps",
    "neuroevo_envs.platformer.solver": "the level solver",
}


@contextmanager
def working() -> Iterator[list[Any]]:
    """Show the progress of slow work within this context: compiling, and long activities.

    Standard output goes to standard error meanwhile, so that nothing which a user's environment
    prints can mix with the result. Yields the callbacks that show a search's progress.
    """
    from numba.core import event

    from neuroevo.training.display import ProgressDisplay

    class Compiling(event.Listener):
        """A listener to numba's compiler that tells the user what takes so long."""

        started = 0.0
        count = 0
        announced: ClassVar[set[str]] = set()

        def on_start(self, begun: Any) -> None:
            self.started = self.started or time.monotonic()
            subject = _subject_of(begun.data["dispatcher"].py_func)
            if subject and subject not in self.announced:
                self.announced.add(subject)
                notify(f"Compiling {subject}. Later starts reuse it.")

        def on_end(self, _: Any) -> None:
            self.count += 1
            if (seconds := time.monotonic() - self.started) >= activity.QUIET_SECONDS:
                activity.log.info("Compiling: %d functions in %.0f s", self.count, seconds)

    sys.stdout.flush()
    real_output = os.dup(1)
    os.dup2(2, 1)
    try:
        with event.install_listener("numba:compile", Compiling()), ProgressDisplay() as display:
            yield [display]
    finally:
        sys.stdout.flush()
        os.dup2(real_output, 1)
        os.close(real_output)


def _subject_of(function: Any) -> str:
    """Say in words what is being compiled with `function`. Empty if it is not worth a notice."""
    module = str(function.__module__)
    return next((words for name, words in COMPILED_SUBJECTS.items() if module.startswith(name)), "")
