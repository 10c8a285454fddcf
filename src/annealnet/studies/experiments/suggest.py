"""The next runs to make, from the runs so far."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annealnet.control import Progress, StopSignal
from annealnet.data.arguments import read_targets
from annealnet.data.dataset import Dataset
from annealnet.data.factors import find_factors
from annealnet.data.schema import Schema, as_table, check_finite
from annealnet.data.task import is_whole
from annealnet.models.encoding.columns import CategoryColumn, Column, NumberColumn
from annealnet.models.regressor import NetRegressor
from annealnet.search.checks import check_count
from annealnet.studies.experiments.goal import Demands, read_goals, read_limits
from annealnet.studies.experiments.input_space import InputSpace, counts_among
from annealnet.studies.experiments.planner import Planner
from annealnet.studies.experiments.rules import with_sums
from annealnet.translation import Message

MOST_RUNS, MOST_ROWS, MOST_RESULTS, MOST_FACTORS = 200, 2000, 20, 200
_FITTING = 0.7  # its share of the progress


def suggest(
    X: Any,
    y: Any,
    *,
    maximize: Any = None,
    minimize: Any = None,
    reach: Mapping[Any, float] | None = None,
    weights: Mapping[Any, float] | None = None,
    runs: int = 4,
    fix: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
    require: Sequence[str] | str | None = None,
    whole: Sequence[str] | str | None = None,
    continuous: Sequence[str] | str | None = None,
    keep_sums: bool = True,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> pd.DataFrame:
    """Choose the next runs of an experiment, weighing what they promise against what is not yet known.

    With several goals the runs extend the Pareto front or, given `weights`, seek that compromise. With
    no goal they teach the model most. The other arguments work as in `optimize`.

    Args:
        X: The settings of the runs so far. By default, new runs keep within their ranges.
        y: Their results: a vector, or a column for each. A row with NaN is a run under way.
        runs: How many to choose.
        n_jobs: The number of threads; by default every core. It never changes the result.

    Returns:
        A row for each run, the most valuable first: its inputs, an empty column for each result, and each
        result's prediction and 90% interval. `attrs["notes"]` says what was assumed of the inputs.
    """
    check_count("runs", runs)
    if runs > MOST_RUNS:
        raise ValueError(
            Message("At most {most} runs can be suggested at once; got {runs:,}.", most=MOST_RUNS, runs=runs)
        )
    data = _read_runs(X, y, [*map(np.ravel, (maximize, minimize, list(reach or ())))])
    inputs, results = list(data.schema.names), data.targets
    goals = read_goals(results, "result", maximize, minimize, reach, weights)
    on_inputs, on_outputs = read_limits(bounds, require, inputs, results)
    columns, factors = _columns(data), find_factors(data.values, data.schema)
    rules = with_sums(on_inputs.rules, factors.sums if keep_sums else ())
    # A date is no setting, so new runs are taken to be as late as the latest.
    dates = [at for at in data.schema.positions("date") if inputs[at] not in on_inputs.bounds]
    fix = {inputs[at]: np.nanmax(data.values[:, at]) for at in dates} | dict(fix or {})
    counts = counts_among(columns, factors, whole, continuous)
    space = InputSpace(columns, fix, on_inputs.bounds, rules, counts).rounded()
    if not space.widths.any():
        raise ValueError(
            Message("Every input is fixed or has had one value only, so there is no run to choose.")
        )
    scales = {name: float(data.y[name].std()) for name in results}
    demands = Demands(goals, scales, on_outputs)
    if not goals and (demands.ranges or demands.rules):
        raise ValueError(Message("A limit on a result needs a goal too: maximize, minimize or reach."))

    signal, report, rng = StopSignal(stop), progress or (lambda _: None), np.random.default_rng(seed)
    report(0.0)
    models = _fit(data, rng, n_jobs, report, signal)
    planner = Planner(models, data, space, demands, rng, signal)
    worth = planner.worth(is_weighted=bool(weights))
    chosen = []
    for number in range(runs):
        chosen.append(planner.choose(worth))
        report(_FITTING + (1 - _FITTING) * (number + 1) / runs)
    sheet = planner.sheet(np.array(chosen))
    sheet.attrs = {"notes": space.notes() + _outlier_notes(models, data)}
    return sheet


def _read_runs(X: Any, y: Any, named: list[np.ndarray]) -> Dataset:
    frame = pd.DataFrame(as_table(X)).reset_index(drop=True)
    frame = frame.astype(
        dict.fromkeys(frame.columns[frame.dtypes.map(pd.api.types.is_bool_dtype)], "category")
    )
    schema, results = Schema.infer(frame), pd.DataFrame(read_targets(y, len(frame), gaps=True)[0])
    names = {str(name) for group in named for name in group if name is not None}
    if len(names) == 1 == results.shape[1] and (
        isinstance(y, (np.ndarray, list, tuple)) or (y.ndim == 1 and y.name is None)
    ):
        results.columns = list(names)  # a bare vector goes by the goal's name for it
    if len(frame) > MOST_ROWS or len(schema.names) > MOST_FACTORS or results.shape[1] > MOST_RESULTS:
        raise ValueError(
            Message(
                "Runs can be suggested from up to {rows:,} rows, {inputs} inputs and {results} results. "
                "With more, fit a model and optimize it.",
                rows=MOST_ROWS,
                inputs=MOST_FACTORS,
                results=MOST_RESULTS,
            )
        )
    fewest = min(max(len(schema.names) + 1, 4), 10)
    for name, values in results.items():
        if name in schema.names:
            raise ValueError(f"{name!r} is both an input and a result. Leave it out of X.")
        numbers = pd.to_numeric(values.astype(object), errors="coerce").astype(float)
        if len(words := values[numbers.isna() & values.notna()]):
            raise ValueError(
                Message(
                    "The result {name!r} must be a number, not {value!r}. Code a pass as 1.",
                    name=name,
                    value=words.iloc[0],
                )
            )
        check_finite(numbers.to_numpy()[:, None], [str(name)])
        if numbers.count() < fewest:
            raise ValueError(
                Message(
                    "Too few runs: {name!r} has {results}, and a model of {inputs} needs {fewest} or more. "
                    "Plan the first runs with design.",
                    name=name,
                    results=Message("{count:,} result", "{count:,} results", count=int(numbers.count())),
                    inputs=Message("{count:,} input", "{count:,} inputs", count=len(schema.names)),
                    fewest=fewest,
                )
            )
        results[name] = numbers
    rows = np.arange(1, len(frame) + 1)
    return Dataset(X=schema.frame(frame), y=results, task="regression", schema=schema, rows=rows)


def _columns(data: Dataset) -> list[Column]:
    """Over all the runs, those under way too."""
    check_finite(data.values, data.schema.names)
    columns: list[Column] = []
    for at, (name, values) in enumerate(zip(data.schema.names, data.values.T.astype(float), strict=True)):
        if at in data.categories:
            columns.append(CategoryColumn(name, list(data.categories[at])))
        elif not len(known := values[~np.isnan(values)]):
            raise ValueError(Message("The input {name!r} is blank in every run. Leave it out.", name=name))
        else:
            columns.append(NumberColumn(name, known.min(), known.max(), is_whole(known), False, known.mean()))
    return columns


def _fit(
    data: Dataset, rng: np.random.Generator, n_jobs: int | None, report: Progress, stop: StopSignal
) -> dict[str, NetRegressor]:
    """A model for each result, since each may have its own gaps, noise and important inputs."""
    models = {}
    for number, name in enumerate(data.targets):

        def progress(share: float, done: int = number) -> None:
            report(_FITTING * (done + share) / len(data.targets))

        finished = replace(data, y=data.y[name]).take(np.flatnonzero(data.y[name].notna()))
        model = NetRegressor(
            "bayes", validation_fraction=0, n_jobs=n_jobs, random_state=int(rng.integers(2**31))
        )
        models[name] = model.fit_dataset(finished, None, progress, stop)
    return models


def _outlier_notes(models: dict[str, NetRegressor], data: Dataset) -> list[str]:
    return [
        Message(
            "Left out the run where {name} is {value:g}, far from what the others suggest. "
            "If that is no mistake, make the run again.",
            name=name,
            value=data.y[name][row - 1],
        )
        for name, model in models.items()
        for row in model.outliers_
    ]
