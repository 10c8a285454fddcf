"""A table as the file holds it: named columns whose meaning is not yet decided."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from annealnet.options import Decimal
from annealnet.tables.names import tidy
from annealnet.translation import Message

Column: TypeAlias = (
    pa.ChunkedArray
)  # of text, or of float64 where the format stores numbers; null or NaN where empty


@dataclass
class Cells:
    source: str
    columns: dict[str, Column]
    rows: np.ndarray  # each row's number as the user's editor shows it
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    declared_categories: set[str] = field(default_factory=set)
    default_targets: list[str] = field(default_factory=list)
    likely_decimal: Decimal | None = None  # what the format suggests, should the numbers not tell
    code_page: str | None = None  # as detected, if the text was not Unicode
    declared_labels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # exempt from any tidying
    uncalculated: set[str] = field(default_factory=set)  # columns of formulas without results
    samples_in_columns: bool | None = None  # of a matrix
    other_sheets: list[str] = field(default_factory=list)  # if this one was a guess
    target_sheets: list[str] = field(
        default_factory=list
    )  # this sheet paired with one that may hold its targets

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def declare(self, name: str, labels: Iterable[str] | None = None) -> None:
        """Record that the file itself calls a column categorical. By default, its cells give the labels."""
        labels = self.columns[name].unique().drop_null().to_pylist() if labels is None else labels
        self.declared_categories.add(name)
        self.declared_labels[name] = tuple(filter(None, map(tidy, labels)))

    def quote(self, name: str, index: int | np.integer) -> str:
        """The start of a message about one cell."""
        text = tidy(str(self.columns[name][int(index)].as_py()))
        return Message(
            "{source}, row {row}, column {name!r}: {text!r}",
            source=self.source,
            row=self.rows[index],
            name=name,
            text=text[:60],
        )


def sample(column: Column, size: int = 200) -> list[str]:
    """The text of filled cells from all along a column."""
    filled = column.drop_null() if column.null_count else column
    spread = np.arange(0, len(filled), max(1, len(filled) // size))
    return take(filled, spread).cast(pa.string()).to_pylist()


def take(column: Column, rows: np.ndarray) -> Column:
    """Some rows, in rising order. Arrow's own `take` first copies all the chunks into one."""
    starts = np.cumsum([0, *map(len, column.chunks)])
    cuts = np.searchsorted(rows, starts)
    pieces = zip(column.chunks, starts, cuts, cuts[1:], strict=False)
    return pa.chunked_array(
        [chunk.take(rows[a:b] - start) for chunk, start, a, b in pieces if a < b], column.type
    )


def distinct(column: Column) -> tuple[list, np.ndarray]:
    """The different values of a column (None for empty), and each row's index among them."""
    encoded = column.dictionary_encode(null_encoding="encode").combine_chunks()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def characters(chunk: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of a chunk's cells end to end, and where each cell starts and the last one ends. No copy."""
    _, offsets, data = chunk.buffers()
    edges = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
    return np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]], edges - edges[0] if edges[0] else edges


def text_column(texts: list[str]) -> Column:
    return pa.chunked_array([[text or None for text in texts]], pa.string())
