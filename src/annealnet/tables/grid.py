"""Every cell of a sheet or a text file, and rectangles on it such as A1:I20."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from annealnet.tables.cells import Column
from annealnet.tables.limits import MAX_COLUMNS, MAX_ROWS
from annealnet.tables.stops import OptionNeeded
from annealnet.translation import Message

Row = list[str]


class Block(NamedTuple):
    """A rectangle, counted from 0, without its `bottom` row and its `right` column."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def parse(cls, text: str) -> "Block":
        """Read a range as a spreadsheet writes it: B2:E30, whole columns as B:E, or whole rows as 2:30."""
        plain = re.sub(r"[$\s]", "", text).upper()
        if found := re.fullmatch(r"([A-Z]{0,3})(\d{0,9})[:：]([A-Z]{0,3})(\d{0,9})", plain):
            left, right = column_number(found[1]) or 1, column_number(found[3]) or MAX_COLUMNS
            block = cls(int(found[2] or 1) - 1, left - 1, int(found[4] or MAX_ROWS), right)
            if 0 <= block.top < block.bottom and block.left < block.right:
                return block
        raise OptionNeeded(
            Message("{text!r} is not a range. Give its corners, as in --range A1:I20.", text=text), "range"
        )

    @property
    def range(self) -> str:
        return f"{_letters(self.left + 1)}{self.top + 1}:{_letters(self.right)}{self.bottom}"

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left


def column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


@dataclass
class Grid:
    source: str
    columns: list[Column]
    ragged: dict[int, int] = field(default_factory=dict)  # rows of a text file with another count of fields
    top: int = 0  # how far the first cell is from A1
    left: int = 0

    def rows(self, indices: np.ndarray) -> list[Row]:
        first, last = int(indices[0]), int(indices[-1])
        columns = [column[first : last + 1] for column in self.columns]
        if len(indices) <= last - first:
            columns = [column.take(indices - first) for column in columns]
        texts = [column.to_pylist() for column in columns]
        return [[(cell or "").strip() for cell in row] for row in zip(*texts, strict=True)]

    def part(self, block: Block) -> "Grid":
        """The cells within a rectangle of the whole sheet."""
        top, left = block.top - self.top, block.left - self.left
        columns = [column[top : top + block.height] for column in self.columns[left : left + block.width]]
        ragged = {
            row - top: count - left
            for row, count in self.ragged.items()
            if 0 <= row - top < block.height and not left + block.width <= count <= len(self.columns)
        }
        return Grid(self.source, columns, ragged, block.top, block.left)

    def find(self, row: Row, among: np.ndarray) -> list[int]:
        """The rows that read just as `row` does, which must hold something."""
        at = next(at for at, cell in enumerate(row) if cell)
        alike = among[pc.equal(self.columns[at], row[at]).fill_null(False).to_numpy()[among]][:10_000]
        return (
            [int(own) for own, other in zip(alike, self.rows(alike), strict=True) if other == row]
            if len(alike)
            else []
        )

    def filled_rows(self) -> np.ndarray:
        blank = np.ones(len(self.columns[0]) if self.columns else 0, bool)
        for column in self.columns:
            if not blank.any():
                break
            blank &= is_blank(column)
        return np.flatnonzero(~blank)


def is_blank(column: Column) -> np.ndarray:
    return pc.utf8_is_space(column).fill_null(True).to_numpy()


def count_filled(row: Row) -> int:
    return sum(map(bool, row))
