"""The program of a worker process: jobs come on standard input and results go back."""

import faulthandler
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import IO, Any

import numpy as np

from neuroevo.rollout.environment import Environment
from neuroevo.rollout.jobs import RolloutError
from neuroevo.rollout.players import LocalPlayer, Recipe


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()  # a crash in the environment's native code still shows a traceback
    # The pipes move aside, so that whatever the environment prints or reads cannot spoil them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    player, reply = None, None
    while True:
        message = inbox.get()
        try:
            if player is None:
                player = _start(*message)
            else:
                reply = player.do(message)
        except RolloutError as error:
            reply = error
        pickle.dump(reply, replies)
        replies.flush()


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    """Also ends the worker when its parent is gone, even in the middle of an episode."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


def _start(recipe: Recipe, cursor_file: str) -> LocalPlayer:
    os.chdir(recipe.folder)
    sys.path[:0] = recipe.import_paths
    try:
        player = LocalPlayer(Environment(recipe.spec, pickle.loads(recipe.maker)))
    except Exception:
        raise RolloutError(traceback.format_exc(), 0) from None
    player.cursor = np.asarray(np.memmap(cursor_file, np.int64, "r+"))
    return player


if __name__ == "__main__":
    main()
