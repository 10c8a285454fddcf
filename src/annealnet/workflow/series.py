"""A table that is in time order becomes a series, with notes on how it was taken."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annealnet.data.series.calendar import find_step
from annealnet.data.series.future import outside_causes
from annealnet.data.series.lags import lags_in_brief
from annealnet.data.series.timeline import Timeline, choose_setup
from annealnet.options import SeriesOptions
from annealnet.studies.scoring.results import ScoredMethods, ScoredModel
from annealnet.tables import Table
from annealnet.tables.series import in_time_order, timeline_of
from annealnet.translation import Message, message_of
from annealnet.wording import listed

_YEAR = re.compile("years?|yr|年份?|年度", re.IGNORECASE)
_TIME = re.compile("time|period|时间|時間", re.IGNORECASE)


def with_time_column(table: Table, options: SeriesOptions) -> Table:
    """Without dates, a column of years or the like gives the steps. For a horizon it is then no input."""
    if table.recipe.time or table.recipe.dates:
        return table
    for name, values in table.X.select_dtypes("number").items():
        is_year, is_time = _YEAR.fullmatch(name), _TIME.fullmatch(name)
        is_sorted = values.is_monotonic_increasing or (is_year and values.is_monotonic_decreasing)
        if (is_year or is_time) and is_sorted and values.is_unique and find_step(np.sort(values)):
            table = replace(
                table, recipe=replace(table.recipe, time=name), others=table.others.assign(**{name: values})
            )
            return table if options.horizon is None else table.without(name, Message("set aside"))
    return table


def as_series(table: Table, moments: pd.Series | None, options: SeriesOptions) -> Table:
    setup = choose_setup(options, pd.DataFrame(table.y), moments, numeric=not table.classifies)
    line = timeline_of(table, setup, moments)
    table.notes.extend(_notes(line, table.rows))
    return table.lagged(line)


def as_test_series(test: Table, training: Timeline) -> Table:
    test, moments = in_time_order(test)
    try:
        return test.lagged(training.as_history_of(timeline_of(test, training.setup, moments)))
    except ValueError as error:
        raise ValueError(
            Message(
                "{source}: {problem} Test rows need their own history, unless "
                "their dates carry straight on from the training rows.",
                source=test.source,
                problem=message_of(error),
            )
        ) from None


def series_facts(result: ScoredModel | ScoredMethods) -> dict[str, Any]:
    """For `--json`."""
    if not (line := result.data.timeline):
        return {}
    facts = {
        "horizon": line.setup.steps_ahead,
        "lags": list(line.setup.lags),
        "seasons": list(line.setup.seasons),
    }
    return facts | {"scores_by_step": result.by_step.reset_index().to_dict("records")}


def _notes(line: Timeline, rows: np.ndarray) -> list[str]:
    setup, jumps = line.setup, np.diff(line.at)
    lags = lags_in_brief(setup.lags)
    notes = [
        Message("Lags {lags} of the target are inputs too. Rows with less history are left out.", lags=lags)
    ]
    if seasons := [f"{own:.0f}" for own in setup.seasons if 2 * own <= len(line.y)]:
        notes.append(Message("Rows in a season: {lengths}.", lengths=listed(seasons)))
    if setup.steps_ahead > 1 and (causes := outside_causes(line)):
        notes.append(
            Message(
                "The scores take {names} as known in advance. Leave out with --drop what will not be.",
                names=listed(line.X.columns[causes].tolist()),
            )
        )
    if line.moments is None:
        return list(notes)
    name = line.moments.name
    if line.moments.dropna().duplicated().any():
        notes.append(
            Message("{name} repeats, so lags count rows. Give each series a table of its own.", name=name)
        )
    elif setup.step is None:
        notes.append(Message("{name} does not move in even steps, so lags count rows.", name=name))
    if count := int((jumps[jumps > 1] - 1).sum()):
        notes.append(
            Message(
                "{name} skips {count:,} step, after row {rows}. Lags go by the calendar.",
                "{name} skips {count:,} steps, after row {rows}. Lags go by the calendar.",
                name=name,
                count=count,
                rows=listed(rows[:-1][jumps > 1].tolist(), 5),
            )
        )
    if repeats := rows[1:][jumps == 0].tolist():
        notes.append(
            Message(
                "Left out for repeating the {name} before it: row {rows}.", name=name, rows=listed(repeats, 5)
            )
        )
    return list(notes)
