import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import neuroevo  # it imports nothing until it is used

os.environ["SDL_VIDEODRIVER"] = "dummy"
# Tests already run on every core, and these libraries' threads spin while they wait for one.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive"}

settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("NEUROEVO_EXAMPLES", "40")),
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, tmp_path_factory, monkeypatch):
    """No test writes into the checkout or the home folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data" / name)


@pytest.fixture(scope="session")
def data():
    if "NEUROEVO_DATA" not in os.environ:
        pytest.skip("NEUROEVO_DATA is not set")
    return Path(os.environ["NEUROEVO_DATA"])


@pytest.fixture(scope="session")
def won_run(tmp_path_factory):
    """A finished platformer run, for tests that only read it."""
    return neuroevo.train(levels=["overworld-1"], out=tmp_path_factory.mktemp("runs") / "won")
