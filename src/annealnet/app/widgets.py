"""The parts that the steps are drawn from. Users' text only ever enters the page as text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import pandas as pd
from nicegui import events, ui
from nicegui.elements.mixins.text_element import TextElement

from annealnet.app.markup import render
from annealnet.app.workspace import Workspace
from annealnet.spreadsheets import write_table
from annealnet.tables.limits import MAX_BYTES
from annealnet.tables.names import split_names
from annealnet.translation import Message, tr

BLUE, ORANGE = "#0072b2", "#d55e00"
SHOWN_ROWS = 50

Element = TypeVar("Element", bound=ui.element)


def text(tag: str, content: str) -> TextElement:
    return TextElement(tag=tag, text=content)


def note(content: str) -> ui.label:
    return ui.label(content).classes("note")


def keyed(element: Element, key: str) -> Element:
    """Let the keyboard's focus come back to this control after the page is drawn anew."""
    element.props["data-key"] = key
    return element


@contextmanager
def card(title: str | None = None, explanation: str | None = None) -> Iterator[None]:
    with ui.column().classes("card"):
        if title:
            text("h2", title)
        if explanation:
            note(explanation)
        yield


def button(
    label: str, action: Callable[[], object], main: bool = False, icon: str | None = None
) -> ui.button:
    return keyed(
        ui.button(label, on_click=action, icon=icon).props("unelevated" if main else "outline"), label
    )


def field(element: Element, hint: str | None = None) -> Element:
    """The look of a labelled input, with its explanation in place."""
    element.props("outlined dense stack-label")
    if hint:
        element.props["hint"] = hint
    return keyed(element, element.props.get("label", ""))


def choice(
    label: str, options: Mapping[Any, str], value: Any, pick: Callable[[Any], object], hint: str | None = None
) -> ui.select:
    known = dict(options) if value in options else {**options, value: str(value)}
    return field(ui.select(known, label=label, value=value, on_change=lambda event: pick(event.value)), hint)


def table_choice(work: Workspace) -> None:
    names = {own.place: f"{own.place + 1}. {own.name}" for own in work.uploads}
    choice(tr("File"), names, work.place, work.choose_table).style("min-width: 220px")


def sheet_choice(
    labels: tuple[str, str],
    names: Sequence[str],
    given: str,
    unset: str | None,
    take: Callable[[str], object],
) -> None:
    """The sheet of the inputs, and then that of the targets. `given` and `take` have them as in "X,Y".

    With `unset`, the title of that choice, no sheet need be named.
    """
    inputs, *rest = split_names(given, names)
    targets = ",".join(rest)
    choice(labels[0], ({"": unset} if unset else {}) | {name: name for name in names}, inputs, take)
    if inputs:
        others = {"": tr("The same sheet")} | {name: name for name in names if name != inputs}
        choice(labels[1], others, targets, lambda name: take(f"{inputs},{name}" if name else inputs))


def typed(label: str, value: str | None, take: Callable[[str], object]) -> None:
    """A field that counts once Enter is pressed or it is left."""
    box = field(ui.input(label, value=value or "")).classes("typed")
    box.on("change", lambda event: take(str(event.args).strip()))


def number(store: dict[str, Any], name: str, label: str, hint: str | None = None, whole: bool = True) -> None:
    def keep(event: events.ValueChangeEventArguments) -> None:
        store[name] = round(event.value) if whole and event.value is not None else event.value

    field(ui.number(label, value=store.get(name), precision=0 if whole else None, on_change=keep), hint)


@contextmanager
def folded(work: Workspace, key: str, label: str) -> Iterator[None]:
    def remember(event: events.ValueChangeEventArguments) -> None:
        (work.unfolded.add if event.value else work.unfolded.discard)(key)

    with keyed(ui.expansion(label, value=key in work.unfolded, on_value_change=remember), label):
        yield


def drop_zone(work: Workspace, invitation: str, take: Callable[[str], object], large: bool = False) -> None:
    """`take` gets the path of our copy of the file."""

    async def receive(event: events.MultiUploadEventArguments) -> None:
        upload.reset()
        if len(event.files) > 1:
            refuse()
            return
        await event.files[0].save(path := work.new_path(event.files[0].name))
        take(str(path))

    def refuse() -> None:
        work.report(Message("Give one file, of at most {size:g} GB.", size=MAX_BYTES / 1e9))

    # Unless it takes several files, the uploader keeps one of them without a word.
    upload = ui.upload(
        multiple=True, on_multi_upload=receive, on_rejected=refuse, auto_upload=True, max_file_size=MAX_BYTES
    )
    with upload.classes("drop" + " large" * large).add_slot("header"), ui.row().classes("justify-center"):
        ui.label(invitation)
        ui.element("q-uploader-add-trigger")
        pick = ui.button(tr("Choose a file"), icon="upload_file").props(
            "unelevated" if large else "flat dense"
        )
        # A browser opens its file dialog only in direct answer to a click, not on the server's word.
        keyed(pick, invitation).on(
            "click", js_handler=f"() => getElement({upload.id}).$refs.qRef.pickFiles()"
        )


def file_choice(work: Workspace, label: str, path: str | None, take: Callable[[str | None], object]) -> None:
    """A further file that may be given, or removed again."""
    if path is None:
        drop_zone(work, label, take)
        return
    with ui.row():
        note(tr("{table}: {note}", table=label, note=work.shown(path)))
        button(tr("Remove"), lambda: take(None))


def grid(headings: Sequence[str], rows: Sequence[Sequence[str]], look: Callable[[int, int], str]) -> ui.html:
    """`look` gives a cell's CSS class, from its row and column. The headings are row -1."""
    cells = render("grid", headings=headings, rows=rows, look=look)
    return ui.html(cells, sanitize=False).classes("grid").props("tabindex=0")  # the keys then scroll it


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], is_text: Sequence[bool] = ()) -> ui.html:
    return grid(headings, rows, lambda _, column: "text" if is_text and is_text[column] else "")


def sheet(work: Workspace, frame: pd.DataFrame, file_name: str, legend: str, start: int = 0) -> None:
    """Rows from `start` on of a table that the workflow made, its notes, and all of it to download.

    Its columns keep the names that the commands write and read, so `legend` explains them.
    """
    is_text = [kind.kind not in "fiu" for kind in frame.dtypes]
    table(list(map(str, frame.columns)), cells_of(frame.iloc[start : start + SHOWN_ROWS]), is_text).classes(
        "sheet"
    )
    note(legend)
    for remark in frame.attrs.get("notes", ()):
        note(work.shown(remark)).style("white-space: pre-line")
    with ui.row():
        label = tr("Download {count:,} row", "Download all {count:,} rows", count=len(frame))
        button(
            label, lambda: work.download(file_name, lambda path: write_table(frame, path)), icon="download"
        )


def cells_of(frame: pd.DataFrame) -> list[list[str]]:
    rows = frame.astype(object).to_numpy().tolist()
    return [["" if pd.isna(cell) else shown(cell, 6) for cell in row] for row in rows]


def shown(value: Any, digits: int = 4) -> str:
    if not isinstance(value, float):
        return str(value).removesuffix(" 00:00:00")
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def chart(description: str, **options: Any) -> ui.echart:
    """`description` is for those who cannot see it."""
    look = {
        "animation": False,
        "textStyle": {"fontFamily": "inherit"},
        "color": [BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8b96a1"],
    }
    drawn = ui.echart(look | options, renderer="svg")
    drawn.props.update({"role": "img", "aria-label": description})
    return drawn


def invitation(work: Workspace, message: str) -> None:
    """For a step that has nothing to work on yet."""

    def go() -> None:
        work.step = "train" if work.upload and work.upload.table else "data"
        work.changed()

    with card(), ui.row():
        ui.label(message)
        button(tr("Take me there"), go)
