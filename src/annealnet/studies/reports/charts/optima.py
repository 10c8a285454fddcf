"""The figures of an optimum: the trade-offs between its goals, and the predictions around it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from annealnet.models.model import Model
from annealnet.studies.experiments.optimum import Optimum
from annealnet.studies.experiments.rules import parse_rules
from annealnet.studies.explaining.effects import banded
from annealnet.studies.explaining.profiles import response_profiles, response_surface
from annealnet.studies.reports.charts.chart import COLOURS, PANEL, Chart, legend, numbered, shorten
from annealnet.studies.reports.charts.responses import draw_response
from annealnet.studies.reports.charts.surfaces import (
    MOST_OUTPUTS,
    Mark,
    input_pairs,
    surface_charts,
    sweepable,
)
from annealnet.translation import Message, tr

MOST_PROFILES = 9  # for each goal


def optimum_charts(
    model: Model, best: Optimum, runs: pd.DataFrame | None, require: Sequence[str]
) -> dict[str, Chart]:
    outputs = [goal.name for goal in best.goals[:MOST_OUTPUTS]]
    profiles = response_profiles(model, best.inputs, limits=best.limits)
    swings = pd.DataFrame(
        {name: np.ptp(own["prediction"].dropna(), axis=0) for name, own in profiles.items()},
        model.output_names_,
    ).loc[outputs]
    ranked = list(swings.div(swings.max(axis=1) + 1e-300, axis=0).sum().sort_values(ascending=False).index)
    shown = {name: own for name, own in profiles.items() if name in ranked[:MOST_PROFILES] and len(own)}
    charts = dict(_front_charts(best)) | dict(_profile_charts(model, best, shown, outputs))

    rules = [rule for rule in parse_rules(require, [*best.inputs, *best.outputs]) if rule.sign != "="]
    held = Message(
        "The other inputs are as at the optimum; in a mixture, in proportion. Rules forbid any blank part."
    )
    pairs = input_pairs(model, sweepable(model, [name for name in ranked if name in best.limits])[:3])
    for pair in pairs:
        grid = response_surface(model, *pair, best.inputs, limits=best.limits)
        columns = {str(name): own.to_numpy() for name, own in grid.items()}
        is_allowed = np.all(
            [np.full(len(grid), True), *(rule.excess(columns) <= 1e-9 for rule in rules)], axis=0
        )
        for output in outputs:
            own = grid[[*pair]].assign(**{output: np.where(is_allowed, columns[output], np.nan)})
            mark = Mark(
                Message("Optimum"), "*", (best.inputs[pair[0]], best.inputs[pair[1]], best.outputs[output])
            )
            charts |= surface_charts(model, own, runs, [mark], held, with_surface=pair == pairs[0])
    return charts


def _front_charts(best: Optimum) -> Iterator[tuple[str, Chart]]:
    if len(best.front_points) < 2:
        return
    outputs = pd.DataFrame([point.outputs for point in best.front_points])
    pairs = list(combinations([goal.name for goal in best.goals[:4]], 2))
    caption = Message("At each point, no goal can gain unless another loses. These are predictions.")
    for number, pair in enumerate(pairs, 1):
        numbers = outputs[list(pair)].assign(desirability=[point.desirability for point in best.front_points])
        yield (
            "front" if len(pairs) == 1 else f"front-{number}",
            Chart(Message("Pareto front"), caption, numbers, partial(_draw_front, best=best)),
        )


def _draw_front(ax: Axes, numbers: pd.DataFrame, best: Optimum) -> None:
    first, second = numbers.columns[:2]
    dots = ax.scatter(
        numbers[first], numbers[second], 12, numbers["desirability"], cmap="viridis", linewidths=0
    )
    ax.figure.colorbar(dots, ax=ax, label=tr("Desirability"), pad=0.03).outline.set_visible(False)
    star = ax.plot(
        best.outputs[first], best.outputs[second], "*", ms=13, mfc=COLOURS[1], mec="white", mew=0.6
    )
    legend(ax, star, [tr("Best compromise")])
    ax.locator_params(nbins=5)
    ax.set(xlabel=shorten(first), ylabel=shorten(second))


def _profile_charts(
    model: Model, best: Optimum, profiles: dict[str, pd.DataFrame], outputs: Sequence[str]
) -> Iterator[tuple[str, Chart]]:
    caption = Message(
        "The prediction as one input moves from the optimum, which is the star. "
        "The band holds 90% of the model's plausible curves."
    )
    for output in outputs:
        curves = {
            name: own.xs(output, axis=1, level=1).set_axis(banded(output), axis=1)
            for name, own in profiles.items()
        }
        every = pd.concat(curves.values(), ignore_index=True)
        for name, curve in curves.items():
            key = f"profile-{numbered(model.schema_.names.index(name), name)}"
            key += f"-{numbered(model.output_names_.index(output), output)}" if len(outputs) > 1 else ""
            draw = partial(_draw_profile, every=every, best=best)
            yield key, Chart(Message("Response to {name}", name=name), caption, curve, draw, PANEL)


def _draw_profile(ax: Axes, curve: pd.DataFrame, every: pd.DataFrame, best: Optimum) -> None:
    output, value = str(curve.columns[0]), best.inputs[str(curve.index.name)]
    draw_response(ax, curve, shorten(output, 24), every)
    if curve.index.dtype.kind == "M":
        value = pd.Timestamp(value)
    elif curve.index.dtype == object:
        value = curve.index.get_loc(value) if value in curve.index else np.nan
    ax.plot(value, best.outputs[output], "*", ms=11, mfc=COLOURS[1], mec="white", mew=0.6, clip_on=False)
