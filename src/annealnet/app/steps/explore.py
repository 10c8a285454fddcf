"""What the model predicts: at the sliders, and for another file."""

from functools import partial

from nicegui import ui

from annealnet.app.steps.profiler import MOST_INPUTS, Profiler
from annealnet.app.widgets import button, card, choice, drop_zone, invitation, note, number, sheet
from annealnet.app.workspace import Workspace
from annealnet.models.model import Model, Regressor
from annealnet.translation import tr
from annealnet.wording import prose


def show(work: Workspace) -> None:
    if work.model is None:
        invitation(work, tr("First train a model, or open a saved one."))
        return
    with ui.column():
        _show_sliders(work, work.model)
    explanation = tr("It needs the same columns as the table that the model was trained on, in any order.")
    with card(tr("Predict another file"), explanation):
        if work.model.lags_:
            with ui.element("div").classes("fields"):
                number(work.settings, "ahead", tr("Steps to forecast past its last row"))
                if own := work.trained_on:
                    button(tr("Forecast from {file}", file=own.name), partial(work.predict, own.source))
        drop_zone(work, tr("Drop the rows to predict here."), work.predict)
        if "predict" in work.sheets:
            sheet(work, work.sheets["predict"], "predictions.xlsx")


def _show_sliders(work: Workspace, model: Model) -> None:
    with ui.row().classes("card answer no-wrap"):
        answer = ui.element("div").classes("grow")
        if len(model.output_names_) > 1:
            outputs = {name: name for name in model.output_names_}
            chosen = choice(tr("The curves show"), outputs, work.output, lambda name: profiler.choose(name))
            chosen.style("min-width: 170px")
    interval = tr("Nine in ten real values fall within the interval.") if isinstance(model, Regressor) else ""
    curves = tr(
        "Each curve moves one input and holds the others. The band is the model's own uncertainty, "
        "and the grey parts lie outside the data."
    )
    note(prose([interval, curves]))
    profiler = Profiler(work, model, answer)
    if len(model.columns_) > MOST_INPUTS:
        note(tr("The inputs after the first {count} stay at their typical values.", count=MOST_INPUTS))
