"""A time series with its forecast, and how the error grows with each step ahead."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from annealnet.data.series.timeline import Timeline
from annealnet.models.forecasting.forecasts import forecast_table
from annealnet.models.model import Regressor
from annealnet.studies.reports.charts.chart import COLOURS, GREY, WIDE, Chart, legend, line_style, shorten
from annealnet.studies.reports.charts.predictions import target_suffix
from annealnet.studies.reports.names import label
from annealnet.studies.scoring.results import ScoredModel
from annealnet.studies.scoring.steps import Result, has_steps, step_scores
from annealnet.tables import Table
from annealnet.tables.series import with_known_inputs
from annealnet.translation import Message, tr

COVERAGE = 0.9
FEWEST_SHOWN, USUAL_AHEAD = 60, 12


def step_charts(result: Result) -> dict[str, Chart]:
    if not has_steps(result):
        return {}
    metric, scores = step_scores(result)
    return {
        f"steps{target_suffix(result.data, column)}": Chart(
            Message("{metric} of {target} by steps ahead", metric=metric.label, target=target),
            Message("Each step is forecast from the same held-out origins."),
            scores.loc[target],
            partial(_draw_steps, metric=metric.label),
            target=target,
        )
        for column, target in enumerate(result.data.targets)
    }


def forecast_charts(evaluation: ScoredModel) -> dict[str, Chart]:
    data, (rows, answers) = evaluation.data, evaluation.trial.held_out
    if not data.timeline or data.classifies:
        return {}
    line, horizon = data.timeline.around(rows), data.timeline.setup.steps_ahead
    future = _future(evaluation, line, line.setup.horizon or USUAL_AHEAD)
    caption = Message("Held-out forecasts never saw the values after their origins.")
    if len(future):
        caption = Message(
            "Held-out forecasts never saw the values after their origins. Beyond the last row is the final "
            "model's forecast, with its 90% interval."
        )
    season = min(line.setup.seasons, default=0)
    steps = pd.RangeIndex(max(0, len(line.y) - int(max(FEWEST_SHOWN, 4 * horizon, 4 * season))), len(line.y))
    times = pd.Series(np.arange(len(line.y) + len(future)) + 1, name="step")
    if line.moments is not None:
        moments = pd.concat([line.moments, future.get(str(line.moments.name))])
        times = times if moments.hasnans else moments
    charts = {}
    for column, target in enumerate(data.targets):
        held_out = pd.Series(answers.predictions[:, column], line.at)
        numbers = pd.DataFrame({"measured": line.y[target], "held-out": held_out}, steps)
        if len(future):
            ahead = future[[target, f"{target} low", f"{target} high"]]
            numbers = pd.concat([numbers, ahead.set_axis(["forecast", "low", "high"], axis=1)])
        charts[f"forecast{target_suffix(data, column)}"] = Chart(
            Message("Forecast of {target}", target=target),
            caption,
            numbers.set_axis(pd.Index(times[numbers.index])),
            partial(_draw_forecast, target=shorten(target), horizon=horizon, is_dated=times.name != "step"),
            WIDE,
            target,
        )
    return charts


def _future(evaluation: ScoredModel, line: Timeline, ahead: int) -> pd.DataFrame:
    """The steps after the last row; none if their inputs are unknown, or the model has no intervals."""
    if isinstance(model := evaluation.model, Regressor):
        recipe = evaluation.data.recipe if isinstance(evaluation.data, Table) else model.table_recipe()
        with suppress(ValueError):
            longer = Timeline.of(line.setup, line.X, line.y, line.moments, ahead)
            return forecast_table(model, with_known_inputs(longer, recipe, ahead)[0], COVERAGE).tail(ahead)
    return pd.DataFrame()


def _draw_steps(ax: Axes, numbers: pd.DataFrame, metric: str) -> None:
    lines = [ax.plot(own, **line_style(number))[0] for number, (_, own) in enumerate(numbers.items())]
    ax.set(xlabel=tr("Steps ahead"), ylabel=shorten(metric), ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax, lines, [shorten(label(str(name))) for name in numbers])


def _draw_forecast(ax: Axes, numbers: pd.DataFrame, target: str, horizon: int, is_dated: bool) -> None:
    times = numbers.index.to_numpy()
    held_out = tr("Held-out, {count:,} step ahead", "Held-out, {count:,} steps ahead", count=horizon)
    drawn: dict[str, Artist] = {
        tr("Measured"): ax.plot(times, numbers["measured"], ".-", color=GREY, markersize=3, linewidth=1)[0],
        held_out: ax.plot(times, numbers["held-out"], "--", color=COLOURS[0])[0],
    }
    if "forecast" in numbers:
        line = ax.plot(times, numbers["forecast"], ".-", color=COLOURS[1], markersize=3)[0]
        band = ax.fill_between(
            times, numbers["low"], numbers["high"], color=COLOURS[1], alpha=0.2, linewidth=0
        )
        drawn |= {tr("Forecast ahead"): line, tr("90% interval"): band}
    legend(ax, list(drawn.values()), list(drawn))
    ax.set(xlabel=shorten(numbers.index.name) if is_dated else tr("Time step"), ylabel=target)
    if times.dtype.kind == "M":  # numbers read the same in every language
        ax.xaxis.set_major_locator(dates.AutoDateLocator(maxticks=9))
