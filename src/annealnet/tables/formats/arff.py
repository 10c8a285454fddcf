"""Weka's ARFF. SciPy's reader refuses spaces after commas, string attributes and non-ASCII labels."""

import re

import numpy as np

from annealnet.tables.cells import Cells, text_column
from annealnet.tables.limits import check_shape
from annealnet.tables.names import distinct_names
from annealnet.translation import Message

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,%]*)")


def read_arff(content: bytes, source: str) -> Cells:
    check_shape(content.count(b"\n"), 1, source)
    numbered = enumerate(map(str.strip, re.split(r"\r\n?|\n", content.decode())), 1)
    lines = {number: line for number, line in numbered if line and not line.startswith("%")}
    start = next((number for number, line in lines.items() if line.lower().startswith("@data")), 0)
    attributes = [found for number in lines if number < start and (found := _ATTRIBUTE.match(lines[number]))]
    numbers = [number for number in lines if number > start]
    if not attributes or not numbers:
        raise ValueError(
            Message(
                "{source} is not a whole ARFF file: it needs @attribute lines, @data and rows.", source=source
            )
        )
    check_shape(len(numbers), len(attributes), source)

    names = distinct_names(_unquote(attribute[1]) for attribute in attributes)
    rows = [_fields(lines[number], len(names), source, number) for number in numbers]
    columns = [text_column(list(column)) for column in zip(*rows, strict=True)]
    cells = Cells(source, dict(zip(names, columns, strict=True)), np.array(numbers), likely_decimal=".")
    for name, attribute in zip(names, attributes, strict=True):
        if declared := re.match(r"\{(.*)\}", attribute[2]):
            cells.declare(
                name, {_unquote(label.strip()) for label in _FIELD.findall(declared[1])} - {"?", ""}
            )
    return cells


def _fields(line: str, width: int, source: str, row: int) -> list[str]:
    if line.startswith("{"):
        raise ValueError(
            Message(
                "{source}, row {row} is in sparse ARFF. "
                "Convert the file with Weka's SparseToNonSparse filter.",
                source=source,
                row=row,
            )
        )
    is_plain = not any(mark in line for mark in "'\"%")
    fields = line.split(",") if is_plain else list(map(_unquote, _FIELD.findall(line)))
    if len(fields) == 1:
        fields = line.split()
    if len(fields) < width or "".join(fields[width:]).strip():
        raise ValueError(
            Message(
                "{source}, row {row} has {count} values for {width} attributes. Mend that row.",
                source=source,
                row=row,
                count=len(fields),
                width=width,
            )
        )
    return fields[:width]


def _unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text
