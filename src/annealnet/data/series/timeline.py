"""A whole series on an unbroken run of steps, which its rows with lags are taken from."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from annealnet.data.series.calendar import Step, find_step, lay_out
from annealnet.data.series.lags import Lags, has_history, read_lags, usual_lags
from annealnet.data.series.seasons import find_seasons
from annealnet.options import MOST_STEPS, SeriesOptions
from annealnet.translation import Message

MOST_BLANK_STEPS = 1_000_000


@dataclass(frozen=True)
class Setup:
    """How a table is taken as a series. It travels in the model file.

    Attributes:
        horizon: How many steps ahead the user means to forecast, if they said.
        step: The calendar that lags count by. Without one they count rows.
        seasons: Their lengths in rows, shortest first.
        finds_seasons: Neither the user nor the calendar gave the seasons, so they come from the values.
    """

    lags: Lags
    horizon: int | None = None
    step: Step | None = None
    seasons: tuple[float, ...] = ()
    finds_seasons: bool = False

    def __post_init__(self) -> None:
        if not self.lags or list(self.lags) != sorted({lag for lag in self.lags if lag > 0}):
            raise ValueError("Lags must rise from 1.")

    @property
    def steps_ahead(self) -> int:
        return self.horizon or 1


@dataclass(frozen=True, eq=False)
class Timeline:
    """The other inputs and the targets at every step, blank where the table has no row.

    Attributes:
        moments: The date or time of each step, under its column's name, if there is one.
        at: The step of each row of the table or dataset that this belongs to.
        restart: The step at which a separate series begins: the user's test rows, with their own history.
    """

    setup: Setup
    X: pd.DataFrame
    y: pd.DataFrame
    moments: pd.Series | None
    at: np.ndarray
    restart: int | None = None

    @classmethod
    def of(
        cls, setup: Setup, X: pd.DataFrame, y: pd.DataFrame, moments: pd.Series | None, ahead: int = 0
    ) -> "Timeline":
        """Lay out rows that are in time order, and `ahead` blank steps after them."""
        at = np.arange(len(y))
        if moments is not None and setup.step:
            at = _positions(moments, setup.step)
        steps, (filled, rows) = pd.RangeIndex(at[-1] + 1 + ahead), np.unique(at, return_index=True)
        X, y = (frame.iloc[rows].set_axis(filled).reindex(steps) for frame in (X, y))
        if moments is not None:
            moments = moments_of_steps(moments, setup.step, at, len(steps))
        return cls(setup, X, y, moments, at)

    @cached_property
    def known(self) -> np.ndarray:
        return np.asarray(self.y.notna().all(axis=1))

    def take(self, rows: np.ndarray) -> "Timeline":
        """For some of the rows. The steps after the last of them are cut off, out of training's sight."""
        at = self.at[rows]
        restart = self.restart if self.restart is not None and self.restart <= at.max(initial=0) else None
        return replace(self._between(0, at.max(initial=0) + 1), at=at, restart=restart)

    def around(self, rows: np.ndarray) -> "Timeline":
        """As `take`, and without an earlier series that the rows are no part of."""
        own = self.take(rows)
        if own.restart is None or own.at.min() < own.restart:
            return own
        return replace(own._between(own.restart, len(own.y)), at=own.at - own.restart, restart=None)

    def followed_by(self, other: "Timeline") -> "Timeline":
        X = pd.concat([self.X, other.X], ignore_index=True)
        y = pd.concat([self.y, other.y.set_axis(self.y.columns, axis=1)], ignore_index=True)
        moments = None
        if self.moments is not None and other.moments is not None:
            moments = pd.concat([self.moments, other.moments.rename(self.moments.name)], ignore_index=True)
        return Timeline(self.setup, X, y, moments, np.append(self.at, len(self.y) + other.at), len(self.y))

    def as_history_of(self, other: "Timeline") -> "Timeline":
        """The other series, with this one before it if the calendar shows that it carries straight on."""
        if self.moments is None or other.moments is None or not (step := self.setup.step):
            return other
        joint = np.append(self.moments.to_numpy()[-1:], other.moments.to_numpy()[:1])
        if (positions := step.positions(joint)) is None or positions[-1] != 1:
            return other
        return replace(self.followed_by(other), at=len(self.y) + other.at, restart=None)

    def _between(self, start: int, end: int) -> "Timeline":
        X, y = (frame.iloc[start:end].reset_index(drop=True) for frame in (self.X, self.y))
        moments = None if self.moments is None else self.moments.iloc[start:end].reset_index(drop=True)
        return replace(self, X=X, y=y, moments=moments)


def choose_setup(options: SeriesOptions, y: pd.DataFrame, moments: pd.Series | None, numeric: bool) -> Setup:
    """Settle the step, the seasons and the lags, as far as the options leave them open."""
    for name, value in (("horizon", options.horizon), ("season", options.season)):
        if value is not None and not (isinstance(value, Integral) and 1 <= value <= MOST_STEPS):
            raise ValueError(
                f"{name} must be a whole number of steps from 1 to {MOST_STEPS:,}; got {value!r}."
            )
    given, step = read_lags(options.lags), None if moments is None else find_step(moments.to_numpy())
    line = Timeline.of(Setup((1,), step=step), y[[]], y, moments)
    seasons: tuple[float, ...] = step.seasons if step else ()
    if finds_seasons := options.season is None and not seasons and numeric:
        # Only the earlier half has a say, as no score is taken from it.
        first = pd.to_numeric(line.y.iloc[: len(line.y) // 2, 0], errors="coerce")
        seasons = find_seasons(first.to_numpy(float))
    elif options.season is not None:
        seasons = (int(options.season),) if options.season > 1 else ()
    lags = given or usual_lags(seasons, line.known)
    if (
        step
        and step.cycle > 1
        and (line.known & has_history(line.known, lags)).sum() < 0.75 * (len(y) - lags[-1])
    ):
        step = None  # trading days: the holidays are closures too, and no values are missing
    return Setup(lags, options.horizon and int(options.horizon), step, seasons, finds_seasons)


def moments_of(X: Any, y: Any) -> pd.Series | None:
    """The rising dates of Python's rows, if they have any: a column of X, or the index of y or of X."""
    columns = [column for _, column in X.items()] if isinstance(X, pd.DataFrame) else []
    indexes = [own.index for own in (y, X) if isinstance(own, (pd.Series, pd.DataFrame))]
    for given in (*columns, *indexes):
        if given.dtype.kind == "M" or isinstance(given.dtype, pd.PeriodDtype):
            index = pd.Index(given)
            index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index.tz_localize(None)
            if pd.Index(given).dropna().is_monotonic_increasing and index.nunique() > 1:
                return pd.Series(index.to_numpy(), name="date" if given.name is None else str(given.name))
    return None


def _positions(moments: pd.Series, step: Step) -> np.ndarray:
    if (positions := step.positions(moments.to_numpy())) is None:
        raise ValueError(
            Message(
                "The rows do not keep the steps of {name} that the model was trained on, so "
                "its lags would mean something else. Give one row for each of those steps.",
                name=moments.name,
            )
        )
    if positions[-1] > len(moments) + MOST_BLANK_STEPS:
        jump = np.diff(positions).argmax()
        raise ValueError(
            Message(
                "{name} jumps from {before} to {after}. Correct it.",
                name=moments.name,
                before=moments.iloc[jump],
                after=moments.iloc[jump + 1],
            )
        )
    return positions


def moments_of_steps(moments: pd.Series, step: Step | None, at: np.ndarray, length: int) -> pd.Series:
    """Where lags count rows, the dates may still have a step to carry on by."""
    values = moments.to_numpy()
    if step is None and values.dtype.kind == "M" and len(values) > 2 and not moments.hasnans:
        with suppress(ValueError, OverflowError):  # pandas knows more rules, but only without gaps
            if rule := pd.DatetimeIndex(values, freq="infer").freq:
                return pd.Series(pd.date_range(values[0], periods=length, freq=rule), name=moments.name)
    if step := step or find_step(values):
        values = lay_out(values, step, at, length)
    return pd.Series(values, name=moments.name).reindex(range(length))
