"""From a file of any format to its `Cells`."""

from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from annealnet.files import StrPath
from annealnet.options import FileOptions
from annealnet.tables.cells import Cells
from annealnet.tables.formats.arff import read_arff
from annealnet.tables.formats.decoding import as_utf8
from annealnet.tables.formats.delimited import read_delimited, split_text
from annealnet.tables.formats.typed import read_example, read_frame, read_parquet
from annealnet.tables.formats.workbook import Workbook
from annealnet.tables.grid import Grid
from annealnet.tables.header import Expected
from annealnet.tables.limits import MAX_BYTES, check_bytes
from annealnet.translation import Message

Source: TypeAlias = StrPath | pd.DataFrame

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_cells(source: Source, options: FileOptions, expected: Expected | None = None) -> Cells:
    """Read a file or an `example:`. Content outranks the suffix: instruments call their text files .xls."""
    if isinstance(source, pd.DataFrame):
        if options.range is not None:
            raise ValueError("A DataFrame has no ranges of cells. Choose its rows and columns with iloc.")
        return read_frame(source)
    name, expected = str(source), expected or Expected()
    if name.startswith("example:"):
        return read_example(name)
    content, suffix = _read_bytes(Path(source)), Path(source).suffix.lower()
    if content.startswith(_WORKBOOK_SIGNATURES):
        return Workbook(content, name).read(options, expected)
    is_matlab = _is_matlab(content, suffix)
    if options.range is not None and (is_matlab or suffix in (".parquet", ".arff")):
        raise ValueError(
            Message(
                "{source} is not a sheet of cells. Leave out --range, and choose columns with --drop.",
                source=name,
            )
        )
    if is_matlab:
        from annealnet.tables.formats.matlab import read_matlab  # SciPy is slow to import

        return read_matlab(name, options, expected)
    if options.sheet is not None:
        raise ValueError(Message("{source} has no sheets. Leave out --sheet.", source=name))
    if _is_parquet(content, suffix):
        return read_parquet(content, name)
    content, code_page = as_utf8(content, name, options.encoding, expected.code_page)
    cells = (
        read_arff(content, name) if suffix == ".arff" else read_delimited(content, name, options, expected)
    )
    if code_page:
        cells.code_page = code_page
        cells.notes.insert(
            0,
            Message("Read as {encoding} text. If the names look wrong, pass --encoding.", encoding=code_page),
        )
    return cells


def sheet_names(source: StrPath) -> list[str]:
    """The values for the option `sheet`: a workbook's sheets, a .mat file's variables, or none."""
    content = b"" if str(source).startswith("example:") else _read_bytes(Path(source))
    if content.startswith(_WORKBOOK_SIGNATURES):
        return Workbook(content, str(source)).names
    if _is_matlab(content, Path(source).suffix.lower()):
        from annealnet.tables.formats.matlab import load_variables

        return list(load_variables(str(source)))
    return []


def read_grid(source: StrPath, options: FileOptions) -> tuple[str | None, Grid]:
    """A sheet's name and all of its cells. A format that has columns and no sheet is laid out as one."""
    name, suffix = str(source), Path(source).suffix.lower()
    content = b"" if name.startswith("example:") else _read_bytes(Path(source))
    if content.startswith(_WORKBOOK_SIGNATURES):
        book = Workbook(content, name)
        sheet = book.choose(options.sheet)[0]
        return sheet, book.grid(sheet)
    if content and not (_is_matlab(content, suffix) or _is_parquet(content, suffix) or suffix == ".arff"):
        text, _ = as_utf8(content, name, options.encoding, None)
        return None, split_text(text, name, options)
    columns = read_cells(source, options).columns.items()
    texts = [pa.chunked_array([pa.array([key]), *values.cast(pa.string()).chunks]) for key, values in columns]
    return None, Grid(name, texts)


def _is_matlab(content: bytes, suffix: str) -> bool:
    return content.startswith(b"MATLAB ") or suffix == ".mat"


def _is_parquet(content: bytes, suffix: str) -> bool:
    return suffix == ".parquet" or content[:4] == content[-4:] == b"PAR1"


def _read_bytes(path: Path) -> bytes:
    if not path.exists():
        raise FileNotFoundError(Message("There is no file {path}.", path=path))
    if path.is_dir():
        raise IsADirectoryError(Message("{path} is a folder. Name the file that holds the table.", path=path))
    check_bytes(path.stat().st_size, str(path))
    with path.open("rb") as file:
        content = file.read(path.stat().st_size or (0 if path.is_file() else MAX_BYTES + 1))  # or a pipe
    check_bytes(len(content), str(path))
    if not content:
        raise ValueError(Message("{source} is empty.", source=path))
    return content
