"""Taking growth, season and trend out of a series before a model sees it, and putting them back after.

Each row is adjusted from its own inputs alone, so a model with lags stays a plain function of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from annealnet.data.dataset import Dataset
from annealnet.data.series.future import outside_causes
from annealnet.data.series.lags import Lags
from annealnet.data.series.seasons import find_seasons, seasonal_profile
from annealnet.data.series.timeline import Timeline
from annealnet.models.links import LARGEST_EXPONENT

KPSS_LIMIT = 0.463  # the 5% point of the test of a steady level
SMOOTHING_RATES = (1.0, 0.6, 0.35, 0.2)
MOST_PHASES = 60


@dataclass(frozen=True, eq=False)
class Adjustment:
    """For one target. A lagged value y becomes v = g(y) − its season's effect, where g is log or nothing.

    The model learns g(y) − the season's effect − anchor · v. If there is an anchor, its inputs are the
    differences between neighbouring v, and in the last place either the latest v or 0.

    Attributes:
        floor: With it, g(y) is log(max(y, floor)).
        clock: The position of the input, such as the month, that tells the phase of the season.
        phases: The values that the clock takes, rising.
        effects: For each phase, the season's effect on the row and then on each of its lags.
        limits: A forecast that others build on keeps what the model learns within these.
        low, high: The range of the target in training. If it was never negative, no forecast is.
    """

    floor: float | None
    clock: int | None
    phases: np.ndarray
    effects: np.ndarray
    anchor: np.ndarray
    keeps_level: bool
    limits: tuple[float, float]
    low: float
    high: float

    def __post_init__(self) -> None:
        if self.clock is not None and self.effects.shape != (len(self.phases), 1 + len(self.anchor)):
            raise ValueError("A season needs an effect for every phase and lag.")

    @property
    def is_differenced(self) -> bool:
        return bool(self.anchor.any())

    @property
    def leaves_changes(self) -> bool:
        """Whether the model sees changes or departures from the season, and not the values themselves."""
        return self.is_differenced or self.clock is not None

    def scaled(self, y: np.ndarray) -> np.ndarray:
        return y if self.floor is None else np.log(np.maximum(y, self.floor))

    def unscaled(self, scaled: np.ndarray) -> np.ndarray:
        if self.floor is not None:
            return np.asarray(np.exp(np.minimum(scaled, LARGEST_EXPONENT)))
        return np.maximum(scaled, 0) if self.low >= 0 else scaled

    def effects_for(self, others: np.ndarray) -> np.ndarray:
        """The season's effects for rows of the other inputs. An unknown phase has none."""
        if self.clock is None:
            return np.zeros((len(others), 1))
        return np.asarray((others[:, [self.clock]] == self.phases) @ self.effects)

    def apply(self, lagged: np.ndarray, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the model's inputs in place of the lagged values, and what to add to its output."""
        v = self.scaled(lagged) if self.clock is None else self.scaled(lagged) - effects[:, 1:]
        if not self.is_differenced:
            return v, effects[:, 0]
        inputs = np.concatenate([v[:, :-1] - v[:, 1:], v[:, :1] * self.keeps_level], axis=1)
        return inputs, effects[:, 0] + v @ self.anchor


def adjusted(adjustments: Sequence[Adjustment], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of inputs as the model takes them, and what to add to its outputs, as rows by targets."""
    values, width = np.array(values, float), len(adjustments[0].anchor)
    offsets, first = np.empty((len(values), len(adjustments))), values.shape[1] - width * len(adjustments)
    for at, own in enumerate(adjustments):
        lagged = values[:, first + at * width :][:, :width]
        lagged[:], offsets[:, at] = own.apply(lagged, own.effects_for(values))
    return values, offsets


def usual_row(adjustments: Sequence[Adjustment], medians: np.ndarray) -> np.ndarray:
    """The inputs that `adjusted` turns into these medians: a history with the usual season and trend."""
    row, width = np.array(medians, float), len(adjustments[0].anchor)
    for own in adjustments:
        if own.clock is not None:
            row[own.clock] = own.phases[np.abs(own.phases - row[own.clock]).argmin()]
    for own, lagged in zip(adjustments, row[-width * len(adjustments) :].reshape(-1, width), strict=True):
        v = lagged
        if own.is_differenced:
            latest = lagged[-1] if own.keeps_level else own.scaled(np.array([own.low, own.high])).mean()
            v = latest - np.append(0, lagged[:-1].cumsum())
        lagged[:] = own.unscaled(v if own.clock is None else v + own.effects_for(row[None])[0, 1:])
    return row


def restored(adjustments: Sequence[Adjustment], scaled: np.ndarray) -> np.ndarray:
    """In the targets' units. The targets lie along the last axis."""
    return np.stack([own.unscaled(scaled[..., at]) for at, own in enumerate(adjustments)], axis=-1)


def adjusted_rows(adjustments: Sequence[Adjustment], data: Dataset) -> Dataset:
    """The rows of a series as a plain table in time order, for any model to learn."""
    values, offsets = adjusted(adjustments, data.values)
    first = values.shape[1] - len(data.lags) * len(adjustments)
    lagged = pd.DataFrame(values[:, first:], data.X.index, data.X.columns[first:])
    targets = np.column_stack([own.scaled(y) for own, y in zip(adjustments, data.truth.T, strict=True)])
    y = pd.DataFrame(targets - offsets, data.y.index, data.targets)
    X = pd.concat([data.X.iloc[:, :first], lagged], axis=1)
    return replace(data, X=X, y=y.iloc[:, 0] if data.y.ndim == 1 else y, timeline=None, from_series=True)


def seasons_in(line: Timeline, y: np.ndarray) -> tuple[float, ...]:
    """The seasons that a fit may use: those that it has seen twice."""
    seasons = find_seasons(y) if line.setup.finds_seasons else line.setup.seasons
    return tuple(season for season in seasons if 2 * season <= len(y))


def unadjusted(line: Timeline) -> tuple[Adjustment, ...]:
    """Adjustments that change nothing, but still keep long forecasts within bounds."""
    none, anchor, found = np.zeros(0), np.zeros(len(line.setup.lags)), []
    for y in line.y.to_numpy(float).T:
        low, high = float(np.nanmin(y)), float(np.nanmax(y))
        found.append(Adjustment(None, None, none, none, anchor, False, _limits(y), low, high))
    return tuple(found)


def learn_adjustments(data: Dataset, line: Timeline) -> tuple[Adjustment, ...]:
    """For each target, the way that leaves the smallest errors in its own units."""
    # Other inputs may set the level itself, which differences alone would hide from the model.
    has_causes = bool(outside_causes(line))
    others, found = np.asarray(data.values[:, : line.X.shape[1]], float), []
    for y in line.y.to_numpy(float).T:
        period = round(seasons[0]) if (seasons := seasons_in(line, y)) else 1
        clock, low = _find_clock(others, line.at, period), np.nanmin(y)
        floors = [None, float(low) / 2] if 0 < 1.5 * low < np.nanmax(y) else [None]
        tried = [_learn(y, line, floor, period, clock, others, has_causes) for floor in floors]
        found.append(min(tried, key=lambda pair: pair[0])[1])
    return tuple(found)


def _learn(
    y: np.ndarray,
    line: Timeline,
    floor: float | None,
    period: int,
    clock: int | None,
    others: np.ndarray,
    has_causes: bool,
) -> tuple[float, Adjustment]:
    """An adjustment on one scale, and the size of the errors that the simplest forecast has there."""
    lags, at, scaled = line.setup.lags, line.at, y if floor is None else np.log(y)
    profile = seasonal_profile(scaled, period) if period > 1 else np.zeros(1)
    steady = scaled - profile[np.arange(len(y)) % period]
    seen, wanders = scaled if clock is None else steady, _wanders(steady[~np.isnan(steady)])
    lagged, anchors = seen[at[:, None] - lags], _anchors(lags, period if clock is None else 1)
    misses = seen[at, None] - lagged @ anchors.T
    sizes = np.abs(misses - np.median(misses, axis=0)).mean(axis=0)
    size, anchor = float(sizes.min()), anchors[sizes.argmin()] * wanders
    if floor is not None:  # on a level series a logarithm only bends what the model has to learn
        size *= np.exp(scaled[at].mean()) * (1 if wanders else 1.1)
    phases, effects = _effects(profile, lags, others, at, clock)
    keeps_level, limits = wanders and (has_causes or not _trends(steady)), _limits(seen[at] - lagged @ anchor)
    low, high = float(np.nanmin(y)), float(np.nanmax(y))
    return size, Adjustment(floor, clock, phases, effects, anchor, keeps_level, limits, low, high)


def _limits(learned: np.ndarray) -> tuple[float, float]:
    low, high = float(np.nanmin(learned)), float(np.nanmax(learned))
    return 2 * low - high, 2 * high - low


def _find_clock(others: np.ndarray, at: np.ndarray, period: int) -> int | None:
    """The first input that has one value for each phase of the season."""
    if 1 < period <= MOST_PHASES:
        for position, values in enumerate(others.T):
            pairs = set(
                zip(values[-20 * period :].tolist(), (at[-20 * period :] % period).tolist(), strict=True)
            )
            if len(pairs) == len({value for value, _ in pairs}) == len(np.unique(values)) == period:
                return position
    return None


def _effects(
    profile: np.ndarray, lags: Lags, others: np.ndarray, at: np.ndarray, clock: int | None
) -> tuple[np.ndarray, np.ndarray]:
    if clock is None:
        return np.zeros(0), np.zeros(0)
    phases, rows = np.unique(others[::-1, clock], return_index=True)
    return phases, profile[(at[::-1][rows, None] - (0, *lags)) % len(profile)]


def _anchors(lags: Lags, period: int) -> np.ndarray:
    """Weights on the lags that add up to 1: exponential averages, and differences across the season."""
    offsets = np.array(lags)
    anchors = [(1 - rate) ** (offsets - lags[0]) for rate in SMOOTHING_RATES]
    if period > 1 and period in lags:
        anchors.append(1.0 * (offsets == period))
        if lags[0] == 1 and period + 1 in lags:
            anchors.append(1.0 * np.isin(offsets, (1, period)) - (offsets == period + 1))
    return np.array([anchor / anchor.sum() for anchor in anchors])


def _wanders(values: np.ndarray) -> bool:
    """The KPSS test (Kwiatkowski, Phillips, Schmidt and Shin, 1992), with Bartlett's weights."""
    rest, count = values - values.mean(), len(values)
    width = int(3 * np.sqrt(count) / 13)
    shifts = range(1, width + 1)
    variance = rest @ rest + 2 * sum((1 - k / (width + 1)) * (rest[k:] @ rest[:-k]) for k in shifts)
    return bool(np.sum(np.cumsum(rest) ** 2) > KPSS_LIMIT * count * variance)


def _trends(values: np.ndarray) -> bool:
    steps = np.flatnonzero(~np.isnan(values))
    return bool(abs(np.corrcoef(steps, values[steps])[0, 1]) > 0.5)
