"""A report's one description, drawn in the page."""

from collections.abc import Sequence

from nicegui import ui

from annealnet.app.findings import Findings
from annealnet.app.widgets import note, table, text
from annealnet.app.workspace import Workspace
from annealnet.studies.reports.document import Block, Bullets, Figures, Heading, Paragraph, Report, Table
from annealnet.translation import Message, in_language, tr, translated


def show_findings(work: Workspace, findings: Findings) -> None:
    """The verdict at once, and the rest when its figures are drawn."""
    if findings.title:  # the table or its target may have been changed since
        text("h2", work.shown(findings.title))
    ui.label(findings.result.verdict).classes("verdict").props("role=status")
    for remark in findings.notes:
        if isinstance(remark, Message):  # the others are for a terminal, and the report has their facts
            ui.label(work.shown(remark)).classes("caution")
    work.draw(findings)
    with ui.column() as body, ui.row():
        ui.spinner()
        note(tr("Drawing the tables and figures…"))
    language = work.language

    def fill() -> None:
        """Only this part is drawn anew, so that what the user is doing meanwhile goes on."""
        if report := findings.reports.get(language):
            with in_language(language), body.clear():
                note(report.subtitle)
                for block in report.blocks:
                    _show_block(work, findings, report, block)

    with body:
        ui.timer(0.1, fill)
    fill()


def _show_block(work: Workspace, findings: Findings, report: Report, block: Block) -> None:
    match block:
        case Heading():
            text(f"h{block.level + 1}", block.text).classes("q-mt-md")
        case Paragraph() if block.role != "verdict":
            ui.label(block.text).classes("note" if block.role == "note" else "")
        case Bullets():
            with ui.element("ul").classes("note q-my-none"):
                for item in block.items:
                    text("li", work.shown(item))
        case Table():
            title, remark = report.caption(block)
            text("h3", title)
            table([own.heading for own in block.columns], block.rows, [own.is_text for own in block.columns])
            _captions([remark])
        case Figures():
            with ui.element("div").classes("gallery" + " panels" * bool(block.title)):
                for chart in block.charts:
                    with ui.element("figure").classes("wide" * chart.is_wide):
                        image = findings.images[report.language, id(chart)]
                        ui.element("img").props.update({"src": image, "alt": translated(chart.title)})
                        _captions([] if block.title else report.caption(chart))
            _captions(report.caption(block) if block.title else [])


def _captions(parts: Sequence[str]) -> None:
    if any(parts):
        note(" ".join(parts))
