"""A sheet of an experiment's runs: which columns are set and which measured, and how to write new rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from annealnet.files import StrPath
from annealnet.options import Choices, FileOptions, SuggestOptions
from annealnet.tables.cells import Cells
from annealnet.tables.columns import ColumnReader, Reading
from annealnet.tables.formats import Source, read_cells, sheet_names
from annealnet.tables.inputs import REMARKS_NAME
from annealnet.tables.names import prediction_names, suggestion_columns
from annealnet.tables.notation import time_text
from annealnet.tables.stops import OptionNeeded
from annealnet.tables.table import Table, read_dataset
from annealnet.translation import Message
from annealnet.wording import listed, listed_with_reasons

_RESULT_NAME = re.compile(
    r"(?i:\b(yield|purity|cost|strength|hardness|conversion|selectivity|recovery|efficiency|removal|roughness"
    r"|viscosity|response|result|score|[yr]\d)\b)|[得产產收]率|提取率|[纯純强強硬]度|成本|去除率|[转轉]化率|效率|[评評]分"
)


def read_runs(
    source: Source, cells: Cells, options: SuggestOptions, results: Sequence[str], keep: Collection[str]
) -> Table:
    """Every row of `cells`, finished or not, with the `results` as targets and only settings as inputs.

    With no results named, they are the last column and any that look measured.
    """
    own = _own_columns(cells)
    for name in results or [name for name in own if not REMARKS_NAME.fullmatch(name)][-1:]:
        if cells.columns[name].null_count == len(cells.rows):
            raise ValueError(
                Message("Too few runs: {name!r} is blank in every row. Fill in the first results.", name=name)
            )
    choices = Choices(results, "regression", options.drop, list(keep), options.categorical)
    table = read_dataset(source, choices, options, series=True)
    if dates := [reading.name for reading in table.recipe.inputs if reading.kind == "date"]:
        choices = replace(choices, drop=[*choices.drop, *dates])
        table = read_dataset(source, choices, options, series=True)
        table.left_out |= dict.fromkeys(dates, Message("a date"))
    measured = _measured(table, keep)
    if measured and not results:
        targets = sorted([*measured, *table.targets], key=cells.names.index)
        return read_dataset(source, replace(choices, targets=targets), options, series=True)
    for name in measured:
        table = table.without(name, Message("a result"))
    if table.X.empty:
        left_out = listed_with_reasons(table.left_out) or Message("nothing")
        raise ValueError(
            Message(
                "{source} has no input to set. Left out: {columns}. See --keep.",
                source=cells.source,
                columns=left_out,
            )
        )
    return table


def _own_columns(cells: Cells) -> list[str]:
    """Without the predictions that came with suggested runs."""
    added = set(suggestion_columns(cells.names))
    return [name for name in cells.names if name not in added]


def _measured(table: Table, keep: Collection[str]) -> list[str]:
    """Inputs that are results too. Taken for settings, they would explain the true ones away."""
    X, order = table.X, table.recipe.names.index
    first, is_under_way = min(map(order, table.targets)), pd.DataFrame(table.y).isna().all(axis=1)

    def looks_measured(name: str, settings: list[str]) -> bool:
        if name in keep or X[name].dtype.kind != "f":
            return False
        is_awaited = is_under_way.any() and X[name][is_under_way].isna().all()
        is_named = _RESULT_NAME.search(name.replace("_", " ")) or prediction_names(name)[0] in table.left_out
        return bool(is_awaited or is_named or (settings and _scatters(X[name], X[settings])))

    before, after = [name for name in X if order(name) < first], [name for name in X if order(name) > first]
    found = []
    while before and looks_measured(before[-1], before[:-1]):
        found.append(before.pop())
    if not before:  # the results come first
        while after and looks_measured(after[0], after[1:]):
            found.append(after.pop(0))
        return found
    after = [name for name in after if name not in keep]
    if len(unclear := [name for name in after if not looks_measured(name, before)]) > len(before):
        raise OptionNeeded(
            Message(
                "{source}: {names} come after the result {result}. "
                "Name those that you set with --keep, and those that you measure with --target.",
                source=table.source,
                names=listed(unclear),
                result=table.recipe.names[first],
            ),
            "keep",
            unclear,
        )
    return found + after


def _scatters(values: pd.Series, settings: pd.DataFrame) -> bool:
    """Whether it differs slightly, as a measurement does, between planned repeats of the settings.

    Suggested runs often share a limit, so only centre runs count, or the repeats of a whole design.
    """
    keys = [own for _, own in settings.items()]
    sizes, numbers = values.groupby(keys, observed=True).transform("size"), settings.select_dtypes("number")
    is_central = (sizes >= 3) & ((numbers > numbers.min()) & (numbers < numbers.max())).all(axis=1)
    is_repeat = sizes > 1 if (sizes > 1).mean() > 0.9 else is_central
    scatter = (values - values.groupby(keys, observed=True).transform("mean"))[is_repeat].std()
    is_varied = values.nunique() > 0.5 * len(values)
    return bool(numbers.shape[1] > 1 and is_varied and 0 < scatter < 0.3 * values.std())


def describe_runs(table: Table) -> str:
    """A few lines that let a user check which columns were taken for what."""
    under_way = int(pd.DataFrame(table.y).isna().any(axis=1).sum())
    lines = [
        Message("Inputs      {names}", names=listed(list(table.X), 30)),
        Message("Results     {names}", names=listed(table.targets)),
    ]
    if left_out := {name: why for name, why in table.left_out.items() if why != "from suggest"}:
        names = listed_with_reasons(left_out, 30)
        lines.append(Message("Left out    {names}. Pass --keep to set one.", names=names))
    title = Message(
        "{source}: {count:,} run made, {under_way:,} under way",
        "{source}: {count:,} runs made, {under_way:,} under way",
        source=table.source,
        count=len(table) - under_way,
        under_way=under_way,
    )
    return Message.composed(_under_title, title, *lines, *table.notes)


def _under_title(*lines: str) -> str:
    return "\n  ".join(lines)


def as_sheet(runs: pd.DataFrame, table: Table, cells: Cells, options: SuggestOptions) -> pd.DataFrame:
    """New runs under the table's own columns and in their notation, followed by the predictions."""
    own = _own_columns(cells)
    added = [column for name in table.targets for column in prediction_names(name)]
    sheet, reader = runs.reindex(columns=own + added), ColumnReader(replace(cells, notes=[]), options)
    for reading in table.recipe.inputs:
        if reading.kind == "time" or reading.unit:
            sheet[reading.name] = [_written(value, reading) for value in sheet[reading.name]]
    for name in (name for name, why in table.left_out.items() if why == "constant"):
        sheet[name] = reader.as_written(name)[0]
    if not options.all_runs:
        return sheet
    old = pd.DataFrame({name: reader.as_written(name) for name in own})
    return pd.concat([old, sheet.dropna(axis=1, how="all")], ignore_index=True).reindex(columns=own + added)


def holds_results(path: StrPath, sheet: pd.DataFrame) -> bool:
    """Whether a file may have more than an unfilled sheet like this one has: other columns, or a result."""
    try:
        cells = read_cells(path, FileOptions())
    except ValueError:
        return Path(path).stat().st_size > 0
    filled = {name for name, column in cells.columns.items() if column.null_count < len(column)}
    has_gaps = sheet.isna().any()
    return len(sheet_names(path)) > 1 or not filled <= set(has_gaps.index[~has_gaps])


def _written(value: float, reading: Reading) -> str:
    if reading.kind == "time":
        return time_text(3600 * value).removesuffix(":00")
    number, unit = f"{100 * value if reading.unit == '%' else value:.10g}", reading.unit or ""
    number = number.replace(".", reading.decimal or ".")
    return unit[0] + number + unit[1:] if unit[0] in "$€£¥￥" else number + unit
