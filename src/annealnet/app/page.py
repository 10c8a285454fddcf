"""The frame of the page: its steps, its language, and what is running or went wrong."""

import asyncio
import json
from contextlib import suppress
from time import monotonic

from nicegui import events, ui

from annealnet.app.progress import ProgressCard
from annealnet.app.questions import show_question
from annealnet.app.stage import PATIENCE_SECONDS, Stage
from annealnet.app.steps import data, explore, plan, take_away, train
from annealnet.app.widgets import BLUE, card, choice, table_choice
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


class Page:
    """Jobs change the workspace from their own threads, so the page looks for changes ten times a second."""

    def __init__(self, work: Workspace) -> None:
        self.work = work
        self._revision = work.revision
        self._advanced = 0.0
        self._progress: ProgressCard | None = None

    def open(self) -> None:
        ui.colors(primary=BLUE)
        with ui.header(), ui.row().classes("full-width no-wrap"):
            ui.label("annealnet").classes("brand")
            with ui.tabs(value=self.work.step, on_change=self._go).props("align=left") as self._tabs:  # type: ignore[arg-type]
                self._labels = {name: ui.tab(name) for name in STEPS}
            ui.space()
            ui.toggle(LANGUAGES, value=self.work.language, on_change=self._speak).props(
                "unelevated no-caps dense padding='2px 12px'"
            )
        self._status = Stage(self._draw_status, self._status_state, "status")
        self._content = Stage(self._draw_step, self._step_state)
        ui.timer(0.1, self._watch)

    async def _watch(self) -> None:
        client, work = self._content.client, self.work
        if not client.has_socket_connection:  # after a reload, this page lingers beside the new one
            return
        while work.downloads:
            ui.download.content(*work.downloads.popleft())
        await self._refresh()
        if (
            (progress := self._progress)
            and not progress.is_deleted
            and monotonic() > self._advanced + _PROGRESS_SECONDS
        ):
            with in_language(work.language):
                progress.advance()
            # A browser that shares its cores with training would otherwise fall behind, and miss clicks.
            with suppress(TimeoutError):
                await client.run_javascript("true", timeout=PATIENCE_SECONDS)
            self._advanced = monotonic()

    async def _go(self, event: events.ValueChangeEventArguments) -> None:
        if event.value != self.work.step:
            self.work.step, self.work.question = event.value, None
            self.work.dismiss_problem()
            await self._refresh()

    async def _speak(self, event: events.ValueChangeEventArguments) -> None:
        self.work.language = event.value
        await self._refresh()

    async def _refresh(self) -> None:
        await asyncio.gather(self._content.refresh(), self._status.refresh())

    def _status_state(self) -> tuple[object, ...]:
        work = self.work
        return work.language, work.step == "train", work.job, work.problem, work.is_problem_new, work.question

    def _step_state(self) -> tuple[object, ...]:
        work = self.work
        if not (job := work.job) or job.can_stop:  # between two corrections, the later would look undone
            self._revision = work.revision
        return work.language, work.step, self._revision

    def _draw_step(self) -> None:
        work = self.work
        with in_language(work.language):
            for name, tab in self._labels.items():
                tab.set_label(translated(STEPS[name][0]))
            self._tabs.set_value(work.step)
            self._draw_choices()
            STEPS[work.step][1](work)
        ui.run_javascript(f"document.documentElement.lang = {json.dumps(work.language)}")

    def _draw_choices(self) -> None:
        """Once there are several: the table that would be trained on, and the model on show."""
        work = self.work
        with ui.row().classes("choices"):
            if work.step == "train" and len(work.uploads) > 1:
                table_choice(work)
            if work.step != "data" and work.study and len(work.studies) > 1:
                titles = {at: f"{at + 1}. {own.title}" for at, own in enumerate(work.studies)}
                current = work.studies.index(work.study)
                choice(tr("The model"), titles, current, work.choose_model).style("min-width: 280px")

    def _draw_status(self) -> None:
        work = self.work
        with in_language(work.language):
            work.is_problem_new = False
            if work.problem:
                ui.label(work.shown(work.problem)).classes("problem").props("role=alert")
            if work.question:
                with card():
                    show_question(work, work.question)
            self._progress = ProgressCard(job, work.step == "train") if (job := work.job) else None
            self._advanced = 0.0
