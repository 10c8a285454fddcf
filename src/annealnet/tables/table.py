"""From a user's file to the inputs and targets of a model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from annealnet.data.dataset import Dataset
from annealnet.data.schema import Schema
from annealnet.data.task import is_whole
from annealnet.options import Choices, FileOptions, Task
from annealnet.tables.cells import Cells
from annealnet.tables.columns import ColumnReader, Reading, Values
from annealnet.tables.dates import date_inputs
from annealnet.tables.formats import Source, read_cells
from annealnet.tables.inputs import check_gap_codes, choose_inputs, is_long_list_of_names
from annealnet.tables.leaks import drop_copies
from annealnet.tables.names import find_column, find_columns, suggestion_columns
from annealnet.tables.one_hot import add_classes
from annealnet.tables.recipe import Recipe, spans_of
from annealnet.tables.stops import OptionNeeded, offering_sheets
from annealnet.tables.target_files import check_targets_are_here, with_targets
from annealnet.tables.targets import choose_targets
from annealnet.translation import Message
from annealnet.wording import listed, listed_with_reasons

_NO_CHOICES, _NO_OPTIONS = Choices(), FileOptions()


@dataclass(eq=False, kw_only=True)
class Table(Dataset):
    """A dataset, and how it was read. Rows that are only to be predicted have a `y` without columns.

    Attributes:
        others: Columns that are not inputs as they stand, but may tell how the rows relate.
        left_out: The reason for each column that is no input.
    """

    source: str
    recipe: Recipe
    others: pd.DataFrame
    notes: list[str]
    left_out: dict[str, str] = field(default_factory=dict)

    def take(self, positions: np.ndarray) -> Self:
        return replace(super().take(positions), others=self.others.iloc[positions])

    def column(self, name: str) -> pd.Series | None:
        return self.X.get(name, self.others.get(name))

    def renumbered(self) -> Self:
        index = pd.RangeIndex(len(self))
        return replace(
            self, X=self.X.set_axis(index), y=self.y.set_axis(index), others=self.others.set_axis(index)
        )

    def without(self, name: str, reason: str) -> Self:
        """With one input set aside."""
        X, inputs = self.X.drop(columns=name), tuple(own for own in self.recipe.inputs if own.name != name)
        return replace(
            self,
            X=X,
            schema=Schema.infer(X),
            recipe=replace(self.recipe, inputs=inputs),
            others=self.others.assign(**{name: self.X[name]}),
            left_out=self.left_out | {name: reason},
        )


def read_table(source: Source, options: FileOptions = _NO_OPTIONS) -> pd.DataFrame:
    """Every column of a file as numbers, categories or dates. `attrs` holds `has_header` and `notes`."""
    cells = read_cells(source, options)
    reader = ColumnReader(cells, options)
    frame = pd.DataFrame({name: reader.infer(name)[1] for name in cells.names}, copy=False)
    frame.attrs = {"has_header": cells.has_header, "notes": cells.notes}
    return frame


def read_dataset(
    source: Source,
    choices: Choices = _NO_CHOICES,
    options: FileOptions = _NO_OPTIONS,
    *,
    aside: Sequence[str | int] = (),
    series: bool = False,
) -> Table:
    """Read a table to train on.

    Columns in `aside`, such as groups or times, are read but are not inputs. A time `series` needs no
    inputs, and keeps its rows without a target so that its steps stay even.
    """
    cells = with_targets(read_cells(source, options), choices.targets_from, options)
    if not (choices.targets or cells.default_targets or series):
        check_targets_are_here(cells, source, options)
    with offering_sheets(cells.other_sheets):
        return _training_table(ColumnReader(cells, options), choices, aside, series)


def _training_table(
    reader: ColumnReader, choices: Choices, aside: Sequence[str | int], series: bool
) -> Table:
    cells, names = reader.cells, reader.cells.names
    cells.declared_categories.update(find_columns(choices.categorical, cells.names))
    set_aside = [find_column(reference, cells.names) for reference in aside]
    left_out: dict[str, str] = dict.fromkeys(find_columns(choices.drop, cells.names), Message("dropped"))
    left_out |= dict.fromkeys(set_aside, Message("set aside"))
    left_out |= dict.fromkeys(suggestion_columns(names), Message("from suggest"))

    task, targets, one_hot = choose_targets(reader, choices, left_out)
    keep = find_columns(choices.keep, names)
    taken = {*left_out, *one_hot, *(reading.name for reading in targets)}
    candidates = [name for name in names if name not in taken]
    unread = [name for name in candidates if name not in keep and is_long_list_of_names(cells.columns[name])]
    columns = dict(reader.infer(name) for name in candidates if name not in unread)
    inputs, useless = choose_inputs(reader, columns, next(iter(targets.values())), keep, series)
    check_gap_codes(cells, inputs | targets, keep)
    left_out |= useless | dict.fromkeys(unread, Message("names or free text"))
    left_out |= drop_copies(inputs, targets, task, keep, cells.notes)
    if not inputs and not series:
        raise _no_inputs(cells, left_out)

    dates = tuple(reading for reading in columns if reading.kind == "date")
    recipe = Recipe(
        tuple(names),
        cells.has_header,
        tuple(inputs),
        tuple(targets),
        task,
        dates,
        tuple(reader.options.missing),
        spans_of(inputs),
        cells.code_page,
        one_hot=one_hot,
        samples_in_columns=cells.samples_in_columns,
    )
    others = {
        own.name: values for own, values in columns.items() if own.kind == "date" or own.name in left_out
    }
    others |= {name: reader.infer(name)[1] for name in set_aside}
    quiet = ColumnReader(replace(cells, notes=[]), reader.options)
    for name in [name for name in left_out if name not in others and name not in unread]:
        with suppress(ValueError):  # it may have been dropped for what it holds
            others[name] = quiet.infer(name)[1]
    return replace(_assemble(cells, recipe, inputs, targets, others, keep_all=series), left_out=left_out)


def _no_inputs(cells: Cells, left_out: dict[str, str]) -> OptionNeeded:
    problem = Message("{source} has no input column beside the target.", source=cells.source)
    series = Message("If it is a time series, pass --lags 3, say, to predict it from its last 3 values.")
    if left_out:
        reasons = listed_with_reasons(left_out)
        return OptionNeeded(
            Message(
                "{problem} Left out: {reasons}. Pass --keep to use one. {series}",
                problem=problem,
                reasons=reasons,
                series=series,
            ),
            "keep",
            left_out,
        )
    return OptionNeeded(
        Message(
            "{problem} {series} If its lines should split into columns, pass --separator.",
            problem=problem,
            series=series,
        ),
        "lags",
    )


def read_like(
    recipe: Recipe,
    source: Source,
    options: FileOptions = _NO_OPTIONS,
    *,
    labelled: bool = False,
    aside: Sequence[str | int] = (),
    series: bool = False,
    targets_from: Source | None = None,
) -> Table:
    """Read a table the way the training table was read.

    Every row is kept, in order, unless the table is `labelled`: then the targets are read too, and rows
    without one are dropped. A time `series` has its targets and dates read and keeps every row.
    The columns in `aside` are read into `others`, if the table has them.
    """
    time = [recipe.time] if series and recipe.time else []
    wanted_targets = recipe.targets if labelled or series else ()
    one_hot = recipe.one_hot if wanted_targets else ()
    needed = [*(own.name for own in recipe.inputs), *(one_hot or (own.name for own in wanted_targets)), *time]
    cells = with_targets(read_cells(source, options, recipe.expected()), targets_from, options)
    with offering_sheets(cells.other_sheets):
        cells = recipe.locate(cells, needed)
    if one_hot:
        add_classes(cells, one_hot, recipe.targets[0].name)
    reader = ColumnReader(cells, replace(options, missing=(*options.missing, *recipe.missing)))
    inputs = {reading: reader.read(reading)[1] for reading in recipe.inputs}
    targets = {reading: reader.read(reading)[1] for reading in wanted_targets}
    for reading, values in inputs.items():
        if reading.kind == "category" and (new := sorted({*values.categories} - {*reading.labels})):
            cells.notes.append(
                Message(
                    "{name} has labels that were not in training: {labels}.",
                    name=reading.name,
                    labels=listed(new, 5),
                )
            )
    if not labelled and len(gaps := np.flatnonzero(np.diff(cells.rows) > 1)):
        which = listed((cells.rows[gaps] + 1).tolist(), 5)
        cells.notes.append(
            Message("Rows without data get no prediction, so later ones move up: row {rows}.", rows=which)
        )
    others = {name: reader.infer(name)[1] for name in [*time, *map(str, aside)] if name in cells.columns}
    if series:
        others |= {own.name: reader.read(own)[1] for own in recipe.dates if own.name in cells.columns}
    return _assemble(cells, recipe, inputs, targets, others, keep_all=series or not labelled)


def read_as_written(recipe: Recipe, source: Source, options: FileOptions) -> pd.DataFrame:
    """Every column of the rows that `read_like` finds, to be written out again."""
    cells = read_cells(source, options, recipe.expected())
    reader = ColumnReader(cells, options)
    return pd.DataFrame({name: reader.as_written(name) for name in cells.names})


def _assemble(
    cells: Cells,
    recipe: Recipe,
    inputs: dict[Reading, Values],
    targets: dict[Reading, Values],
    others: dict[str, Values],
    keep_all: bool,
) -> Table:
    index = pd.RangeIndex(len(cells.rows))
    X = _frame(input_columns(inputs), index)
    y = pd.DataFrame({reading.name: values for reading, values in targets.items()}, index, copy=False)
    table = Table(
        X=X,
        y=y,
        task=recipe.task,
        schema=Schema.infer(X),
        rows=cells.rows,
        source=cells.source,
        recipe=recipe,
        others=pd.DataFrame(others, index, copy=False),
        notes=cells.notes,
    )
    unlabelled = y.isna().any(axis=1).to_numpy()
    if unlabelled.all():
        raise ValueError(
            Message(
                "No row of {source} has a value for {names}. Check --target.",
                source=cells.source,
                names=listed(list(y)),
            )
        )
    if unlabelled.any() and not keep_all:
        which = listed(cells.rows[unlabelled].tolist(), 5)
        cells.notes.append(
            Message(
                "Left out {count:,} row without a target: row {rows}.",
                "Left out {count:,} rows without a target: row {rows}.",
                count=int(unlabelled.sum()),
                rows=which,
            )
        )
        table = table.take(np.flatnonzero(~unlabelled)).renumbered()
    return replace(table, y=_as_target(table.y, recipe.task))


def input_columns(inputs: dict[Reading, Values]) -> dict[str, Values]:
    columns: dict[str, Values] = {}
    for reading, values in inputs.items():
        if reading.kind == "date":
            columns |= date_inputs(reading.alias or reading.name, reading.parts, values)
        else:
            columns[reading.name] = values
    return columns


def _frame(columns: dict[str, Values], index: pd.Index) -> pd.DataFrame:
    """pandas is slow with each of thousands of columns, so those become one matrix. Fewer are not copied."""
    if len(columns) > 500 and all(values.dtype.kind == "f" for values in columns.values()):
        return pd.DataFrame(np.array(list(columns.values())).T, index, list(columns), copy=False)
    return pd.DataFrame(columns, index, copy=False)


def _as_target(y: pd.DataFrame, task: Task) -> pd.Series | pd.DataFrame:
    if y.shape[1] != 1:
        return y
    target = y.iloc[:, 0]
    if task == "regression":
        return target
    if target.dtype == "category":
        return target.astype(object)
    return target.astype(int) if target.notna().all() and is_whole(target.to_numpy()) else target
