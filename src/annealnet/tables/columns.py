"""What kind of value each column holds, and reading it as that kind without a silent misread."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annealnet.options import Decimal, FileOptions
from annealnet.tables.cells import Cells, Column, distinct, sample
from annealnet.tables.dates import (
    day_first_shown,
    first_ambiguous,
    iso_dates,
    numeric_date_form,
    parse_dates,
    parse_times,
)
from annealnet.tables.labels import read_labels
from annealnet.tables.names import tidy
from annealnet.tables.notation import DATE, MISSING_NUMBER, TIME, parse_number
from annealnet.tables.numbers import Numbers, decimal_shown, plain_numbers, read_numbers
from annealnet.tables.stops import OptionNeeded
from annealnet.translation import Message

Kind = Literal["number", "category", "date", "time"]

_MAX_GRADES = 12
_NUMBER, _FINITE = Message("a number"), Message("a finite number")
_DATE, _TIME = Message("a date"), Message("a time")


@dataclass(frozen=True)
class Reading:
    """How one column is read. The decimal mark and date order apply unless a file shows its own."""

    name: str
    kind: Kind
    unit: str | None = ""  # None to take the one that the cells bear
    decimal: Decimal | None = None
    day_first: bool | None = None
    labels: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()  # of a date: those that are inputs
    alias: str = ""  # what those inputs are called after, if the date's own name would clash with a column's


Values = Any  # float64 or datetime64 in an array, or a pd.Categorical


class ColumnReader:
    def __init__(self, cells: Cells, options: FileOptions) -> None:
        self.cells, self.options = cells, options
        self.missing = {tidy(text).lower() for text in options.missing}

    def infer(self, name: str) -> tuple[Reading, Values]:
        """Read a column as the kind that most of its cells are."""
        self._check_calculated(name)
        if name in self.cells.declared_categories:
            return self.read(Reading(name, "category"))
        if (
            (form := numeric_date_form(name))
            and (texts := self._sample(name))
            and all(map(form.fullmatch, texts))
        ):
            return self.read(Reading(name, "date"))
        if (values := plain_numbers(self.cells.columns[name], self._table_decimal)) is not None:
            numbers = Numbers(values, np.empty(0, int))
            return self._checked(Reading(name, "number", decimal=self._table_decimal), numbers)
        texts = self._sample(name)
        forms: dict[Kind, Any] = {"date": DATE.fullmatch, "time": TIME.fullmatch, "number": parse_number}
        for kind, matches in forms.items():
            if 2 * sum(bool(matches(text)) for text in texts) >= max(len(texts), 1):
                return self._numbers_or_codes(name) if kind == "number" else self.read(Reading(name, kind))
        words = {text for text in texts if not parse_number(text)}
        if len(words) <= 2 and len(set(texts) - words) > _MAX_GRADES:  # measurements, most "not detected"
            return self.read(Reading(name, "number", unit=None))
        return self.read(Reading(name, "category"))

    def read(self, reading: Reading) -> tuple[Reading, Values]:
        """Read a column as a given kind, and return with it what was learned on the way."""
        self._check_calculated(reading.name)
        if reading.kind == "category":
            known = reading.labels or self.cells.declared_labels.get(reading.name, ())
            labels = read_labels(self.cells.columns[reading.name], self.missing, known)
            if "NA" in labels.categories and not known:
                self.cells.notes.append(
                    Message(
                        "NA in {name} is taken for a label. If it means no value, pass --missing NA.",
                        name=reading.name,
                    )
                )
            return Reading(reading.name, "category", labels=tuple(labels.categories.tolist())), labels
        if reading.kind == "number":
            return self._checked(*self._numbers(reading))
        return self._moments(reading)

    def _check_calculated(self, name: str) -> None:
        if name in self.cells.uncalculated:
            raise ValueError(
                Message(
                    "{source}, column {name!r} holds formulas without results. "
                    "Open the workbook in Excel or LibreOffice, have it recalculated, and save it.",
                    source=self.cells.source,
                    name=name,
                )
            )

    def _sample(self, name: str) -> list[str]:
        texts = map(tidy, sample(self.cells.columns[name]))
        return [text for text in texts if not self._is_gap(text)]

    def _is_gap(self, text: str) -> bool:
        return text.lower() in MISSING_NUMBER or text.lower() in self.missing

    @cached_property
    def _table_decimal(self) -> Decimal | None:
        """The decimal mark for columns that do not show their own."""
        shown: set[Decimal | None] = set()
        for column in list(self.cells.columns.values())[:100]:
            texts = column[:1000].drop_null()[:30].to_pylist() if pa.types.is_string(column.type) else []
            if all(parse_number(text) or self._is_gap(text.strip()) for text in texts):
                shown.add(decimal_shown(texts))
        shown.discard(None)
        return self.options.decimal or (shown.pop() if len(shown) == 1 else self.cells.likely_decimal)

    def _numbers(self, reading: Reading) -> tuple[Reading, Numbers]:
        column, decimal = self.cells.columns[reading.name], self._table_decimal or reading.decimal
        if (values := plain_numbers(column, decimal)) is not None:
            numbers = Numbers(values, np.empty(0, int))
        else:
            decimal = self.options.decimal or decimal_shown(self._sample(reading.name)) or decimal
            numbers = read_numbers(column, decimal, self.missing)
        unit = numbers.unit if reading.unit is None else reading.unit
        return Reading(reading.name, "number", unit, decimal), numbers

    def _numbers_or_codes(self, name: str) -> tuple[Reading, Values]:
        """Tell numbers with a typo from categories such as 2, 4, "more" or ticket codes."""
        reading, numbers = self._numbers(Reading(name, "number", unit=None))
        if len(numbers.unreadable) > max(1, len(numbers.values) / 20):
            words = len(self.cells.columns[name].take(numbers.unreadable).unique())
            values = numbers.values[~np.isnan(numbers.values)]
            levels = len(pd.unique(values))
            are_grades = levels <= min(_MAX_GRADES, len(values) / 2) and words < len(numbers.unreadable)
            are_codes = words > 10 and (values == values.round()).all()
            are_mostly_words = len(values) < len(numbers.unreadable) and (words > 2 or levels <= _MAX_GRADES)
            if are_grades or are_codes or are_mostly_words:
                return self.read(Reading(name, "category"))
        return self._checked(reading, numbers)

    def _checked(self, reading: Reading, numbers: Numbers) -> tuple[Reading, Values]:
        name, values = reading.name, numbers.values
        self._refuse(name, numbers.unreadable, _number_in(numbers.unit))
        if numbers.unit not in ("", reading.unit):
            self._refuse(name, np.flatnonzero(~np.isnan(values)), _number_in(reading.unit))
        if reading.unit == "%" and not numbers.unit:  # fractions will do, but 12 could mean 1200%
            self._refuse(name, np.flatnonzero(np.abs(values) > 1), _number_in("%"))
        if numbers.ambiguous is not None:
            raise OptionNeeded(
                Message(
                    "{cell} may hold a decimal mark or a thousands mark. Pass --decimal , or --decimal . "
                    "to say which is the decimal one.",
                    cell=self.cells.quote(name, numbers.ambiguous),
                ),
                "decimal",
                (".", ","),
            )
        for text in self.missing:
            with suppress(ValueError):  # a code such as -999 has been read as a number
                values = np.where(values == float(text), np.nan, values)
        self._refuse(name, np.isinf(values).nonzero()[0], _FINITE)
        return reading, values

    def _moments(self, reading: Reading) -> tuple[Reading, Values]:
        """Read dates, or times of day as hours."""
        name, day_first = reading.name, None
        column = pc.utf8_trim_whitespace(self.cells.columns[name].cast(pa.string()))
        if reading.kind == "time":
            values = parse_times(column)
        elif (plain := iso_dates(column)) is not None:
            values = plain
        else:
            day_first = self._date_order(reading, column)
            values = parse_dates(column, bool(day_first))
        unread = np.flatnonzero(pd.isna(values))
        texts, codes = distinct(column.take(unread))
        is_gap = np.array([self._is_gap(text or "") for text in texts], bool)
        self._refuse(name, unread[~is_gap[codes]], _TIME if reading.kind == "time" else _DATE)
        return Reading(name, reading.kind, day_first=day_first), values

    def _date_order(self, reading: Reading, column: Column) -> bool | None:
        opinions = (self.options.day_first, day_first_shown(column), reading.day_first)
        day_first = next((opinion for opinion in opinions if opinion is not None), None)
        if day_first is None and (row := first_ambiguous(column)) is not None:
            raise OptionNeeded(
                Message(
                    "{cell} may have its day or its month first. Pass --day-first or --month-first.",
                    cell=self.cells.quote(reading.name, row),
                ),
                "day_first",
                (True, False),
            )
        return day_first

    def as_written(self, name: str) -> np.ndarray:
        """A column to write out again: as numbers if that loses nothing, and else as its text."""
        texts = self.cells.columns[name].cast(pa.string())
        if not pc.any(pc.match_substring_regex(texts, r"^0\d|^\d{16}|±")).as_py():
            with suppress(ValueError):  # it may have been dropped for what it holds
                reading, values = self.infer(name)
                if reading.kind == "number" and not reading.unit:
                    return np.asarray(values)
        return np.asarray(texts.to_numpy())

    def _refuse(self, name: str, rows: np.ndarray, wanted: str) -> None:
        if len(rows):
            cell = self.cells.quote(name, rows[0])
            if len(rows) == 1:
                problem = Message("{cell} is not {wanted}.", cell=cell, wanted=wanted)
            else:
                problem = Message(
                    "{cell} is not {wanted} (nor in {count:,} more row).",
                    "{cell} is not {wanted} (nor in {count:,} more rows).",
                    cell=cell,
                    wanted=wanted,
                    count=len(rows) - 1,
                )
            texts = self.cells.columns[name].take(rows[:100]).unique().cast(pa.string())
            raise OptionNeeded(
                Message(
                    "{problem} Correct the cell, or pass --missing with its text to read it as empty. "
                    "In training, --categorical or --drop will do too, and --range leaves out rows.",
                    problem=problem,
                ),
                "missing",
                map(tidy, texts[:10].to_pylist()),
                categorical=name,
                drop=name,
            )


def _number_in(unit: str | None) -> str:
    return Message("a number in {unit}", unit=unit) if unit else _NUMBER
