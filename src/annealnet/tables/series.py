"""A table as a time series: its rows in time order and on their calendar, and the inputs of steps ahead."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from annealnet.data.series.future import carried_on
from annealnet.data.series.timeline import Setup, Timeline, moments_of_steps
from annealnet.tables.recipe import Recipe
from annealnet.tables.table import Table, input_columns
from annealnet.translation import Message
from annealnet.wording import listed


def in_time_order(table: Table) -> tuple[Table, pd.Series | None]:
    """Sort by the recipe's time column. Without one, dates may show that the file runs backwards or is mixed.

    Also returns each row's moment, if a column tells it.
    """
    name, order = (
        (table.recipe.time, _order_by_column(table)) if table.recipe.time else _order_by_dates(table)
    )
    table = table.take(order).renumbered()
    return table, None if name is None else table.others[name]


def timeline_of(table: Table, setup: Setup, moments: pd.Series | None, ahead: int = 0) -> Timeline:
    """The series of a table that is in time order, and `ahead` steps after it."""
    line = Timeline.of(setup, table.X, pd.DataFrame(table.y), moments, ahead)
    further = [
        moments_of_steps(dates, None, line.at, len(line.y))
        for own in table.recipe.dates
        if ahead and (dates := table.others.get(own.name)) is not None and dates.is_monotonic_increasing
    ]
    line, carried = with_known_inputs(line, table.recipe, ahead, further)
    if carried:
        table.notes.append(
            Message("In the rows ahead, {names} went on as in the rows before.", names=listed(carried))
        )
    return line


def with_known_inputs(
    line: Timeline, recipe: Recipe, ahead: int, further: Sequence[pd.Series] = ()
) -> tuple[Timeline, list[str]]:
    """Fill in the inputs that follow from dates, and in the steps ahead those that follow from their past.

    Also returns the names of the latter. `further` has other dates at every step, besides the series' own.
    """
    X, dates = line.X.copy(), {own.name: own for own in (*further, line.moments) if own is not None}
    for reading in recipe.inputs:
        if reading.kind == "date" and reading.name in dates:
            parts = input_columns({reading: dates[reading.name].to_numpy()})
            X = X.assign(**{name: X[name].where(X[name].notna(), own) for name, own in parts.items()})
    if recipe.time in dates and recipe.time in X:
        X[recipe.time] = dates[recipe.time]
    first = len(X) - ahead
    blank = [name for name in X if X[name].iloc[first:].hasnans]
    future = {name: carried_on(X[name].iloc[:first], ahead, line.setup.seasons) for name in blank}
    if unknown := [name for name, values in future.items() if values is None]:
        raise ValueError(
            Message(
                "Looking ahead needs the future values of {names}. "
                "Add rows that hold them, and leave the target blank there.",
                names=listed(unknown, 30),
            )
        )
    for name, values in future.items():
        X.loc[first:, name] = values
    return replace(line, X=X), blank


def _order_by_column(table: Table) -> np.ndarray:
    times = table.others[table.recipe.time]
    if times.dtype == "category":
        raise ValueError(Message("--time needs numbers or dates, and {name!r} holds text.", name=times.name))
    if times.isna().any():
        row = table.rows[times.isna().argmax()]
        raise ValueError(
            Message(
                "Row {row} of {source} has no {name}, so its place in time is unknown.",
                row=row,
                source=table.source,
                name=times.name,
            )
        )
    return np.argsort(times.to_numpy(), kind="stable")


def _order_by_dates(table: Table) -> tuple[str | None, np.ndarray]:
    names = [own.name for own in table.recipe.dates if own.name in table.others]
    dates = {name: table.others[name].dropna() for name in names if table.others[name].nunique() > 1}
    order = np.arange(len(table))
    if not dates:
        return None, order
    for name, values in dates.items():
        if values.is_monotonic_increasing:
            return name, order
    for name, values in dates.items():
        if values.is_monotonic_decreasing:
            table.notes.append(
                Message(
                    "{name} runs from newest to oldest, so the rows are taken from the bottom up.", name=name
                )
            )
            return name, order[::-1]
    raise ValueError(
        Message(
            "The rows of {source} are not in order of {name!r}. Sort them, or train with "
            "--time to sort by that column; if it is not the time of the row, --drop it.",
            source=table.source,
            name=next(iter(dates)),
        )
    )
