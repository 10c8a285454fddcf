"""A slider for each input, with the prediction and the response curves following it."""

import asyncio
from typing import Any

import numpy as np
from nicegui import events, ui

from annealnet.app.markup import render
from annealnet.app.steps.profile_chart import height_axis, profile_chart, slider_span, spans_days
from annealnet.app.study import Study
from annealnet.app.widgets import shown
from annealnet.models.encoding.columns import CategoryColumn, Column
from annealnet.translation import in_language, tr
from annealnet.wording import joined
from annealnet.workflow.exploring import Exploration, changed, explore

MOST_INPUTS, MOST_LABELS, MOST_OUTPUTS = 1000, 1000, 6


class Profiler(ui.element, component="profiler.js"):
    """The browser keeps the controls, and names an input by its place. It puts the prediction in `answer`."""

    def __init__(self, study: Study, language: str, answer: ui.element) -> None:
        super().__init__()
        self._study, self._language, self._model = study, language, (model := study.model)
        self._columns = model.columns_[:MOST_INPUTS]
        controls = [self._control(*own) for own in zip(self._columns, model.schema_.kinds, strict=False)]
        self.props.update(
            controls=render("controls", controls=controls),
            values=[own["value"] for own in controls],
            answer=answer.id,
        )
        self.classes("profiles").on("ask", self._answer)

    def choose(self, output: str) -> None:
        self._study.output = output
        self.run_method("ask")

    def _control(self, column: Column, kind: str) -> dict[str, Any]:
        value = self._study.setting[column.name]
        control = {"name": column.name, "description": tr("Response to {name}", name=column.name)}
        if isinstance(column, CategoryColumn):
            labels = [own or tr("(empty)") for own in column.categories[:MOST_LABELS]]
            return control | {"labels": labels, "value": column.categories.index(value)}
        box = (
            "number"
            if kind != "date"
            else "date"
            if spans_days(column.low, column.high)
            else "datetime-local"
        )
        return control | {"labels": [], "value": value, "span": slider_span(column), "box": box}

    async def _answer(self, event: events.GenericEventArguments) -> None:
        parts: dict[str, Any] = {}
        try:
            with in_language(self._language):
                parts = await asyncio.to_thread(self._parts, *event.args)
        finally:
            if not self.is_deleted:
                self.run_method("show", parts)  # without it, the browser would never ask again

    def _parts(self, moves: dict[str, float], in_sight: list[int]) -> dict[str, Any]:
        study, before = self._study, self._study.setting
        for at, number in moves.items():
            column = self._columns[int(at)]
            value = column.categories[int(number)] if isinstance(column, CategoryColumn) else number
            study.setting = changed(self._model, study.setting, column.name, value)
        setting, names = study.setting, [own.name for own in self._columns]
        found = explore(self._model, setting, [names[at] for at in in_sight or [0]])
        return {
            "answer": render("answer", outputs=self._outputs(found), warning=_warning(found)),
            "curves": self._curves(found, setting),
            "outside": [at for at, name in enumerate(names) if name in found.outside],
            "values": {
                str(at): setting[name]
                for at, name in enumerate(names)
                if setting[name] != before[name] and str(at) not in moves
            },
        }

    def _outputs(self, found: Exploration) -> list[tuple[str, str, str]]:
        """A name, a value and a remark for each."""
        if found.decision is not None:
            likeliest = sorted(found.outputs.items(), key=lambda pair: -pair[1])[:MOST_OUTPUTS]
            shares = " · ".join(f"{name} {share:.0%}" for name, share in likeliest)
            return [(self._model.target_names_[0], found.decision, shares)]
        remarks = {
            name: tr("90% interval: {low} to {high}", low=shown(low), high=shown(high))
            for name, (low, high) in found.intervals.items()
        }
        return [(name, shown(value), remarks.get(name, "")) for name, value in found.outputs.items()]

    def _curves(self, found: Exploration, setting: dict[str, Any]) -> dict[str, str]:
        outputs, output = self._model.output_names_, self._study.output
        heights = {
            name: profile.to_numpy()[:, outputs.index(output) :: len(outputs)]
            for name, profile in found.profiles.items()
        }
        prediction = found.outputs[output]
        axis = height_axis(np.append(np.concatenate(list(heights.values())), prediction))
        return {
            str(at): profile_chart(
                own, found.profiles[own.name].index, heights[own.name], setting[own.name], prediction, axis
            )
            for at, own in enumerate(self._columns)
            if own.name in heights
        }


def _warning(found: Exploration) -> str:
    if found.outside:
        return tr("Outside the data: {inputs}. The model is guessing.", inputs=joined(found.outside[:5]))
    return tr("No real row is near this combination, so trust it less.") if found.is_far else ""
