"""`predict`: a model and a table in; a row of predictions out for each row."""

import threading
from typing import Any

import pandas as pd

from annealnet.control import Progress, StopSignal
from annealnet.data.series.timeline import Setup, moments_of
from annealnet.files import StrPath, check_outputs, paths_among
from annealnet.models.forecasting.forecasts import forecast_table
from annealnet.models.model import Model
from annealnet.models.model_file import open_model
from annealnet.models.predictions import OUTSIDE, prediction_table
from annealnet.models.series.recursion import steps_ahead
from annealnet.options import PredictOptions
from annealnet.spreadsheets import check_table_name, write_table
from annealnet.tables import Table, read_like
from annealnet.tables.formats import Source
from annealnet.tables.series import in_time_order, timeline_of
from annealnet.tables.table import read_as_written
from annealnet.translation import Message
from annealnet.workflow.notes import Notes, OnNote

_DEFAULTS = PredictOptions()


def predict_table(
    model: Model | StrPath,
    table: Source,
    *,
    options: PredictOptions = _DEFAULTS,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    on_note: OnNote | None = None,
    **changes: Any,
) -> pd.DataFrame:
    """Do what `annealnet predict` does. The prediction is the first column, unless `with_table` is set.

    `model` is a trained model or the path of one. The other arguments work as in `fit_table`. The notes are
    in `attrs`.
    """
    options, notes, signal = options.updated(changes), Notes(on_note), StopSignal(stop)
    if options.interval is not None and not 0 < options.interval < 1:
        raise ValueError(
            f"--interval takes a share between 0 and 1, such as 0.9 for 90%; got {options.interval:g}."
        )
    check_table_name(options.out)
    check_outputs([options.out], paths_among([model, table]))
    model = usable_model(model, notes)
    if options.ahead and not model.lags_:
        raise ValueError(Message("--ahead needs a time-series model. Train one with --horizon or --lags."))
    data = read_like(model.table_recipe(), table, options, series=bool(model.lags_))

    def report(share: float) -> None:
        signal.check()
        if progress:
            progress(share)

    report(0.0)
    if model.series_:
        predictions = _forecast(model, model.series_.setup, data, table, options, report)
    else:
        predictions = prediction_table(model, data.X, options.interval, report)
    notes.add(*(Message("{table}: {note}", table=data.source, note=note) for note in data.notes))
    if count := predictions[OUTSIDE].notna().sum():
        notes.add(
            Message(
                "{count:,} of {total:,} rows lie outside the training range, or are blank where "
                "training had no gaps, so their predictions are less reliable. "
                "The last column names the inputs.",
                count=count,
                total=len(predictions),
            )
        )
    if options.with_table:
        own = read_as_written(model.table_recipe(), table, options)
        own.columns = [f"{name} (given)" if name in predictions else name for name in own]
        predictions = pd.concat([own, predictions.reset_index(drop=True)], axis=1)
    if options.out:
        write_table(predictions, options.out)
        notes.add(f"Wrote {len(predictions):,} predictions to {options.out}")
    if isinstance(table, pd.DataFrame) and len(table) == len(predictions):
        predictions.index = table.index
    predictions.attrs["notes"] = list(notes)
    return predictions


def usable_model(given: Model | StrPath, notes: Notes) -> Model:
    """The model, opened if it is a path, with a warning if it is unfinished."""
    model = given if isinstance(given, Model) else open_model(given)
    model.check_fitted()
    if model.interrupted_:
        name = Message("the model") if model is given else str(given)
        notes.add(Message("Warning: {name} is unfinished, because its training was interrupted.", name=name))
    return model


def _forecast(
    model: Model, setup: Setup, data: Table, source: Source, options: PredictOptions, progress: Progress
) -> pd.DataFrame:
    """In the order of the file, with the rows ahead last."""
    series, moments = in_time_order(data)
    if moments is None and isinstance(source, pd.DataFrame) and len(source) == len(series):
        moments = moments_of(None, source)
    line = timeline_of(series, setup, moments, options.ahead)
    predictions = forecast_table(model, line, options.interval, progress)
    if blank := int(predictions.iloc[:, 0].isna().sum()):
        data.notes.append(
            Message(
                "The history is too short to predict {count:,} row, left blank.",
                "The history is too short to predict {count:,} rows, left blank.",
                count=blank,
            )
        )
    furthest = int(steps_ahead(line.known)[-1])
    if options.ahead and furthest > setup.steps_ahead and model.adjustments_:
        data.notes.append(
            Message(
                "The model was scored {count:,} step ahead. Train it with --horizon {furthest} "
                "to see its error this far ahead, and for the most accurate forecasts.",
                "The model was scored {count:,} steps ahead. Train it with --horizon {furthest} "
                "to see its error this far ahead, and for the most accurate forecasts.",
                count=setup.steps_ahead,
                furthest=furthest,
            )
        )
    order = [*series.rows.argsort(), *range(len(series), len(predictions))]
    return predictions.iloc[order].reset_index(drop=True)
