"""What the model predicts: at the sliders, and for another file."""

from functools import partial
from typing import Any

from nicegui import ui

from annealnet.app.steps.profiler import MOST_INPUTS, Profiler
from annealnet.app.study import Study
from annealnet.app.widgets import button, card, choice, drop_zone, invitation, note, number, sheet, text
from annealnet.app.workspace import Workspace
from annealnet.models.model import Regressor
from annealnet.translation import tr
from annealnet.wording import prose

_LATEST_ROWS = 12


def show(work: Workspace) -> None:
    if not (study := work.study):
        invitation(work, tr("First train a model, or open a saved one."))
        return
    with ui.column():
        _show_sliders(study, work.language)
    explanation = tr("It needs the same columns as the table that the model was trained on, in any order.")
    with card(tr("Predict another file"), explanation):
        _show_predicting(work, study)


def _show_predicting(work: Workspace, study: Study) -> None:
    latest = study.predicted
    steps = {"ahead": latest.options.get("ahead") if latest else None}

    def predict(source: str, **reading: Any) -> None:
        work.predict(study, source, **reading | steps)

    if series := study.model.series_:
        with ui.element("div").classes("fields"):
            steps["ahead"] = steps["ahead"] or series.setup.horizon
            number(steps, "ahead", tr("Steps to forecast past its last row"))
            if own := study.upload:
                button(
                    tr("Forecast from {file}", file=own.name), partial(predict, own.source, **own.corrections)
                )
    drop_zone(work, tr("Drop the rows to predict here."), predict)
    if latest:
        with ui.row():
            text("h3", work.shown(latest.source))
            if len(latest.sheet_names) > 1:
                names = {"": tr("As detected")} | {name: name for name in latest.sheet_names}
                current = latest.options.get("sheet") or ""
                chosen = choice(tr("Sheet"), names, current, lambda name: predict(latest.source, sheet=name))
                chosen.style("min-width: 220px")
        predictions, start = study.sheets["predict"], 0
        if series:  # the forecast comes last
            start = max(0, len(predictions) - max(_LATEST_ROWS, (latest.options.get("ahead") or 0) + 1))
        sheet(work, predictions, "predictions.xlsx", _legend(study), start)


def _legend(study: Study) -> str:
    if isinstance(study.model, Regressor):
        answers = "" if study.model.interrupted_ else tr("“low” and “high” are the ends of the 90% interval.")
    else:
        answers = tr("“P” is the probability of a class.")
    outside = tr("“outside training range” names a row's inputs that lie beyond the data.")
    return prose([answers, outside])


def _show_sliders(study: Study, language: str) -> None:
    model = study.model
    with ui.row().classes("card answer no-wrap"):
        answer = ui.element("div").classes("grow")
        if len(model.output_names_) > 1:
            outputs = {name: name for name in model.output_names_}
            chosen = choice(tr("The curves show"), outputs, study.output, lambda name: profiler.choose(name))
            chosen.style("min-width: 170px")
    interval = tr("Nine in ten real values fall within the interval.") if isinstance(model, Regressor) else ""
    curves = tr(
        "Each curve moves one input and holds the others. The band is the model's own uncertainty, "
        "and the grey parts lie outside the data."
    )
    note(prose([interval, curves]))
    profiler = Profiler(study, language, answer)
    if len(model.columns_) > MOST_INPUTS:
        note(tr("The inputs after the first {count} stay at their typical values.", count=MOST_INPUTS))
