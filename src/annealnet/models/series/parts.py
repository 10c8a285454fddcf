"""The record of a series model, as the model file holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from annealnet.data.series.lags import lag_names
from annealnet.data.series.timeline import Setup
from annealnet.models.series.adjustment import Adjustment
from annealnet.models.series.smoother import Smoother
from annealnet.models.targets import conformal_rank


@dataclass(frozen=True, eq=False)
class StepErrors:
    """One target's held-out errors by how far ahead they were made, on its adjustment's scale.

    Attributes:
        growth: The usual size of the error at each step, from 1.
        exponent: Beyond those steps, it grows as the step to this power.
        sizes: Evenly spaced quantiles of an error over its usual size.
    """

    growth: np.ndarray
    exponent: float
    sizes: np.ndarray

    def reach(self, coverage: float, steps: np.ndarray) -> np.ndarray:
        rank, last = conformal_rank(coverage, len(self.sizes)), len(self.growth)
        usual = self.growth[np.minimum(steps, last) - 1] * np.maximum(steps / last, 1) ** self.exponent
        return np.asarray(self.sizes[rank - 1] * usual)


@dataclass(frozen=True, eq=False)
class Series:
    """Each tuple has an entry for every target, or none. Classes and format 1 have only a `setup`.

    Attributes:
        shares: The networks' part in a forecast. The smoothers have the rest.
    """

    setup: Setup
    adjustments: tuple[Adjustment, ...] = ()
    smoothers: tuple[Smoother, ...] = ()
    shares: tuple[float, ...] = ()
    errors: tuple[StepErrors, ...] = ()

    def __post_init__(self) -> None:
        counts = {len(own) for own in (self.smoothers, self.shares, self.errors) if own}
        if counts - {len(self.adjustments)} or len(self.shares) != len(self.smoothers):
            raise ValueError("A series needs the same parts for every target.")
        if any(len(own.anchor) != len(self.setup.lags) for own in self.adjustments):
            raise ValueError("An adjustment needs a weight for every lag.")

    def smoothed(
        self, y: np.ndarray, others: np.ndarray, origins: np.ndarray, length: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """`Smoother.forecasts` for each target of y, along the last axis."""
        found = [
            own.forecasts(values, others, origins, length)
            for own, values in zip(self.smoothers, y.T, strict=True)
        ]
        lowest = [0 if own.low >= 0 else -np.inf for own in self.adjustments]
        each, paths = (np.maximum(np.stack(part, axis=-1), lowest) for part in zip(*found, strict=True))
        return each, paths

    def blended(self, networks: np.ndarray, smoothed: np.ndarray) -> np.ndarray:
        return np.where(
            np.isnan(smoothed), networks, smoothed + np.array(self.shares) * (networks - smoothed)
        )

    def bounds(
        self, forecasts: np.ndarray, coverage: float, steps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For forecasts, as rows by targets, that each lie some `steps` ahead."""
        low, high = np.empty_like(forecasts), np.empty_like(forecasts)
        for at, (own, errors) in enumerate(zip(self.adjustments, self.errors, strict=True)):
            centre, reach = own.scaled(forecasts[:, at]), errors.reach(coverage, steps)
            low[:, at], high[:, at] = own.unscaled(centre - reach), own.unscaled(centre + reach)
        return np.minimum(low, forecasts), np.maximum(high, forecasts)


def read_series(stored: dict[str, Any], inputs: Sequence[str], targets: Sequence[str]) -> Series:
    """From a model file's description, for a model with these inputs and targets."""
    series = msgspec.convert(stored, Series, dec_hook=lambda _, values: np.array(values, float))
    lagged = lag_names(targets, series.setup.lags)
    if list(inputs[-len(lagged) :]) != lagged or len(series.adjustments) not in (0, len(targets)):
        raise ValueError("its lags are not its last inputs")
    return series
