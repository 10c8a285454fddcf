"""Fitting a `Smoother`: many structural models are drawn, and each is weighted by its recent errors.

A short series cannot tell its variances apart, so an average forecasts better than the one best fit.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annealnet.control import StopSignal
from annealnet.data.schema import Schema
from annealnet.models.series.kalman import N_TREND_STATES
from annealnet.models.series.smoother import Cause, Smoother

# The range of each setting. Variances are powers of ten, and matter only in relation to each other.
RANGES = {
    "level": (-2.0, 1.3),
    "slope": (-5.0, -1.0),
    "drift": (-6.0, -2.0),
    "transient": (-1.7, 0.8),
    "noise": (-1.0, 0.0),
    "first drift": (-2.0, 1.0),
    "season": (-2.5, 0.3),
    "first season": (0.5, 3.5),
    "roughness": (0.0, 3.0),  # the k-th harmonic changes k to this power more slowly
    "long season": (-6.0, -3.0),
    "first long season": (-3.0, 0.0),
    "first effect": (-2.0, 3.0),
    "damping": (0.5, 0.95),
    "persistence": (0.3, 0.98),
}
SHORT_SERIES = 150  # beyond this many rows the ranges widen, as the rows can then choose
# The weekdays that a month holds come round at these frequencies (Cleveland and Devlin, 1980).
TRADING_DAYS = (0.348125, 0.432)
HARMONICS, LONG_HARMONICS = 20, 24
MOST_CAUSES, MOST_CATEGORIES = 12, 8
EFFECT_CHANGE = 1e-5  # of its variance at the start, in each step
DRAWS, ROUNDS, MOST_MODELS = 128, 3, 64
WORK = 4e8  # products in all filters of a round; it bounds the draws on long series with long seasons
HALF_LIFE = 3  # seasons, after which an error counts half
TEMPERATURE = 1.3
_NO_ORIGINS = np.zeros(0, int)


def find_causes(y: np.ndarray, others: np.ndarray, columns: list[int], schema: Schema) -> tuple[Cause, ...]:
    """Of some columns of the other inputs, the terms whose changes go most with those of y."""
    found = {}
    for column in columns:
        is_category = schema.kinds[column] == "category"
        for category in range(1, MOST_CATEGORIES) if is_category else [None]:
            own = others[:, column] == category if is_category else others[:, column]
            if len(known := own[~np.isnan(own)]) and known.std() > 1e-9 * abs(known.mean()):
                cause = Cause(column, category, float(known.mean()), float(known.std()))
                changes = np.diff(cause.values(others))
                found[cause] = abs(np.nansum(changes * np.diff(y))) / np.sqrt(changes @ changes)
    return tuple(sorted(found, key=found.__getitem__, reverse=True)[: min(MOST_CAUSES, len(y) // 8)])


def learn_smoother(
    y: np.ndarray, others: np.ndarray, seasons: Sequence[float], causes: tuple[Cause, ...], stop: StopSignal
) -> Smoother:
    """Weigh the models on the latest rows of y. `others` has the other inputs at each of its steps."""
    recent = int(max(1000, min(8 * max(seasons, default=0), 5000), 3 * min(seasons, default=0)))
    y, others = y[-recent:], others[-recent:]
    work = len(y) * (N_TREND_STATES + 2 * len(_harmonics(seasons)[0]) + len(causes)) ** 2
    count, random = int(np.clip(WORK / work, 16, DRAWS)), np.random.default_rng(0)
    draws = (np.argsort(random.random((count, len(RANGES))), axis=0) + 0.5) / count  # a Latin hypercube
    fits = _log_weights(_models(draws, y, seasons, causes), y, others, seasons, stop)
    for _ in range(ROUNDS - 1):
        shares = _shares(fits).sum(axis=1)
        if 1 / np.square(shares).sum() > count / 8:
            break
        # A few draws have nearly all of the weight, so better ones lie near the best.
        best = np.argsort(-fits.max(axis=1))[: count // 8 + 1]
        near = np.clip(draws[random.choice(best, count)] + random.normal(0, 0.15, (count, len(RANGES))), 0, 1)
        draws = np.vstack([draws, near])
        fits = np.vstack([fits, _log_weights(_models(near, y, seasons, causes), y, others, seasons, stop)])
    shares = _shares(fits)
    kept = np.argsort(-shares.sum(axis=1))[: min(MOST_MODELS, count // 2)]
    kept = kept[shares[kept].sum(axis=1) > 1e-3 * shares.max()]
    return replace(_models(draws[kept], y, seasons, causes), weights=shares[kept] / shares[kept].sum())


def _shares(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(log_weights - log_weights.max())
    return np.asarray(weights / weights.sum())


def _harmonics(seasons: Sequence[float]) -> tuple[np.ndarray, np.ndarray, int]:
    """The frequencies, the rank of each within its season, and how many are the first season's."""
    if not seasons:
        return np.zeros(0), np.zeros(0), 0
    ranks = np.arange(1.0, min(seasons[0] // 2, HARMONICS) + 1)
    if len(seasons) > 1:
        longer = np.arange(1.0, min(seasons[1] // 2, LONG_HARMONICS) + 1)
        longer = longer[longer * seasons[0] % seasons[1] != 0]  # the others are the first season's
        frequencies = longer / seasons[1]
    else:
        frequencies = np.array(TRADING_DAYS if seasons[0] == 12 else ())
        longer = 1.0 + 2 * np.arange(len(frequencies))
    return np.append(ranks / seasons[0], frequencies), np.append(ranks, longer), len(ranks)


def _models(
    draws: np.ndarray, y: np.ndarray, seasons: Sequence[float], causes: tuple[Cause, ...]
) -> Smoother:
    """The models whose settings lie at `draws`, from 0 to 1, along their ranges."""
    length = np.log10(max(len(y) / SHORT_SERIES, 1))
    lower = {"level": 2 * length, "slope": length, "drift": 4 * length, "first drift": 4 * length}
    lower |= {"season": length}
    higher = {"transient": length, "first long season": 3.0 * (len(seasons) > 1)}
    at = {}
    for (name, (low, high)), shares in zip(RANGES.items(), draws.T, strict=True):
        low, high = low - lower.get(name, 0), high + higher.get(name, 0)
        at[name] = (low + (high - low) * shares)[:, None]
    frequencies, ranks, split = _harmonics(seasons)
    pace = ranks[:split] ** -at["roughness"]
    first_long = 10 ** at["first long season"] / ranks[split:]
    first_seasons = np.hstack([10 ** at["first season"] / ranks[:split], first_long])
    changes = 10 ** at["season"] * pace / pace.sum(axis=1, keepdims=True) * 2 / (seasons[0] if seasons else 1)
    changes = np.hstack([changes, first_long * 10 ** at["long season"]])
    trend = [10 ** at[name] for name in ("level", "slope", "drift", "transient")]
    first_trend = [
        np.full((len(draws), 1), 1e6),
        trend[1] / (1 - at["damping"] ** 2),
        10 ** at["first drift"],
        trend[3] / (1 - at["persistence"] ** 2),
    ]
    effects = 10 ** at["first effect"] / np.arange(1, len(causes) + 1)
    low = float(np.nanmin(y))
    powers = (1.0, 0.5, 0.0) if low > 0 else (1.0,)
    return Smoother(
        frequencies,
        causes,
        np.hstack([*first_trend, first_seasons, first_seasons, effects]),
        np.hstack([*trend, changes, changes, EFFECT_CHANGE * effects]),
        np.hstack([10 ** at["noise"], at["damping"], at["persistence"]]),
        powers,
        np.zeros((len(draws), len(powers))),
        float(np.exp(np.nanmean(np.log(y)))) if low > 0 else 1.0,
        low / 2 if low > 0 else 0.0,
        max(6, round(2 * seasons[0]) if seasons else 0),
    )


def _log_weights(
    models: Smoother, y: np.ndarray, others: np.ndarray, seasons: Sequence[float], stop: StopSignal
) -> np.ndarray:
    """The Laplace likelihood of the one-step errors, in y's own units and discounted by age."""
    steps = np.flatnonzero(~np.isnan(y))
    steps = steps[min(models.warm_up // 2 + 1, len(steps) - 1) :]
    half_life = max(HALF_LIFE * (seasons[0] if seasons else 8), len(y) / 8)
    ages, z = 0.5 ** ((steps[-1] - steps) / half_life), models.scaled(y)[:, steps]
    stretch = np.array(
        [(power - 1) * np.log(y[steps] / models.unit) @ ages if power != 1 else 0 for power in models.powers]
    )
    fits = []
    for means, spreads, _ in models.filtered(y, others, _NO_ORIGINS, 0):
        stop.check()
        size = np.abs(z - means[:, steps]) @ (ages / spreads[steps])
        fits.append(stretch - ages.sum() * np.log(size + 1e-300) - np.log(spreads[steps]) @ ages)
    return np.array(fits) / TEMPERATURE
