"""Turns a table's columns into a network's inputs: gaps are filled, and words are one-hot."""

from collections.abc import Sequence

import numpy as np

from neuroevo.classify.data.dataset import Encoding, check_size

MOST_CATEGORIES = 100  # of a column; the rarer ones count as unseen
FEW_CATEGORIES = 20  # among more, one that occurs only once is too rare to learn from
FAR_FROM_ZERO = 1000  # times its spread: float32 would then blur a column


def fit_encoding(values: np.ndarray) -> Encoding:
    """From one column of the training split: float64 with NaN, or strings with ""."""
    from sklearn.impute import SimpleImputer

    if values.dtype != object:
        imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(values[:, None])
        median, spread = float(imputer.statistics_[0]), imputer.transform(values[:, None]).std()
        return Encoding(fill=median, offset=median if abs(median) > FAR_FROM_ZERO * spread else 0)
    words, counts = np.unique(values[values != ""], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
    if len(words) > FEW_CATEGORIES:
        commonest = commonest[: max(1, (counts[commonest] > 1).sum())]
    categories = words[commonest].tolist() or [""]
    return Encoding(fill=categories[0], categories=sorted(categories))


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
    """Each word as the category that it is in some letter case, if any, and gaps filled."""
    known = {one.casefold(): one for one in encoding.categories}
    spelt = {"": encoding.fill} | {
        word: word if word in encoding.categories else known.get(word.casefold(), word)
        for word in set(values) - {""}
    }
    return np.array([spelt[word] for word in values], object)


def _shifted(values: np.ndarray, encoding: Encoding) -> np.ndarray:
    filled = values if encoding.fill is None else np.nan_to_num(values, nan=float(encoding.fill))
    return (filled - encoding.offset)[:, None]


def _one_hot(values: np.ndarray, encoding: Encoding) -> np.ndarray:
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(categories=[encoding.categories], handle_unknown="ignore")
    return encoder.fit_transform(as_categories(values, encoding)[:, None]).toarray()
