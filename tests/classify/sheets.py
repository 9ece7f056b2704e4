"""Writes and reads the small tables that tests make up."""

import csv
from pathlib import Path

from neuroevo.classify.data import read_data
from neuroevo.classify.settings import ClassifierSettings
from tests.helpers import CASES

TABLES = CASES / "tables"


def write(columns, name="table.csv", encoding="utf-8", delimiter=","):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        rows = zip(*columns.values(), strict=True)
        csv.writer(file, delimiter=delimiter).writerows([columns, *rows])
    return name


def read(path, **settings):
    return read_data(path, ClassifierSettings(**settings))
