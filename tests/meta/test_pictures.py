import runpy
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from neuroevo import InputError
from neuroevo.meta import OPERATORS, combine, pictures
from neuroevo.meta.pictures import Generator
from neuroevo.meta.pictures.blending import Pictures, averaged
from neuroevo.meta.pictures.sampling import moved
from neuroevo.runs import archive
from tests.helpers import ROOT, cli, cli_json, start

EXAMPLE = runpy.run_path(str(ROOT / "examples/pegasus.py"))


@pytest.fixture(scope="module")
def animals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("animals")
    EXAMPLE["write_animals"](folder, ("horse", "bird"), 120, 0)
    return [pictures.learn(folder, kind, size=32) for kind in ("horse", "bird")]


@pytest.fixture(scope="module")
def digits():
    return [pictures.learn(None, name) for name in "34"]


def silhouettes(x):
    """Cropped and brought to one size."""
    found = []
    for one in x:
        inked = abs(one - one[0, 0]).max(axis=2) > 0.15
        box = inked[ndimage.find_objects(inked.astype(int))[0]]
        found.append(np.asarray(Image.fromarray(255 * box.astype(np.uint8)).resize((16, 16))))
    return np.reshape(found, (len(x), -1)) / 255


def test_a_blend_of_horses_and_birds_draws_winged_horses(animals):
    kinds, random = np.repeat(EXAMPLE["KINDS"], 60), Random(1)
    true = [np.asarray(EXAMPLE["draw"](kind, random)) / 255 for kind in kinds]
    judge = KNeighborsClassifier(3).fit(silhouettes(true), kinds)
    blend = pictures.blend(animals, generations=12)
    for model, kind in zip([*animals, blend.generator], EXAMPLE["KINDS"], strict=True):
        samples = pictures.sample(model, 40)
        assert (judge.predict(silhouettes(samples)) == kind).mean() > 0.8
        assert len({one.tobytes() for one in samples}) == 40


def test_a_generator_draws_its_own_digit_and_copies_none(digits):
    known = load_digits()
    neighbours = KNeighborsClassifier(1).fit(known.data / 16, known.target)
    for model in digits:
        samples = pictures.sample(model, 50).reshape(50, -1)
        assert (neighbours.predict(samples) == int(model.recipe)).mean() > 0.85
        assert neighbours.kneighbors(samples)[0].min() > 0.1


def test_the_value_is_not_fooled(animals):
    horse, bird = animals
    critic, rng = Pictures(horse, bird).critic, np.random.default_rng(0)
    wing = bird.places[:, 0] < -3
    good = replace(
        horse,
        places=np.concatenate([horse.places, bird.places[wing]]),
        sprites=np.concatenate([horse.sprites, bird.sprites[wing]]),
    )
    fakes = {
        "one parent": horse,
        "averaged": averaged(horse, bird),
        "speckled": replace(good, sprites=good.sprites + rng.normal(0, 0.15, good.sprites.shape)),
        "a blot": replace(good, sprites=good.sprites + 1),
        "scattered": replace(good, places=(1.5 * good.places).astype(int)),
        "one pose": replace(good, sprites=good.sprites[:, [0] * 20] * np.eye(7)[0, :, None, None]),
        "one colour": replace(good, scenes=good.scenes[[0] * 64]),
        "blank": replace(good, sprites=0 * good.sprites),
    }
    best = critic.judge(good).value
    assert best > 0.5
    assert {name for name, one in fakes.items() if not critic.judge(one).value < best / 2} == set()


def test_the_mapping_pairs_bodies_and_leaves_the_wing_free(animals):
    horse, bird = animals
    pairs = Pictures(horse, bird).mapping(horse.to_graph(), bird.to_graph())
    wing_tip, body = bird.places[:, 0].argmin(), abs(bird.places).sum(axis=1).argmin()
    mapped = {name for _, name in pairs}
    assert ("scene", "scene") in pairs and bird.names[body] in mapped
    assert bird.names[wing_tip] not in mapped


@given(st.sampled_from(list(OPERATORS)), st.integers(0, 10**6))
def test_whatever_an_operator_makes_can_be_valued_stored_and_drawn(digits, operator, seed):
    domain = Pictures(*digits)
    graph = combine(operator, domain, *(one.to_graph() for one in digits), seed)
    assert 0 <= domain.value(graph) <= 1
    if made := Generator.from_graph(graph, domain.shape):
        made.save("model")
        samples = pictures.sample("model", 3, seed)
        assert np.array_equal(samples, pictures.sample(made, 3, seed))
        assert 0 <= samples.min() <= samples.max() <= 1


@given(st.floats(0.5, 2), st.floats(-3, 3), st.floats(-3, 3))
def test_moving_is_scipys_bilinear_transform(scale, down, right):
    layer, point = np.random.default_rng(0).random((9, 11)), np.array([4.0, 5.5])
    target = point + np.array([down, right])
    options = {"output_shape": (12, 8), "order": 1, "mode": "grid-constant"}
    expected = ndimage.affine_transform(layer, np.eye(2) / scale, point - target / scale, **options)
    assert moved(layer[None], point, target, scale, (12, 8))[0] == pytest.approx(expected, abs=1e-5)


def test_the_commands():
    for name in "08":
        cli("pictures", "learn", "--class", name, "--out", name)
    made = cli_json("pictures", "blend", "0", "8", "--count", 4, "--out", "b", "--generations", 2)
    assert {"novelty", "surprise", "value"} < made.keys() and set(made["operators"]) <= {*OPERATORS}
    assert len(list(Path("b").glob("*.png"))) == 4 and Path("b/sheet/blend.png").is_file()
    without_torch = (
        "import atexit, sys, neuroevo.cli; atexit.register(lambda: print('torch' in sys.modules));"
        "neuroevo.cli.main()"
    )
    words = ["pictures", "sample", "b/model", "--count", "4", "--out", "s"]
    assert (
        subprocess.check_output([sys.executable, "-c", without_torch, *words]).split()[-1]
        == b"False"
    )
    assert Path("s/picture-0004.png").read_bytes() == Path("b/picture-0004.png").read_bytes()
    assert "already holds pictures" in cli(*words, code=2).stderr


def test_ctrl_c_keeps_the_best_so_far(digits):
    for name, model in zip("ab", digits, strict=True):
        model.save(name)
    process = start("pictures", "blend", "a", "b", "--out", "out", "--time", 600)
    next(line for line in process.stderr if line.startswith("generation"))
    process.send_signal(signal.SIGINT)
    assert "Found" in process.communicate(timeout=60)[0] and process.returncode == 130
    assert pictures.sample("out", 1).shape == (1, 8, 8, 1)


def test_bad_input_is_named(animals, digits):
    with pytest.raises(InputError, match="32 × 32 px in colour, and 3 8 × 8 px in grey"):
        pictures.blend([animals[0], digits[0]])
    EXAMPLE["write_animals"](Path("few"), ("horse", "bird"), 19, 0)
    with pytest.raises(InputError, match=r"19 different pictures of 'horse'.*at least 20"):
        pictures.learn("few", "Horse")
    with pytest.raises(InputError, match=r"no class 'hose'\. Did you mean"):
        pictures.learn("few", "hose")
    with pytest.raises(InputError, match="not pictures"):
        pictures.learn(ROOT / "tests/cases/tables/gaps.csv", "elm")
    with pytest.raises(InputError, match="is not a picture model"):
        pictures.sample(ROOT / "checkpoints/platformer.npz")


def test_a_folder_of_one_class_is_enough():
    EXAMPLE["write_animals"](Path("only"), ("horse",), 20, 0)
    assert pictures.sample(pictures.learn("only", "horse"), 1).shape == (1, 48, 48, 3)


@pytest.mark.parametrize(
    "damage",
    [
        {"shape": [8, 8, 3]},
        {"shape": [10**6, 10**6, 1]},
        {"names": []},
        {"joints": [[0, 99]]},
        {"places": np.full((9, 2), 2**62)},
        {"scenes": np.full((64, 7), np.nan, np.float32)},
        {"sprites": None},
    ],
    ids=lambda one: next(iter(one)),
)
def test_a_damaged_model_is_refused(digits, damage):
    archive.save(Path("model"), "generator", vars(digits[0]) | damage)
    with pytest.raises(InputError, match="model is damaged"):
        pictures.sample("model")


def test_a_stored_generator_draws_what_it_drew():
    stored = ROOT / "tests/stored/format-2"
    expected = np.load(stored / "generator-samples.npy")
    assert pictures.sample(stored / "generator", 5) == pytest.approx(expected, abs=1e-4)
