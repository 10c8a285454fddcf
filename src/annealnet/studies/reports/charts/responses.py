"""How the prediction moves with one input."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from annealnet.models.model import Regressor
from annealnet.studies.explaining.effects import banded, response_curve
from annealnet.studies.reports.charts.chart import (
    COLOURS,
    PANEL,
    Chart,
    legend,
    line_style,
    numbered,
    shorten,
)
from annealnet.studies.reports.charts.inputs import input_axis, is_amount, probability_label, under_names
from annealnet.studies.scoring.results import ScoredModel
from annealnet.translation import Message, translated

MOST_CURVES = 60
MOST_CLASSES = 6  # those whose probability moves most are drawn


def response_charts(evaluation: ScoredModel, with_bands: bool) -> dict[str, Chart]:
    """A chart for each input and target, the most important input first."""
    data, model = evaluation.data, evaluation.model
    names = [name for name in evaluation.importance.index[:MOST_CURVES] if data.X[name].notna().any()]
    caption = Message(
        "The mean prediction when this input is set to each value and the others stay as they are."
    )
    if with_bands and isinstance(model, Regressor) and len(model.predict_samples(data.X[:1])) > 1:
        curves = {name: response_curve(model, data.X, name, coverage=0.9) for name in names}
        caption = Message(
            "The mean prediction when this input is set to each value and the others stay as they are. "
            "The band holds 90% of the model's plausible curves."
        )
    else:
        curves = {name: under_names(response_curve(model, data.X, name), data) for name in names}
    together = pd.concat(curves.values(), ignore_index=True)
    if data.classifies:
        columns = together.columns[1:] if together.shape[1] == 2 else together.columns
        outputs = [(list(columns), probability_label(together))]
    else:
        outputs = [
            (list(together.filter(items=banded(target))), shorten(target, 24)) for target in data.targets
        ]
    drawn = [_liveliest(together.reindex(columns=columns)) for columns, _ in outputs]

    charts = {}
    for name, curve in curves.items():
        for number, (columns, axis) in enumerate(outputs):
            key = f"response-{numbered(data.X.columns.get_loc(name), name)}"
            charts[key + (f"-{numbered(number, axis)}" if len(outputs) > 1 else "")] = Chart(
                Message("Response to {name}", name=name),
                caption,
                curve.reindex(columns=columns),
                partial(draw_response, output=axis, every=drawn[number]),
                PANEL,
            )
    return charts


def draw_response(ax: Axes, curve: pd.DataFrame, output: str, every: pd.DataFrame) -> None:
    """`every` holds all inputs' curves. They share its outputs and its scale, so a weak input looks flat."""
    x, numeric = input_axis(ax, curve.index), is_amount(curve.index)
    marks: dict[str, Any] = {"marker": "o", "markersize": 4} if len(curve) <= 10 or not numeric else {}
    if not numeric:
        marks["linestyle"] = "none"
    names = list(every)
    if names == banded(names[0]):
        low, high = curve[names.pop(1)], curve[names.pop()]
        shade = ax.fill_between if numeric else ax.vlines
        shade(x, low, high, color=COLOURS[0], alpha=0.2, linewidth=0 if numeric else 6)
    lines = [ax.plot(x, curve[column], **line_style(n) | marks)[0] for n, column in enumerate(names)]
    ax.update_datalim([(0, every.min(axis=None)), (0, every.max(axis=None))], updatex=False)
    ax.locator_params(axis="y", nbins=5)
    ax.set_ylabel(translated(output))
    if len(lines) > 1:
        legend(ax, lines, [shorten(name, 14) for name in names])


def _liveliest(outputs: pd.DataFrame) -> pd.DataFrame:
    return outputs.iloc[:, np.sort(np.argsort(-np.ptp(outputs.to_numpy(), axis=0))[:MOST_CLASSES])]
