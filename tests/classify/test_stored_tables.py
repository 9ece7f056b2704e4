"""Models of tables that earlier versions stored."""

import shutil
from pathlib import Path

import pytest

from neuroevo import InputError, classify
from neuroevo.runs import archive

STORED = Path(__file__).parent.parent / "stored"
# As the version that wrote each gave them, for the first rows of its table.
CONFIDENCES = {
    "format-2": [0.68046, 0.99728, 0.51504, 0.5763, 0.50476, 0.67837],
    "format-3": [0.51012, 0.60979, 0.63063, 0.51607, 0.52812, 0.64277],
}


@pytest.mark.parametrize(("folder", "right"), [("format-2", 4), ("format-3", 6)])
def test_a_stored_model_of_a_table_predicts_as_it_did_and_resumes(folder, right):
    for name in ("table.model", "table.csv"):
        shutil.copy(STORED / folder / name, name)
    found = classify.load("table.model").predict_files(["table.csv"])
    assert [one.confidence for one in found[:6]] == pytest.approx(CONFIDENCES[folder], abs=1e-4)
    score = classify.evaluate("table.model")
    assert round(score.accuracy * score.examples) == right
    assert classify.resume("table.model", generations=4).generations == 4


@pytest.mark.parametrize("damage", [lambda fences: fences[::-1], lambda fences: fences[:, 1:]])
def test_impossible_fences_are_refused(damage):
    tree = archive.load(STORED / "format-3/table.model", "model")
    archive.save(Path("model"), "model", tree | {"fences": damage(tree["fences"]).copy()})
    with pytest.raises(InputError, match="damaged"):
        classify.load("model")
