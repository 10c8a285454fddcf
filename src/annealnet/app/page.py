"""The frame of the page: its steps, its language, and what is running or went wrong."""

import json
from contextlib import suppress
from time import monotonic

from nicegui import events, ui

from annealnet.app.jobs import Job
from annealnet.app.progress import ProgressCard
from annealnet.app.questions import show_question
from annealnet.app.steps import data, explore, plan, take_away, train
from annealnet.app.study import Study
from annealnet.app.widgets import BLUE, card, choice
from annealnet.app.workspace import Workspace
from annealnet.translation import LANGUAGES, Message, in_language, tr, translated

STEPS = {
    "data": (Message("1 Data"), data.show),
    "train": (Message("2 Train and compare"), train.show),
    "explore": (Message("3 Explore"), explore.show),
    "plan": (Message("4 Optimise and plan"), plan.show),
    "take-away": (Message("5 Take away"), take_away.show),
}
_PROGRESS_SECONDS = 0.4

# Drawing a step anew replaces its controls, so the one that had the focus is found again by its key.
_KEEP_FOCUS = """
document.addEventListener("focusin", ({target}) => {
  window.focused = target.closest("[data-key]")?.dataset.key ?? window.focused;
});
window.refocus = () => setTimeout(() => {
  if (window.focused === undefined || document.activeElement !== document.body) return;
  const own = [...document.querySelectorAll("[data-key]")].find(it => it.dataset.key === window.focused)
    ?? document.querySelector("[role=tab][aria-selected=true]");
  const controls = "button, input, select, [tabindex='0']";
  (own.matches(controls) ? own : own.querySelector(controls) ?? own).focus({preventScroll: true});
}, 60);
"""


class Page:
    """Jobs change the workspace from their own threads, so the page looks for changes ten times a second."""

    def __init__(self, work: Workspace) -> None:
        self.work = work
        self._drawn: tuple[object, ...] = ()
        self._job: Job | None = None
        self._advanced = 0.0
        self._progress: ProgressCard | None = None

    def open(self) -> None:
        ui.colors(primary=BLUE)
        ui.run_javascript(_KEEP_FOCUS)
        with ui.header(), ui.row().classes("full-width no-wrap"):
            ui.label("annealnet").classes("brand")
            with ui.tabs(value=self.work.step, on_change=self._go).props("align=left") as self._tabs:  # type: ignore[arg-type]
                self._labels = {name: ui.tab(name) for name in STEPS}
            ui.space()
            ui.toggle(LANGUAGES, value=self.work.language, on_change=self._speak).props(
                "unelevated no-caps dense padding='2px 12px'"
            )
        self._status = ui.column().classes("status")
        self._content = ui.column()
        self._refresh()
        ui.timer(0.1, self._watch)

    async def _watch(self) -> None:
        client, work = self._content.client, self.work
        if not client.has_socket_connection:  # after a reload, this page lingers beside the new one
            return
        self._refresh()
        while work.downloads:
            ui.download.content(*work.downloads.popleft())
        if self._progress and monotonic() > self._advanced + _PROGRESS_SECONDS:
            with in_language(work.language):
                self._progress.advance()
            # A browser that shares its cores with training would otherwise fall behind, and miss clicks.
            with suppress(TimeoutError):
                await client.run_javascript("true", timeout=10)
            self._advanced = monotonic()

    def _go(self, event: events.ValueChangeEventArguments) -> None:
        if event.value != self.work.step:
            self.work.step, self.work.problem, self.work.question = event.value, None, None
            self._refresh()

    def _speak(self, event: events.ValueChangeEventArguments) -> None:
        self.work.language = event.value
        self._refresh()

    def _refresh(self) -> None:
        work = self.work
        with in_language(work.language):
            state, job = (work.revision, work.step, work.language), work.job
            if state != self._drawn or job is not self._job:
                self._job = job
                self._draw_status()
            if state != self._drawn:
                self._drawn = state
                self._draw_step()

    def _draw_step(self) -> None:
        for name, tab in self._labels.items():
            tab.set_label(translated(STEPS[name][0]))
        self._tabs.set_value(self.work.step)
        self._content.clear()
        with self._content:
            if self.work.step != "data" and self.work.study and len(self.work.studies) > 1:
                self._draw_models(self.work.study)
            STEPS[self.work.step][1](self.work)
        ui.run_javascript(f"document.documentElement.lang = {json.dumps(self.work.language)}; refocus()")

    def _draw_models(self, current: Study) -> None:
        work = self.work

        def switch(at: int) -> None:
            work.study, work.latest = work.studies[at], "fit"
            work.changed()

        titles = {
            at: f"{at + 1}. {own.name}: {', '.join(own.model.target_names_[:3])}"
            for at, own in enumerate(work.studies)
        }
        with ui.row():
            choice(tr("The model"), titles, work.studies.index(current), switch).style("min-width: 280px")

    def _draw_status(self) -> None:
        self._status.clear()
        self._advanced = 0.0
        with self._status:
            if self.work.problem:
                ui.label(self.work.shown(self.work.problem)).classes("problem").props("role=alert")
            if self.work.question:
                with card():
                    show_question(self.work, self.work.question)
            self._progress = ProgressCard(self._job) if self._job else None
