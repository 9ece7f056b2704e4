import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from neuroevo import InputError, classify
from neuroevo.classify.data import read_data
from neuroevo.classify.data.dataset import Examples
from neuroevo.classify.settings import ClassifierSettings
from tests.classify.brief import digits, save_pictures

CLEAN = "width,height,label\n1.5,20,cat\n2.25,-3,café\n0.5,1e2,cat\n3,7.125,dog\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(path, **settings):
    return read_data(path, ClassifierSettings(**settings))


def read_csv(text, **settings):
    Path("täble 1.CSV").write_bytes(text.encode())
    return read("täble 1.CSV", **settings)


def idx(array):
    return (
        struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape) + array.tobytes()
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + SEMICOLONS.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        "Pets of 2026;;\n;;\n" + SEMICOLONS + ";;\n;;\n",
        "Pets of 2026\n\n" + CLEAN.replace("\n", "  \n\n"),
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace("label", "Label").replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        "," + CLEAN.replace("\n", "\n,"),
        '"' + SEMICOLONS.strip().replace(";", '","').replace("\n", '"\n"') + '"',
        CLEAN.replace("é", "e\u0301").replace("-3", "−3"),
        CLEAN.replace("label", "species"),
        "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
        "".join(f"{at or 'Id'},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    ],
)
def test_a_table_as_people_save_it_is_the_clean_one(text):
    data = read_csv(text)
    assert data.train.x.tolist() == [[1.5, 20], [2.25, -3], [0.5, 100], [3, 7.125]]
    assert [data.classes[one] for one in data.train.y] == ["cat", "café", "cat", "dog"]
    assert data.intake.columns == ["width", "height"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-3", ""), "line 3, column 'height': the cell is empty"),
        (CLEAN.replace("-3", "n/a"), "line 3.*'n/a' is not a plain number"),
        (CLEAN.replace("dog", ""), "line 5.*label is missing"),
        (CLEAN.replace("dog", "Cat"), "'Cat' may or may not be the class 'cat'"),
        (CLEAN.replace("café", '"café'), "a quote runs on"),
        (CLEAN.replace("dog", "cat."), "may or may not be the class 'cat'"),
        (CLEAN.replace("dog", "d\0g"), "NUL"),
        (CLEAN.replace("dog", "dog,4"), "line 5: the row has 4 cells"),
        (CLEAN.replace("20", '"1,200"'), "1,200 may part decimals or thousands"),
        (SEMICOLONS.replace("20", "1.200"), "1.200 may part decimals or thousands"),
        (CLEAN.replace("height", "width"), "two columns called 'width'"),
        (CLEAN.partition("\n")[2], "line 1: this looks like data"),
        ("a,b,c\n1,2,3\n4,5,6\n", "--label"),
        ("a,label\n", "no rows"),
        ("", "no columns"),
    ],
)
def test_an_unclear_table_gets_a_message(text, message):
    with pytest.raises(InputError, match=message):
        read_csv(text)


def test_a_table_model_finds_its_columns_by_name():
    rows = "".join(
        f"p{one},{one},{one % 3},{'big' if one > 20 else 'small'}\n" for one in range(40)
    )
    Path("data.csv").write_text("id,size,other,kind\n" + rows)
    Path("new.csv").write_text("Other;Size\n1;2,5\n\n0;35\n")
    model = classify.train("data.csv", method="threshold", label="kind", ignore="id").model
    answers = [one[:2] for one in model.predict_files(["new.csv"])]
    assert answers == [("new.csv:2", "small"), ("new.csv:4", "big")]
    save_pictures("pictures", digits().train.x[:1])
    with pytest.raises(InputError, match="rows of a table, not pictures"):
        model.predict_files(["pictures"])


def test_pictures_of_every_kind_come_out_alike(caplog):
    grey = np.full((16, 32), 255, np.uint8)
    grey[4:12, 4:12] = 0
    picture = Image.fromarray(grey)
    Path("data/a/deeper").mkdir(parents=True)
    save_pictures("data/b", np.ones((8, 16, 32, 1)))
    picture.save("data/a/grey.png")
    picture.convert("RGB").save("data/a/colour.PNG")
    picture.convert("P").save("data/a/deeper/palette.png")
    picture.resize((96, 48), Image.Resampling.NEAREST).save("data/a/large.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save("data/a/16 bits.png")
    Image.fromarray(np.dstack([0 * grey, 255 - grey])).save("data/a/transparent.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture.rotate(90, expand=True).save("data/a/turned.jpg", exif=exif, quality=100)
    for stray in ("a/notes.txt", "a/.DS_Store", "a/._grey.png", "README"):
        Path("data", stray).write_text("x")
    data = read("data")
    assert (data.intake.shape, data.classes) == ((16, 32, 1), ["a", "b"])
    found = data.train.x[data.train.y == 0, ..., 0]
    assert len(found) == 7
    assert np.abs(found - grey / 255).max() < 0.02
    assert "Left out 2" in caplog.text


def test_a_folders_own_split_is_used():
    for name, count in (("Train/a", 3), ("Train/train", 2), ("test/a", 1)):
        save_pictures(f"data/{name}", np.zeros((count, 4, 4, 1)))
    data = read("data")
    assert (data.train.y.tolist(), data.test.y.tolist()) == ([0, 0, 0, 1, 1], [0])
    assert read("data/Train").classes == ["a", "train"]


def test_an_empty_class_and_a_broken_picture_are_named():
    save_pictures("data/a", digits().train.x[:3])
    Path("data/b").mkdir()
    with pytest.raises(InputError, match=r"class data.b is empty"):
        read("data")
    Path("data/b/cut.png").write_bytes(Path("data/a/0000.png").read_bytes()[:60])
    with pytest.raises(InputError, match=r"cut\.png"):
        read("data")


def test_idx_and_npz_files_give_the_same_examples():
    x = np.uint8(255 * digits().train.x[:50, ..., 0].round(6) + 0.5)
    y = np.uint8(digits().train.y[:50])
    Path("idx").mkdir()
    Path("idx/train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(x)))
    Path("idx/train-labels.idx1-ubyte").write_bytes(idx(y))
    np.savez("bytes.npz", X_train=x, y_train=y[:, None])
    np.savez("floats.npz", x=x[:, None] / np.float32(255), y=y.astype(float))
    assert len({read(one).digest() for one in ("idx", "bytes.npz", "floats.npz")}) == 1
    assert np.array_equal(read("idx").train.x, digits().train.x[:50])
    Path("idx/train-labels.idx1-ubyte").write_bytes(idx(y)[:-1])
    with pytest.raises(InputError, match=r"train-labels.*cut off"):
        read("idx")


def test_mnist_is_read(data):
    mnist = read(data / "images/mnist")
    assert (mnist.train.x.shape, mnist.test.y[:3].tolist()) == ((60_000, 28, 28, 1), [7, 2, 1])


@given(st.lists(st.integers(0, 4), min_size=1, max_size=60), st.floats(0.05, 0.9))
def test_a_split_loses_nothing_and_keeps_every_class(labels, share):
    rest, held = Examples(np.arange(len(labels)), np.array(labels)).split(share, 0)
    assert sorted([*rest.x, *held.x]) == list(range(len(labels)))
    for label in set(labels):
        assert label in rest.y
        assert abs((held.y == label).sum() - share * labels.count(label)) <= 1
