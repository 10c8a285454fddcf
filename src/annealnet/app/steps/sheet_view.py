"""The file as a grid, with the table that was found in it, and the controls for how it is written."""

from functools import partial
from typing import Any

import pandas as pd
from nicegui import ui
from xlsxwriter.utility import xl_col_to_name

from annealnet.app.questions import ANSWERS
from annealnet.app.uploads import Upload
from annealnet.app.widgets import card, cells_of, choice, file_choice, folded, grid, note, sheet_choice, typed
from annealnet.app.workspace import Workspace
from annealnet.tables import Sheet, Table
from annealnet.translation import tr, translated


def show_sheet(work: Workspace, upload: Upload) -> None:
    table, sheet = upload.table, upload.sheet
    title = tr("The file") if table is None else tr("{count:,} row", "{count:,} rows", count=len(table))
    with card(title):
        with ui.element("div").classes("fields"):
            if len(upload.sheet_names) > 1:
                _show_sheets(work, upload)
            if sheet and sheet.table and len(sheet.blocks) > 1:
                ranges = {block.range: block.range for block in sheet.blocks}
                choice(
                    tr("Table on this sheet"), ranges, sheet.table.range, partial(_set, work, upload, "range")
                )
        if sheet and sheet.rows:
            _show_grid(sheet, table)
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
            _show_format(work, upload)


def _show_sheets(work: Workspace, upload: Upload) -> None:
    """Another sheet is another table, so the corrections do not carry over."""
    given = upload.corrections.get("sheet") or (upload.sheet and upload.sheet.name) or ""
    sheet_choice(
        (tr("Sheet"), tr("The targets are on")),
        upload.sheet_names,
        given,
        None if given else tr("As detected"),
        lambda sheets: work.revise(upload, lambda given: dict.fromkeys(given) | {"sheet": sheets}),
    )


def _show_grid(sheet: Sheet, table: Table | None) -> None:
    """Cells outside the table are grey. The target's are blue, and are added if they lie elsewhere."""
    headings = ["", *map(xl_col_to_name, range(len(sheet.rows[0])))]
    rows, block = [[str(number), *row] for number, row in enumerate(sheet.rows, 1)], sheet.table
    marked = _target_columns(sheet, table) if table is not None else set()
    width = len(headings)
    if table is not None and not marked and not table.recipe.samples_in_columns:
        values = pd.DataFrame(table.y).set_axis(table.rows).reindex(range(1, len(rows) + 1))
        headings += table.targets
        rows = [[*row, *added] for row, added in zip(rows, cells_of(values), strict=True)]

    def look(row: int, column: int) -> str:
        if column >= width:
            return "target"
        if block and not (block.top <= row < block.bottom and block.left < column <= block.right):
            return "outside"
        return "target" if column - 1 in marked else ""

    grid(headings, rows, look).classes("sheet").props("data-scroll=file")


def _target_columns(sheet: Sheet, table: Table) -> set[int]:
    if not (block := sheet.table):
        return set()
    head, names = sheet.rows[block.top : block.top + 4], table.recipe.names
    if not table.recipe.has_header and len(names) == block.right - block.left:
        head = [[*[""] * block.left, *names][: len(sheet.rows[0])]]
    return {at for row in head for at, cell in enumerate(row) if cell in table.targets}


def _show_format(work: Workspace, upload: Upload) -> None:
    given = upload.corrections
    for option, label in [
        ("header", tr("The first row holds")),
        ("decimal", tr("Decimal mark")),
        ("day_first", tr("Dates")),
    ]:
        answers = {"found": tr("As detected")} | {
            own: translated(title) for own, title in ANSWERS[option].items()
        }
        current = "found" if given.get(option) is None else given[option]
        choice(label, answers, current, partial(_set, work, upload, option))
    typed(tr("Cells to read, such as A1:I20"), given.get("range"), partial(_set, work, upload, "range"))
    typed(tr("Encoding, such as gbk"), given.get("encoding"), partial(_set, work, upload, "encoding"))
    missing = " ".join(map(str, given.get("missing") or ()))
    typed(
        tr("Marks for an empty cell, such as -999"),
        missing,
        lambda marks: work.correct(upload, missing=marks.split()),
    )
    label = tr("Targets in another file")
    file_choice(
        work,
        label,
        given.get("targets_from"),
        lambda path: work.correct(upload, targets_from=path, targets=None),
    )


def _set(work: Workspace, upload: Upload, option: str, value: Any) -> None:
    work.correct(upload, **{option: None if value == "found" else value})
