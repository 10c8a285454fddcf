"""Scoring a series as it is used: each held-out row is forecast from an origin `horizon` steps before it."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from annealnet.data.dataset import Dataset
from annealnet.data.folds import FEWEST_ROWS, Fold
from annealnet.data.series.timeline import Timeline
from annealnet.models.estimator import NetEstimator
from annealnet.models.forecasting.blending import actual_paths
from annealnet.models.forecasting.predictors import Past, model_paths
from annealnet.models.series.recursion import lagged_values
from annealnet.studies.scoring.scores import Answers
from annealnet.translation import Message

MOST_FORECASTS = 4_000_000  # rows times steps in one fold; beyond, a sample of its rows is scored


class Naive(BaseEstimator):
    """Forecasts the last known value or, with `seasons`, the last one at the same point of a season.

    Of several seasons it takes the one that repeats best up to the first origin.
    """

    def __init__(self, seasons: tuple[int, ...] = (1,)) -> None:
        self.seasons = seasons

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        return self

    def paths(self, y: np.ndarray, origins: np.ndarray, length: int) -> np.ndarray:
        seen, series, ahead = pd.DataFrame(y[: origins[0] + 1]), pd.DataFrame(y), np.arange(1, length + 1)
        misses = [seen.diff(-(-length // own) * own).abs().mean().mean() for own in self.seasons]
        period = self.seasons[int(np.nan_to_num(misses, nan=np.inf).argmin())]
        sources = origins[:, None] + ahead + period * (-ahead // period)
        paths = series.groupby(series.index % period).ffill().to_numpy()[np.maximum(sources, 0)]
        is_known = (sources >= 0)[..., None] & ~np.isnan(paths)
        return np.where(is_known, paths, series.ffill().to_numpy()[origins, None])


def naive_baselines(line: Timeline) -> dict[str, BaseEstimator]:
    seasons = tuple(round(own) for own in line.setup.seasons if 2 * own <= len(line.y))
    return {"last-value": Naive()} | ({"seasonal-naive": Naive(seasons)} if seasons else {})


def purged(folds: list[Fold], line: Timeline) -> list[Fold]:
    """End each fold's training at the origin of its first forecast, and drop those left with too little."""
    horizon, kept = line.setup.steps_ahead, []
    if horizon == 1:
        return folds
    for train, test in folds:
        train = train[line.at[train] <= line.at[test].min() - horizon]
        if len(test) * horizon > MOST_FORECASTS:
            test = np.sort(np.random.default_rng(0).choice(test, MOST_FORECASTS // horizon, replace=False))
        if len(train) >= max(FEWEST_ROWS, len(line.at) / 5):
            kept.append(Fold(train, test))
    if len(kept) < min(2, len(folds)):
        shorter = max(1, min(len(line.at) // 3, horizon // 2))
        raise ValueError(
            Message(
                "{count:,} steps are too few to score forecasts {horizon:,} steps ahead. "
                "Use a shorter horizon, such as {shorter:,}; a model can still forecast further.",
                count=len(line.y),
                horizon=horizon,
                shorter=shorter,
            )
        )
    return kept


def origins_of(data: Dataset, fold: Fold) -> tuple[Timeline, np.ndarray]:
    """The series of a fold's test rows, and the origin of each one's forecast.

    No origin lies before the end of training, so the first rows of a test set may be less far ahead.
    """
    assert data.timeline
    line = data.timeline.around(fold.test)
    first = data.timeline.at[fold.train].max() if data.timeline.restart is None else line.at.min() - 1
    return line, np.maximum(line.at - line.setup.steps_ahead, first)


def distances(data: Dataset, fold: Fold) -> tuple[int, int]:
    """The fewest and the most steps ahead that a fold's test rows are forecast."""
    line, origins = origins_of(data, fold)
    return int((line.at - origins).min()), int((line.at - origins).max())


def with_distance(description: str, data: Dataset, folds: list[Fold]) -> str:
    """The description of a split, saying for a series how far ahead its rows are forecast."""
    if not data.timeline:
        return description
    nearest, count = distances(data, folds[0])
    if nearest < count:
        return Message("{split}, 1 to {count:,} steps ahead", split=description, count=count)
    return Message(
        "{split}, {count:,} step ahead", "{split}, {count:,} steps ahead", split=description, count=count
    )


def paths_of(model: BaseEstimator, past: Past, origins: np.ndarray, length: int) -> np.ndarray:
    """Any model's forecasts, as origins by steps by targets."""
    if isinstance(model, Naive):
        return model.paths(past.y, origins, length)
    if isinstance(model, NetEstimator):
        own = Past(past.line, model.classes_ if past.classes is not None else None)
        paths = model_paths(model, own, origins, length)
        if past.classes is None:
            return paths
        # A fold's model may lack a class, and so number the others differently.
        return np.append(past.labels.get_indexer(own.labels), np.nan)[
            np.nan_to_num(paths, nan=-1).astype(int)
        ]
    return past.paths(past.through_frames(model.predict), origins, length)


def series_answers(
    model: BaseEstimator, data: Dataset, fold: Fold, answer: Callable[[pd.DataFrame], Answers]
) -> tuple[Answers, np.ndarray]:
    """The answers for a fold's test rows, and its errors at each step up to the horizon.

    Those are the count, the sum of squares and the sum of sizes, each as steps by targets. A wrong class
    is an error of 1. `answer` gives the model's answers for rows of inputs.
    """
    line, own_origins = origins_of(data, fold)
    past, length = Past(line, data.classes if data.classifies else None), line.setup.steps_ahead
    origins, whose = np.unique(own_origins, return_inverse=True)
    paths, ahead = paths_of(model, past, origins, length), line.at - own_origins
    errors = np.abs(paths - actual_paths(past.y, origins, length))
    errors = np.sign(errors) if data.classifies else errors
    by_step = np.array(
        [(~np.isnan(errors)).sum(axis=0), np.nansum(errors**2, axis=0), np.nansum(errors, axis=0)]
    )
    if not data.classifies or isinstance(model, Naive):
        return _as_answers(paths[whose, ahead - 1], data), by_step
    # The probabilities are those of the last step, given the classes that were forecast before it.
    lags, known = np.array(line.setup.lags), pd.DataFrame(past.y).ffill().to_numpy()
    own = paths[whose[:, None], np.maximum(ahead[:, None] - lags - 1, 0)].swapaxes(1, 2)
    lagged = np.where((ahead[:, None] > lags)[:, None], own, lagged_values(known, line.at, lags))
    return answer(past.inputs(line.at, lagged)), by_step


def one_step_answers(
    model: BaseEstimator, data: Dataset, rows: np.ndarray, answer: Callable[[pd.DataFrame], Answers]
) -> Answers:
    """For training rows, each from the true values before it."""
    assert data.timeline
    if not isinstance(model, Naive) and (data.classifies or not isinstance(model, NetEstimator)):
        return answer(data.X.iloc[rows])
    past = Past(data.timeline.take(rows), data.classes if data.classifies else None)
    return _as_answers(paths_of(model, past, past.line.at - 1, 1)[:, 0], data)


def _as_answers(forecasts: np.ndarray, data: Dataset) -> Answers:
    if not data.classifies:
        return Answers(forecasts, np.empty((len(forecasts), 0)))
    # A label that only the earliest rows have is no class, and stands for the first.
    numbers = np.where(forecasts[:, 0] < len(data.classes), forecasts[:, 0], 0).astype(int)
    return Answers(numbers, np.eye(len(data.classes))[numbers])


def errors_by_step(sums: list[np.ndarray], data: Dataset, repeats: int) -> pd.DataFrame:
    """From each fold's sums: the count of forecasts and their scores, by step and target."""
    counts, squares, sizes = np.sum(sums, axis=0).reshape(3, -1)
    index = pd.MultiIndex.from_product(
        [range(1, sums[0].shape[1] + 1), data.targets], names=["step", "target"]
    )
    with np.errstate(invalid="ignore"):
        scores = {"rmse": np.sqrt(squares / counts), "mae": sizes / counts}
    scores = {"accuracy": 1 - scores["mae"]} if data.classifies else scores
    return pd.DataFrame({"forecasts": counts.astype(int) // repeats, **scores}, index)[counts > 0]
