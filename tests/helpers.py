import csv
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/cases"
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
    agent.reset(seed)
    total, over = 0.0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
        total, over = total + reward, terminated or truncated
    return total


@contextmanager
def dask_cluster(folder, workers, env=None):
    """Real processes on loopback, in a folder that has none of the user's files."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"

    def launch(*words):
        shared = [
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "up.json",
        ]
        command = [sys.executable, "-m", "dask", *words, *shared]
        return subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)

    scheduler = launch("scheduler", "--host", address)
    processes = [
        launch("worker", "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny")
        for _ in range(workers)
    ]
    try:
        wait_for((folder / "up.json").exists)
        import distributed

        with distributed.Client(address) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address, processes
    finally:
        for process in (*processes, scheduler):
            process.kill()
            process.wait()
