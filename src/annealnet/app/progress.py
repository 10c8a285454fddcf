"""A running job: its bar, its Stop, and the convergence of its networks."""

from nicegui import ui

from annealnet.app.jobs import Job
from annealnet.app.widgets import button, chart, keyed, note
from annealnet.studies.reports.names import label
from annealnet.translation import tr, translated

_CURVE_POINTS = 150


class ProgressCard(ui.column):
    """Without room for curves it floats in a corner, where it neither moves nor hides the controls."""

    def __init__(self, job: Job, has_room: bool) -> None:
        super().__init__()
        self._job, self._is_brief = job, not (has_room and job.can_stop)
        self._curves: ui.echart | None = None
        with self.classes("card" + " brief" * self._is_brief):
            with ui.row().classes("no-wrap"):
                ui.label(translated(job.title)).props("role=status")
                self._bar = ui.linear_progress(show_value=False, size="8px").classes("grow")
                self._bar.props("rounded instant-feedback" + " indeterminate" * (not job.can_stop))
                if job.can_stop:
                    keyed(button(tr("Stop"), job.stop.set, icon="stop"), "stop")
            self._wait = note(tr("The first use of a method takes longer, as it is compiled."))
            self._wait.set_visibility(False)

    def advance(self) -> None:
        job = self._job
        self._bar.set_value(job.share)
        self._wait.set_visibility(job.can_stop and job.is_waiting)
        if self._is_brief or not job.curves:
            return
        if self._curves is None:
            self._curves = self._new_chart()
        self._curves.options["series"] = [
            {
                "type": "line",
                "name": translated(label(method)) if method else None,
                "showSymbol": False,
                "data": [
                    [work, loss] for work, loss in curve[:: 1 + len(curve) // _CURVE_POINTS] if loss > 0
                ],
            }
            for method, curve in list(job.curves.items())
        ]
        self._curves.update()

    def _new_chart(self) -> ui.echart:
        with self:
            return chart(
                tr("Convergence"),
                grid={"left": 70, "right": 24, "top": 28, "bottom": 40},
                legend={"top": 0},
                xAxis={"name": tr("Passes over the training rows"), "nameLocation": "middle", "nameGap": 24},
                yAxis={"name": tr("Training error"), "type": "log"},
            ).style("height: 220px")
