"""Cutting the table out of a grid of text: below titles and units, above totals, without empty rows."""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from annealnet.options import FileOptions
from annealnet.tables.blocks import find_blocks, main_block
from annealnet.tables.cells import Cells, take
from annealnet.tables.grid import Block, Grid, Row, count_filled, is_blank
from annealnet.tables.header import Expected, Top
from annealnet.tables.names import distinct_names
from annealnet.tables.notation import MISSING_NUMBER, is_measurement
from annealnet.tables.stops import OptionNeeded
from annealnet.tables.totals import find_statistics, is_named_as_statistic, sums_up
from annealnet.translation import Message
from annealnet.wording import listed

_TOP_ROWS = 200
_TOP_CELLS = 100_000


def find_table(grid: Grid, options: FileOptions, expected: Expected) -> Cells:
    """The table in `options.range`, or else the sheet's main one."""
    if options.range is not None:
        part = grid.part(Block.parse(options.range))
        if not (blocks := find_blocks(part)):
            ranges = [block.range for block in find_blocks(grid)]
            raise OptionNeeded(
                Message(
                    "{source} has nothing in {cells}. Its tables are at {ranges}.",
                    source=grid.source,
                    cells=options.range,
                    ranges=listed(ranges),
                ),
                "range",
                ranges,
            )
        return _read(part, options.header, expected, blocks[1:])
    if len(blocks := find_blocks(grid)) < 2:
        return _read(grid, options.header, expected, [])
    main, sections, others = main_table(grid, blocks, expected)
    cells = _read(grid.part(main), options.header, expected, sections)
    if not others:
        return cells
    cells.notes.insert(
        0,
        Message(
            "Read the table at {cells}, and not {others}. "
            "Pass --range for another or a wider one, or --test-range to score on one.",
            cells=main.range,
            others=listed([block.range for block in others], 6),
        ),
    )
    return cells


def main_table(grid: Grid, blocks: list[Block], expected: Expected) -> tuple[Block, list[Block], list[Block]]:
    """The main table, the later blocks that are sections of it, and the other tables."""
    first = main_block(grid, blocks, expected)
    sections = _further_sections(grid, first, blocks)
    others = [block for block in blocks if block not in (first, *sections)]
    return first._replace(bottom=[first, *sections][-1].bottom), sections, others


def _further_sections(grid: Grid, main: Block, blocks: list[Block]) -> list[Block]:
    """Where a title such as "Batch 1" comes under the header, later titles head more of the same table."""

    def opening(block: Block) -> list[Row]:
        part = grid.part(block)
        return part.rows(part.filled_rows()[:2])

    if [count_filled(row) > 1 for row in opening(main)] != [True, False] or not opening(main)[1][0]:
        return []
    below = (block for block in blocks if block.top > main.top and block.left == main.left)
    return list(
        takewhile(lambda own: own.right == main.right and any(map(is_measurement, opening(own)[0])), below)
    )


def _read(grid: Grid, header: bool | None, expected: Expected, later: list[Block]) -> Cells:
    """Read a grid as one table. It runs on through the `later` blocks, whose titles are skipped."""
    filled = grid.filled_rows()
    if not len(filled):
        raise ValueError(Message("{source} is empty.", source=grid.source))
    first = filled[: np.clip(_TOP_CELLS // len(grid.columns), 12, _TOP_ROWS)]
    top = Top(grid.rows(first), {at for at, row in enumerate(first) if row in grid.ragged}, expected)
    names_at, start = top.split(header, grid.source)
    body = filled[start:]
    headings = _titles(grid, body, later)
    headings += [] if names_at is None else _repeats(grid, body, top.rows[names_at:start])
    body = _without(body, headings)
    totals = find_statistics(grid, body, [bool(form) for form in top.measured])
    body = _without(body, totals)
    while len(body) > 1 and _is_footer(grid, body, top):
        totals, body = [*totals, body[-1]], body[:-1]
    if not len(body):
        raise ValueError(Message("{source} has column names but no rows of data.", source=grid.source))

    names, checked = [""] * len(grid.columns), body
    if names_at is not None:
        names = top.names(names_at, start)
        if _lacks_name_for_row_labels(grid, filled[names_at], top, start):
            names = ["", *names[:-1]]
        else:
            checked = np.append(filled[names_at], body)
    cells = _cut_out(grid, names, body, expected)
    _check_fields(grid, checked, len(cells.columns))
    if skipped := {row for at, row in enumerate(filled[:start]) if at != names_at} | {*headings, *totals}:
        numbers = [grid.top + row + 1 for row in sorted(skipped)]
        cells.notes.append(Message("Skipped as titles, units or totals: row {rows}.", rows=listed(numbers)))
    *earlier, last = replace(grid, columns=grid.columns[:2]).rows(body[-20:])
    if is_named_as_statistic(last) and last[0] not in (row[0] for row in earlier):
        cells.notes.append(
            Message(
                "Row {row} is named like a statistic, but its numbers are not, so it counts "
                "as data. Pass --range to leave it out.",
                row=cells.rows[-1],
            )
        )
    return cells


def _without(rows: np.ndarray, unwanted: list[int]) -> np.ndarray:
    return rows[~np.isin(rows, unwanted)] if unwanted else rows


def _titles(grid: Grid, body: np.ndarray, blocks: list[Block]) -> list[int]:
    """The lone cells just above each block."""
    titles = []
    for block in blocks:
        for at in body[body < block.top - grid.top][::-1]:
            if count_filled(grid.rows(np.array([at]))[0]) > 1:
                break
            titles.append(at)
    return titles


def _repeats(grid: Grid, body: np.ndarray, header: list[Row]) -> list[int]:
    """The rows that say the header again, as on each page of a report or where files were joined."""
    return [index for row in header if count_filled(row) > 1 for index in grid.find(row, body)]


def _is_footer(grid: Grid, body: np.ndarray, top: Top) -> bool:
    """Whether the last row holds totals, or a remark that stands apart or where a number should be."""
    (previous, index), row = body[-2:], grid.rows(body[-1:])[0]
    if sums_up(row, grid, body[:-1]):
        return True
    at = next((at for at, cell in enumerate(row) if cell), 0)
    if top.is_familiar(row[at], at) or row[at].lower() in MISSING_NUMBER or top.width == 1:
        return False
    return count_filled(row) == 1 and bool(top.measured[at] or index in grid.ragged or index > previous + 1)


def _lacks_name_for_row_labels(grid: Grid, names_row: int, top: Top, start: int) -> bool:
    """R's write.table starts each row with a label, and gives that column no field in the header."""
    rows = top.rows[start:]
    labels = [row[0] for row in rows]
    are_labels = len(set(labels)) == len(labels) and (labels[:2] == ["1", "2"] or not top.measured[0])
    return grid.ragged.get(names_row) == len(grid.columns) - 1 and any(row[-1] for row in rows) and are_labels


def _cut_out(grid: Grid, names: Row, body: np.ndarray, expected: Expected) -> Cells:
    """The body's rows, without the unnamed columns that are empty or only hold remarks."""
    first, unbroken = int(body[0]), body[-1] - body[0] + 1 == len(body)
    columns = [column.slice(first, len(body)) if unbroken else take(column, body) for column in grid.columns]
    has_header, kept = any(names), []
    notes: list[str] = []
    for at, (name, column) in enumerate(zip(names, columns, strict=True)):
        count = len(body) if name else len(body) - is_blank(column).sum()
        if has_header and 0 < count < len(body) / 2:
            notes.append(
                Message(
                    "Skipped column {number} of the file, which has no name and few values.",
                    number=grid.left + at + 1,
                )
            )
        elif count or (not has_header and len(columns) in expected.widths):
            kept.append(at)
    if not has_header:
        notes.append(Message("No header row: the columns are called column 1, column 2 and so on."))
    named = zip(distinct_names(names[at] for at in kept), (columns[at] for at in kept), strict=True)
    return Cells(grid.source, dict(named), body + (grid.top + 1), has_header, notes)


def _check_fields(grid: Grid, rows: np.ndarray, width: int) -> None:
    """A line with a field too many or too few has its values under the wrong names."""
    for row in rows[np.isin(rows, list(grid.ragged))] if grid.ragged else []:
        if not width <= grid.ragged[row] <= len(grid.columns):
            raise ValueError(
                Message(
                    "{source}, row {row} has {count:,} field where most rows have {width}. "
                    "Mend that row, put quotes around text that holds the separator, or pass --separator.",
                    "{source}, row {row} has {count:,} fields where most rows have {width}. "
                    "Mend that row, put quotes around text that holds the separator, or pass --separator.",
                    source=grid.source,
                    row=grid.top + row + 1,
                    count=grid.ragged[row],
                    width=width,
                )
            )
