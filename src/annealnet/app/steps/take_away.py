"""Everything that was made, to download; and the lines that repeat it."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nicegui import ui

from annealnet.app.findings import Findings
from annealnet.app.study import Study
from annealnet.app.widgets import button, card, invitation, note, text
from annealnet.app.workspace import Workspace
from annealnet.models.exports import FORMS, export
from annealnet.models.exports.computation import describe
from annealnet.spreadsheets import write_table
from annealnet.translation import message_of, tr
from annealnet.workflow.repeating import command_line, python_call


def show(work: Workspace) -> None:
    if work.study is None and not work.findings:
        invitation(work, tr("First train a model, or open a saved one."))
        return
    with ui.element("div").classes("beside"):
        _show_reports(work)
        if work.study:
            _show_model(work, work.study)
    if work.calls:
        explanation = tr("Run these in the folder of your files to get the same numbers.")
        with card(tr("Repeat it"), explanation):
            calls = work.calls.items()
            _show_lines(tr("On the command line"), [command_line(name, *call) for name, call in calls])
            _show_lines(
                tr("In Python"), ["import annealnet", "", *(python_call(name, *call) for name, call in calls)]
            )


def _offer(
    work: Workspace, label: str, name: str, write: Callable[[Path], object], main: bool = False
) -> None:
    button(label, partial(work.download, name, write), main, icon="download" if main else None).props[
        "data-key"
    ] = name


def _show_reports(work: Workspace) -> None:
    titles = {"fit": tr("The model"), "compare": tr("The comparison"), "optimize": tr("The best settings")}
    with card(tr("Reports"), tr("They are written in the language of this page.")):
        for command, findings in work.findings.items():
            text("h3", titles[command])
            if findings.title:
                note(work.shown(findings.title))
            with ui.row():
                for label, suffix in [
                    ("Word", ".docx"),
                    (tr("Web page"), ".html"),
                    (tr("Tables for Excel"), ".xlsx"),
                ]:
                    _offer(work, label, f"{command}-report{suffix}", findings.write)
                _offer(work, tr("Figures"), f"{command}-figures.zip", partial(_zip_figures, findings))
        if not work.findings:
            note(tr("Train, compare or optimise, and the report appears here."))
        with ui.row():
            for command, label, name in [
                ("predict", tr("Predictions"), "predictions.xlsx"),
                ("suggest", tr("The next runs"), "next-runs.xlsx"),
            ]:
                if work.study and command in work.study.sheets:
                    _offer(work, label, name, partial(write_table, work.study.sheets[command]))


def _zip_figures(findings: Findings, path: Path) -> None:
    findings.result.save_figures(folder := path.with_suffix(""))
    shutil.make_archive(str(folder), "zip", folder)
    shutil.rmtree(folder)


def _show_model(work: Workspace, study: Study) -> None:
    model = study.model
    with card(
        tr("The model"),
        tr("Drop this file on the first page to open the model again. It holds none of your rows."),
    ):
        with ui.row():
            _offer(work, study.file, study.file, model.save, main=True)
        text("h3", tr("To run without annealnet"))
        try:
            n_weights = describe(model).n_weights
        except ValueError as error:
            note(work.shown(message_of(error)))
            return
        if n_weights > FORMS["formula"][1]:
            note(tr("A formula needs one small network: train with the method BP."))
        labels = {
            "excel": "Excel",
            "matlab": "MATLAB",
            "python": "Python",
            "onnx": "ONNX",
            "formula": tr("Formula"),
        }
        with ui.row():
            for form, label in labels.items():
                suffix, most_weights = FORMS[form]
                if n_weights <= most_weights:
                    _offer(work, label, f"annealnet_model{suffix}", partial(export, model))


def _show_lines(title: str, lines: list[str]) -> None:
    with ui.row():
        text("h3", title)
        ui.button(
            tr("Copy"), icon="content_copy", on_click=lambda: ui.clipboard.write("\n".join(lines))
        ).props("flat dense")
    text("pre", "\n".join(lines))
