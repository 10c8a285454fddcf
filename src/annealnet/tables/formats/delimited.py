"""CSV and its kin: text with commas, semicolons, tabs, bars or spaces between the fields."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from functools import reduce
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from annealnet.options import Decimal, FileOptions
from annealnet.tables.blocks import find_blocks
from annealnet.tables.cells import Cells, text_column
from annealnet.tables.formats.long_text import read_on
from annealnet.tables.grid import Grid
from annealnet.tables.header import Expected
from annealnet.tables.joining import join
from annealnet.tables.layout import find_table
from annealnet.tables.limits import check_shape
from annealnet.tables.names import name_key, split_list
from annealnet.tables.notation import is_measurement
from annealnet.tables.stops import OptionNeeded
from annealnet.translation import Message

_SEPARATORS = ("\t", ";", ",", "|", "，", "；", " ")  # the first wins a tie
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_UNIT_SEPARATOR = "\x1f"
_SPACED_FIELD = re.compile(r'"[^"]*"(?!\S)|\S+')
_MAX_RAGGED_ROWS = 100_000
_LONG_BYTES, _FIRST_LINES = 2**22, 250
_BLOCK_BYTES = 2**21  # no row may be longer


class _Text(NamedTuple):
    """A file made ready for Arrow, which is to split its lines into `width` fields at the `delimiter`."""

    data: bytes
    delimiter: str
    width: int
    source: str
    n_lines: int
    likely_decimal: Decimal | None


def read_delimited(content: bytes, source: str, options: FileOptions, expected: Expected) -> Cells:
    text = _prepare(content, source, options, expected)
    if len(text.data) > _LONG_BYTES and not options.range and (cells := _read_long(text, options, expected)):
        return cells
    grid, ranges = _parse(text), split_list(options.range) if options.range else [None]
    cells = reduce(join, (find_table(grid, replace(options, range=part), expected) for part in ranges))
    return replace(cells, likely_decimal=text.likely_decimal)


def split_text(content: bytes, source: str, options: FileOptions) -> Grid:
    return _parse(_prepare(content, source, options, Expected()))


def _read_long(text: _Text, options: FileOptions, expected: Expected) -> Cells | None:
    """Only if the first lines hold the start of one plain table."""
    lines = text.data[: 2**19].splitlines(keepends=True)[:-1][:_FIRST_LINES]
    if len(lines) < _FIRST_LINES:
        return None
    try:
        grid = _parse(text._replace(data=b"".join(lines)))
        first = replace(find_table(grid, options, expected), likely_decimal=text.likely_decimal)
    except ValueError:
        return None
    titles = len(lines) - len(first.rows)
    if first.rows[0] != titles + 1 or len(first.columns) != text.width or len(find_blocks(grid)) > 1:
        return None
    ending = text.data[-100:]
    start, stop = sum(map(len, lines[:titles])), len(text.data) - len(ending) + len(ending.rstrip(b"\r\n"))
    has_quotes = text.data.find(b'"', start) >= 0
    if has_quotes and _count(text.data, '"') % 2:
        return None
    parsing = pyarrow.csv.ParseOptions(
        delimiter=text.delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False
    )
    return read_on(first, memoryview(text.data)[start:stop], text.n_lines + 1, parsing, options.decimal)


def _prepare(content: bytes, source: str, options: FileOptions, expected: Expected) -> _Text:
    if re.match(rb'\s*(<[!?a-z]+[ >].*<|\[\s*\{|\{\s*")', content[:1000], re.I | re.S):
        raise ValueError(
            Message("{source} holds HTML, XML or JSON, not a table. Save it as CSV or xlsx.", source=source)
        )
    content = content.removeprefix(b"# ")  # NumPy's savetxt marks its header so
    lines = _first_lines(content)
    separator = _checked(options.separator) if options.separator else _find_separator(lines, expected)
    width = _usual_width(_split(lines, separator))
    if len(first := list(takewhile(str.strip, lines))) > 5 and len(content) < 2**20:
        width = max(width, _usual_width(_split(first, separator)))  # a narrower table may follow the first
    n_lines = _count(content, "\n") or _count(content, "\r")
    check_shape(n_lines, width, source)
    content, delimiter = _for_arrow(content, separator, lines)
    return _Text(content, delimiter, width, source, n_lines, "." if separator == "," else None)


def _count(content: bytes, character: str) -> int:
    """Four times as quick as `bytes.count`."""
    codes = np.frombuffer(content, np.uint8)
    return sum(
        int(np.count_nonzero(codes[at : at + 2**18] == ord(character))) for at in range(0, len(codes), 2**18)
    )


def _checked(separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(
            Message(
                "The separator must be one character, 'tab' or 'space', not {separator!r}.",
                separator=separator,
            )
        )
    return separator


def _first_lines(content: bytes) -> list[str]:
    lines = content[:_BLOCK_BYTES].splitlines()
    whole = lines[:-1] if len(content) > _BLOCK_BYTES and len(lines) > 1 else lines
    return [line.decode(errors="ignore") for line in whole[:200]] or [""]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    """The fields of the lines that are not blank."""
    if separator == " ":
        return [[field.strip('"') for field in row] for row in map(_SPACED_FIELD.findall, lines) if row]
    try:
        rows = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
        return [row for row in rows if "".join(row).strip()]
    except csv.Error:  # a field longer than the module allows
        return [line.split(separator) for line in lines]


def _usual_width(rows: list[list[str]]) -> int:
    """The count of fields that holds most of the cells, so that titles do not outvote a short table."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: width * counts[width], default=1)


def _find_separator(lines: list[str], expected: Expected) -> str:
    """The separator that cuts the lines most evenly and leaves the most numbers whole."""

    def merit(separator: str) -> float:
        rows = _split(lines, separator) if any(separator in line for line in lines) else []
        width = _usual_width(rows)
        even = [row for row in rows if len(row) == width]
        if width == 1 or len(even) < min(2, len(rows)):
            return 0
        fields = [field.strip() for row in even[-10:] for field in row[:30] if field.strip()]
        return len(even) / len(rows) + sum(map(is_measurement, fields)) / max(len(fields), 1) / 2

    if declared := re.fullmatch(r'"?sep=(.)"?', lines[0]):
        return _checked(declared[1])
    if 1 in expected.widths and (name_key(lines[0]) in expected.names or lines[0] in expected.labels):
        return _UNIT_SEPARATOR  # one column, so any spaces and commas are within its values
    merits = {separator: merit(separator) for separator in _SEPARATORS}
    if merits[" "] and any(merits[separator] > 0.9 for separator in "\t;|"):
        del merits[" "]  # the spaces are within values, or pad them
    return max(merits, key=merits.__getitem__)


def _for_arrow(content: bytes, separator: str, first_lines: list[str]) -> tuple[bytes, str]:
    """Arrow splits at every occurrence of one ASCII character, and sees only quotes that touch it."""
    if not content.endswith((b"\n", b"\r")):
        content += b"\n"
    if not separator.isascii():
        content, separator = content.replace(separator.encode(), _UNIT_SEPARATOR.encode()), _UNIT_SEPARATOR
    if separator == " ":
        file = io.BytesIO(content)
        blocks = iter(lambda: file.read(2**18) + file.readline(), b"")
        content = b"".join(map(_with_single_spaces, blocks))
    elif any(re.search(f'{re.escape(separator)} +"', line) for line in first_lines):
        content = re.sub(f'("[^"]*")|(?<={re.escape(separator)}) +(?=")'.encode(), rb"\1", content)
    return content, separator


def _with_single_spaces(lines: bytes) -> bytes:
    """One space between fields, and none at the ends of a line."""
    codes = np.frombuffer(lines.replace(b"\t", b" "), np.uint8)
    codes = _without(codes, (codes == ord(" ")) & np.append(codes[1:] <= ord(" "), True))
    return _without(codes, (codes == ord(" ")) & np.append(True, codes[:-1] < ord(" "))).tobytes()


def _without(codes: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    return codes[~unwanted] if unwanted.any() else codes


def _parse(text: _Text) -> Grid:
    data, delimiter, width, source = text[:4]
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip" if len(ragged) <= _MAX_RAGGED_ROWS else "error"

    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            # Arrow knows the number of a ragged row only on one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        raise OptionNeeded(
            Message(
                "{source} does not split into rows of {width} fields. "
                "Look for a quote that is never closed, or pass --separator.",
                source=source,
                width=width,
            ),
            "separator",
            (",", ";", "tab", "|", "space"),
        ) from None
    last = ragged.get(table.num_rows + len(ragged) - 1) or table.columns[-1][-1].as_py() or ""
    if "\n" in last.strip() and not data[-100:].strip().endswith(b'"') and data.count(b'"') % 2:
        raise ValueError(
            Message(
                "{source}, row {row} opens a quote that is never closed.",
                source=source,
                row=table.num_rows + len(ragged),
            )
        )
    return _with_ragged_rows(table, ragged, delimiter, source) if ragged else Grid(source, table.columns)


def _with_ragged_rows(table: pa.Table, ragged: dict[int, str], delimiter: str, source: str) -> Grid:
    """Put the rows of another width back in place. Most are titles; the layout decides."""
    width, counts, rows = table.num_columns, {}, []
    for index, line in ragged.items():
        fields = next(iter(_split([line], delimiter)), [])
        counts[index] = len(fields) if "".join(fields[width:]).strip() else min(len(fields), width)
        rows.append((fields + [""] * width)[:width])
    extra = pa.table([text_column(list(texts)) for texts in zip(*rows, strict=True)], table.column_names)
    pieces, used = [], 0
    for count, index in enumerate(ragged):
        pieces += [table[used : index - count], extra[count : count + 1]]
        used = index - count
    whole = pa.concat_tables([*pieces, table[used:]])
    return Grid(source, (whole.combine_chunks() if len(ragged) > 20 else whole).columns, counts)
