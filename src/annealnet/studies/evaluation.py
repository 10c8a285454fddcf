"""Held-out scores for one model beside simple baselines, and that model trained on all rows."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from annealnet.compiled.threads import thread_count
from annealnet.control import Progress, StopSignal, advanced
from annealnet.data.arguments import make_dataset, read_test_rows
from annealnet.data.dataset import Dataset
from annealnet.data.folds import usual_fold_count
from annealnet.models.estimator import NetEstimator
from annealnet.models.regressor import NetRegressor
from annealnet.options import SeriesOptions, Task
from annealnet.search.checks import check_positive
from annealnet.studies.reports.contents import study_report
from annealnet.studies.reports.document import Report
from annealnet.studies.reports.publishing import Publishable
from annealnet.studies.reports.verdict import evaluation_verdict
from annealnet.studies.scoring.adjusted import on_equal_terms
from annealnet.studies.scoring.baselines import is_designed, quadratic_model, simple_baselines
from annealnet.studies.scoring.parallel import run_all
from annealnet.studies.scoring.results import ScoredModel
from annealnet.studies.scoring.runs import (
    FoldResult,
    Trial,
    last_step,
    run_fold,
    seeded,
    train,
    with_parameter,
)
from annealnet.studies.scoring.splits import Splits, cross_validation, single_split
from annealnet.translation import in_language

if TYPE_CHECKING:
    from annealnet.studies.reports.charts import Chart


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or `stop` ended an evaluation. `model` is the best so far, or None if training had not begun."""

    def __init__(self, model: BaseEstimator | None) -> None:
        super().__init__()
        self.model = model


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(ScoredModel, Publishable):
    """A model's scores, with their verdict, figures and report."""

    language: str | None = field(default=None, kw_only=True)

    @property
    def verdict(self) -> str:
        with in_language(self.language):
            return evaluation_verdict(self)

    @cached_property
    def charts(self) -> dict[str, "Chart"]:
        from annealnet.studies.reports.charts import evaluation_charts

        return evaluation_charts(self)

    def __repr__(self) -> str:
        return f"{self.table.to_string(float_format='{:.4g}'.format)}\n\n{self.verdict}"

    def _report(self, title: str | None, notes: Sequence[str]) -> Report:
        return study_report(self, evaluation_verdict(self), self.charts, title, notes)


def evaluate(
    model: BaseEstimator,
    X: Any,
    y: Any,
    *,
    folds: int | None = None,
    ordered: bool = False,
    groups: Any = None,
    shuffle: bool = False,
    horizon: int | None = None,
    lags: int | str | Sequence[int] = 0,
    season: int | None = None,
    test: tuple[Any, Any] | None = None,
    holdout: float | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    max_time: float | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> Evaluation:
    """Score copies of `model` on held-out rows beside a linear model, and train one on all rows.

    Copies, subjects and drift in time are looked for, and related rows are held out together.

    Args:
        model: Any scikit-learn estimator.
        X: The inputs. For a time series there may be None.
        y: The targets.
        folds: By default five up to 2,500 rows, and one split above that.
        ordered: The rows are in time order, so later ones are held out.
        groups: A label for each row. Whole groups are held out.
        shuffle: The rows are independent, whatever they look like.
        horizon: The rows are a time series, to be forecast and scored this many steps ahead.
        lags: Add this many of the target's last values as inputs, or those of a list such as [1, 2, 24].
        season: The rows in a season of the series, if its dates and values do not show that.
        test: (X, y) to score on in place of folds. Rows that are also training rows are not scored.
        holdout: The share of the rows to score on, such as 0.3, in place of folds.
        seed: Decides the folds, and every `random_state` in the model.
        n_jobs: The number of threads; by default every core.
        max_time: Seconds for all the fits together.
        progress: Called with the share of the work that is done.
        stop: Setting this event, like Ctrl-C, raises `Interrupted`.
    """
    task: Task = "classification" if is_classifier(model) else "regression"
    series = SeriesOptions(horizon=horizon, lags=lags, season=season)
    data = make_dataset(X, y, task, groups=groups, ordered=ordered, shuffle=shuffle, series=series)
    test_rows = None if test is None else read_test_rows(*test, data)
    rows, splits = split(data, test_rows, holdout, folds, seed)
    return evaluate_on(model, rows, splits, n_jobs, max_time, progress, stop)


def split(
    data: Dataset, test: Dataset | None, holdout: float | None, folds: int | None, seed: int
) -> tuple[Dataset, Splits]:
    """The rows of an evaluation, and which are held out."""
    if single := single_split(data, test, holdout, folds, seed):
        return single
    return data, cross_validation(data, usual_fold_count(len(data)) if folds is None else folds, 1, seed)


def evaluate_on(
    model: BaseEstimator,
    data: Dataset,
    splits: Splits,
    n_jobs: int | None,
    max_time: float | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    finished: Sequence[FoldResult] = (),
) -> Evaluation:
    """Evaluate on ready splits. With the user's own test set, the model that was scored is the final one.

    `finished` are earlier runs on the same folds. Those that still have their model are not repeated.
    """
    if max_time is not None:
        check_positive("max_time", max_time)
    n_threads, first_fold = thread_count(n_jobs), 0 if splits.is_users_own else 1
    fits = _Fits(
        model, [splits.seed] * first_fold + splits.seeds, n_threads, max_time, progress, StopSignal(stop)
    )
    last = last_step(model)
    name = "network" if isinstance(last, NetEstimator) else type(last).__name__

    tasks: dict[tuple[str, int], Callable[[], FoldResult | None]] = {}
    if first_fold:  # first, so that Ctrl-C has a model to keep
        tasks["final model", 0] = partial(fits.run, 0, train, data)
    for number, fold in enumerate(splits.folds):
        tasks[name, number] = partial(fits.run, first_fold + number, run_fold, data, fold, not number)
    baselines = simple_baselines(data, last.get_params(deep=False).get("class_weight"))
    if is_designed(data.take(splits.folds[0].train) if splits.is_users_own else data):
        baselines["quadratic"] = quadratic_model(data)
    for key, baseline in on_equal_terms(baselines, data).items():
        for number, (fold, seed) in enumerate(zip(splits.folds, splits.seeds, strict=True)):
            tasks[key, number] = partial(run_fold, seeded(baseline, seed), data, fold, not number, fits.stop)

    runs: dict[tuple[str, int], Any] = {}
    for number, run in enumerate(finished):
        if run.model is not None:
            runs[name, number], fits.models[first_fold + number] = run, run.model
            del tasks[name, number]
    try:
        with joblib.parallel_config(backend="threading"):  # the models are trained in place
            run_all(tasks, n_threads, fits.stop, runs.__setitem__)
    except KeyboardInterrupt:
        raise Interrupted(fits.best_so_far()) from None
    numbers = range(len(splits.folds))
    trials = {
        key: Trial(data, splits, [runs[key, number] for number in numbers]) for key in (name, *baselines)
    }
    final, fold_models = fits.models[0], fits.models[first_fold:]
    if isinstance(final, NetRegressor) and first_fold:
        final.adopt_errors(data, splits.folds, fold_models)
    rows = np.arange(len(data)) if first_fold else splits.folds[0].train
    return Evaluation(final, rows, fold_models, trials, data, splits)


class _Fits:
    """Copies of a model that share the threads, the time limit and one progress bar. The first is kept."""

    def __init__(
        self,
        model: BaseEstimator,
        seeds: list[int],
        n_threads: int,
        max_time: float | None,
        progress: Progress | None,
        stop: StopSignal,
    ) -> None:
        self.models = [seeded(model, seed) for seed in seeds]
        for copy in self.models:
            if isinstance(network := last_step(copy), NetEstimator):
                network.n_jobs = math.ceil(n_threads / len(seeds))
            if max_time is not None:
                with_parameter(copy, "max_time", max_time / math.ceil(len(seeds) / n_threads))
        self.stop, self._progress = stop, progress
        self._fractions = [0.0] * len(seeds)
        self._ended = [threading.Event() for _ in seeds]

    def run(self, number: int, job: Callable[..., FoldResult | None], *arguments: Any) -> FoldResult | None:
        try:
            return job(self.models[number], *arguments, self.stop, partial(self._report, number))
        finally:
            self._ended[number].set()

    def best_so_far(self) -> BaseEstimator | None:
        """The first model under way, once it has stopped. One that is still compiling is not waited for."""
        number = next((number for number, done in enumerate(self._fractions) if done), 0)
        network = last_step(self.models[number])
        has_ended = self._ended[number].wait(None if self._fractions[number] else 0.3)
        if not (has_ended and isinstance(network, NetEstimator) and network.is_fitted):
            return None
        network.interrupted_ = True
        return self.models[number]

    def _report(self, number: int, fraction: float) -> None:
        self._fractions[number] = fraction
        if self._progress:
            self._progress(advanced(sum(self._fractions) / len(self._fractions), fraction))
