import gzip
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from neuroevo import InputError, classify
from neuroevo.classify.data import read_data
from neuroevo.classify.data.dataset import Examples
from neuroevo.classify.data.pictures import read_pictures
from neuroevo.classify.settings import ClassifierSettings
from tests.classify.brief import digits, save_pictures


def read(path, **settings):
    return read_data(path, ClassifierSettings(**settings))


def idx(array):
    return (
        struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape) + array.tobytes()
    )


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
    assert "holds the folders deeper" in caplog.text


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


def two_classes(folder, convert, suffix):
    rng = np.random.default_rng(0)
    for name, left in (("left", 0), ("right", 8)):
        Path(folder, name).mkdir(parents=True)
        for number in range(6):
            picture = rng.random((12, 16)) * 0.3
            picture[2:10, left : left + 8] += 0.7 * (number + 1) / 6
            Image.fromarray(convert(picture)).save(Path(folder, name, f"{number}{suffix}"))


@pytest.mark.parametrize(
    ("top", "dtype", "suffix"),
    [
        (255, "u2", ".png"),
        (1023, "u2", ".png"),
        (255, "i4", ".tif"),
        (1, "f4", ".tif"),
        (255, "f4", ".tif"),
    ],
)
def test_deep_pictures_read_as_bytes_do_and_share_one_stored_range(top, dtype, suffix):
    two_classes("bytes", lambda x: (x * 255).astype("u1"), ".png")
    two_classes("deep", lambda x: (x * top).astype(dtype), suffix)
    deep = read("deep")
    assert np.abs(deep.train.x - read("bytes").train.x).max() < 1.01 / 255
    classify.train("deep", method="threshold", out="model")
    dimmest = Path(f"deep/left/0{suffix}")  # which a range of its own would brighten
    assert np.array_equal(read_pictures([dimmest], classify.load("model").intake), deep.train.x[:1])


@pytest.mark.parametrize(
    ("low", "span", "dtype"), [(30_000, 200, "u2"), (-1000, 2000, "i4"), (0, 1e-5, "f4")]
)
def test_pictures_in_a_range_of_their_own_keep_their_contrast(low, span, dtype):
    two_classes("bytes", lambda x: (x * 255).astype("u1"), ".png")
    two_classes("deep", lambda x: (low + x * span).astype(dtype), ".tif")
    plain = read("bytes").train
    assert np.abs(read("deep").train.x - plain.x).max() < 0.02
    np.savez("deep.npz", x=(low + plain.x.astype(float) * span).astype(dtype), y=plain.y)
    assert np.abs(read("deep.npz").train.x - plain.x).max() < 0.02


def test_deep_colour_keeps_its_low_bytes():
    pixels = np.random.default_rng(0).integers(256, size=(4, 6, 3))

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    parts = {
        b"IHDR": struct.pack(">2I5B", 6, 4, 16, 2, 0, 0, 0),
        b"IDAT": zlib.compress(rows),
        b"IEND": b"",
    }
    Path("data/a").mkdir(parents=True)
    Path("data/a/0.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts, parts.values()))
    )
    assert np.array_equal((read("data").train.x[0] * 255).round(), pixels)


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(("orientation", "turns"), [(6, 1), (8, -1), (3, 2)])
def test_a_rotated_tiff_keeps_its_shape(orientation, turns, dtype, compression):
    upright = np.arange(8 * 24).reshape(8, 24).astype(dtype)
    Path("data/a").mkdir(parents=True)
    tags = {ExifTags.Base.Orientation: orientation}
    stored = Image.fromarray(np.rot90(upright, turns))
    stored.save("data/a/0.tif", tiffinfo=tags, compression=compression)
    assert np.array_equal((read("data").train.x[0, ..., 0] * 255).round(), upright)


def test_emnist_stands_upright():
    x = np.arange(4 * 6, dtype=np.uint8).reshape(4, 2, 3)
    Path("idx").mkdir()
    Path("idx/emnist-letters-train-images-idx3-ubyte").write_bytes(idx(x.swapaxes(1, 2)))
    Path("idx/emnist-letters-train-labels-idx1-ubyte").write_bytes(idx(np.uint8([1, 2, 1, 2])))
    assert np.array_equal((read("idx").train.x[..., 0] * 255).round(), x)


def test_object_labels_get_advice():
    np.savez("data.npz", x=np.zeros((2, 3)), y=np.array(["a", "b"], object))
    with pytest.raises(InputError, match=r"y=numpy.asarray\(y, dtype=str\)"):
        read("data.npz")


def test_folders_of_class_folders_are_not_flattened_silently():
    for name in ("seg_train/cat", "seg_train/dog", "seg_test/cat", "seg_test/dog"):
        save_pictures(f"data/{name}", np.zeros((2, 4, 4, 1)))
    with pytest.raises(InputError, match=r"cat, dog.*may be the real classes"):
        read("data")
    assert len(read("data", classes=["seg_train", "seg_test"]).classes) == 2


def test_overlap_in_the_datas_own_split_is_not_scored(caplog):
    x, y = digits().train.take(slice(60))
    np.savez("data.npz", x_train=x[:50], y_train=y[:50], x_test=x[47:], y_test=y[47:])
    result = classify.train("data.npz", method="threshold")
    assert result.examples == classify.evaluate(result.model).examples == 10
    assert "3 of the 13 test examples" in caplog.text


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), min_size=1), st.floats(0.05, 0.9))
def test_identical_examples_never_lie_on_both_sides(pairs, share):
    x, y = np.array(pairs).T
    rest, held = Examples(x, y).split(share, 0)
    assert not set(rest.x) & set(held.x)
    assert (set(rest.y), len(rest.y) + len(held.y)) == (set(y), len(y))
