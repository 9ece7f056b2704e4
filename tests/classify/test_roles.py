"""Which column holds the labels, and which only orders the rows."""

import numpy as np
import pytest

from neuroevo import InputError, classify
from tests.classify.sheets import TABLES, read, write

pytestmark = pytest.mark.usefixtures("notices")
COUNT = 300
ROW = np.arange(COUNT)
BLOCKS = np.where(ROW < COUNT // 2, "a", "b")
MORNING = np.datetime64("2024-03-01T08:00:00")


def with_blanks(values):
    return [value if at % 40 != 7 else "" for at, value in enumerate(values)]


COUNTERS = {
    "with blanks": lambda rng: with_blanks(ROW + 1),
    "sparse, with blanks": lambda rng: with_blanks(rng.integers(1, 9, COUNT).cumsum()),
    "very sparse": lambda rng: np.sort(rng.choice(10**6, COUNT, replace=False)),
    "falling": lambda rng: 10**5 - rng.integers(1, 200, COUNT).cumsum(),
    "a range for each class": lambda rng: ROW + 90_000 * (BLOCKS == "b"),
    "written as floats": lambda rng: rng.integers(1, 9, COUNT).cumsum() * 1.0,
    "tenths": lambda rng: (ROW * 0.1).round(1),
    "uneven fractions": lambda rng: rng.uniform(0.5, 3, COUNT).cumsum().round(2),
    "another pace in each class": lambda rng: np.where(BLOCKS == "a", 0.5, 7.5).cumsum(),
    "Unix times": lambda rng: 1.7e9 + rng.exponential(60, COUNT).cumsum().round(3),
    "timestamps": lambda rng: MORNING + rng.integers(1, 900, COUNT).cumsum(),
    "days": lambda rng: MORNING.astype("M8[D]") + ROW,
    "batches": lambda rng: ROW // 10,
    "one row twice": lambda rng: np.where(ROW == 9, 8, ROW) * 7,
    "two rows swapped": lambda rng: 2.5 * np.r_[1, 0, ROW[2:]],
}
MEASUREMENTS = {
    "bell": lambda rng: rng.normal(size=COUNT).round(4),
    "skewed": lambda rng: rng.lognormal(size=COUNT).round(4),
    "two peaks": lambda rng: rng.normal(8 * (BLOCKS == "b")).round(3),
    "ages": lambda rng: rng.integers(18, 90, COUNT),
    "incomes": lambda rng: rng.normal(50_000, 15_000, COUNT).round(),
    "rounded": lambda rng: rng.uniform(0, 10, COUNT).round(1),
}


def features(values, labels, **settings):
    noise = np.random.default_rng(1).normal(size=COUNT).round(2)
    return read(write({"v": values, "noise": noise, "label": labels}), **settings).intake.columns


@pytest.mark.parametrize(("name", "column"), [("rowno-gap", "No"), ("rowno-sparse", "Sample")])
def test_noise_that_is_sorted_by_class_scores_as_chance(name, column, caplog):
    results = [classify.train(TABLES / f"{name}.csv", seed=at, generations=4) for at in range(4)]
    assert 0.4 < np.mean([one.accuracy for one in results]) < 0.6
    assert f"left out the column '{column}'" in caplog.text


@pytest.mark.parametrize("name", COUNTERS)
@pytest.mark.parametrize("labels", [BLOCKS, np.array(["a", "b", "c"])[ROW // 30 % 3]])
def test_a_column_that_orders_blocks_of_classes_is_left_out(name, labels):
    values = COUNTERS[name](np.random.default_rng(0))
    assert features(values, labels) == ["noise"]
    assert features(values, labels, keep="v") == ["v", "noise"]


def test_a_few_strays_or_shuffled_rows_do_not_hide_it():
    rng = np.random.default_rng(0)
    numbers = rng.integers(1, 6, COUNT).cumsum()
    assert features(numbers, np.where(ROW % 149 == 40, "b", BLOCKS)) == ["noise"]
    order = rng.permutation(COUNT)
    assert features(numbers[order], BLOCKS[order]) == ["noise"]


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_measurement_that_decides_the_class_is_kept_though_sorted(name):
    values = np.sort(MEASUREMENTS[name](np.random.default_rng(0)))
    assert "v" in features(values, np.where(values > np.median(values), "b", "a"))


@pytest.mark.parametrize("name", ["very sparse", "tenths", "timestamps", "days"])
def test_any_sorted_column_is_kept_where_the_classes_mingle(name):
    rng = np.random.default_rng(0)
    labels = np.where(rng.normal(ROW, 30) > COUNT / 2, "b", "a")
    assert "v" in features(COUNTERS[name](rng), labels)


def test_so_is_one_that_is_sorted_within_each_class():
    values = np.sort(np.random.default_rng(0).normal([[0], [1]], size=(2, COUNT // 2)))
    assert "v" in features(values.ravel(), BLOCKS)


def test_where_nothing_tells_a_clock_from_a_measurement_it_asks():
    values = np.sort(np.random.default_rng(0).uniform(0, 10, COUNT))
    with pytest.raises(InputError, match=r"--ignore 'v'.*--set 'keep=v'"):
        features(values, BLOCKS)
    assert features(values, BLOCKS, ignore=["v"]) == ["noise"]
    assert features(values, BLOCKS, keep="v") == ["v", "noise"]


@pytest.mark.parametrize("name", ["zero-one-label.csv", "zero-one-label-2.csv"])
def test_a_column_of_zeros_and_ones_is_offered(name):
    with pytest.raises(InputError, match="--label: one of 'Germinated', 'soil'"):
        read(TABLES / name)


@pytest.mark.parametrize(
    ("order", "outcome"),
    [
        ("size outcome soil", ROW % 2),
        ("size outcome soil", ROW % 2 + 1),
        ("outcome size soil", with_blanks(ROW % 2 * 1.0)),
        ("id outcome size soil", ROW % 3),
    ],
)
def test_so_are_others_of_its_kind(order, outcome):
    columns = {"id": ROW, "size": ROW * 37 % 101 / 4, "outcome": outcome, "soil": BLOCKS}
    with pytest.raises(InputError, match="one of 'outcome', 'soil'"):
        read(write({name: columns[name] for name in order.split()}))


def test_dates_are_not_offered():
    days = MORNING.astype("M8[D]") + ROW % 50
    assert read(write({"day": days, "soil": BLOCKS})).intake.label == "soil"
