"""Tests how easily a model is misled. The searches see its outputs alone, never its weights."""

from collections.abc import Sequence
from typing import Any

from neuroevo.classify.fooling.changes import change_each
from neuroevo.classify.fooling.patch import evolve_patch
from neuroevo.classify.fooling.trial import Fooled, FoolSettings, Trial
from neuroevo.classify.model import Model, load
from neuroevo.classify.splits import split_for
from neuroevo.runs.archive import PathLike
from neuroevo.search.loop import Callback
from neuroevo.settings import given, validate
from neuroevo_envs.errors import InputError


def fool(
    model: Model | PathLike,
    data: PathLike | None = None,
    *,
    callbacks: Sequence[Callback] = (),
    **options: Any,
) -> Fooled:
    """On held-out pictures that the model gets right. `options` are any of `FoolSettings`."""
    settings = validate(FoolSettings, given(options))
    model = load(model)
    if not model.intake.is_image:
        raise InputError(
            "Only a model of pictures can be fooled, and this one reads a table. "
            "If its rows are pictures, train with --set image_shape=HEIGHT,WIDTH."
        )
    if settings.target is not None and settings.kind != "patch":
        raise InputError("--target is for --kind patch. The other kinds aim at any wrong class.")
    trial = Trial(model, settings, callbacks)
    split = split_for(model, data)
    return (
        evolve_patch(trial, split) if settings.kind == "patch" else change_each(trial, split.test)
    )
