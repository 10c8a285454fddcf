"""A series model's answers as a table, with a row for each row of the series and for each step ahead."""

from typing import Any

import numpy as np
import pandas as pd

from annealnet.control import Progress
from annealnet.data.schema import Schema
from annealnet.data.series.lags import has_history, lags_in_brief
from annealnet.data.series.timeline import Timeline, moments_of
from annealnet.models.forecasting.predictors import Past
from annealnet.models.model import Classifier, Model, Regressor
from annealnet.models.predictions import number_table, prediction_table
from annealnet.models.series.recursion import fill_in, lagged_values, steps_ahead
from annealnet.options import MOST_STEPS
from annealnet.tables.frames import as_inputs
from annealnet.tables.series import with_known_inputs
from annealnet.translation import Message


def forecast(
    model: Model,
    X: Any,
    y: Any,
    *,
    ahead: int = 0,
    future: Any = None,
    coverage: float | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Predict each row of a time series from the rows before it, with a model of that series.

    Where y is blank, and in the rows ahead, later rows build on the predictions. The first rows, which have
    no history, are blank. The columns are the prediction, any bounds, any date, and the warnings.

    Args:
        model: Trained with `lags` or `horizon`.
        X: The other inputs, or None if the model has none.
        y: The targets in time order. Dates may be its index, or a column of X.
        ahead: How many steps to add at the end.
        future: The other inputs in the rows ahead, if they do not follow from the dates or their own past.
        coverage: Add bounds that hold this share of the true values, at every step.
        progress: Called with the share that is done.
    """
    if not (series := model.series_):
        raise ValueError("This model was not trained with lags, so it cannot forecast a series.")
    if not 0 <= ahead <= MOST_STEPS * 100:
        raise ValueError(
            Message(
                "ahead must be a number of steps from 0 to {limit:,}; got {ahead}.",
                limit=MOST_STEPS * 100,
                ahead=ahead,
            )
        )
    moments, recipe = moments_of(X, y), model.table_recipe()
    y = pd.DataFrame(y).infer_objects().set_axis(model.target_names_, axis=1).reset_index(drop=True)
    names = model.schema_.names[: -len(model.lags_) * y.shape[1]]
    schema = Schema(names, model.schema_.kinds[: len(names)], by_name=True)

    def inputs(given: Any, count: int) -> pd.DataFrame:
        if not names:
            return pd.DataFrame(index=range(count))
        if given is None:  # they may all come from the dates
            given = None if moments is None else moments.to_frame()
        is_users_own = model.recipe_ and isinstance(given, pd.DataFrame)
        return schema.frame(as_inputs(recipe, given) if is_users_own else given).set_axis(range(count))

    X = inputs(X, len(y))
    if future is not None:
        X, ahead = pd.concat([X, inputs(future, len(future))], ignore_index=True), 0
        y = y.astype(object if isinstance(model, Classifier) else float).reindex(X.index)
        moments = None if moments is None else moments.reindex(X.index)
    line = with_known_inputs(Timeline.of(series.setup, X, y, moments, ahead), recipe, ahead)[0]
    return forecast_table(model, line, coverage, progress)


def forecast_table(
    model: Model, line: Timeline, coverage: float | None = None, progress: Progress | None = None
) -> pd.DataFrame:
    """A row for each of the timeline's own rows, and then for each step after them."""
    past, lags = Past(line, model.classes_ if isinstance(model, Classifier) else None), line.setup.lags
    filled = fill_in(past.through_networks(model), past.y, lags, progress)
    if not len(steps := np.flatnonzero(has_history(~np.isnan(filled).any(axis=1), lags))):
        raise ValueError(
            Message(
                "This model needs {count} known values of the target "
                "before a row that it predicts (its lags are {lags}).",
                count=lags[-1],
                lags=lags_in_brief(lags),
            )
        )
    inputs = past.inputs(steps, lagged_values(filled, steps, np.array(lags)))
    if isinstance(model, Regressor) and model.adjustments_:
        networks = np.reshape(model.predict(inputs), (len(steps), -1))
        networks = np.where(np.isnan(past.y[steps]), filled[steps], networks)
        forecasts = model.with_smoothers(networks, line, steps)
        bounds = None
        if coverage is not None:
            bounds = model.forecast_bounds(forecasts, coverage, steps_ahead(line.known)[steps])
        table = number_table(model, inputs, forecasts, bounds)
    else:
        table = prediction_table(model, inputs, coverage)
        if coverage is not None:  # format 1 has the errors of one step only
            table.iloc[~has_history(line.known, lags)[steps], line.y.shape[1] : -1] = np.nan
    if isinstance(model, Classifier):
        table.isetitem(0, table.iloc[:, 0].astype(object))  # or blank rows would turn the class 1 into 1.0
    table = table.reindex(line.y.index)
    if line.moments is not None and line.moments.name not in table:
        table.insert(table.shape[1] - 1, str(line.moments.name), line.moments)
    return table.iloc[np.append(line.at, np.arange(line.at[-1] + 1, len(table)))].reset_index(drop=True)
