"""One input's response curve, as SVG. A charting library takes too long to redraw a screen of them."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from annealnet.app.markup import render
from annealnet.models.encoding.columns import CategoryColumn, Column, NumberColumn

OVERHANG = 0.15  # of an input's range: how far its slider goes beyond the data
_AXIS_LETTERS = 32  # that fit along the x axis


class Span(NamedTuple):
    low: float
    high: float
    step: float


class Axis(NamedTuple):
    start: float  # the value at the left, or at the top
    end: float

    def places(self, values: object) -> np.ndarray:
        return np.round(100 * (np.asarray(values, float) - self.start) / (self.end - self.start), 1)

    def ticks(self, whole: bool = False) -> list[tuple[float, str]]:
        low, high = sorted(self)
        values = np.array(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
        step, values = values[1] - values[0], values[(values >= low) & (values <= high)]
        digits = max(5, 1 + math.ceil(math.log10(max(-low, high) / step + 1)))
        labels = [f"{round(own / step) * step:.{digits}g}" for own in values.tolist()]
        labels = [own.replace("e+0", "e").replace("e-0", "e-") for own in labels]
        stride = math.ceil(sum(len(own) + 1 for own in labels) / _AXIS_LETTERS) or 1
        return list(zip(self.places(values).tolist(), labels, strict=True))[::stride]


def slider_span(column: NumberColumn) -> Span:
    """It does not cross zero if the data never did."""
    if column.integer and (column.low, column.high) == (0, 1):  # a mark, with nothing in between
        return Span(0, 1, 1)
    width = column.high - column.low or abs(column.low) or 1.0
    power = math.floor(math.log10(width / 50))
    if column.integer and width > 2:  # three whole numbers are more often the coded levels of a factor
        power = max(power, 0)
    low, high = column.low - OVERHANG * width, column.high + OVERHANG * width
    return Span(round(max(low, 0) if column.low >= 0 else low, -power), round(high, -power), 10.0**power)


def height_axis(heights: np.ndarray) -> Axis:
    """One axis for all the curves, so that a weak input looks flat."""
    low, high = float(np.nanmin(heights)), float(np.nanmax(heights))
    margin = max(0.04 * (high - low), 1e-5 * abs(high)) or 1.0
    return Axis(high + margin, low - margin)


def profile_chart(
    column: Column, grid: pd.Index, heights: np.ndarray, value: object, prediction: float, y: Axis
) -> str:
    """`heights` has the prediction and the band's edges along `grid`. The input now has `value`."""
    beyond = []
    if isinstance(column, CategoryColumn):
        labels, x = grid.tolist(), Axis(-0.5, len(grid) - 0.5)
        places, names = x.places(range(len(grid))), [str(own or "") for own in labels]
        all_fit = max(map(len, names)) * len(names) <= _AXIS_LETTERS
        ticks = [
            (at, name) for at, name, own in zip(places, names, labels, strict=True) if all_fit or own == value
        ]
        here = places[labels.index(value)] if value in labels else None
    else:
        span, number = slider_span(column), float(value)  # type: ignore[arg-type]
        x = Axis(min(span.low, number), max(span.high, number))
        if isinstance(grid, pd.DatetimeIndex):
            places, ticks = x.places((grid - pd.Timestamp(0)) / pd.Timedelta(days=1)), _date_ticks(x)
        else:
            places, ticks = x.places(grid), x.ticks(whole=span.step >= 1)
        here, beyond = x.places(number), [(0, x.places(column.low)), (x.places(column.high), 100)]
    points = np.column_stack([places, y.places(heights)])
    return render(
        "curve",
        points=points[np.isfinite(points).all(axis=1)].tolist(),
        is_line=isinstance(column, NumberColumn) and len(grid) > 2,
        here=None if here is None else (here, y.places(prediction)),
        beyond=beyond,
        x_ticks=ticks,
        y_ticks=y.ticks(),
    )


def spans_days(low: float, high: float) -> bool:
    """Whether dates, in days, lie so far apart that their time of day is not worth showing."""
    return high - low > 10


def _date_ticks(x: Axis) -> list[tuple[float, str]]:
    form = "%Y-%m-%d" if spans_days(*x) else "%m-%d %H:%M"
    return [
        (at, f"{pd.Timestamp(x.start + at / 100 * (x.end - x.start), unit='D'):{form}}") for at in (20, 80)
    ]
