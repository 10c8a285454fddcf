"""A file's cells as they are, with the tables found among them, for showing to a user."""

from dataclasses import dataclass

import numpy as np

from annealnet.files import StrPath
from annealnet.options import FileOptions
from annealnet.tables.blocks import find_blocks
from annealnet.tables.formats import read_grid
from annealnet.tables.grid import Block, Row
from annealnet.tables.header import Expected
from annealnet.tables.layout import main_table
from annealnet.tables.names import split_list

_NO_OPTIONS = FileOptions()


@dataclass(frozen=True)
class Sheet:
    name: str | None  # None if the file has no sheets
    rows: list[Row]  # text from A1 on, cut short at `max_rows` and `max_columns`
    shape: tuple[int, int]  # of the whole sheet
    blocks: list[Block]  # each table on it; `block.range` is a value for the option `range`
    table: Block | None  # the one that is read with these options, if there is any


def read_sheet(
    source: StrPath, options: FileOptions = _NO_OPTIONS, *, max_rows: int = 1000, max_columns: int = 200
) -> Sheet:
    """The sheet that `options` choose, before any header or kind of column is decided.

    A text file is one sheet. Formats with named columns, such as Parquet and .mat, appear as a row of
    names above their values. Of several sheets or ranges, the first is given.
    """
    name, grid = read_grid(source, options)
    shape = (len(grid.columns[0]) if grid.columns else 0, len(grid.columns))
    table = None
    if blocks := find_blocks(grid):
        table, _, others = main_table(grid, blocks, Expected())
        blocks = sorted([table, *others])
    if options.range is not None:
        asked = Block.parse(split_list(options.range)[0])
        table = asked._replace(bottom=min(asked.bottom, shape[0]), right=min(asked.right, shape[1]))
    shown = min(max_rows, shape[0])
    rows = grid.part(Block(0, 0, shown, max_columns)).rows(np.arange(shown)) if shown else []
    return Sheet(name, rows, shape, blocks, table)
