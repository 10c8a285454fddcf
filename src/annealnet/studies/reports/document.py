"""The one description of a report, from which the web page, the Word file and the workbook are written.

Its text is plain, and already in the report's language. Charts are translated as they are drawn.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import pandas as pd

from annealnet.translation import current_language, tr, translated

if TYPE_CHECKING:
    from annealnet.studies.reports.charts.chart import Chart

Charts = Mapping[str, "Chart"]


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["body", "note", "verdict", "methods"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Column:
    """A column of a table. `cells` are what a reader sees, and `values` what a workbook holds, by heading."""

    heading: str
    cells: list[str]
    values: Mapping[str, Sequence[object]]
    is_text: bool = False


def text_column(heading: str, texts: Iterable[object]) -> Column:
    heading, cells = translated(heading), [str(translated(text)) for text in texts]
    return Column(heading, cells, {heading: cells}, is_text=True)


def number_column(heading: str, numbers: Iterable[float], show: str | Callable[[float], str]) -> Column:
    """`show` writes one number. It may be a format such as ".3f", which leaves a missing number blank."""
    heading, values = translated(heading), list(numbers)
    if isinstance(show, str):
        cells = ["" if pd.isna(value) else format(value, show) for value in values]
    else:
        cells = [show(value) for value in values]
    return Column(heading, cells, {heading: values})


def interval_column(
    heading: str, lows: Iterable[float], highs: Iterable[float], show: Callable[[float], str]
) -> Column:
    lows, highs = list(lows), list(highs)
    cells = [
        "" if pd.isna(low) else tr("{low} to {high}", low=show(low), high=show(high))
        for low, high in zip(lows, highs, strict=True)
    ]
    ends = {tr("{interval}, from", interval=heading): lows, tr("{interval}, to", interval=heading): highs}
    return Column(heading, cells, ends)


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    note: str = ""
    faint: Sequence[bool] = ()  # for each row, whether it matters less

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def to_frame(self) -> pd.DataFrame:
        """The unrounded numbers."""
        named = [pd.Series(own, name=name) for column in self.columns for name, own in column.values.items()]
        return pd.concat(named, axis=1)


@dataclass(frozen=True)
class Figures:
    """Charts side by side, as far as their sizes allow. With a `title`, they are the panels of one figure."""

    charts: Sequence["Chart"]
    title: str = ""
    caption: str = ""


def named(charts: Charts, *starts: str) -> list["Chart"]:
    """The charts whose names start in these ways, in this order."""
    return [chart for start in starts for name, chart in charts.items() if name.startswith(start)]


Block = Heading | Paragraph | Bullets | Table | Figures


@dataclass(frozen=True, eq=False)
class Report:
    """`sheets` makes the tables that are too long for a page, such as predictions, for the workbook."""

    title: str
    subtitle: str
    blocks: Sequence[Block]
    sheets: Callable[[], Mapping[str, pd.DataFrame]] = dict
    language: str = field(default_factory=current_language)

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    def number(self, item: "Table | Figures | Chart") -> int:
        return self._numbers[id(item)]

    def caption(self, item: "Table | Figures | Chart") -> tuple[str, str]:
        """A table's or a figure's numbered title, and what is said of it."""
        number = self.number(item)
        if isinstance(item, Table):
            return tr("Table {number}. {title}", number=number, title=item.title), item.note
        return tr("Figure {number}. {title}.", number=number, title=item.title), translated(item.caption)

    @cached_property
    def _numbers(self) -> dict[int, int]:
        groups = [block for block in self.blocks if isinstance(block, Figures)]
        figures = [figure for group in groups for figure in ([group] if group.title else group.charts)]
        return {id(item): at for items in (self.tables, figures) for at, item in enumerate(items, 1)}
