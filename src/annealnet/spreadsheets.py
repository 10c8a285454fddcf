"""Writing a table of results, in which text stays text."""

import csv
import io
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annealnet.files import StrPath, replacing
from annealnet.translation import Message
from annealnet.wording import text_width

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
_NOT_IN_SHEET_NAME = re.compile(r"[][:*?/\\'\x00-\x1f]")
_WIDEST_COLUMN = 100
# What a spreadsheet would run on opening a CSV file. The labels + and - and negative numbers are harmless.
_FORMULA = re.compile(r"\s*([=@].|[-+].*[^\W\d].*[(!|]|[-+][^\W\d])", re.DOTALL)


def check_table_name(path: StrPath | None) -> None:
    """Refuse a name that `write_table` cannot write. Call it before long work."""
    if path is not None and Path(path).suffix.lower() not in (*_SEPARATORS, ".xlsx", ".parquet"):
        raise ValueError(
            f"Cannot tell a table format from the name {path}. End it in .csv, .tsv, .xlsx or .parquet."
        )


def write_table(frame: pd.DataFrame, path: StrPath | None = None) -> None:
    """Replace `path` with the table in the format that its suffix names, or print it as CSV."""
    check_table_name(path)
    if path is None:
        sys.stdout.flush()
        _write_delimited(frame, sys.stdout.buffer, ",", mark_utf8=False)
        return
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch, scratch.open("wb") as file:
        if suffix == ".xlsx":
            _write_workbook({"Sheet1": frame}, file)
        elif suffix == ".parquet":
            frame.to_parquet(file, index=False)
        else:
            _write_delimited(frame, file, _SEPARATORS[suffix], mark_utf8=True)


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: StrPath, comment: str = "") -> None:
    """Replace `path` with a sheet for each table. One that is too long for a sheet goes on in the next."""
    parts = {}
    for title, frame in sheets.items():
        for start in range(0, max(len(frame), 1), _SHEET_ROWS):
            part = f" ({start // _SHEET_ROWS + 1})" if start else ""
            name = _NOT_IN_SHEET_NAME.sub(" ", title)[: 31 - len(part)].strip() + part
            parts[name] = frame.iloc[start : start + _SHEET_ROWS]
    with replacing(path) as scratch, scratch.open("wb") as file:
        _write_workbook(parts, file, comment)


def _write_delimited(frame: pd.DataFrame, file: BinaryIO, separator: str, mark_utf8: bool) -> None:
    header = separator.join(_field(str(name), separator) for name in frame.columns) + "\n"
    columns = [_fields(column, separator) for _, column in frame.items()]
    is_ascii = header.isascii() and all(
        pc.all(pc.string_is_ascii(column), min_count=0).as_py() for column in columns
    )
    # Excel takes a file without the byte-order mark to be in the local code page.
    file.write(header.encode("utf-8-sig" if mark_utf8 and not is_ascii else "utf-8"))
    for start in range(0, len(frame), 100_000):
        block = [column[start : start + 100_000] for column in columns]
        lines = pc.binary_join_element_wise(*block, separator, null_handling="replace")
        file.write("\n".join([line or '""' for line in lines.to_pylist()]).encode() + b"\n")


def _fields(column: pd.Series, separator: str) -> pa.Array:
    """Arrow formats numbers ten times quicker than pandas, but its own writer would quote every label."""
    if column.dtype.kind in "fiu":
        return pa.array(column, from_pandas=True).cast(pa.string())
    if column.dtype.kind == "M":  # pandas leaves out a time that is always midnight
        return pa.array(column.astype(str).to_numpy(object), pa.string(), mask=column.isna().to_numpy())
    codes, labels = pd.factorize(column)
    fields = pa.array([_field(str(label), separator) for label in labels], pa.string())
    return fields.take(pa.array(codes, mask=codes < 0))


def _field(text: str, separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow([f"'{text}" if _FORMULA.match(text) else text])
    return line.getvalue().removesuffix("\r\n")


def _write_workbook(sheets: Mapping[str, pd.DataFrame], file: BinaryIO, comment: str = "") -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for rows, columns in (frame.shape for frame in sheets.values()):
        if rows > _SHEET_ROWS or columns > _SHEET_COLUMNS:
            raise ValueError(
                Message(
                    "A sheet cannot hold {rows:,} rows of {columns:,} columns. Write a .csv file.",
                    rows=rows,
                    columns=columns,
                )
            )
    content = io.BytesIO()  # so that a full disk raises a plain OSError
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # the rows pass through files
        book = Workbook(content, {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": folder})
        book.set_properties({"comments": comment})
        for name, frame in sheets.items():
            _fill_sheet(book, name, frame)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    file.write(content.getbuffer())


def _fill_sheet(book: Any, title: str, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet(title)
    sheet.freeze_panes(1, 0)
    bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
    is_numeric = [dtype.kind in "fiu" for dtype in frame.dtypes]
    date_formats = {
        at: book.add_format({"num_format": _date_format(column)})
        for at, (_, column) in enumerate(frame.items())
        if pd.api.types.is_datetime64_dtype(column)
    }
    for at, name in enumerate(frame.columns):
        sheet.write_string(0, at, str(name), bold)
        texts = [name, *([] if is_numeric[at] else frame.iloc[:100, at])]
        width = max(10, *(text_width(str(text)) + 2 for text in texts))
        sheet.set_column(at, at, min(width, _WIDEST_COLUMN), wrapped if width > _WIDEST_COLUMN else None)
    for row, values in enumerate(frame.astype(object).where(frame.notna(), None).to_numpy(), 1):
        for at, value in enumerate(values):
            if value is not None and is_numeric[at]:
                sheet.write_number(row, at, value)
            elif at in date_formats and value is not None and 1900 < value.year <= 9999:  # Excel's range
                sheet.write_datetime(row, at, value, date_formats[at])
            elif value is not None:
                sheet.write_string(row, at, str(value))


def _date_format(dates: pd.Series) -> str:
    return "yyyy-mm-dd" if dates.dt.normalize().equals(dates) else "yyyy-mm-dd hh:mm:ss"
