"""The program of a sweep's process: runs come on standard input, and their results go back."""

import logging
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import IO, Any

from neuroevo.rollout.executors.worker_main import take_pipes
from neuroevo.rollout.jobs import RolloutError
from neuroevo_envs.errors import InputError


def main() -> None:
    requests, replies = take_pipes()
    logging.basicConfig(format="%(message)s")
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
        while message := inbox.get():
            pickle.dump(_finish(*message), replies)
            replies.flush()
    os._exit(0)


def _finish(import_paths: list[str], message: bytes) -> Any:
    sys.path += [one for one in import_paths if one not in sys.path]
    try:
        entry, extra = pickle.loads(message)
        return entry.finish(**extra)
    except (InputError, RolloutError, OSError) as error:
        return str(error)
    except Exception:
        return traceback.format_exc()


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    """When the sweep is over, interrupted or dead, the run under way is stopped as by Ctrl-C."""
    with suppress(Exception):
        while True:
            inbox.put(pickle.load(requests))
    inbox.put(None)
    signal.raise_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
