"""A DataFrame as the user has it, brought into the form that a model was trained on."""

import numpy as np
import pandas as pd

from annealnet.data.series.lags import lag_name
from annealnet.data.series.timeline import Setup, Timeline, moments_of
from annealnet.options import FileOptions
from annealnet.tables.columns import ColumnReader, Reading
from annealnet.tables.formats.typed import is_unnamed, read_frame
from annealnet.tables.names import match_names
from annealnet.tables.recipe import Recipe
from annealnet.tables.series import in_time_order, timeline_of
from annealnet.tables.table import input_columns, read_like


def as_series(recipe: Recipe, frame: pd.DataFrame, setup: Setup) -> tuple[Timeline, np.ndarray] | None:
    """The series that a frame holds, and the step of each of its rows. None if it holds a model's inputs."""
    if is_unnamed(frame) or lag_name(recipe.targets[0].name, setup.lags[0]) in frame:
        return None
    table, moments = in_time_order(read_like(recipe, frame, series=True))
    if moments is None and len(table) == len(frame):
        moments = moments_of(None, frame)
    line = timeline_of(table, setup, moments)
    return line, line.at[table.rows.argsort()]


def as_inputs(recipe: Recipe, frame: pd.DataFrame) -> pd.DataFrame:
    """Read the columns that need it: dates, units, other spellings of a label. The rest stay as they are."""
    if is_unnamed(frame):  # it must be the model's inputs
        return frame
    given = {str(name): column for name, column in frame.items()}
    if len(given) < frame.shape[1]:
        return frame  # a name appears twice, which the schema will say if it matters
    if frame.index.name is not None:
        given = {str(frame.index.name): frame.index.to_series()} | given
    found = match_names([reading.name for reading in recipe.inputs], list(given))
    columns = {reading: given[found[reading.name]] for reading in recipe.inputs if reading.name in found}
    ready = {own.name: column.array for own, column in columns.items() if _is_ready(own, column, recipe)}
    read = {}
    if unread := {own: column.array for own, column in columns.items() if own.name not in ready}:
        cells = read_frame(pd.DataFrame({reading.name: values for reading, values in unread.items()}))
        reader = ColumnReader(cells, FileOptions(missing=recipe.missing))
        read = input_columns({reading: reader.read(reading)[1] for reading in unread})
    # A date's parts that are already there stand, so that each can be varied by itself.
    kept = {name: column.array for name, column in given.items() if name not in found.values()}
    return pd.DataFrame(read | kept | ready, copy=False)


def _is_ready(reading: Reading, column: pd.Series, recipe: Recipe) -> bool:
    if reading.kind == "category":
        return set(column.dropna().unique()) <= set(reading.labels)
    if reading.kind == "date":
        return False
    codes = pd.to_numeric(pd.Series(recipe.missing), errors="coerce").dropna() if recipe.missing else ()
    return column.dtype.kind in "fiu" and not (len(codes) and column.isin(codes).any())
