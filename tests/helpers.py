import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-P", "-m", "neuroevo"]


def cli(*words, code=0, env=None):
    """Run the command in a new process, and insist on its exit code."""
    variables = {
        key: value for key, value in (os.environ | (env or {})).items() if value is not None
    }
    done = subprocess.run(
        [*COMMAND, *map(str, words)],
        capture_output=True,
        encoding="utf-8",
        env=variables,
        timeout=300,
    )
    assert done.returncode == code, done.stderr
    return done


def cli_json(*words, **options):
    return json.loads(cli(*words, "--json", **options).stdout)


def start(*words):
    return subprocess.Popen(
        [*COMMAND, *map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


def history(run):
    """All that must be the same between two runs of one seed."""
    with (Path(run) / "history.csv").open() as file:
        return [row[:-2] for row in csv.reader(file)]


def play_episode(env, agent, seed):
    observation, _ = env.reset(seed=seed)
    agent.reset()
    total, over = 0.0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
        total, over = total + reward, terminated or truncated
    return total
