"""Targets that were saved in a file of their own."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from annealnet.options import FileOptions
from annealnet.tables.cells import Cells
from annealnet.tables.formats import Source, read_cells
from annealnet.tables.joining import join
from annealnet.tables.stops import OptionNeeded, as_argument
from annealnet.translation import Message

_INPUTS = re.compile(r"(?<![a-z])(?:x|p|inputs?|features?|data)(?=train|test|[^a-z]|$)|输入", re.IGNORECASE)
_TARGETS = re.compile(
    r"(?<![a-z])(?:y|t|outputs?|targets?|labels?)(?=train|test|[^a-z]|$)|输出", re.IGNORECASE
)


def with_targets(cells: Cells, source: Source | None, options: FileOptions) -> Cells:
    """The cells with the columns of `source` after them, if there is one."""
    if source is None:
        return cells
    options = replace(options, sheet=None, range=None, header=None, separator=None)
    targets = read_cells(source, options)
    # A column of labels alone cannot show whether its first cell is a name, but the count of rows does.
    if len(targets.rows) - len(cells.rows) == (-1 if targets.has_header else 1) and len(targets.columns) == 1:
        retried = read_cells(source, replace(options, header=not targets.has_header))
        targets = retried if retried.has_header == cells.has_header else targets
    return join(cells, targets)


def check_targets_are_here(cells: Cells, source: Source, options: FileOptions) -> None:
    """Stop if another sheet, or a file such as y.csv beside X.csv, looks like the table's targets."""
    if pairs := cells.target_sheets:
        raise OptionNeeded(
            Message(
                "{source} has as many rows as a narrower sheet, which may hold its targets. "
                "To join them, pass --sheet {sheets}; to read it alone, name it with --sheet.",
                source=cells.source,
                sheets=as_argument(pairs[0]),
            ),
            "sheet",
            [*pairs, pairs[0].rpartition(",")[0]],
        )
    for path in _namesakes(source):
        with suppress(OSError, ValueError):
            if 0 < len(with_targets(cells, path, options).default_targets) < len(cells.columns):
                break
    else:
        return
    raise OptionNeeded(
        Message(
            "{file} has as many rows as {source}, and may hold its targets. "
            "Pass --targets-from {path}, or name the column to predict with --target.",
            file=path.name,
            source=cells.source,
            path=as_argument(str(path)),
        ),
        "targets_from",
        [str(path)],
    )


def _namesakes(source: Source) -> list[Path]:
    """The files beside `source` whose names have a word for targets where it has one for inputs."""
    if isinstance(source, pd.DataFrame) or not _INPUTS.search((path := Path(source)).stem):
        return []
    stem = _INPUTS.sub("*", path.stem)
    with suppress(OSError):
        beside = (other for other in path.parent.iterdir() if other.suffix == path.suffix)
        return sorted(other for other in beside if _TARGETS.sub("*", other.stem) == stem)
    return []
