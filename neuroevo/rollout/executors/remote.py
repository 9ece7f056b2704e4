"""An object that lives in a process of its own, beside an environment.

There the environment can open a window, empty the event queue or stop pygame, and the viewer is
none the worse.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from neuroevo.rollout.environments.environment import Environment
from neuroevo.rollout.executors.workers import ProcessWorker, Recipe


class Remote:
    """Has `kind(environment)` made in a worker process, and calls its methods there.

    The object needs a method `close`.
    """

    def __init__(self, environment: Environment, kind: Callable[[Environment], Any]) -> None:
        self._kind = kind
        self._worker = ProcessWorker(Recipe.of(environment))

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Returns the result of a method, which is given as `Class.method`."""
        return self._worker.do(_Call(self._kind, method, arguments))

    def close(self) -> None:
        """Ends the other process."""
        self._worker.close()


class _Call(NamedTuple):
    kind: Callable[[Environment], Any]
    method: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __call__(self, worker: Any) -> Any:
        worker.guest = worker.guest or self.kind(worker.environment)
        return self.method(worker.guest, *self.arguments)
