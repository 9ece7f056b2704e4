"""Pictures whose classes are in a table."""

from pathlib import Path

import numpy as np
import pytest

from neuroevo import InputError, classify
from tests.classify.brief import save_pictures
from tests.classify.sheets import read, write

CLASSES = ["dark", "light"]


def pictures(folder, count):
    """(their file names, their class numbers)"""
    y = np.arange(count) % 2
    noise = np.random.default_rng(count).random((count, 8, 8, 1))
    save_pictures(folder, 0.3 * noise + 0.7 * y[:, None, None, None])
    return [f"{at:04}.png" for at in range(count)], y


def assert_right(data, part):
    assert data.classes == CLASSES
    assert part.y.tolist() == (part.x.mean(axis=(1, 2, 3)) > 0.5).tolist()


def test_flat_splits_have_the_classes_of_their_tables():
    for split, count in ("train", 40), ("valid", 6), ("test", 10):
        names, y = pictures(f"data/{split}", count)
        rows = [f"{name}, {1 - one}, {one}\n" for name, one in zip(names, y, strict=True)]
        Path("data", split, "_classes.csv").write_text("filename, dark, light\n" + "".join(rows))
    result = classify.train("data", out="model", generations=2)
    assert (result.model.classes, result.accuracy, result.examples) == (CLASSES, 1, 10)
    assert classify.evaluate("model", "data/test").examples == 10


@pytest.mark.parametrize(
    ("folder", "table", "form"),
    [
        ("data", "data/labels.csv", "{}.png"),
        ("data/images", "data/labels.csv", "images\\{}.png"),
        ("data/train", "data/train/metadata.csv", "{}.png"),
        ("data/train", "data/train_labels.csv", "{}"),
    ],
)
def test_a_table_of_names_and_labels_serves_too(folder, table, form, caplog):
    names, y = pictures(folder, 12)
    cells = [form.format(Path(name).stem) for name in names[1:]]
    write({"image": cells, "shade": np.array(CLASSES)[y[1:]]}, table)
    data = read("data")
    assert_right(data, data.train)
    assert len(data.train.y) == 11
    assert "0000.png" in caplog.text


def test_a_missing_picture_and_a_second_class_are_errors():
    names, y = pictures("data", 6)
    write({"file": [*names[1:], "gone.png"], "dark": 1 - y, "light": y | 1}, "data/_classes.csv")
    with pytest.raises(InputError, match=r"(?s)no picture 'gone.png'.*lines 2, 4, 6.*several"):
        read("data")


def test_splits_are_not_taken_for_classes_unasked():
    pictures("data/train", 4)
    pictures("data/test", 2)
    with pytest.raises(InputError, match="--classes test,train"):
        read("data")
    assert read("data", classes=["test", "train"]).classes == ["test", "train"]
