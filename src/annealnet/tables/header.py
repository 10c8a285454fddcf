"""Telling column names from titles, units and data, by what the rows below them look like."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from annealnet.tables.grid import Row, count_filled
from annealnet.tables.names import name_key
from annealnet.tables.notation import MISSING_NUMBER, form_of, parse_number
from annealnet.tables.stops import OptionNeeded
from annealnet.translation import Message
from annealnet.wording import listed


@dataclass(frozen=True)
class Expected:
    """What an earlier file leads us to expect. It settles files too short to speak for themselves."""

    names: frozenset[str] = frozenset()  # as `name_key` gives them
    labels: frozenset[str] = frozenset()
    widths: frozenset[int] = frozenset()
    code_page: str | None = None
    samples_in_columns: bool | None = None

    def is_header(self, row: Row) -> bool:
        return bool(self.names) and 2 * sum(name_key(cell) in self.names for cell in row) > count_filled(row)


class _Votes(NamedTuple):
    data: int  # numbers, dates and words that recur
    odd: int  # words at the head of a column of numbers
    lone: int  # words found only once in a column of words


class Top:
    """The first rows of a file that are not empty. Those in `ragged` had another count of fields."""

    def __init__(self, rows: list[Row], ragged: Collection[int], expected: Expected) -> None:
        self.rows, self.ragged, self.expected = rows, ragged, expected
        self.width = max(map(count_filled, rows))
        self.counts = [Counter(column) for column in zip(*rows, strict=True)]
        self.measured = measured_forms(rows[len(rows) // 2 :][-15 if self.width < 1000 else -3 :])

    def split(self, header: bool | None, source: str) -> tuple[int | None, int]:
        """The row of names, if there is one, and the first row of data."""
        names_at = None if header is False else self._find_names()
        if names_at is not None:
            start = names_at + 1
            while start < min(names_at + 3, len(self.rows) - 1) and self._is_units(self.rows[start]):
                start += 1
            return names_at, start
        start = next((at for at, row in enumerate(self.rows) if not self._is_title(row)), 0)
        if header or (header is None and self._has_numbers_for_names(self.rows[start], source)):
            return start, start + 1
        return None, start

    def names(self, names_at: int, start: int) -> Row:
        """The names, with gaps filled from a neighbouring header row, as merged cells leave them."""
        block = self.rows[names_at:start]
        if names_at and count_filled(self.rows[names_at - 1]) > 1 and names_at - 1 not in self.ragged:
            block = [_under_headings(self.rows[names_at - 1], block[0]), *block, self.rows[names_at - 1]]
        elif len(block) > 1:
            block = [_under_headings(*block[:2]), *block]
        return [next(filter(None, cells), "") for cells in zip(*block, strict=True)]

    def is_familiar(self, cell: str, column: int) -> bool:
        """Whether a cell is what its column holds, as opposed to a remark."""
        recurs = self.counts[column][cell] > 1 + bool(self.measured[column])
        # A date or a time of day at the head of plain numbers is their name.
        fits = (form := form_of(cell)) and (form, self.measured[column]) != ("moment", "number")
        return recurs or cell in self.expected.labels or bool(fits)

    def _find_names(self) -> int | None:
        candidates, fullest_data = [], 0
        for at, row in enumerate(self.rows):
            if self.expected.is_header(row):
                return at
            if self._is_data(row):
                fullest_data = max(fullest_data, count_filled(row))
                if fullest_data == self.width and at not in self.ragged:
                    break
            elif count_filled(row) > fullest_data and self._is_wide(row):
                candidates.append(at)

        def merit(at: int) -> tuple[bool, int]:
            # Names differ from one another, where units and the headings of groups repeat.
            return at not in self.ragged, len(set(self.rows[at]) - {""})

        return max(candidates, key=merit, default=None)

    def _votes(self, row: Row) -> _Votes:
        filled = [at for at, cell in enumerate(row) if cell.lower() not in MISSING_NUMBER]
        strange = [bool(self.measured[at]) for at in filled if not self.is_familiar(row[at], at)]
        return _Votes(len(filled) - len(strange), strange.count(True), strange.count(False))

    def _is_data(self, row: Row) -> bool:
        votes = self._votes(row)
        return votes.data >= votes.odd if any(self.measured) else votes.data > 0 or not votes.lone

    def _is_units(self, row: Row) -> bool:
        votes = self._votes(row)
        are_dashes = set(row) <= {"", "-", "–", "—", "/"}  # "no unit", where ? or NA would be a row of gaps
        return are_dashes or votes.odd > 2 * votes.data

    def _is_wide(self, row: Row) -> bool:
        return 2 * count_filled(row) + (not row[0]) > self.width  # the corner cell is often blank

    def _is_title(self, row: Row) -> bool:
        return not self._is_wide(row) and not self._votes(row).data

    def _has_numbers_for_names(self, row: Row, source: str) -> bool:
        """Spot names such as 0, 1, 2 or a spectrum's wavelengths."""
        values = [number.value(".") for cell in row if (number := parse_number(cell))]
        steps = {round(after - before, 6) for before, after in pairwise(values)}
        has_words, is_long = self._votes(row).odd > 0, len(values) >= 8
        is_even = len(steps) == 1 and steps != {0} and len(self.rows) > 2
        counts_from_zero = (
            len(values) + (not row[0]) == self.width and len(values) > 2 and values[:2] == [0, 1]
        )
        if is_even and (has_words or is_long or counts_from_zero):
            return True
        if has_words and not (is_long and (min(steps) > 0 or max(steps) < 0)):
            raise OptionNeeded(
                Message(
                    "{source} starts with {cells}, which mixes words and numbers. "
                    "Pass --header if those are column names, or --no-header if they are data.",
                    source=source,
                    cells=listed(list(filter(None, row)), 8),
                ),
                "header",
                (True, False),
            )
        return has_words


def _under_headings(upper: Row, lower: Row) -> Row:
    """The names under headings that span several columns. Those that repeat are joined to their heading."""
    names, counts, heading = [""] * len(lower), Counter(lower), ""
    for at in range(1, len(lower)):
        heading = upper[at - 1] or heading
        if heading and not upper[at] and lower[at - 1] and lower[at]:
            for column in (at - 1, at):
                name = lower[column]
                names[column] = f"{heading} {name}" if counts[name] > 1 else name
    return names


def measured_forms(rows: list[Row]) -> list[str]:
    """For each column, the commonest `form_of` its measurements, or "" if it is mostly words."""
    return [_usual_form(column) for column in zip(*rows, strict=True)]


def _usual_form(cells: tuple[str, ...]) -> str:
    forms = [form_of(cell) for cell in cells if cell.lower() not in MISSING_NUMBER]
    if 2 * forms.count("") > len(forms) or not forms:
        return ""
    return max(("number", "moment"), key=forms.count)
