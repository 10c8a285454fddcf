"""What a model predicts along each input, or over a pair, through one row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from annealnet.models.encoding.columns import CategoryColumn, NumberColumn
from annealnet.models.model import Classifier, Model, Regressor
from annealnet.models.series.adjustment import usual_row
from annealnet.search.checks import check_count, check_share
from annealnet.wording import listed

MOST_CATEGORIES = 20  # on one curve

Limits = Mapping[str, tuple[float, float]]


def response_profiles(
    model: Model,
    row: Any = None,
    *,
    inputs: Sequence[str] | None = None,
    limits: Limits | None = None,
    points: int = 61,
    coverage: float = 0.9,
) -> dict[str, pd.DataFrame]:
    """For each input, the prediction as it moves over its range while the others stay as `row` has them.

    The shares of a mixture do not stay: they keep their proportions, so that the sum holds. Where that
    would make one negative, the curve is NaN.

    Args:
        row: A mapping, a Series or a table of one row. Inputs that a mapping lacks are as in `typical_row`.
        inputs: By default all.
        limits: (low, high) for numeric inputs, in place of their training ranges.
        points: How many on each curve. Of categories, the 20 commonest are tried.
        coverage: The share of the model's plausible curves that the band holds. It leaves out the noise.

    Returns:
        A table for each input, indexed by its values. The columns are pairs: "prediction", "low" or "high",
        and then a target or a class. So `profiles["heat"]["low"]["yield"]` is the band's lower edge.
    """
    check_count("points", points, least=2)
    base, names = read_row(model, row), list(model.schema_.names if inputs is None else inputs)
    grids = [input_grid(model, name, base, limits or {}, points) for name in names]
    rows = np.concatenate([moved(model, base, {name: grid}) for name, grid in zip(names, grids, strict=True)])
    predicted, draws = predict_values(model, rows), _plausible(model, rows)
    table = np.hstack([predicted, *(predicted + own for own in band_about(draws, coverage))])
    table = table.clip(0, 1) if isinstance(model, Classifier) else table
    table[~are_possible(model, rows)] = np.nan
    columns = pd.MultiIndex.from_product([["prediction", "low", "high"], model.output_names_])
    parts = np.split(table, np.cumsum([len(grid) for grid in grids])[:-1])
    return {
        name: pd.DataFrame(part, as_given(model, name, grid), columns)
        for name, grid, part in zip(names, grids, parts, strict=True)
    }


def response_surface(
    model: Model, first: str, second: str, row: Any = None, *, limits: Limits | None = None, points: int = 41
) -> pd.DataFrame:
    """The predictions on a grid over two inputs: a row for each point, with every input and then each output.

    The arguments are those of `response_profiles`. The second input changes from row to row.
    """
    base = read_row(model, row)
    grids = np.meshgrid(
        *(input_grid(model, own, base, limits or {}, points) for own in (first, second)), indexing="ij"
    )
    rows = moved(model, base, {first: grids[0].ravel(), second: grids[1].ravel()})
    outputs = np.where(are_possible(model, rows)[:, None], predict_values(model, rows), np.nan)
    inputs = {name: as_given(model, name, own) for name, own in zip(model.schema_.names, rows.T, strict=True)}
    return pd.concat([pd.DataFrame(inputs), pd.DataFrame(outputs, columns=model.output_names_)], axis=1)


def band_about(draws: np.ndarray, coverage: float) -> tuple[np.ndarray, np.ndarray]:
    """How far below and above their mean the central share of the draws reaches. They are the first axis."""
    check_share("coverage", coverage)
    ordered, tail = np.sort(draws, axis=0), int((1 - coverage) / 2 * len(draws))
    mean = ordered.mean(axis=0)
    return (ordered[tail] - mean).clip(max=0), (ordered[-1 - tail] - mean).clip(min=0)


def typical_row(model: Model) -> dict[str, Any]:
    """Each number's median, and each category's commonest label.

    The shares of a mixture add up, and the lags of a series follow its usual season and trend.
    """
    row = read_row(model, None)
    return {name: as_given(model, name, row[[at]]).tolist()[0] for at, name in enumerate(model.schema_.names)}


def read_row(model: Model, row: Any) -> np.ndarray:
    """One row as numbers, as `Model.read` gives them."""
    model.check_fitted()
    columns = model.ensemble_.encoder.columns
    typical = np.array([own.fill if isinstance(own, NumberColumn) else 0 for own in columns], float)
    if model.adjustments_:
        typical = usual_row(model.adjustments_, typical)
    for shares, total in _mixtures(model):
        typical[shares] = total * (typical[shares] + 1e-12) / (typical[shares] + 1e-12).sum()
    if row is None:
        return typical
    if isinstance(row, (Mapping, pd.Series)):
        usual = {name: as_given(model, name, typical[[at]])[0] for at, name in enumerate(model.schema_.names)}
        row = pd.DataFrame([usual | dict(row)])
        row = row if model.schema_.by_name else row[list(usual)].set_axis(range(len(usual)), axis=1)
    values = model.read(row if isinstance(row, pd.DataFrame) else np.array(row, ndmin=2))
    if len(values) != 1:
        raise ValueError(f"Give one row, not {len(values):,}.")
    return np.asarray(values[0], float)


def input_grid(model: Model, name: str, base: np.ndarray, limits: Limits, points: int) -> np.ndarray:
    """Values over an input's range, which is widened to hold the row's own."""
    if name not in model.schema_.names:
        raise ValueError(f"{name!r} is not an input. The inputs are {listed(model.schema_.names, 30)}.")
    column = model.columns_[at := model.schema_.names.index(name)]
    if isinstance(column, CategoryColumn):
        return np.array(
            sorted(
                range(len(column.categories))[:MOST_CATEGORIES], key=lambda code: str(column.categories[code])
            ),
            float,
        )
    low, high = limits.get(name, (column.low, column.high))
    for own in model.adjustments_:
        if own.clock == at and len(phases := own.phases[(low <= own.phases) & (own.phases <= high)]):
            return phases  # between two months there is no season
    if column.integer and (low, high) == (0, 1):  # a mark, with nothing in between
        return np.array([0.0, 1.0])
    return np.linspace(np.fmin(low, base[at]), np.fmax(high, base[at]), points)


def moved(model: Model, base: np.ndarray, settings: Mapping[str, np.ndarray]) -> np.ndarray:
    """Copies of a row with some inputs set. The other shares of a mixture make up for them, in proportion."""
    names = list(model.schema_.names)
    rows = np.tile(base, (max(map(len, settings.values())), 1))
    for name, values in settings.items():
        rows[:, names.index(name)] = values
    for shares, _ in _mixtures(model):
        others = [at for at in shares if names[at] not in settings]
        sizes, change = np.abs(base[others]) + 1e-12, np.nansum(rows[:, shares] - base[shares], axis=1)
        rows[:, others] -= np.outer(change, sizes / sizes.sum())
    return rows


def are_possible(model: Model, rows: np.ndarray) -> np.ndarray:
    """False where a mixture would need a negative share."""
    shares = [at for own, _ in _mixtures(model) for at in own]
    return np.asarray(~(rows[:, shares] < -1e-9).any(axis=1))


def _mixtures(model: Model) -> list[tuple[list[int], float]]:
    """The positions and the total of each constant sum of inputs that were never negative."""
    lows = {own.name: own.low for own in model.columns_ if isinstance(own, NumberColumn)}
    return [
        ([model.schema_.names.index(name) for name in own.added], own.total)
        for own in (model.factors_.sums if model.factors_ else ())
        if not own.subtracted and min(lows[name] for name in own.added) >= 0
    ]


def predict_values(model: Model, rows: np.ndarray) -> np.ndarray:
    """Rows by outputs, for rows of numbers."""
    frame = _frame(model, rows)
    return (model.predict_proba(frame) if isinstance(model, Classifier) else model.predict(frame)).reshape(
        len(rows), -1
    )


def as_given(model: Model, name: str, values: np.ndarray) -> pd.Index:
    """One input's numbers as the user knows them: labels, dates or numbers."""
    column = model.columns_[at := model.schema_.names.index(name)]
    if isinstance(column, CategoryColumn):
        return pd.Index(np.array([*column.categories, ""], object)[values.astype(int)], object, name=name)
    if model.schema_.kinds[at] == "date":
        return pd.to_datetime(values, unit="D").round("s").rename(name)
    return pd.Index(values, name=name)


def _plausible(model: Model, rows: np.ndarray) -> np.ndarray:
    frame = _frame(model, rows)
    draws = model.predict_samples(frame) if isinstance(model, Regressor) else model.predict_members(frame)
    return draws.reshape(len(draws), len(rows), -1)


def _frame(model: Model, rows: np.ndarray) -> pd.DataFrame:
    """Without names, the columns are taken as the model's own, and dates as days."""
    frame = pd.DataFrame(rows)
    for at in model.schema_.positions("category"):
        frame[at] = as_given(model, model.schema_.names[at], rows[:, at])
    return frame
