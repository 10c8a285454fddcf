"""Spreadsheets: xlsx, xlsm, xlsb, xls and ods."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, reduce
from typing import Any
from xml.etree import ElementTree

import pyarrow.compute as pc

from annealnet.options import FileOptions
from annealnet.tables.cells import Cells, text_column
from annealnet.tables.grid import Grid, column_number
from annealnet.tables.header import Expected
from annealnet.tables.joining import join
from annealnet.tables.layout import find_table
from annealnet.tables.limits import MAX_CELLS, check_bytes, check_shape
from annealnet.tables.names import match_names, split_list, split_names
from annealnet.tables.notation import UNCALCULATED, cell_text
from annealnet.tables.stops import OptionNeeded, offering_sheets
from annealnet.translation import Message
from annealnet.wording import listed

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)><[vfi]')
_FORMULA_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?')


class Workbook:
    def __init__(self, content: bytes, source: str) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self.content, self.source = content, source
        with self._explained():
            if content.startswith(b"PK"):
                _check_size(content, source)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        self._has_merged_cells = b"opendocument" not in content[:100]  # calamine cannot see those of ods
        self._sheet = cache(self._load)

    def read(self, options: FileOptions, expected: Expected) -> Cells:
        """The table on one sheet, or those on several side by side."""
        names = self.choose(options.sheet)
        ranges = split_list(options.range) if options.range else [None]
        if len(ranges) != len(names) and min(len(ranges), len(names)) > 1:
            raise OptionNeeded(
                Message("Give --range one range for all of the sheets, or one for each."), "range"
            )
        others = [name for name in self.visible if name != names[0]] if options.sheet is None else []
        with offering_sheets(others):
            parts = [
                self._table(
                    names[at % len(names)], replace(options, range=ranges[at % len(ranges)]), expected
                )
                for at in range(max(len(names), len(ranges)))
            ]
        cells = reduce(join, parts)
        if others:
            cells.notes.insert(
                0,
                Message(
                    "Read sheet {sheet} of {sheets}. Pass --sheet for another.",
                    sheet=names[0],
                    sheets=listed(self.visible),
                ),
            )
            cells.other_sheets = others
            if not expected.names:
                cells.target_sheets = [
                    f"{names[0]},{name}" for name in others[:5] if self._could_be_targets(name, cells)
                ]
        return cells

    def choose(self, wanted: str | int | None) -> list[str]:
        """The sheets meant. Unasked, the first that is more than a cover page, or else the fullest."""
        if wanted is not None:
            return list(
                map(self._find, [wanted] if isinstance(wanted, int) else split_names(wanted, self.names))
            )
        sizes = {}
        for name in self.visible:
            if (sheet := self._sheet(name)).height > 5 and sheet.width > 1:
                return [name]
            sizes[name] = sheet.height * sheet.width
        if not any(sizes.values()):
            raise ValueError(
                Message(
                    "{source} is empty: there is no table on {sheets}.",
                    source=self.source,
                    sheets=listed(self.visible),
                )
            )
        return [max(sizes, key=sizes.__getitem__)]

    def grid(self, name: str) -> Grid:
        return self._grid(name, self._rows(name))

    def _find(self, wanted: str | int) -> str:
        if isinstance(wanted, str) and (found := match_names([wanted], self.names)):
            return found[wanted]
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        raise OptionNeeded(
            Message(
                "{source} has no sheet {sheet!r}. Its sheets are {sheets}.",
                source=self.source,
                sheet=wanted,
                sheets=listed(self.names),
            ),
            "sheet",
            self.names,
        )

    def _table(self, name: str, options: FileOptions, expected: Expected) -> Cells:
        rows = self._rows(name)
        if blind := self._uncalculated(name):
            width = max(len(rows[0]) if rows else 0, *(column + 1 for _, column in blind))
            rows = [row + [""] * (width - len(row)) for row in rows + [[]] * (blind[-1][0] + 1 - len(rows))]
            for row, column in blind:
                rows[row][column] = UNCALCULATED
        cells = find_table(self._grid(name, rows), options, expected)
        if self._has_merged_cells and _fill_merged_cells(self._sheet(name), rows, cells.rows[0] - 1):
            cells = find_table(self._grid(name, rows), options, expected)
        if blind:
            cells.uncalculated = {
                key for key, texts in cells.columns.items() if pc.any(pc.equal(texts, UNCALCULATED)).as_py()
            }
        return cells

    def _could_be_targets(self, name: str, inputs: Cells) -> bool:
        """Whether a sheet is narrower than `inputs`, with as many rows and with names of its own."""
        sheet = self._sheet(name)
        if len(inputs.rows) <= 5 or not (
            0 < sheet.width < len(inputs.columns) and 0 <= sheet.height - len(inputs.rows) <= 1
        ):
            return False
        first = [cell_text(cell) for cell in sheet.to_python()[0]]
        return sheet.height == len(inputs.rows) or len(match_names(first, inputs.names)) < sheet.width

    def _load(self, name: str) -> Any:
        with self._explained():
            return self._book.get_sheet_by_name(name, load_merged_cells=self._has_merged_cells)

    def _rows(self, name: str) -> list[list]:
        sheet = self._sheet(name)
        check_shape(sheet.total_height + 1, sheet.total_width + 1, self.source)
        return sheet.to_python(skip_empty_area=False)

    def _grid(self, name: str, rows: list[list]) -> Grid:
        source = self.source
        if len(self.names) > 1:
            source = Message("{source}, sheet {name}", source=source, name=name)
        return Grid(source, [text_column(list(map(cell_text, column))) for column in zip(*rows, strict=True)])

    def _uncalculated(self, name: str) -> list[tuple[int, int]]:
        """The cells whose formulas no spreadsheet has worked out yet. Calamine sees no formulas."""
        if not self.content.startswith(b"PK"):
            return []
        with self._explained(), zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                return []
            book = archive.read("xl/workbook.xml")
            text = archive.read(_part_of(name, book, archive.read("xl/_rels/workbook.xml.rels")))
        formulas = _FORMULA_CELL.findall(text) if b"</f>" in text else []
        # XlsxWriter stores 0 for every result, and asks for a recalculation.
        are_zeros = b'fullCalcOnLoad="1"' in book and all(value == b"0" for *_, value in formulas)
        return [
            (int(row) - 1, column_number(letters.decode()) - 1)
            for letters, row, attributes, value in formulas
            if are_zeros or not (value or b't="str"' in attributes)
        ]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from python_calamine import CalamineError

        try:
            yield
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise ValueError(
                Message(
                    "{source} is damaged, locked by a password or not a workbook ({error}). "
                    "Save it again as xlsx.",
                    source=self.source,
                    error=str(error),
                )
            ) from None


def _part_of(name: str, book: bytes, relations: bytes) -> str:
    """Where in the archive a sheet lies."""
    sheet = next(
        sheet for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet") if sheet.get("name") == name
    )
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    target = next(
        link.attrib["Target"] for link in ElementTree.fromstring(relations) if link.get("Id") == key
    )
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _fill_merged_cells(sheet: Any, rows: list[list], first_row: int) -> bool:
    """A value merged down several rows of data belongs to each of them. Return whether there was any."""
    changed = False
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top >= first_row and left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left], changed = rows[top][left], True
    return changed


def _check_size(content: bytes, source: str) -> None:
    """Calamine allocates the whole rectangle around the filled cells, so one far-off cell can cost 500 GB."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()), source)
        for part in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(part) as sheet:
                start = sheet.read(4096)
                rows, columns = _extent(_DIMENSION.findall(start))
                if not 1 < rows * columns <= MAX_CELLS:  # the stated extent counts formatted empty cells
                    check_shape(*_extent(_FILLED_CELL.findall(start + sheet.read())), source)


def _extent(references: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The last row and column among references such as (b"AB", b"12")."""
    columns = {column_number(letters.decode()) for letters in {letters for letters, _ in references}}
    return max((int(row) for _, row in references), default=0), max(columns, default=0)
