"""What a trained model makes of each input."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from annealnet.data.factors import are_levels
from annealnet.data.task import is_whole
from annealnet.models.model import Model, Regressor
from annealnet.studies.explaining.outputs import as_trained, classifies, inputs_of, output_names, outputs_of
from annealnet.studies.explaining.profiles import MOST_CATEGORIES, band_about

_BAND_ROWS = 24  # each goes through every plausible network


def permutation_importance(
    model: BaseEstimator, X: Any, y: Any, *, shuffles: int = 5, max_rows: int = 2_000, seed: int = 0
) -> pd.DataFrame:
    """The error added by shuffling each input: inputs by shuffles. Pass rows that the model never saw.

    The error is the misclassification rate or the RMSE. With several targets it is the mean of their
    RMSEs, each over its target's standard deviation.
    """
    random = np.random.default_rng(seed)
    X, truth = inputs_of(model, X), np.asarray(y).reshape(len(X), -1)
    rows = random.permutation(len(X))[:max_rows]
    X, truth = X.iloc[rows], truth[rows]
    shuffled = np.concatenate([random.permutation(len(X)) for _ in range(shuffles)])
    stacked = pd.concat([X] * shuffles, ignore_index=True)
    intact = _errors(model, X, truth)
    added = {
        name: _errors(model, _with(stacked, name, X[name].array[shuffled]), truth) - intact for name in X
    }
    return pd.DataFrame(added).T


def mean_impact_values(
    model: BaseEstimator, X: Any, *, step: float = 0.1, max_rows: int = 2_000
) -> pd.DataFrame:
    """MIV: the mean prediction with an input 10% higher, minus that with it 10% lower.

    That is 10% of its value where its zero is a natural one, and otherwise 10% of its range. The result is
    numeric inputs by outputs, which are targets or class probabilities.
    """
    X = _sample(inputs_of(model, X), max_rows)
    stacked = pd.concat([X, X], ignore_index=True)
    steps = np.repeat([step, -step], len(X))
    impacts = {}
    for name in filter(lambda name: _is_number(X[name]), X):
        values = stacked[name].astype(float)
        sizes = values if _has_natural_zero(values) else np.nan_to_num(values.max() - values.min())
        higher, lower = _mean_outputs(model, _with(stacked, name, values + steps * sizes), 2)
        impacts[name] = higher - lower
    names = output_names(model, _mean_outputs(model, X[:1], 1).size)
    return pd.DataFrame.from_dict(impacts, orient="index", columns=names)


def _has_natural_zero(values: pd.Series) -> bool:
    """Not so for signed or coded values, or for those far from zero for their range, such as years."""
    return bool(values.min() >= 0 and values.max() >= 1.5 * values.min() and values.nunique() > 2)


def garson_applies(model: BaseEstimator) -> bool:
    """Whether the model is made of networks with one hidden layer."""
    return (
        isinstance(model, Model)
        and not model.ensemble_.draws
        and not any(own.is_differenced for own in model.adjustments_)  # its inputs are then differences
        and all(len(member.network.sizes) == 3 for member in model.ensemble_.members)
    )


def garson_weights(model: BaseEstimator) -> pd.Series:
    """Each input's share of the connection weights, by Garson's rule. The shares add up to 1.

    A hidden unit's absolute outgoing weight is divided among the inputs by their absolute weights
    into it. A column with several categories counts with their mean weight, not with the sum.
    """
    if not garson_applies(model):
        raise ValueError("Garson's weights need one hidden layer. Train with method='bp' or hidden=(12,).")
    encoder = model.ensemble_.encoder
    shares = np.zeros(len(encoder.names))
    for network, weights, share in model.ensemble_.members:
        incoming, outgoing = (np.abs(layer[:-1], dtype=float) for layer in network.layers(weights))
        columns = np.array(encoder.sources)[network.inputs[:, 0].astype(int)]
        incoming /= np.bincount(columns)[columns, np.newaxis]
        flow = incoming / incoming.sum(axis=0).clip(1e-300) @ outgoing.sum(axis=1)
        shares += share * np.bincount(columns, flow, len(shares)) / max(flow.sum(), 1e-300)
    return pd.Series(shares, index=encoder.names)


def response_curve(
    model: BaseEstimator,
    X: Any,
    column: str,
    *,
    points: int = 25,
    max_rows: int = 200,
    coverage: float | None = None,
) -> pd.DataFrame:
    """The mean prediction when one input is set to each value in all rows: values by outputs.

    Numbers run from their 1st to their 99th percentile, a factor over its levels, and a small count through
    its values. Of categories, the 20 commonest are tried. With `coverage`, an annealnet regressor adds
    "NAME low" and "NAME high": the band that holds this share of its plausible curves.
    """
    X = inputs_of(model, X)
    if column not in X:
        raise ValueError(f"{column!r} is not an input. The inputs are: {', '.join(X)}.")
    values = X[column].dropna()
    if values.dtype.kind == "M":
        grid = pd.date_range(values.min(), values.max(), points) if len(values) else pd.Index([])
    elif not _is_number(values):
        counts = values.value_counts().head(MOST_CATEGORIES)
        grid = counts.index[counts > 0].sort_values()
    elif values.nunique() <= points:
        levels = np.unique(values)
        is_count = is_whole(levels.astype(float)) and not are_levels(column, levels.astype(float))
        grid = pd.Index(levels if is_count or len(levels) < 2 else np.linspace(levels[0], levels[-1], points))
    else:
        grid = pd.Index(np.linspace(values.quantile(0.01), values.quantile(0.99), points))
    if grid.empty:
        raise ValueError(f"The input {column!r} is blank in every row, so it has no response curve.")
    X = _sample(X, max_rows)
    outputs = _mean_outputs(model, _with_each(X, column, grid), len(grid))
    curve = pd.DataFrame(outputs, index=grid.rename(column), columns=output_names(model, outputs.shape[1]))
    if coverage is None:
        return curve
    if not isinstance(model, Regressor):
        raise ValueError("A band needs an annealnet regressor. Leave out coverage.")
    X = _sample(X, _BAND_ROWS)
    stacked = _with_each(X, column, grid)
    draws = model.predict_samples(stacked).reshape(-1, len(grid), len(X), curve.shape[1]).mean(axis=2)
    low, high = (curve + own for own in band_about(draws, coverage))
    return pd.concat([curve, low.add_suffix(" low"), high.add_suffix(" high")], axis=1)


def banded(output: object) -> list[object]:
    """The columns of a curve and of its band."""
    return [output, f"{output} low", f"{output} high"]


def _sample(X: pd.DataFrame, max_rows: int) -> pd.DataFrame:
    return X if len(X) <= max_rows else X.sample(max_rows, random_state=0)


def _with(X: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    changed = X.copy(deep=False)
    changed[name] = values
    return changed


def _with_each(X: pd.DataFrame, name: str, grid: pd.Index) -> pd.DataFrame:
    """Stacked copies of the rows, one for each value of an input."""
    return _with(X.iloc[np.tile(np.arange(len(X)), len(grid))], name, grid.repeat(len(X)).array)


def _is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def _errors(model: BaseEstimator, copies: pd.DataFrame, truth: np.ndarray) -> np.ndarray:
    """The error on each of several stacked copies of the same rows."""
    predictions = np.reshape(model.predict(as_trained(model, copies)), (-1, *truth.shape))
    if classifies(model):
        return (predictions != truth).mean(axis=(1, 2))
    rmse = np.sqrt(np.mean((predictions - truth) ** 2, axis=1))
    spread = truth.std(axis=0) if truth.shape[1] > 1 else np.ones(1)
    return (rmse / np.where(spread > 0, spread, 1)).mean(axis=1)


def _mean_outputs(model: BaseEstimator, copies: pd.DataFrame, n_copies: int) -> np.ndarray:
    return outputs_of(model, copies).reshape(n_copies, len(copies) // n_copies, -1).mean(axis=1)
