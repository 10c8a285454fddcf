"""A workbook with live formulas and no macros: type inputs into a row, and the prediction follows."""

import io
from typing import Any, ClassVar

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range_abs

from annealnet.models.encoding.columns import CategoryColumn
from annealnet.models.exports.computation import Computation, labels_of
from annealnet.models.exports.expression import Expression
from annealnet.models.exports.notation import ElementWriter, Text
from annealnet.translation import Message

_SHEET_COLUMNS = 16_384
_MAX_ROWS = 100
_MAX_FORMULAS = 20_000  # a large model gets fewer ready rows; the user can fill more down
_ROW = "\0"  # stands for the row's number until the formula is placed


class _Writer(ElementWriter):
    """A row holds the inputs, the results, and then every element of every step."""

    templates: ClassVar = {
        **{sign: f"{{}}{sign}{{}}" for sign in "+-*/"},
        "sqrt": "SQRT({})",
        "exp": "EXP({})",
        "log": "LN({})",
        "tanh": "TANH({})",
        "logistic": "(0.5+0.5*TANH(({})/2))",  # EXP would overflow
        "max": "MAX({},{})",
        "min": "MIN({},{})",
        "equal": "IF({}={},1,0)",
        "missing": 'IF(TRIM({})="",1,0)',
        "fill": 'IF(TRIM({0})="",{1},{0}+0)',  # adding makes text an error, where SUMPRODUCT would skip it
        "row_max": "MAX({})",
        "row_sum": "SUM({})",
    }

    def __init__(self, computation: Computation, constants: Any) -> None:
        self.constants, self.next_row = constants, 0
        is_category = np.array([isinstance(column, CategoryColumn) for column in computation.columns])
        self.places = {"numbers": np.flatnonzero(~is_category), "labels": np.flatnonzero(is_category)}
        self.width = len(is_category) + computation.result.width + (computation.classes is not None)
        widths = {"codes": is_category.sum()} | {name: step.width for name, step in computation.steps.items()}
        for name, width in widths.items():
            self.places[name] = self.width + np.arange(width)
            self.width += int(width)

    def cell(self, name: str, at: int) -> str:
        return xl_col_to_name(int(self.places[name][at])) + _ROW

    def cells(self, row: Expression, operation: str = "") -> str:
        return f"{self.cell(row.name, 0)}:{self.cell(row.name, row.width - 1)}"

    def product(self, row: Expression, matrix: Expression, at: int) -> Text:
        return Text(f"SUMPRODUCT({self.cells(row)},{self.store(matrix.name, matrix.value[:, at].tolist())})")

    def lookup(self, code: str, matrix: Expression, at: int) -> str:
        return f"INDEX({self.store(matrix.name, matrix.value[:, at].tolist())},1,{code}+1)"

    def store(self, title: str, values: list[Any]) -> str:
        """Put values in the next row of the sheet of constants, and return their range."""
        row, self.next_row = self.next_row, self.next_row + 1
        for at, value in enumerate([title, *values]):
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            if is_number:
                self.constants.write_number(row, at, value)
            else:
                self.constants.write_string(row, at, str(value))
        return f"Constants!{xl_range_abs(row, 1, row, len(values))}"


def render(computation: Computation, name: str) -> bytes:
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True})
    book.set_properties({"comments": computation.origin})
    sheet = book.add_worksheet("Predict")
    writer = _Writer(computation, book.add_worksheet("Constants"))
    longest = max((len(column.categories) + 2 for column in computation.category_columns), default=0)
    computation.check_size(max(writer.width, longest), _SHEET_COLUMNS, Message("columns"), "excel")

    results = _results(computation, writer)
    formulas = results + _codes(computation, writer)
    for step, value in computation.steps.items():
        formulas += [(f"{step} {at + 1}", writer.write(value, at).text) for at in range(value.width)]
    n_rows = int(np.clip(_MAX_FORMULAS // len(formulas), 5, _MAX_ROWS))
    _lay_out(book, sheet, computation, [title for title, _ in formulas], len(results))
    for row in range(1, n_rows + 1):
        for at, (_, formula) in enumerate(formulas, len(computation.columns)):
            # Without a stored value, every program computes the cell when it opens the file.
            sheet.write_formula(row, at, "=" + formula.replace(_ROW, str(row + 1)), None, "")
    book.close()
    return content.getvalue()


def _results(computation: Computation, writer: _Writer) -> list[tuple[str, str]]:
    values = [writer.cell(computation.result.name, at) for at in range(computation.result.width)]
    titles = computation.targets
    if computation.classes is not None:
        ranking, classes = writer.cells(computation.ranking), writer.store("classes", computation.classes)
        values.insert(0, f"INDEX({classes},1,MATCH(MAX({ranking}),{ranking},0))")
        titles = [*titles, *(f"P({label})" for label in computation.classes)]
    inputs = f"A{_ROW}:{xl_col_to_name(len(computation.columns) - 1)}{_ROW}"
    return [
        (title, f'IF(COUNTA({inputs})=0,"",{value})') for title, value in zip(titles, values, strict=True)
    ]


def _codes(computation: Computation, writer: _Writer) -> list[tuple[str, str]]:
    """MATCH would not do: it takes * and ? in a label for wildcards, and cannot tell Aa from aa."""
    formulas = []
    for at, column in enumerate(computation.category_columns):
        labels = labels_of(column)
        known, typed = writer.store(column.name, labels), writer.cell("labels", at)
        if len({" ".join(label.lower().split()) for label in labels}) == len(labels):
            matches = f"EXACT(LOWER(TRIM({typed})),LOWER(TRIM({known})))"
        else:
            matches = f"EXACT({typed},{known})"
        formulas.append((f"code {at + 1}", f"SUMPRODUCT({matches}*(COLUMN({known})-1))"))
    return formulas


def _lay_out(book: Any, sheet: Any, computation: Computation, titles: list[str], n_results: int) -> None:
    """Write the headings and a first row of typical inputs, and fold the working columns away."""
    n_inputs, as_text = len(computation.columns), book.add_format({"num_format": "@"})
    for at, column in enumerate(computation.columns):
        sheet.write_string(0, at, column.name, book.add_format({"bold": True, "bg_color": "#FFF2CC"}))
        if isinstance(column, CategoryColumn):
            sheet.set_column(at, at, 14, as_text)
            sheet.write_string(1, at, labels_of(column)[0], as_text)
        else:
            sheet.set_column(at, at, 14)
            sheet.write_number(1, at, column.fill)
    heading = book.add_format({"bold": True, "bg_color": "#DDEBF7"})
    for at, title in enumerate(titles, n_inputs):
        sheet.write_string(0, at, title, heading)
    sheet.set_column(n_inputs, n_inputs + n_results - 1, 16)
    sheet.set_column(
        n_inputs + n_results, n_inputs + len(titles) - 1, None, None, {"level": 1, "hidden": True}
    )
    sheet.freeze_panes(1, 0)
