"""Which columns are the targets, and whether they hold classes or amounts."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from annealnet.data.task import guess_task, is_whole
from annealnet.options import Choices, Task
from annealnet.tables.cells import Cells, sample
from annealnet.tables.columns import ColumnReader, Reading, Values
from annealnet.tables.inputs import REMARKS_NAME, is_free_text, is_row_number
from annealnet.tables.names import distinct_names, find_columns
from annealnet.tables.notation import is_measurement
from annealnet.tables.numbers import plain_numbers
from annealnet.tables.one_hot import add_classes, class_name, last_one_hot
from annealnet.tables.stops import OptionNeeded, as_argument
from annealnet.translation import Message
from annealnet.wording import listed

_MOST_PLAIN_CODES = 10  # more may be a scale, such as hardness from 1 to 20


class Targets(NamedTuple):
    task: Task
    columns: dict[Reading, Values]
    one_hot: tuple[str, ...] = ()  # the file's columns, if the one target was made from several


def choose_targets(reader: ColumnReader, choices: Choices, unused: Collection[str]) -> Targets:
    if choices.task not in (None, "classification", "regression"):
        raise ValueError(f"The task is classification or regression, not {choices.task!r}.")
    cells = reader.cells
    names = find_columns(choices.targets, cells.names) or _default_targets(reader, unused)
    if clash := [name for name in names if name in unused]:
        raise ValueError(
            Message("{name!r} is a target, so it cannot also be dropped or set aside.", name=clash[0])
        )
    if choices.task == "regression":
        return Targets("regression", dict(reader.read(Reading(name, "number", unit=None)) for name in names))
    in_use = [name for name in cells.names[: cells.names.index(names[-1]) + 1] if name not in unused]
    group = last_one_hot(cells, names if choices.targets or cells.default_targets else in_use)
    if len(group) >= len(names):
        name = distinct_names([*cells.names, class_name(group)[0]])[-1]
        add_classes(cells, group, name)
        cells.notes.append(
            Message(
                "{columns} mark one class each, so together they are the target, {name}. "
                "Pass --target for another, or --task regression.",
                columns=listed(group, 6),
                name=name,
            )
        )
        return Targets("classification", dict([reader.infer(name)]), tuple(group))
    if len(names) > 1 and choices.task == "classification":
        raise ValueError(Message("Classification takes one target. Train a model for each."))
    if len(names) > 1:
        return Targets("regression", dict(_amounts(reader, name) for name in names))
    return _one_target(reader, names[0], choices, unused)


def _one_target(reader: ColumnReader, name: str, choices: Choices, unused: Collection[str]) -> Targets:
    reading, values = reader.infer(name)
    task, reason = guess_task(pd.Series(values, name=f"{name} {reading.unit}"))
    if reading.kind == "number" and _are_codes(sample(reader.cells.columns[name])):
        task, reason = "classification", Message("its numbers are written as codes")
        reading, values = reader.read(Reading(name, "category"))
    elif "the codes" in reason and (guide := _rises_with(reader.cells, values, [name, *unused])):
        task, reason = (
            "regression",
            Message("its many steps follow {column} in order, as amounts do", column=guide),
        )
    if reading.kind == "category":
        reading, values = _settle_na(reader, reading, values, choices)
    _check_target(reader.cells, reading, values, was_named=bool(choices.targets))
    if choices.task:
        task = choices.task
    elif reason:
        reader.cells.notes.append(_task_note(name, task, reason))
    if task == "classification" and reading.kind != "category" and (reading.unit or not is_whole(values)):
        reading, values = reader.read(Reading(name, "category"))
    return Targets(task, {reading: values})


def _rises_with(cells: Cells, codes: np.ndarray, unused: Collection[str]) -> str | None:
    """An input whose mean moves steadily with many codes. Classes are numbered in no such order."""
    if len(np.unique(codes[~np.isnan(codes)])) <= _MOST_PLAIN_CODES:
        return None
    from scipy.special import stdtr

    names = [name for name in cells.names if name not in unused][:100]
    for name in names:
        values = plain_numbers(cells.columns[name], cells.likely_decimal)
        if values is None or (
            is_whole(values) and pd.Index(values).is_unique
        ):  # an ID follows sorted classes
            continue
        means = pd.Series(values).groupby(codes).mean().dropna()
        if len(means) > 3 and means.nunique() > 1:
            r, freedom = abs(np.corrcoef(means.index, means)[0, 1]), len(means) - 2
            if 2 * stdtr(freedom, -r * np.sqrt(freedom / max(1 - r**2, 1e-12))) < 0.001 / len(names):
                return name
    return None


def _task_note(name: str, task: Task, reason: str) -> str:
    if task == "classification":
        return Message(
            "{name} is taken for classification: {reason}. Pass --task regression to change that.",
            name=name,
            reason=reason,
        )
    return Message(
        "{name} is taken for regression: {reason}. Pass --task classification to change that.",
        name=name,
        reason=reason,
    )


def _settle_na(
    reader: ColumnReader, reading: Reading, labels: pd.Categorical, choices: Choices
) -> tuple[Reading, Values]:
    """NA in a few rows is a gap. In as many as a class has, it may be a class."""
    name, cells = reading.name, reader.cells
    if "na" in reader.missing or name in cells.declared_labels or not labels.isna().any():
        return reading, labels
    count = pc.sum(pc.equal(cells.columns[name].cast("string"), "NA")).as_py() or 0
    if "NA" in reading.labels or count < max(5, len(labels) / 10, labels.value_counts().min() / 2):
        return reading, labels
    if name in find_columns(choices.categorical, cells.names):
        return reader.read(Reading(name, "category", labels=(*reading.labels, "NA")))
    raise OptionNeeded(
        Message(
            "{source}: the target {name!r} is NA in {count:,} of {total:,} rows. "
            "Pass --missing NA if that means no value, or --categorical {argument} if it is a class.",
            source=cells.source,
            name=name,
            count=count,
            total=len(labels),
            argument=as_argument(name),
        ),
        "missing",
        ["NA"],
        categorical=name,
    )


def _are_codes(texts: list[str]) -> bool:
    """Whether a few numbers recur that would not survive as numbers: 01 and 02, or too many digits."""
    codes = {text for text in map(str.strip, texts) if text.isdecimal()}
    widths = set(map(len, codes))
    are_padded = len(widths) == 1 and widths != {1} and any(code.startswith("0") for code in codes)
    return (are_padded or max(widths, default=0) > 15) and len(codes) <= min(len(texts) / 2, 50)


def _default_targets(reader: ColumnReader, unused: Collection[str]) -> list[str]:
    """What the format marks as targets, or else the last column in use that is not empty or remarks."""
    cells = reader.cells
    _check_orientation(cells)
    filled = [
        name
        for name, column in cells.columns.items()
        if column.null_count < len(column)
        and not (REMARKS_NAME.fullmatch(name) and reader.infer(name)[0].kind == "category")
    ]
    names = [name for name in cells.default_targets if name not in unused]
    names = names or [name for name in filled if name not in unused][-1:]
    if not names:
        raise ValueError(Message("No column of {source} is left to be the target.", source=cells.source))
    return names


def _check_orientation(cells: Cells) -> None:
    """Refuse a table on its side: samples 1, 2, 3 across the top, and the variables' names down the left."""
    first, *others = cells.names
    are_numbered = all(name.removesuffix(".0") == str(at) for at, name in enumerate(others, 1))
    if are_numbered and len(others) > len(cells.rows):
        labels = sample(cells.columns[first])
        if len(set(labels)) == len(labels) and not any(map(is_measurement, labels)):
            raise OptionNeeded(
                Message(
                    "{source} seems to have a column for each sample and a row for each of {labels}. "
                    "Transpose it or, if the rows are the samples, pass --target.",
                    source=cells.source,
                    labels=listed(labels, 5),
                ),
                "targets",
                cells.names,
            )


def _amounts(reader: ColumnReader, name: str) -> tuple[Reading, Values]:
    reading, values = reader.infer(name)
    if reading.kind not in ("number", "time"):
        raise ValueError(
            Message(
                "Several targets must all be numbers, and {name!r} is not. Train a model for it alone.",
                name=name,
            )
        )
    return reading, values


def _check_target(cells: Cells, reading: Reading, values: Values, was_named: bool) -> None:
    if pd.isna(values).all():
        problem = Message("holds no values")
    elif not was_named and len(values) > 1 and (values == values[0]).all():
        problem = Message("holds one value only")
    elif not was_named and pd.isna(values).mean() > 0.5:
        problem = Message(
            "holds a value in only {count:,} of {total:,} rows",
            count=int(pd.notna(values).sum()),
            total=len(values),
        )
    elif reading.kind == "date":
        problem = Message("holds dates")
    elif reading.kind == "category" and is_free_text(values):
        problem = Message("holds a different text in nearly every row")
    elif reading.kind == "number" and not was_named and is_row_number(values):
        problem = Message("holds row numbers")
    else:
        return
    raise OptionNeeded(
        Message(
            "{source}: the target {name!r} {problem}. Name the column to predict with --target.",
            source=cells.source,
            name=reading.name,
            problem=problem,
        ),
        "targets",
        [name for name in reversed(cells.names) if name != reading.name],
    )
