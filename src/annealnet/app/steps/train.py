"""Training and comparing: one button each, with the settings folded away."""

from collections.abc import Iterable
from functools import partial
from operator import setitem

from nicegui import events, ui

from annealnet.app.report_view import show_findings
from annealnet.app.uploads import Upload
from annealnet.app.widgets import (
    button,
    card,
    choice,
    field,
    file_choice,
    folded,
    invitation,
    number,
    sheet_choice,
    typed,
)
from annealnet.app.workspace import Workspace
from annealnet.network.methods import METHODS
from annealnet.options import CompareOptions, FitOptions
from annealnet.studies.reports.names import label
from annealnet.studies.scoring.results import MULTI_START
from annealnet.translation import tr, translated

_RIVALS = ("rf", "svr", "gp", "pls", "quadratic")


def show(work: Workspace) -> None:
    if (upload := work.upload) and upload.table is not None:
        with ui.element("div").classes("beside"):
            _show_training(work, upload)
            _show_comparing(work, upload)
        with card(), folded(work, "settings", tr("Settings for both")), ui.element("div").classes("fields"):
            _show_settings(work)
            _show_test_set(work, upload)
    else:
        invitation(work, tr("First give a table that can be read."))
    if work.study and work.study.model.interrupted_:
        message = tr(
            "Training was stopped. The best model so far is kept, but it is unfinished and has no scores."
        )
        ui.label(message).classes("caution")
    elif work.study and work.study.upload and "fit" not in work.findings:
        ui.label(tr("The model is trained. No rows were held out, so it has no scores.")).classes("caution")
    _show_results(work)


def _show_training(work: Workspace, upload: Upload) -> None:
    settings = work.settings
    explanation = tr("The most accurate model that we can find, scored on rows that it never saw.")
    with card(tr("Train a model"), explanation):
        with ui.row():
            button(tr("Train"), partial(work.fit, upload), main=True, icon="play_arrow")
        with folded(work, "fit", tr("Choose the method")), ui.element("div").classes("fields"):
            methods = {"auto": tr("Automatic")} | _named(METHODS)
            hint = tr("BP is backpropagation. The hybrids add a global search to it.")
            _setting(work, "method", tr("Method"), methods, hint)
            efforts = {"quick": tr("Quick"), "normal": tr("Normal"), "thorough": tr("Thorough")}
            hint = tr("More time for a little more accuracy.")
            _setting(work, "effort", tr("Effort"), efforts, hint)
            number(settings, "max_time", tr("Time limit in seconds"), whole=False)


def _show_comparing(work: Workspace, upload: Upload) -> None:
    settings = work.settings
    explanation = tr(
        "Do GA-BP, PSO-BP or SA-BP beat plain BP on this table? Each gets the same rows and budget."
    )
    with card(tr("Compare methods"), explanation):
        with ui.row():
            button(tr("Compare"), partial(work.compare, upload), icon="compare_arrows")
        with folded(work, "compare", tr("Choose the methods")), ui.element("div").classes("fields"):
            chosen = str(settings.get("methods", CompareOptions.methods)).split(",")
            names = _named([*(name for name in METHODS if name != MULTI_START), *_RIVALS])
            methods = ui.select(names, label=tr("Methods"), value=list(filter(None, chosen)), multiple=True)
            methods.on_value_change(lambda event: setitem(settings, "methods", ",".join(event.value)))
            field(methods, tr("A linear model and gradient boosting always take part."))
            number(
                settings, "repeats", tr("Repeats"), tr("More repeats give steadier scores, and take longer.")
            )


def _show_settings(work: Workspace) -> None:
    settings = work.settings
    hidden = ui.input(tr("Hidden units"), value=settings.get("hidden", ""))
    hidden.on_value_change(lambda event: setitem(settings, "hidden", event.value))
    field(
        hidden,
        tr("Such as 12, or 32,16 for two layers, or the word search. Blank fields are chosen for you."),
    )
    number(
        settings,
        "folds",
        tr("Folds"),
        tr("The rows are cut into this many parts, and each is held out in turn."),
    )
    number(
        settings,
        "holdout",
        tr("Or hold out one share"),
        tr("Such as 0.3, for a single split of 70 to 30."),
        whole=False,
    )
    number(settings, "seed", tr("Seed"), tr("The same seed gives the same result."))
    number(settings, "population", tr("Population"), tr("How many networks a hybrid's search keeps."))
    number(settings, "generations", tr("Generations"), tr("How many rounds that search runs."))
    number(settings, "epochs", tr("Epochs"), tr("Passes of backpropagation over the rows."))
    number(
        settings,
        "learning_rate",
        tr("Learning rate"),
        tr("The size of a step of backpropagation."),
        whole=False,
    )
    scalings = {
        "": tr("Automatic"),
        "robust": tr("Robust"),
        "zscore": tr("Z-score"),
        "minmax": tr("Minimum to maximum"),
    }
    hint = tr("Automatic may also take logarithms, and leave out a gross outlier.")
    _setting(work, "scaling", tr("Scaling"), scalings, hint)
    textbook = ui.checkbox(tr("Hybrids in their textbook form"), value=settings.get("textbook", False))
    textbook.on_value_change(lambda event: setitem(settings, "textbook", event.value))


def _show_test_set(work: Workspace, upload: Upload) -> None:
    given, label = upload.corrections, tr("A test set of your own")
    file_choice(
        work,
        label,
        given.get("test"),
        lambda path: work.correct(upload, test=path, test_sheet=None, test_range=None),
    )
    if len(upload.test_sheet_names) > 1:
        unset = tr("As detected") if "test" in given else tr("No separate sheet")
        labels, names = (tr("Test sheet"), tr("The test targets are on")), upload.test_sheet_names
        sheet_choice(
            labels, names, given.get("test_sheet", ""), unset, partial(work.amend, upload, "test_sheet")
        )
    typed(
        tr("Test cells, such as A25:I32"), given.get("test_range"), partial(work.amend, upload, "test_range")
    )


def _show_results(work: Workspace) -> None:
    titles = {"fit": tr("The model"), "compare": tr("The comparison")}
    if not (ready := {name: title for name, title in titles.items() if name in work.findings}):
        return

    def switch(event: events.ValueChangeEventArguments) -> None:
        work.latest = event.value
        work.changed()

    current = work.latest if work.latest in ready else next(iter(ready))
    with card():
        if len(ready) > 1:
            with ui.row():
                ui.toggle(ready, value=current, on_change=switch).props("unelevated no-caps")
        show_findings(work, work.findings[current])


def _setting(work: Workspace, name: str, title: str, options: dict[str, str], hint: str) -> None:
    current = work.settings.get(name, getattr(FitOptions, name) or "")
    choice(title, options, current, partial(setitem, work.settings, name), hint)


def _named(methods: Iterable[str]) -> dict[str, str]:
    return {name: translated(label(name)) for name in methods}
