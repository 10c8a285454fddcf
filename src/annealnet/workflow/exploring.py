"""What a model says at one setting of its inputs, and around it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annealnet.models.encoding.columns import CategoryColumn, NumberColumn
from annealnet.models.model import Model, Regressor
from annealnet.studies.explaining.profiles import moved, predict_values, read_row, response_profiles

COVERAGE = 0.9


class Exploration(NamedTuple):
    outputs: dict[str, float]  # a regressor's targets, or the probabilities of a classifier's classes
    intervals: dict[str, tuple[float, float]]  # none for classes, or for an unfinished model
    decision: str | None  # the class that is predicted
    outside: list[str]  # the inputs that lie beyond the training range
    is_far: bool  # further from the training rows than nearly all of them are from each other
    profiles: dict[str, pd.DataFrame]  # as `response_profiles` gives them


def setting_of(model: Model, inputs: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A label or a number for each input, with dates in days. Inputs that are not given are typical."""
    return {
        column.name: column.categories[int(value)] if isinstance(column, CategoryColumn) else value
        for column, value in zip(model.columns_, read_row(model, inputs).tolist(), strict=True)
    }


def changed(model: Model, setting: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """The setting with one input changed. The other shares of a mixture make up for it, as on its curve."""
    if not isinstance(model.columns_[model.schema_.names.index(name)], NumberColumn):
        return {**setting, name: value}
    base = np.array([own if isinstance(own, (int, float)) else np.nan for own in setting.values()], float)
    row = moved(model, base, {name: np.array([value])})[0].tolist()
    return {
        own.name: number if isinstance(own, NumberColumn) else setting[own.name]
        for own, number in zip(model.columns_, row, strict=True)
    }


def explore(model: Model, setting: Mapping[str, Any], profiled: Sequence[str]) -> Exploration:
    """`setting` is as `setting_of` gives it, and `profiled` names the inputs whose curves are wanted."""
    row, names = pd.DataFrame([[setting[name] for name in model.schema_.names]]), model.output_names_
    values, intervals, decision = model.read(row), {}, None
    if isinstance(model, Regressor):
        with suppress(ValueError):  # it has no held-out errors
            lows, highs = np.reshape(model.predict_interval(row, COVERAGE), (2, -1)).tolist()
            intervals = dict(zip(names, zip(lows, highs, strict=True), strict=True))
    else:
        decision = str(model.predict(row)[0])
    footprint, marks = model.footprint_, model.outside_range(row).iloc[0]
    distance = footprint.distances(model.ensemble_.encoder, values)[0] if footprint else 0.0
    return Exploration(
        outputs=dict(zip(names, predict_values(model, values)[0].tolist(), strict=True)),
        intervals=intervals,
        decision=decision,
        outside=list(marks.index[marks]),
        is_far=bool(footprint and footprint.share_nearer(distance) > 0.95),
        profiles=response_profiles(model, row, inputs=profiled, points=31, coverage=COVERAGE),
    )
