"""Files from other people load or get a clear error, and never reach compiled code unchecked."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.runs import archive
from neuroevo.runs.folder import Run
from neuroevo.runs.recorder import read_checkpoint
from neuroevo.tasks import reopen, strategy_for
from neuroevo_envs.errors import InputError
from neuroevo_envs.platformer import legend
from neuroevo_envs.platformer.reader import build_level

JUNK = st.sampled_from(
    [
        None,
        -1,
        0,
        2**40,
        2**70,
        0.5,
        float("inf"),
        float("nan"),
        "x",
        [],
        [[]],
        {},
        np.zeros(3),
        np.array(1),
    ]
)


@pytest.fixture(scope="module", params=["neat", "es", "neat-python"])
def run(request, tmp_path_factory):
    out = tmp_path_factory.mktemp("hostile") / "run"
    return Run(neuroevo.train(algorithm=request.param, population=8, generations=3, out=out).run)


def slots(tree):
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 3)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from slots(tree[key])


def spoil(file, kind, data, target):
    """Change one value, or one byte of an array, and keep the checksums right."""
    tree = archive.load(file, kind)
    holder, key = data.draw(st.sampled_from(list(slots(tree))))
    if isinstance(holder[key], np.ndarray) and holder[key].size and data.draw(st.booleans()):
        raw = holder[key].reshape(-1).view(np.uint8)
        raw[data.draw(st.integers(0, len(raw) - 1))] = data.draw(st.integers(0, 255))
    else:
        holder[key] = data.draw(JUNK)
    archive.save(target, kind, tree, durable=False)


@given(st.data())
def test_a_spoilt_agent_is_refused_or_plays(run, data):
    spoil(run.champion_file, "agent", data, Path("agent.npz"))
    with suppress(InputError):
        assert neuroevo.evaluate("agent.npz", workers=1).episodes >= 1


@given(st.data())
def test_a_spoilt_checkpoint_is_refused_or_breeds(run, data):
    other = Run("other")
    other.task = run.task
    other.checkpoints.folder.mkdir(parents=True, exist_ok=True)
    spoil(run.checkpoints.file(3), "checkpoint", data, other.checkpoints.file(3))
    strategy, _ = strategy_for(reopen(run.task[0]), run.read_settings(), run.task[2])
    with suppress(InputError), np.errstate(all="ignore"):
        read_checkpoint(other, 3, strategy)
        strategy.tell(np.arange(float(strategy.ask().size)))
        assert strategy.ask().size >= 8


@given(st.data())
def test_a_changed_byte_is_noticed_or_harmless(won_run, data):
    content = bytearray((won_run.run / "champion.npz").read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    Path("agent.npz").write_bytes(content)
    with suppress(InputError):
        assert (
            neuroevo.load("agent.npz").network.digests()
            == neuroevo.load(won_run.run).network.digests()
        )


@given(st.lists(st.text(legend.KNOWN + "---XXX é", min_size=5, max_size=5), max_size=6))
def test_any_text_is_a_level_or_is_refused(rows):
    with suppress(InputError):
        level = build_level("\n".join(rows))
        assert 0 < level.start_x < level.goal_x


def test_an_archive_that_would_unpack_to_too_much_is_refused(monkeypatch, won_run):
    monkeypatch.setitem(archive.MAX_UNPACKED_BYTES, "agent", 100)
    with pytest.raises(InputError, match="over the limit"):
        neuroevo.load(won_run.run)


@pytest.mark.parametrize("descr", ["<f8", "|O"])
def test_an_array_is_never_unpickled_nor_trusted_about_its_size(descr):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": descr, "fortran_order": False, "shape": (2**40,)}
    )
    with zipfile.ZipFile("agent.npz", "w") as file:
        file.writestr("0.npy", header.getvalue())
        file.writestr("values.json", json.dumps({"shift": {"$array": "0.npy"}}))
    with pytest.raises(InputError, match=r"size of 0\.npy|allow_pickle"):
        neuroevo.load("agent.npz")
