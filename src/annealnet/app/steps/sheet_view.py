"""The file as a grid, with the table that was found in it; and the reader's questions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui
from xlsxwriter.utility import xl_col_to_name

from annealnet.app.uploads import Upload
from annealnet.app.widgets import button, card, choice, drop_zone, field, folded, grid, note
from annealnet.app.workspace import Workspace
from annealnet.options import FitOptions
from annealnet.tables import OptionNeeded, Sheet
from annealnet.translation import Message, message_of, tr, translated

_QUESTIONS = {
    "sheet": Message("Which sheet holds the table?"),
    "range": Message("Which cells hold the table?"),
    "targets": Message("Which column is to be predicted?"),
    "missing": Message("Does this stand for an empty cell?"),
    "decimal": Message("Which is the decimal mark?"),
    "day_first": Message("Does the day or the month come first in these dates?"),
    "header": Message("Does the first row hold names?"),
    "encoding": Message("Which encoding does the text have?"),
    "separator": Message("What separates the columns?"),
    "keep": Message("Which column should be used all the same?"),
    "lags": Message(
        "Is this a series, to be predicted from its own past? How many earlier values should count?"
    ),
}
_ANSWERS: dict[str, dict[Any, str]] = {
    "header": {True: Message("Names"), False: Message("Data")},
    "day_first": {True: Message("Day first"), False: Message("Month first")},
    "decimal": {".": Message("Point: 1.5"), ",": Message("Comma: 1,5")},
}


def show_problem(work: Workspace, upload: Upload) -> None:
    """Where the command would name an option, offer its values."""
    stop = upload.problem
    option = stop.option if isinstance(stop, OptionNeeded) else None
    with card(translated(_QUESTIONS.get(str(option))) or tr("This table cannot be used as it is")):
        ui.label(work.shown(message_of(stop) if stop else "")).classes("caution").props("role=alert")
        with ui.row():
            if option == "targets_from":
                drop_zone(
                    work,
                    tr("Drop the file with the targets here."),
                    lambda path: work.correct(targets_from=path),
                )
            elif isinstance(stop, OptionNeeded):
                answers = _ANSWERS.get(stop.option) or {own: str(own) for own in stop.choices[:30]}
                for value, title in answers.items():
                    button(translated(title), partial(_answer, work, upload, stop.option, value))
                if not answers:
                    _typed(tr("Your answer"), "", partial(_answer, work, upload, stop.option))
            if any(upload.corrections.values()):
                button(
                    tr("Undo my corrections"),
                    partial(work.correct, **dict.fromkeys(upload.corrections)),
                    icon="undo",
                )


def _answer(work: Workspace, upload: Upload, option: str, value: Any) -> None:
    if option != "targets" and isinstance(vars(FitOptions())[option], tuple):
        value = [*(upload.corrections.get(option) or ()), value]
    work.correct(**{option: value})


def show_sheet(work: Workspace, upload: Upload) -> None:
    table, sheet, given = upload.table, upload.sheet, upload.corrections
    title = tr("The file") if table is None else tr("{count:,} row", "{count:,} rows", count=len(table))
    with card(title):
        with ui.element("div").classes("fields"):
            if len(upload.sheet_names) > 1:
                names, current = (
                    {name: name for name in upload.sheet_names},
                    given.get("sheet") or (sheet and sheet.name),
                )
                choice(
                    tr("Sheet"),
                    names,
                    current,
                    lambda name: work.correct(**dict.fromkeys(given) | {"sheet": name}),
                )
            if sheet and sheet.table and len(sheet.blocks) > 1:
                ranges = {block.range: block.range for block in sheet.blocks}
                choice(
                    tr("Table on this sheet"),
                    ranges,
                    sheet.table.range,
                    lambda cells: work.correct(range=cells),
                )
        if sheet and sheet.rows:
            _show_grid(sheet, table.targets if table is not None else [])
            if sheet.shape > (len(sheet.rows), len(sheet.rows[0])):
                note(
                    tr(
                        "The first {rows:,} rows and {columns:,} columns are shown.",
                        rows=len(sheet.rows),
                        columns=len(sheet.rows[0]),
                    )
                )
        for remark in table.notes if table is not None else ():
            note(work.shown(remark))
        with folded(work, "format", tr("How the file is written")), ui.element("div").classes("fields"):
            _show_format(work, given)


def _show_grid(sheet: Sheet, targets: list[str]) -> None:
    """Cells outside the table are grey, and the target's are blue."""
    headings = ["", *map(xl_col_to_name, range(len(sheet.rows[0])))]
    rows, block = [[str(number), *row] for number, row in enumerate(sheet.rows, 1)], sheet.table
    head = sheet.rows[block.top : block.top + 4] if block else []
    is_target = [any(cell in targets for cell in column) for column in zip(*head, strict=True)]

    def look(row: int, column: int) -> str:
        if block and not (block.top <= row < block.bottom and block.left < column <= block.right):
            return "outside"
        return "target" if is_target and is_target[column - 1] else ""

    grid(headings, rows, look).classes("sheet")


def _show_format(work: Workspace, given: dict[str, Any]) -> None:
    for option, label in [
        ("header", tr("The first row holds")),
        ("decimal", tr("Decimal mark")),
        ("day_first", tr("Dates")),
    ]:
        answers = {"found": tr("As detected")} | {
            own: translated(title) for own, title in _ANSWERS[option].items()
        }
        current = "found" if given.get(option) is None else given[option]
        choice(label, answers, current, partial(_set, work, option))
    _typed(tr("Cells to read, such as A1:I20"), given.get("range"), partial(_set, work, "range"))
    _typed(tr("Encoding, such as gbk"), given.get("encoding"), partial(_set, work, "encoding"))
    missing = " ".join(map(str, given.get("missing") or ()))
    _typed(
        tr("Marks for an empty cell, such as -999"),
        missing,
        lambda marks: work.correct(missing=marks.split()),
    )


def _set(work: Workspace, option: str, value: Any) -> None:
    work.correct(**{option: None if value == "found" else value})


def _typed(label: str, value: str | None, take: Callable[[str], None]) -> None:
    """A field that counts once Enter is pressed or it is left."""
    box = field(ui.input(label, value=value or ""))
    box.on("change", lambda event: take(str(event.args).strip()))
