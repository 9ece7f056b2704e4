import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import neuroevo
from neuroevo.training.train import Result
from neuroevo.view.charts.pages import chart_png

DOCS = Path(__file__).parent.parent / "docs"
COMMAND = [sys.executable, "-m", "neuroevo"]


def data(relative: str) -> Path:
    if "NEUROEVO_DATA" not in os.environ:
        raise SystemExit(
            "This benchmark needs real data. Set NEUROEVO_DATA; docs/performance.md says how."
        )
    return Path(os.environ["NEUROEVO_DATA"], relative)


class Skipped(Exception):
    pass


def needs(*modules: str) -> None:
    for module in modules:
        if not importlib.util.find_spec(module):
            raise Skipped(f"it needs the module {module}")


def real_level(name: str) -> str:
    return str(data(f"levels/vglc-smb/mario-{name}.txt"))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def save_chart(axes: Any, name: str) -> None:
    (DOCS / "images" / f"{name}.png").write_bytes(chart_png(axes))


@contextmanager
def trained(env: Any = None, **options: Any) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield neuroevo.train(env, out=Path(folder, "run"), **options)


def train(env: Any = None, **options: Any) -> Result:
    """For the figures alone: the run's folder is gone afterwards."""
    with trained(env, **options) as result:
        return result


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def own_peak_megabytes() -> float:
    """Linux only. `getrusage` would count the memory of whichever process started this one."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def peak_megabytes(*words: str) -> float:
    """Of a neuroevo command, in a process of its own."""
    code = (
        "import atexit, benchmarks.common as common, neuroevo.cli;"
        "atexit.register(lambda: print(common.own_peak_megabytes()));"
        "neuroevo.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, check=True)
    return float(done.stdout.split()[-1])
