"""A new class from a few pictures: `extend` against three usual ways."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.common import data, table
from benchmarks.models import trained
from neuroevo.classify.data import read_data
from neuroevo.classify.model import Model
from neuroevo.classify.networks.layers import Layer
from neuroevo.meta.extending import ExtendSettings, OldClasses, add_class

COUNTS, DRAWS = (1, 5, 10, 50, 100), range(5)
LETTERS = ("A", "K", "M", "R", "W")  # one for each draw


def hidden(old: OldClasses, activity: np.ndarray) -> np.ndarray:
    return activity[:, : old.filters.hidden_units]


def calibrated(old: OldClasses, row: np.ndarray) -> Model:
    """With the highest bias that `extend` itself would be allowed."""
    weights = np.pad(row, (0, len(old.centre) - len(row)))
    return old.with_output("new", weights, old.highest_bias(weights, ExtendSettings().max_loss))


def imprinting(old: OldClasses, x: np.ndarray) -> Model:
    mean = hidden(old, old.filters.activity(x) - old.centre).mean(axis=0)
    return calibrated(
        old, mean / np.linalg.norm(mean) * np.linalg.norm(old.filters.rows, axis=0).mean()
    )


def logistic_head(old: OldClasses, x: np.ndarray) -> Model:
    features = hidden(old, np.vstack([old.sample.activity, old.filters.activity(x)]))
    is_new = np.arange(len(features)) >= len(old.sample.activity)
    row = LogisticRegression(class_weight="balanced", max_iter=200).fit(features, is_new).coef_[0]
    return calibrated(old, 1000 * row)  # a head decides alone, so it drowns the old outputs


def retraining(old: OldClasses, x: np.ndarray) -> Model:
    """The output layer, by gradients, on the old examples and the new ones as they come."""
    model = old.model
    features = hidden(old, np.vstack([old.sample.activity, old.filters.activity(x)]))
    labels = np.concatenate([old.sample.labels, np.full(len(x), len(model.classes))])
    head = LogisticRegression(max_iter=100).fit(features, labels)
    last = Layer.of(head.coef_.T, head.intercept_)
    network = model.network._replace(layers=(*model.network.layers[:-1], last))
    return replace(
        model,
        network=network,
        classes=[*model.classes, "new"],
        offsets=np.zeros(len(last.bias), np.float32),
    )


METHODS: dict[str, Callable[[OldClasses, np.ndarray], Model]] = {
    "`extend`": lambda old, x: add_class(old, "new", x)[0],
    "Retraining": retraining,
    "Imprinting": imprinting,
    "Logistic head": logistic_head,
}


def compare(old: OldClasses, source: str, names: tuple[str, ...]) -> np.ndarray:
    """(methods, counts, the recall and the points lost), as means over the draws."""
    new = read_data(data(f"images/{source}"), old.model.settings, old.model.intake)
    network, found = old.model.network, np.zeros((len(METHODS), len(COUNTS), 2))
    shared = len(network.layers) - 2  # no method changes these, so their work is done once
    old_test = network.activity(old.test.x, shared)

    def answers(model: Model, values: np.ndarray) -> np.ndarray:
        first, last = model.network.layers[shared:]
        return (last.apply(np.maximum(first.apply(values), 0)) + model.offsets).argmax(axis=1)

    before = np.mean(answers(old.model, old_test) == old.test.y)
    for draw in DRAWS:
        label = new.classes.index(names[draw % len(names)])
        pool, test = (part.take(part.y == label) for part in (new.train, new.test))
        new_test = network.activity(test.x, shared)
        for (row, column), _ in np.ndenumerate(found[..., 0]):
            model = list(METHODS.values())[row](old, pool.sample(COUNTS[column], draw).x)
            recall = np.mean(answers(model, new_test) == len(old.model.classes))
            found[row, column] += recall, before - np.mean(answers(model, old_test) == old.test.y)
    return 100 * found / len(DRAWS)


def run() -> str:
    warnings.filterwarnings("ignore", module="sklearn")
    cifar = OldClasses(trained("CIFAR-10", "conv").model)
    mnist = OldClasses(trained("MNIST", "backprop").model)
    results = {
        name.capitalize(): compare(cifar, "new-classes.npz", (name,))
        for name in ("fox", "plain", "lion")
    }
    results["A letter"] = compare(mnist, "letters.npz", LETTERS)
    results["**Mean**"] = np.mean(list(results.values()), axis=0)
    rows = [
        [
            name * (method == "`extend`"),
            method,
            *(f"{one:.0f}" for one in cells[:, 0]),
            f"**{cells[:, 0].mean():.1f}**",
            f"{cells[:, 1].max():.1f}",
        ]
        for name, found in results.items()
        for method, cells in zip(METHODS, found, strict=True)
    ]
    return table(["New class", "Method", *map(str, COUNTS), "Mean", "Most points lost"], rows)
