"""Adds a class to a classifier from a few pictures, with no gradients.

The new class's output is a conceptual expansion: a weighted sum of the old classes' outputs and of
the network's own filters. Its bias is then set as high as the old classes can afford.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from neuroevo.classify.data.dataset import tidy
from neuroevo.classify.data.pictures import read_pictures
from neuroevo.classify.fitting import hold_out_validation
from neuroevo.classify.model import Model, find_pictures, load
from neuroevo.classify.scoring import score
from neuroevo.classify.splits import split_for
from neuroevo.meta.filters import Filters
from neuroevo.meta.graphs import Domain, Graph, Pairs, Part
from neuroevo.meta.recipes import Recipe
from neuroevo.meta.recombining import recombine
from neuroevo.runs.archive import PathLike, claim
from neuroevo.search.loop import Observer
from neuroevo.search.strategy import StrictSettings
from neuroevo.settings import validate
from neuroevo_envs.errors import InputError

MAX_EXAMPLES = 1000
STATISTICS_SAMPLE = 4000
SINGLE_FILTERS = 16  # the most excited ones are terms of their own
SHRINKAGES = {"sharp": 0.03, "middling": 0.3, "broad": 3.0}
FIRST_WEIGHT = 1.0  # of the middling mix, in deviations of the old outputs
SOFTNESS = 0.3  # of the recall estimate, in deviations of the new class's lead
CAUTION = 0.5  # what leaving the start altogether costs, over the number of examples
BIASES = 12
SEARCH = {"search": "hill", "population": 8, "novelty": 0, "surprise": 0, "steps": 1}


class ExtendSettings(StrictSettings):
    value: Literal["mix", "all", "new"] = "mix"
    max_loss: float = Field(default=2.0, ge=0, le=100)  # points of the old classes' accuracy


@dataclass(frozen=True)
class Extended:
    model: Model
    old_accuracy_before: float
    old_accuracy_after: float
    old_loss: float  # the difference, as a share
    new_recall: float
    new_recall_on: str  # which pictures that was measured on


class OldClasses:
    """What a model's filters and outputs do on its own data. It serves any number of new classes."""

    def __init__(self, model: Model, data: PathLike | None = None) -> None:
        self.model, self.filters, self.split = model, Filters(model), split_for(model, data)
        train, self.test = self.split.train, self.split.test
        if model.origin and self.split.data.digest() == model.origin.digest:
            # A network is surer of what it was trained on, so that would understate the loss.
            train, validation = hold_out_validation(train, model.settings)
        elif len(np.unique(train.y)) > 1 and self.split.data.test is not None:
            validation = train.sample(STATISTICS_SAMPLE, 1)
        else:
            validation, self.test = (
                self.test.split(0.5, 0)
                if len(self.test.y) > len(model.classes)
                else (self.test, self.test)
            )
            train = validation
        self.sample = train.sample(STATISTICS_SAMPLE)
        self.sample_activity = self.filters.activity(self.sample.x)
        self.activity = self.filters.activity(validation.x)
        scores = self.filters.outputs(self.activity)
        self.tops, self.right = scores.max(axis=1), scores.argmax(axis=1) == validation.y
        self.centre, spread = self.sample_activity.mean(axis=0), self.sample_activity.std(axis=0)
        self.spread = spread + 0.1 * spread.mean() + 1e-9
        standard = (self.sample_activity - self.centre) / self.spread
        self.variances, self.axes = np.linalg.eigh(standard.T @ standard / len(standard))

    def biases(self, responses: np.ndarray, max_loss: float) -> tuple[np.ndarray, np.ndarray]:
        """Rising biases for an output with these `responses` to the validation examples, and the
        accuracy that each loses. The last is two standard errors within `max_loss` points."""
        count = len(self.right)
        allowed = (math.sqrt(1 + max_loss / 100 * count) - 1) ** 2
        room = np.sort((self.tops - responses)[self.right]) if self.right.any() else np.zeros(1)
        lost = np.unique(np.linspace(0, min(allowed, len(room) - 1), BIASES).astype(int))
        return room[lost] - 1e-3, lost / count


class _NewClass(Domain):
    """A part's attributes are its weight on each filter, then its responses to the validation
    examples, and then to the new ones. Sums of parts keep all three true."""

    def __init__(self, old: OldClasses, x: np.ndarray, settings: ExtendSettings) -> None:
        self._old, self._settings, self._count = old, settings, len(x)
        self._activity = old.filters.activity(x)
        scores = old.filters.outputs(self._activity)
        self._tops, self._unit = scores.max(axis=1), float(old.filters.outputs(old.activity).std())
        rows = {
            name: self._part(row)
            for name, row in zip(old.model.classes, old.filters.rows.T, strict=True)
        }
        self.models = [Graph(rows), Graph(self._excited_filters())]
        shares = np.exp(old.model.scores(x)).mean(axis=0)
        terms = [
            (0, name, float(share))
            for name, share in zip(rows, shares, strict=True)
            if share >= shares.max() / 10
        ]
        self.start = Recipe("expansion", 0, 1, {"new": [*terms, (1, "middling", FIRST_WEIGHT)]})
        self._first = sum(
            weight * self.models[side].parts[name].attributes
            for side, name, weight in self.start.sums["new"]
        )

    def mapping(self, first: Graph, second: Graph) -> Pairs:
        return []  # any part may join any sum

    def value(self, model: Graph) -> float:
        total, old = self._total(model), self._split(self._first)[1]
        moved = np.std(self._split(total)[1] - old) / (np.std(old) or 1)
        return self.finish(model)[2] - CAUTION / self._count * moved

    def finish(self, model: Graph) -> tuple[np.ndarray, float, float, float]:
        """(the weights, the best bias, the value with it, the recall on the examples)"""
        weights, old, new = self._split(self._total(model))
        biases, losses = self._old.biases(old, self._settings.max_loss)
        leads = new - self._tops + biases[:, None]
        # A few examples are soon all recalled. Softened, recall still rewards a wider lead.
        recalls = (
            0.5 + 0.5 * np.tanh(leads / (2 * SOFTNESS * np.std(old - self._old.tops) + 1e-9))
        ).mean(axis=1)
        before, classes = self._old.right.mean(), len(self._old.model.classes)
        values = {
            "new": recalls,
            "all": ((before - losses) * classes + recalls) / (classes + 1),
            "mix": (1 - losses / (before or 1) + recalls) / 2,
        }[self._settings.value]
        best = values.argmax()
        return weights, float(biases[best]), float(values[best]), float(np.mean(leads[best] > 0))

    def _excited_filters(self) -> dict[str, Part]:
        """Mixes of all filters, each by how much more the examples excite it than old pictures do.
        The sharper a mix, the more it discounts what filters have in common. An example's response
        is to the mix of the other examples, or it would vouch for itself."""
        old, parts = self._old, {}
        excitement = (self._activity - old.centre) / old.spread
        mean = excitement.mean(axis=0)
        others = (
            (mean * self._count - excitement) / (self._count - 1) if self._count > 1 else excitement
        )
        for name, shrinkage in SHRINKAGES.items():
            discount = (old.axes / (old.variances + shrinkage)) @ old.axes.T / old.spread
            parts[name] = self._part(mean @ discount, others @ discount, standardise=True)
        for index in np.argsort(-mean)[:SINGLE_FILTERS]:
            parts[f"filter {index}"] = self._part(np.eye(1, len(mean), index)[0], standardise=True)
        return parts

    def _part(
        self, weights: np.ndarray, left_out: np.ndarray | None = None, standardise: bool = False
    ) -> Part:
        old = (self._old.activity - self._old.centre) @ weights
        new = (
            (self._activity - self._old.centre) * (weights if left_out is None else left_out)
        ).sum(axis=1)
        scale = self._unit / (old.std() or 1) if standardise else 1.0
        return Part("output", scale * np.concatenate([weights, old, new]))

    def _total(self, model: Graph) -> np.ndarray:
        return np.sum([part.attributes for part in model.parts.values()], axis=0)

    def _split(self, attributes: Any) -> list[np.ndarray]:
        return np.split(attributes, [len(self._old.centre), len(attributes) - self._count])


def add_class(
    old: OldClasses, name: str, x: np.ndarray, observers: Sequence[Observer] = (), **options: Any
) -> tuple[Model, float]:
    """The model with one more class, and its recall on the examples, each left out in turn.
    `options` are `value` and `max_loss`, and the search's `search`, `time` and `seed`."""
    chosen = {key: one for key, one in options.items() if one is not None}
    ours = {key: chosen.pop(key) for key in ExtendSettings.model_fields if key in chosen}
    domain = _NewClass(old, x, validate(ExtendSettings, ours))
    arguments: dict[str, Any] = SEARCH | {"operators": ["expansion"]} | chosen
    found = recombine(domain, domain.models, start=domain.start, observers=observers, **arguments)
    weights, bias, _, recall = domain.finish(found.model)
    return with_output(old, name, weights, bias - old.centre @ weights), recall


def with_output(old: OldClasses, name: str, weights: np.ndarray, bias: float) -> Model:
    model = old.model
    return replace(
        model,
        network=old.filters.with_output(weights, bias),
        classes=[*model.classes, name],
        offsets=np.append(model.offsets, np.float32(0)),
        training={},
    )


def extend(
    model: Model | PathLike,
    name: str,
    examples: PathLike,
    data: PathLike | None = None,
    *,
    test: PathLike | None = None,
    out: PathLike | None = None,
    observers: Sequence[Observer] = (),
    **options: Any,
) -> Extended:
    """`examples` and `test` are folders of pictures of the new class, and `data` has the old ones."""
    model, name = load(model), tidy(name)
    if not name or name in model.classes:
        raise InputError(f"The model cannot gain a class called '{name}'. Choose a new --name.")
    if out is not None:
        claim(Path(out))
    x, held_out = (None if one is None else _pictures(model, one) for one in (examples, test))
    assert x is not None
    old = OldClasses(model, data)
    extended, recall = add_class(old, name, x, observers, **options)
    source = (
        "the examples, each left out of the filter mixes in turn"
        if len(x) > 1
        else "the example itself"
    )
    if held_out is None and name in old.split.data.classes:
        unknown = old.split.unknown
        unknown = unknown.take(unknown.y == old.split.data.classes.index(name))
        held_out = unknown.x[~np.isin(unknown.checksums(), unknown._replace(x=x).checksums())]
    if held_out is not None and len(held_out):
        recall, source = (
            extended.predict(held_out).count(name) / len(held_out),
            f"{len(held_out):,} held-out pictures",
        )
    before, after = (score(one, old.test).accuracy for one in (model, extended))
    if out is not None:
        extended.save(out)
    return Extended(extended, before, after, before - after, recall, source)


def _pictures(model: Model, folder: PathLike) -> np.ndarray:
    files = find_pictures([folder])
    if len(files) > MAX_EXAMPLES:
        raise InputError(
            f"{folder} has {len(files):,} pictures, over the limit of {MAX_EXAMPLES:,}. Use `classify train`."
        )
    return read_pictures([Path(one) for one in files], model.intake)
