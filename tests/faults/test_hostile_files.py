"""Files from other people load or get a clear error, and never reach compiled code unchecked."""

import copy
import gzip
import io
import json
import os
import resource
import shutil
import subprocess
import zipfile
from contextlib import suppress
from functools import cache, partial, reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo import classify
from neuroevo.classify.data import read_data
from neuroevo.classify.settings import ClassifierSettings
from neuroevo.meta import levels
from neuroevo.runs import archive
from neuroevo.runs.checkpoints import read_checkpoint
from neuroevo.runs.folder import Run
from neuroevo.search.neat_python import config
from neuroevo.settings import read_config
from neuroevo.training.reopen import reopen
from neuroevo.training.task import Algorithm, brief_for
from neuroevo_envs.errors import InputError
from neuroevo_envs.platformer import legend
from neuroevo_envs.platformer.reader import build_level
from tests.classify.test_data import idx
from tests.classify.test_tables import SEMICOLONS, encoded
from tests.faults.test_stored import RUNS, STORED
from tests.helpers import COMMAND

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
PUNCTUATION = st.sampled_from([one.encode() for one in (*'\n\r,;"=[]{}-.%#\0', "1e999", "\ufeff")])


@pytest.fixture(scope="module")
def runs():
    return [Run(STORED / name) for name in RUNS]


def mangled(content, data):
    """Cut short, or with a few bytes changed, dropped or repeated."""
    content = bytearray(content)
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(content)))
        length = data.draw(st.sampled_from([0, 1, 1, 1, 4, len(content)]))
        content[at : at + length] = data.draw(st.binary(max_size=2) | PUNCTUATION)
    return bytes(content)


def slots(tree):
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 3)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from slots(tree[key])


@cache
def sound_tree(file, kind):
    tree = archive.load(file, kind)
    return tree | {"training": {}} if kind == "model" else tree  # which only resuming reads


@cache
def environment_of(run):
    return reopen(run.task[0])


def strategy_of(run):
    settings = run.read_settings()
    return Algorithm(settings.algorithm).make(brief_for(environment_of(run)), settings)


def spoil(file, kind, data, target):
    """Change one value, or one byte of an array, and keep the checksums right."""
    tree = copy.deepcopy(sound_tree(file, kind))
    holder, key = data.draw(st.sampled_from(list(slots(tree))))
    if isinstance(holder[key], np.ndarray) and holder[key].size and data.draw(st.booleans()):
        raw = holder[key].reshape(-1).view(np.uint8)
        raw[data.draw(st.integers(0, len(raw) - 1))] = data.draw(st.integers(0, 255))
    else:
        holder[key] = data.draw(JUNK)
    archive.save(target, kind, tree, durable=False)


@given(st.data())
def test_a_spoilt_agent_is_refused_or_plays(runs, data):
    spoil(data.draw(st.sampled_from(runs)).champion_file, "agent", data, Path("agent.npz"))
    with suppress(InputError):
        assert neuroevo.evaluate("agent.npz", workers=1, episodes=1).episodes == 1


@given(st.data())
def test_a_spoilt_checkpoint_is_refused_or_breeds(runs, data):
    run, other = data.draw(st.sampled_from(runs)), Run("other")
    other.task = run.task
    other.checkpoints.folder.mkdir(parents=True, exist_ok=True)
    spoil(run.checkpoints.file(3), "checkpoint", data, other.checkpoints.file(3))
    strategy = strategy_of(run)
    with suppress(InputError), np.errstate(all="ignore"):
        read_checkpoint(other, 3, strategy)
        strategy.tell(np.arange(float(strategy.ask().size)))
        assert strategy.ask().size >= 8


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("es", ("searches", 0, "steps"), -1),
        ("neat-python", ("next_node",), 0),
        ("neat-python", ("next_genome",), 1),
        ("neat-python", ("random", 2), "x"),
    ],
)
def test_a_counter_that_counting_never_reached_is_refused(name, path, value):
    run = Run(shutil.copytree(STORED / name, "run"))
    tree = archive.load(run.checkpoints.file(3), "checkpoint")
    reduce(getitem, path[:-1], tree["strategy"])[path[-1]] = value
    archive.save(run.checkpoints.file(3), "checkpoint", tree)
    strategy = strategy_of(run)
    with pytest.raises(InputError, match="damaged"):
        read_checkpoint(run, 3, strategy)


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


@given(st.data())
def test_a_spoilt_model_is_refused_or_predicts(data):
    file = data.draw(
        st.sampled_from(sorted(set(STORED.glob("*.model")) - {STORED / "style.model"}))
    )
    spoil(file, "model", data, Path("model"))
    with suppress(InputError), np.errstate(all="ignore"):
        model = classify.load("model")
        assert set(model.predict(np.full((2, *model.intake.shape), 0.5))) <= set(model.classes)


@given(st.data())
def test_a_spoilt_level_model_is_refused_or_gives_a_level(data):
    spoil(STORED / "style.model", "style", data, Path("style"))
    with suppress(InputError):
        assert len(levels.sample("style", filtered=False, columns=40)[0].split()) == 16


def reads_or_is_refused(path):
    with suppress(InputError):
        found = encoded(read_data(path, ClassifierSettings()))
        assert found.train.x.shape == (len(found.train.y), *found.intake.shape)
        assert np.isfinite(found.train.x).all()


@given(st.data(), st.sampled_from(["images-idx3", "labels-idx1"]), st.booleans())
def test_a_mangled_idx_file_is_refused_or_read(data, victim, zipped):
    folder = Path("zipped" if zipped else "plain")
    folder.mkdir(exist_ok=True)
    for name, shape in (("images-idx3", (3, 2, 2)), ("labels-idx1", (3,))):
        content = idx(np.ones(shape, np.uint8))
        pack = partial(gzip.compress, mtime=0) if zipped else bytes
        if name == victim:
            content = (
                mangled(pack(content), data)
                if data.draw(st.booleans())
                else pack(mangled(content, data))
            )
        else:
            content = pack(content)
        (folder / f"train-{name}-ubyte{'.gz' * zipped}").write_bytes(content)
    reads_or_is_refused(folder)


@given(st.data())
def test_a_mangled_table_is_refused_or_read(data):
    Path("table.csv").write_bytes(mangled(SEMICOLONS.encode(), data))
    reads_or_is_refused("table.csv")


@given(st.data())
def test_mangled_settings_are_refused_or_read(data):
    Path("a.toml").write_bytes(
        mangled(b'levels = ["a"]\nenv = "b.py:C"\n[neat]\nadd_link = 2.5\n', data)
    )
    with suppress(InputError):
        assert isinstance(read_config(Path("a.toml")), dict)


@given(st.data())
def test_a_mangled_neat_python_config_is_refused_or_read(data):
    text = mangled(config.default_text(2, 1).encode(), data).decode(errors="replace")
    with suppress(InputError):
        assert config.build_config(config.read_sections(text, "a", {}), "a", 2, 1, 5).pop_size == 5


def test_a_small_file_that_unpacks_to_gigabytes_is_refused_under_a_memory_cap():
    with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("y.npy", "")
        with file.open("x.npy", "w", force_zip64=True) as member:
            header = {"descr": "|u1", "fortran_order": False, "shape": (120, 2**24)}
            np.lib.format.write_array_header_1_0(member, header)
            for _ in range(120):
                member.write(bytes(2**24))
    for words in (["eval"], ["classify", "eval"], ["classify", "train", "--out", "model"]):
        done = subprocess.run(
            [*COMMAND, *words, "bomb.npz"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29,) * 2),
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "over the limit" in done.stderr) == (2, True), done.stderr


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
