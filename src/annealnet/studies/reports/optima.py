"""An optimum in tables, words and figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from annealnet.models.encoding.columns import Column as InputColumn
from annealnet.models.encoding.columns import NumberColumn
from annealnet.models.model import Classifier, Model
from annealnet.studies.experiments.goal import Goal
from annealnet.studies.experiments.optimum import Optimum, Point, point_table
from annealnet.studies.reports.document import (
    Block,
    Bullets,
    Column,
    Figures,
    Heading,
    Paragraph,
    Report,
    Table,
    interval_column,
    named,
    number_column,
    text_column,
)
from annealnet.studies.reports.publishing import Publishable
from annealnet.translation import tr, translated
from annealnet.wording import joined, prose

if TYPE_CHECKING:
    from annealnet.studies.reports.charts.chart import Chart

_FRONT_ROWS, _MOST_INPUTS = 9, 12  # in a table of points


@dataclass(frozen=True, repr=False)
class OptimumReport(Publishable):
    """`runs` are the inputs of real rows, to mark in the figures, and `require` the rules to shade."""

    optimum: Optimum
    model: Model
    runs: pd.DataFrame | None
    require: Sequence[str]

    @cached_property
    def charts(self) -> dict[str, "Chart"]:
        from annealnet.studies.reports.charts.optima import optimum_charts

        return optimum_charts(self.model, self.optimum, self.runs, self.require)

    @property
    def verdict(self) -> str:
        best = self.optimum
        inputs = _listed(best.inputs)
        outputs = _listed({goal.name: best.outputs[goal.name] for goal in best.goals})
        if len(best.goals) > 1:
            found = tr(
                "The best compromise is {inputs}, where the model predicts {outputs}.",
                inputs=inputs,
                outputs=outputs,
            )
        else:
            found = tr(
                "The best setting is {inputs}, where the model predicts {outputs}.",
                inputs=inputs,
                outputs=outputs,
            )
        missed = [] if best.met else [tr("No allowed setting gives all that was asked for.")]
        return prose([found, *missed, tr("Confirm it with a real run.")])

    @property
    def tables(self) -> list[Table]:
        """The setting, its predictions, and any alternatives and front."""
        best, tables = self.optimum, [self._setting_table(), self._prediction_table()]
        if best.alternatives:
            tables.append(self._point_table(tr("Other optima that are nearly as good"), best.alternatives))
        if (count := len(best.front_points)) > 1:
            shown = np.unique(np.linspace(0, count - 1, _FRONT_ROWS).round().astype(int))
            title = tr("The Pareto front: {shown} of its {total} points", shown=len(shown), total=count)
            tables.append(self._point_table(title, [best.front_points[at] for at in shown]))
        return tables

    @property
    def cautions(self) -> list[str]:
        """How far to trust the answer."""
        best, lines = self.optimum, []
        what = tr("group of real rows") if self.runs is None else tr("real row")
        if best.share_nearer is None:
            lines.append(
                tr(
                    "This model has no summary of its training rows. "
                    "Pass --data TABLE to measure the distance."
                )
            )
        elif best.share_nearer == 0:
            lines.append(
                tr(
                    "Distance to the nearest {what}: {distance:.2f} standard deviations, "
                    "as near as real rows lie to one another (median {median:.2f}).",
                    what=what,
                    distance=best.distance,
                    median=best.typical_distance,
                )
            )
        else:
            further = (
                tr("any real row")
                if best.share_nearer == 1
                else tr("{share:.0%} of real rows", share=best.share_nearer)
            )
            lines.append(
                tr(
                    "Distance to the nearest {what}: {distance:.2f} standard deviations, "
                    "further than {others} (median {median:.2f}).",
                    what=what,
                    distance=best.distance,
                    others=further,
                    median=best.typical_distance,
                )
            )
            if best.share_nearer > 0.95:
                lines.append(
                    tr("The model has seen little like this. Treat it as an experiment to try, not a result.")
                )
        if not best.disagreement:
            lines.append(
                tr("One network cannot disagree with itself. Train with --networks 5 to measure that.")
            )
        return lines

    def _report(self, title: str | None, notes: Sequence[str]) -> Report:
        best = self.optimum
        blocks: list[Block] = [
            Paragraph(self.verdict, "verdict"),
            *self.tables,
            Paragraph(prose(self.cautions), "note"),
        ]
        blocks += [*self._figures(), Heading(tr("Methods paragraph")), Paragraph(self._methods(), "methods")]
        blocks += [Bullets(notes)] if notes else []
        subtitle = " · ".join(f"{goal.name}: {_aim(goal)}" for goal in best.goals)
        sheets = {tr("Pareto front"): point_table(best.front_points)} if best.front_points else {}
        return Report(title or tr("The best settings"), subtitle, blocks, lambda: sheets)

    def _figures(self) -> Iterator[Block]:
        if fronts := named(self.charts, "front"):
            yield from (Heading(tr("Trade-offs between the goals")), Figures(fronts))
        if profiles := named(self.charts, "profile"):
            yield Heading(tr("Around the optimum"))
            yield Figures(profiles, tr("Response curves"), translated(profiles[0].caption))
        if surfaces := named(self.charts, "contour", "surface"):
            yield Figures(surfaces)

    def _methods(self) -> str:
        best = self.optimum
        sentences = [
            tr(
                "The inputs were searched on the trained model with a genetic algorithm and local searches "
                "from many starts, and the best point was refined by a particle swarm."
            )
        ]
        if best.rules:
            sentences.append(tr("The search was subject to {rules}.", rules=joined(best.rules)))
        if len(best.front_points) > 1:
            sentences.append(
                tr(
                    "The Pareto front was found by an elitist multi-objective evolutionary search. The "
                    "compromise maximises the geometric mean of linear desirabilities (Derringer and Suich, "
                    "1980), with the weights {weights}, and has a desirability of {value:.3f}.",
                    weights=_listed({goal.name: goal.weight for goal in best.goals}),
                    value=best.desirability,
                )
            )
        return prose(sentences)

    def _setting_table(self) -> Table:
        best = self.optimum
        remarks = dict.fromkeys(best.at_limit, tr("at its limit"))
        remarks |= dict.fromkeys(best.outside_range, tr("outside the training range"))
        values = list(best.inputs.values())
        columns = [
            text_column(tr("Input"), best.inputs),
            Column(tr("Value"), [_shown(value, 6) for value in values], {tr("Value"): values}),
            text_column(tr("In training"), map(self._training_range, self.model.columns_)),
            text_column("", [remarks.get(name, "") for name in best.inputs]),
        ]
        if best.desirability is None:
            return Table(tr("The best setting"), columns)
        return Table(tr("The best compromise, of desirability {value:.3f}", value=best.desirability), columns)

    def _training_range(self, column: InputColumn) -> str:
        if not isinstance(column, NumberColumn):
            return tr("{count:,} label", "{count:,} labels", count=len(column.categories))
        is_date = isinstance(self.optimum.inputs[column.name], str)
        low, high = (
            f"{pd.Timestamp(end, unit='D'):%Y-%m-%d}" if is_date else f"{end:.7g}"
            for end in (column.low, column.high)
        )
        return tr("{low} to {high}", low=low, high=high)

    def _prediction_table(self) -> Table:
        best, classifies = self.optimum, isinstance(self.model, Classifier)
        aims = {goal.name: _aim(goal) for goal in best.goals}
        columns = [
            text_column(tr("Class") if classifies else tr("Target"), best.outputs),
            text_column(tr("Goal"), [aims.get(name, "") for name in best.outputs]),
            number_column(tr("Probability") if classifies else tr("Predicted"), best.outputs.values(), ".6g"),
        ]
        if best.disagreement:
            columns.append(number_column(tr("Networks disagree by"), best.disagreement.values(), ".3g"))
        if best.interval:
            lows, highs = zip(*best.interval.values(), strict=True)
            columns.append(interval_column(tr("90% interval near real data"), lows, highs, "{:.5g}".format))
        return Table(tr("What the model predicts there"), columns)

    def _point_table(self, title: str, points: Sequence[Point]) -> Table:
        """Only the inputs that differ from the optimum's."""
        best = self.optimum
        names = [
            name for name, value in best.inputs.items() if any(own.inputs[name] != value for own in points)
        ]
        columns = []
        for name in names[:_MOST_INPUTS]:
            values = [point.inputs[name] for point in points]
            columns.append(
                Column(name, [_shown(value) for value in values], {name: values}, isinstance(values[0], str))
            )
        for goal in best.goals:
            columns.append(number_column(goal.name, [own.outputs[goal.name] for own in points], _shown))
        if best.desirability is not None:
            columns.append(
                number_column(tr("Desirability"), [own.desirability or 0 for own in points], ".3f")
            )
        return Table(title, columns)


def _aim(goal: Goal) -> str:
    if goal.value is not None:
        return tr("reach {value:g}", value=goal.value)
    return tr("maximise") if goal.verb == "maximize" else tr("minimise")


def _shown(value: object, digits: int = 4) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def _listed(values: dict[str, object] | dict[str, float]) -> str:
    pairs = [f"{name} = {_shown(value)}" for name, value in values.items()]
    return joined(pairs[:_MOST_INPUTS]) + "…" * (len(pairs) > _MOST_INPUTS)
