"""The table as it was read, and the controls that correct that."""

from functools import partial
from typing import Any

from nicegui import ui

from annealnet.app.questions import show_question
from annealnet.app.steps.sheet_view import show_sheet
from annealnet.app.uploads import Upload
from annealnet.app.widgets import (
    button,
    card,
    choice,
    drop_zone,
    field,
    folded,
    keyed,
    note,
    table_choice,
    text,
)
from annealnet.app.workspace import Question, Workspace
from annealnet.tables import OptionNeeded, Table
from annealnet.translation import Message, message_of, tr, translated
from annealnet.wording import prose

EXAMPLES = {
    "diabetes": Message("Diabetes: predict a number"),
    "wine": Message("Wine: predict a class"),
    "linnerud": Message("Exercise: several targets"),
}
_LISTED_COLUMNS = 60


def show(work: Workspace) -> None:
    if not (upload := work.upload):
        _welcome(work)
        return
    with ui.row():
        if len(work.uploads) > 1:
            table_choice(work)
        else:
            text("h1", upload.name)
        ui.space()
        drop_zone(work, tr("Drop another table or a saved model here."), work.open)
        if upload.table is not None:
            button(tr("Train a model"), partial(work.fit, upload), main=True, icon="play_arrow")
    if upload.problem:
        _show_problem(work, upload, upload.problem)
    with ui.element("div").classes("beside"):
        show_sheet(work, upload)
        if upload.table is not None:
            with ui.column():
                _show_task(work, upload, upload.table)
                _show_columns(work, upload, upload.table)


def _welcome(work: Workspace) -> None:
    with ui.column().classes("welcome"):
        text("h1", tr("From a spreadsheet to a model and a report"))
        ui.label(tr("Use one row for each sample and one column for each quantity, with the names on top."))
        drop_zone(work, tr("Drop a CSV, Excel or MATLAB file here, or a saved model."), work.open, large=True)
        note(tr("Your data stay on this computer. No file at hand? Take an example:"))
        with ui.row():
            for name, title in EXAMPLES.items():
                button(translated(title), partial(work.open, f"example:{name}"))


def _show_problem(work: Workspace, upload: Upload, problem: ValueError) -> None:
    with card():
        if isinstance(problem, OptionNeeded):
            show_question(work, Question(problem, partial(work.amend, upload)))
        else:
            text("h2", tr("This table cannot be used as it is"))
            ui.label(work.shown(message_of(problem))).classes("caution").props("role=alert")
        if upload.corrections:
            with ui.row():
                undo = partial(work.correct, upload, **dict.fromkeys(upload.corrections))
                button(tr("Undo my corrections"), undo, icon="undo")


def _show_task(work: Workspace, upload: Upload, table: Table) -> None:
    names = list(table.recipe.names)

    def retarget(targets: list[str]) -> None:
        def change(given: dict[str, Any]) -> dict[str, Any]:
            dropped = [own for own in given.get("drop", ()) if own not in targets]
            return {"targets": targets, "task": None, "drop": dropped}

        if targets != table.targets:
            work.revise(upload, change)

    with card(tr("What to predict")), ui.element("div").classes("fields"):
        first, *others = table.targets
        hint = tr("The measured result.")
        choice(tr("Target"), {name: name for name in names}, first, lambda name: retarget([name]), hint)
        tasks = {"regression": tr("A number (regression)"), "classification": tr("A class (classification)")}
        choice(tr("It is"), tasks, table.task, lambda task: work.correct(upload, task=task))
        if not table.classifies:
            further = [name for name in names if name != first]
            more = ui.select(further, label=tr("Further targets"), value=others, multiple=True)
            field(more, tr("Tick other results, to predict them too.")).classes("across")
            more.on("popup-hide", lambda: retarget([first, *more.value]))
        _show_split(work, upload, table)
        if table.structure.ordered and not table.classifies:
            steps = {0: tr("No"), **{count: str(count) for count in (1, 2, 3, 6, 7, 12, 24, 30)}}
            hint = tr("Use the target's own past, and score this many steps ahead.")
            choice(
                tr("Forecast"),
                steps,
                upload.corrections.get("horizon") or 0,
                lambda count: work.correct(upload, horizon=count or None),
                hint,
            )


def _show_split(work: Workspace, upload: Upload, table: Table) -> None:
    structure, others = table.structure, [name for name in table.recipe.names if name not in table.targets]
    numbers = [own.name for own in table.recipe.inputs if own.kind == "number"]
    counting = [name for name in numbers if name in table.X and (table.X[name].dropna() % 1 == 0).all()]
    clocks = [own.name for own in table.recipe.dates] + counting
    clocks += [name for name in [upload.corrections.get("time")] if name and name not in clocks]
    found = {
        "shuffled": tr("Automatic: shuffled"),
        "grouped": tr("Automatic: by group"),
        "ordered": tr("Automatic: in time order"),
    }
    splits: list[tuple[str, dict[str, Any]]] = [
        (tr("Automatic"), {}),
        (tr("Shuffled: the rows are unrelated"), {"shuffle": True}),
        (tr("In time order, as the file has them"), {"ordered": True}),
        *((tr("In order of {column}", column=name), {"time": name}) for name in clocks[:_LISTED_COLUMNS]),
        *((tr("By groups of {column}", column=name), {"group": name}) for name in others[:_LISTED_COLUMNS]),
    ]
    unset = dict.fromkeys(("shuffle", "ordered", "time", "group"))
    current = {name: value for name in unset if (value := upload.corrections.get(name))}
    at = next((at for at, (_, options) in enumerate(splits) if options == current), 0)
    titles = dict(enumerate(title for title, _ in splits)) | ({} if at else {0: found[structure.kind]})
    hint = prose([tr("Scores come from rows that the model never saw."), translated(structure.reason)])
    choice(
        tr("Rows are held out"),
        titles,
        at,
        lambda new: work.correct(upload, **unset | {"horizon": None} | splits[new][1]),
        hint,
    ).classes("across")


def _show_columns(work: Workspace, upload: Upload, table: Table) -> None:
    title = tr(
        "{count:,} input",
        "{count:,} inputs",
        count=len(table.recipe.inputs) + len(table.lags) * len(table.targets),
    )
    names = [name for name in table.recipe.names if name not in table.targets]
    with card(title, tr("The model predicts from the columns that are ticked.")):
        if len(names) > _LISTED_COLUMNS:
            with folded(work, "columns", tr("Leave out some of the {count:,} columns", count=len(names))):
                dropped = ui.select(
                    names,
                    label=tr("Left out"),
                    value=list(upload.corrections.get("drop", ())),
                    multiple=True,
                    with_input=True,
                )
                field(dropped).on("popup-hide", lambda: work.correct(upload, drop=dropped.value))
            names = sorted(names, key=lambda own: own not in table.left_out)[:_LISTED_COLUMNS]
        with ui.element("div").classes("columns").props("data-scroll=columns"):
            for name in names:
                _show_column(work, upload, table, name)


def _show_column(work: Workspace, upload: Upload, table: Table, name: str) -> None:
    def listed(given: dict[str, Any], option: str, included: bool) -> dict[str, list[str]]:
        return {option: [own for own in given.get(option, ()) if own != name] + [name] * included}

    def use(wanted: bool, given: dict[str, Any]) -> dict[str, Any]:
        was_guessed, is_kept = name not in given.get("drop", ()), name in given.get("keep", ())
        return listed(given, "drop", not wanted and not is_kept) | listed(
            given, "keep", wanted and was_guessed
        )

    reading = next((own for own in table.recipe.inputs if own.name == name), None)
    tick = keyed(ui.checkbox(name, value=reading is not None), name).props("dense")
    tick.on_value_change(lambda event: work.revise(upload, partial(use, event.value)))
    kinds = {
        "number": tr("Number"),
        "category": tr("Category"),
        "date": tr("Date"),
        "time": tr("Time of day"),
    }
    if reading and (reading.kind == "number" or name in upload.corrections.get("categorical", ())):
        kind = ui.select({own: kinds[own] for own in ("number", "category")}, value=reading.kind)
        kind.on_value_change(
            lambda event: work.revise(
                upload, lambda given: listed(given, "categorical", event.value == "category")
            )
        )
        keyed(kind, f"kind of {name}").props("dense borderless").props["aria-label"] = tr(
            "Kind of {column}", column=name
        )
    else:
        ui.label(kinds[reading.kind] if reading else "")
    if not reading:
        note(tr("Left out: {reason}", reason=table.left_out.get(name, "")))
    elif reading.kind == "category":
        note(tr("{count:,} label", "{count:,} labels", count=len(reading.labels)))
    else:
        gaps = int(table.X[name].isna().sum()) if name in table.X else 0
        note(tr("{count:,} empty cell", "{count:,} empty cells", count=gaps) if gaps else "")
