"""Turns a table's columns into a network's inputs: gaps are filled, and words are one-hot."""

from collections.abc import Sequence

import numpy as np

from neuroevo.classify.data.cells import is_gap, readings
from neuroevo.classify.data.dataset import Encoding, check_size

MOST_CATEGORIES = 100  # of a column; the rarer ones count as unseen
FEW_CATEGORIES = 20  # among more, one that occurs only once is too rare to learn from
FAR_FROM_ZERO = 1000  # times its spread: float32 would then blur a column


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Numbers as they are, and dates as days since 1970. A gap is NaN."""
    if values.dtype.kind != "M":
        return values
    return (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def fit_encoding(values: np.ndarray) -> Encoding:
    """From one column of the training split: numbers, dates or words."""
    if values.dtype == object:
        return _fit_words(values)
    known = as_numbers(values[~np.isnan(values)])
    median = float(np.median(known)) if len(known) else 0.0
    # A median, so that one wild value does not hide how close together the others are.
    spread = np.median(np.abs(np.unique(known) - median)) if len(known) else 0.0
    are_dates = values.dtype.kind == "M"
    is_far = are_dates or abs(median) > FAR_FROM_ZERO * spread
    return Encoding(fill=median, offset=median if is_far else 0, dates=are_dates)


def _fit_words(values: np.ndarray) -> Encoding:
    words, counts = np.unique(values, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
    if len(words) > FEW_CATEGORIES:
        commonest = commonest[: max(1, (counts[commonest] > 1).sum())]
    categories = words[commonest].tolist() or [""]
    return Encoding(fill=next(filter(is_gap, categories), ""), categories=sorted(categories))


def encode(
    name: object, columns: Sequence[np.ndarray], encodings: Sequence[Encoding]
) -> np.ndarray:
    """float32 (rows, features). An unseen category switches none of its column's inputs on."""
    widths = [len(one.categories) or 1 for one in encodings]
    check_size(name, len(columns[0]), sum(widths))
    x = np.empty((len(columns[0]), sum(widths)), np.float32)
    for end, width, values, one in zip(np.cumsum(widths), widths, columns, encodings, strict=True):
        x[:, end - width : end] = _one_hot(values, one) if one.categories else _shifted(values, one)
    return x


def as_categories(values: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Each word as the category that it is, however that is spelt: `RED` for red, `2.0` for 2."""
    known = {_meaning(one): one for one in encoding.categories}

    def category(word: str) -> object:
        if word in encoding.categories:
            return word
        return known.get(_meaning(word), encoding.fill if is_gap(word) else word)

    spelt = {word: category(word) for word in set(values)}
    return np.array([spelt[word] for word in values], object)


def _meaning(word: str) -> object:
    return next(iter(readings(word).values()), word.casefold())


def _shifted(values: np.ndarray, encoding: Encoding) -> np.ndarray:
    numbers = as_numbers(values)
    if encoding.fill is not None:
        numbers = np.where(np.isnan(numbers), float(encoding.fill), numbers)
    return (numbers - encoding.offset)[:, None]


def _one_hot(values: np.ndarray, encoding: Encoding) -> np.ndarray:
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(categories=[encoding.categories], handle_unknown="ignore")
    return encoder.fit_transform(as_categories(values, encoding)[:, None]).toarray()
