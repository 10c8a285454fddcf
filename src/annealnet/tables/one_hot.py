"""Several 0/1 columns that mark one class each, read as one column of classes."""

import re
from collections.abc import Sequence

import numpy as np

from annealnet.tables.cells import Cells, text_column
from annealnet.tables.numbers import plain_numbers
from annealnet.translation import Message
from annealnet.wording import listed

_FEWEST_ROWS = 8  # fewer could be one-hot by chance


def last_one_hot(cells: Cells, names: Sequence[str]) -> list[str]:
    """The columns at the end of `names` that have a single 1 among them in every row, if there are such."""
    total, group = np.zeros(len(cells.rows)), list[str]()
    for name in reversed(names if len(total) >= _FEWEST_ROWS else []):
        marks = _marks(cells, name)
        if marks is None or (total := total + marks).max(initial=0, where=~np.isnan(total)) > 1:
            break
        group.insert(0, name)
        if len(group) > 1 and np.nansum(total) == np.isfinite(total).sum() >= _FEWEST_ROWS:
            return group
    return []


def class_name(group: Sequence[str]) -> tuple[str, list[str]]:
    """The name of the column of classes, and its labels: "kind", and a and b, for kind_a and kind_b."""
    parts = [re.fullmatch(r"(.+?)[ _=:](.+)", name) for name in group]
    stems = {part and part[1] for part in parts}
    if stems == {"column"}:
        return "class", [str(number) for number in range(1, len(group) + 1)]
    if len(stems) == 1 and (stem := stems.pop()):
        return stem, [part[2] for part in parts if part]
    return "class", list(group)


def add_classes(cells: Cells, group: Sequence[str], name: str) -> None:
    """Add the column `name`, with the label of the column that holds each row's 1."""
    columns = [_marks(cells, own) for own in group]
    marks = np.column_stack([np.full(len(cells.rows), 2.0) if own is None else own for own in columns])
    if (wrong := np.nansum(marks, axis=1) > 1).any():
        raise ValueError(
            Message(
                "{source}, row {row}: "
                "{columns} should mark one class, with a 1 in one of them and 0 in the others.",
                source=cells.source,
                row=cells.rows[wrong.argmax()],
                columns=listed(group),
            )
        )
    labels = np.array(class_name(group)[1], object)[(marks == 1).argmax(axis=1)]
    cells.columns[name] = text_column(np.where((marks == 1).any(axis=1), labels, "").tolist())
    cells.declare(name)


def _marks(cells: Cells, name: str) -> np.ndarray | None:
    """A column of 1 for yes and 0 or −1 for no, as 1 and 0."""
    for column in (cells.columns[name][:100], cells.columns[name]):
        values = plain_numbers(column, cells.likely_decimal)
        if values is None or not (np.isin(values, (-1, 0, 1)) | np.isnan(values)).all():
            return None
        marks = np.maximum(values, 0)
    return marks
