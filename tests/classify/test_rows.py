"""No row is lost in silence, and no summary is taken for an example."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuroevo import InputError, classify
from tests.classify.sheets import TABLES, read, write

pytestmark = pytest.mark.usefixtures("notices")
ROWS = [[f"{at * 37 % 23 / 4}", f"{at * 11 % 7}", "ab"[at // 20]] for at in range(40)]


def table(rows, header=("x", "y", "label")):
    Path("table.csv").write_text("".join(",".join(row) + "\n" for row in [header, *rows]), "utf-8")
    return "table.csv"


def summary(rows, name, function=np.sum):
    values = function(np.array([row[:2] for row in rows], float), axis=0)
    return [*(f"{one:.2f}" for one in values), name]


@pytest.mark.parametrize("name", ["open-quote-last.csv", "stray-quote.csv"])
def test_a_quote_that_swallows_rows_is_an_error_with_its_line(name):
    with pytest.raises(InputError, match="line 22: a quote runs on"):
        read(TABLES / name)


def test_so_is_one_that_swallows_more_than_a_cell_may_hold():
    with pytest.raises(InputError, match="line 42: a quote runs on"):
        read(table([*ROWS, ["1", "2", '"a'], *ROWS * 500]))


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 3), st.booleans()), max_size=3))
def test_stray_quotes_never_cost_a_row(quotes):
    rows = [[*row, "red"] for row in ROWS]
    for row, column, opens in quotes:
        cell = rows[row][column]
        rows[row][column] = f'"{cell}' if opens else f'{cell}"'
    try:
        assert len(read(table(rows, ("x", "y", "label", "note"))).train.y) == len(rows)
    except InputError as error:
        assert "line" in str(error)


def test_a_remark_may_have_several_lines(caplog):
    notes = ["12 High St, Apt 3\nLondon, UK", "one\n\ntwo\nthree", *["none"] * 38]
    x, _, labels = zip(*ROWS, strict=True)
    assert len(read(write({"x": x, "note": notes, "label": labels})).train.y) == 40
    assert "lines 2, 4: a quoted cell holds line breaks" in caplog.text


def test_the_total_row_is_left_out(caplog):
    result = classify.train(TABLES / "total-row.csv", out="model", generations=3)
    assert result.model.classes == ["a", "b"]
    assert "left out the totals or other summaries in line 302" in caplog.text
    assert classify.resume("model", generations=4).examples == result.examples


@pytest.mark.parametrize(
    "rows",
    [
        [summary(ROWS, "TOTAL:"), *ROWS],
        [*ROWS, summary(ROWS, "Yhteensä")],
        [summary(ROWS, "All"), *ROWS],
        [*ROWS, summary(ROWS, "合計")],
        [*ROWS, summary(ROWS[:9], "Grand total")],
        [*ROWS, summary(ROWS, "Average", np.mean), summary(ROWS, "Max", np.max)],
        [*ROWS, ["Total", summary(ROWS, "")[1], ""]],
        [*ROWS, ["Sum", summary(ROWS, "")[1], "40"]],
        [*ROWS[:20], summary(ROWS[:20], "a Total"), *ROWS[20:], summary(ROWS[20:], "b Total")],
        [
            *(*ROWS[:20], summary(ROWS[:20], "Total")),
            *(*ROWS[20:], summary(ROWS[20:], "Total")),
            summary(ROWS, "Total"),
        ],
    ],
)
def test_summaries_in_any_place_and_words_are_left_out(rows, caplog):
    clean = read(table(ROWS))
    data = read(table(rows))
    assert data.classes == ["a", "b"]
    assert np.array_equal(data.columns, clean.columns)
    assert "left out the totals" in caplog.text


@pytest.mark.parametrize("name", ["Total", "Average"])
def test_a_class_or_a_level_may_have_such_a_name(name):
    rows = [
        [x, "max" if y == "0" else y, name if at % 3 else "b"] for at, (x, y, _) in enumerate(ROWS)
    ]
    assert len(read(table([*rows, ["1", "2", "rare"]])).train.y) == 41


def test_a_label_that_looks_like_a_gap_can_be_a_class(caplog):
    rows = [[x, y, label.replace("a", "NA")] for x, y, label in ROWS]
    assert read(table(rows)).classes == ["b"]
    assert "If 'NA' is a class, list all with --classes" in caplog.text
    assert read(table(rows), classes=["NA", "b"]).classes == ["b", "NA"]
