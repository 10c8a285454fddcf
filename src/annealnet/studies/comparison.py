"""Training methods and rival models side by side on the same folds, with paired tests."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator

from annealnet.control import Advance, Progress, StopSignal
from annealnet.data.arguments import make_dataset, read_test_rows
from annealnet.data.dataset import Dataset
from annealnet.data.folds import SMALL_TABLE, Fold
from annealnet.files import StrPath
from annealnet.models.estimator import NetEstimator
from annealnet.models.loading import estimator_for
from annealnet.models.regressor import NetRegressor
from annealnet.options import ClassicOptions, CompareOptions, SeriesOptions, Task
from annealnet.search.checks import check_positive
from annealnet.studies.evaluation import Evaluation, evaluate_on
from annealnet.studies.reports.contents import study_report
from annealnet.studies.reports.document import Report
from annealnet.studies.reports.publishing import Publishable
from annealnet.studies.reports.verdict import comparison_verdict
from annealnet.studies.scoring.adjusted import on_equal_terms
from annealnet.studies.scoring.baselines import gradient_boosting, simple_baselines
from annealnet.studies.scoring.budget import default_budget
from annealnet.studies.scoring.convergence import first_network
from annealnet.studies.scoring.lineup import Methods, declared_task, line_up
from annealnet.studies.scoring.parallel import cluster, run_all, run_locally
from annealnet.studies.scoring.results import ScoredMethods
from annealnet.studies.scoring.runs import FoldResult, Trial, run_fold, seeded
from annealnet.studies.scoring.scores import METRICS, main_metric
from annealnet.studies.scoring.settings import search_notes
from annealnet.studies.scoring.splits import Splits, cross_validation, single_split
from annealnet.studies.scoring.store import RunStore
from annealnet.translation import Message, in_language, message_of

if TYPE_CHECKING:
    from annealnet.studies.reports.charts import Chart

DEFAULT_METHODS = ("bp", "sa-bp", "ga-bp", "pso-bp")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ScoredMethods, Publishable):
    """The methods' scores and tests, with their verdict, figures and report."""

    n_jobs: int | None
    language: str | None = field(default=None, kw_only=True)

    @property
    def verdict(self) -> str:
        with in_language(self.language):
            return comparison_verdict(self)

    @cached_property
    def evaluation(self) -> Evaluation:
        """The best method, on the first repeat's folds and trained on all rows, to be explained."""
        splits = replace(self.splits, folds=self.splits.first_repeat, repeats=1)
        runs = self.trials[self.best].runs[: len(splits.folds)]
        return evaluate_on(self.models[self.best], self.data, splits, self.n_jobs, finished=runs)

    @cached_property
    def charts(self) -> dict[str, "Chart"]:
        from annealnet.studies.reports.charts import comparison_charts, model_charts

        return comparison_charts(self) | model_charts(self.evaluation, in_full=False)

    def __repr__(self) -> str:
        table = self.table.to_string(float_format="{:.4g}".format)
        return "\n".join([table, "", *search_notes(self.settings), self.verdict])

    def _report(self, title: str | None, notes: Sequence[str]) -> Report:
        return study_report(self, comparison_verdict(self), self.charts, title, notes)


def compare(
    X: Any,
    y: Any,
    methods: Methods = DEFAULT_METHODS,
    *,
    task: Task | None = None,
    metric: str | None = None,
    reference: str | None = None,
    all_pairs: bool = False,
    budget: float | None = None,
    test: tuple[Any, Any] | None = None,
    holdout: float | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    ordered: bool = False,
    groups: Any = None,
    shuffle: bool = False,
    horizon: int | None = None,
    lags: int | str | Sequence[int] = 0,
    season: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    store: StrPath | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    **settings: Any,
) -> Comparison:
    """Compare training methods and rival models over repeated cross-validation, and test their differences.

    Multi-start BP, a linear model and gradient boosting are always added. Calling again after an
    interruption resumes.

    Args:
        X, y, ordered, groups, shuffle, test, holdout, seed, progress: As in `evaluate`.
        horizon, lags, season: For a time series, as in `evaluate`.
        methods: Names of methods or rivals, such as "ga-bp" or "rf", and scikit-learn estimators; or a
            mapping from your own names to those or to lists of stages.
        task: "classification" or "regression"; by default, what the target suggests.
        metric: The score to test.
        reference: The one that each of the others is tested against: by default "bp", or else the first.
        all_pairs: Test every pair instead, which finds fewer of the real differences.
        budget: The passes over its training rows that every network may spend.
        folds, repeats: By default 5 and 5; 5 and 2 above 2,500 rows; 10 and 2 in time order. With
            `test` or `holdout`, each repeat is another seed.
        n_jobs: The number of local cores; by default all.
        scheduler: The address of a Dask scheduler to send the runs to.
        store: A folder that keeps the finished runs for good.
        stop: Setting this event, like Ctrl-C, raises KeyboardInterrupt.
        settings: The estimators' parameters, such as `hidden`, for every method alike; and the classic
            `textbook`, `population`, `generations`, `weight_limit`, `epochs` and `learning_rate`.
    """
    if fixed := set(settings) & {"method", "max_time", "max_work", "random_state"}:
        raise ValueError(f"A comparison takes methods, budget and seed, and no {fixed.pop()}.")
    task = task or declared_task(methods)
    series = SeriesOptions(horizon=horizon, lags=lags, season=season)
    data = make_dataset(X, y, task, groups=groups, ordered=ordered, shuffle=shuffle, series=series)
    test_rows = None if test is None else read_test_rows(*test, data)
    classic = {own.name: settings.pop(own.name) for own in fields(ClassicOptions) if own.name in settings}
    options = CompareOptions(
        metric=metric,
        reference=reference,
        all_pairs=all_pairs,
        budget=budget,
        holdout=holdout,
        folds=folds,
        repeats=repeats,
        seed=seed,
        n_jobs=n_jobs,
        scheduler=scheduler,
        store=store,
    ).updated(classic)
    return compare_on(data, test_rows, estimator_for(data.task)(**settings), methods, options, progress, stop)


def compare_on(
    data: Dataset,
    test: Dataset | None,
    network: NetEstimator,
    methods: Methods,
    options: CompareOptions,
    progress: Progress | None,
    stop: threading.Event | None,
) -> Comparison:
    """Compare on ready rows. Each method trains a copy of `network`."""
    metric, signal = options.metric or main_metric(data), StopSignal(stop)
    data, splits = _splits(data, test, options)
    _check_metric(metric, data)
    lineup = line_up(methods, network, data, options)
    budget = options.budget
    if budget is None:
        budget = default_budget(lineup, data.take(splits.folds[0].train), len(data), options, signal)
    check_positive("budget", budget)
    class_weight = network.get_params().get("class_weight")
    models = lineup.with_budget(budget) | simple_baselines(data, class_weight)
    models["boosting"] = gradient_boosting(data, class_weight)
    models = on_equal_terms(models, data)
    reference = options.reference or ("bp" if "bp" in models else next(iter(models)))
    if reference not in models:
        raise ValueError(f"The reference is one of {', '.join(models)}; got {reference!r}.")

    store = RunStore(options.store, data, splits)
    trials, resumed = _run(models, data, splits, store, options, progress, signal)
    store.close()
    return Comparison(
        models=models,
        trials=trials,
        data=data,
        splits=splits,
        metric=metric,
        budget=budget,
        resumed=resumed,
        methods=lineup.methods,
        rivals=lineup.rivals,
        reference=reference,
        all_pairs=options.all_pairs,
        n_jobs=options.n_jobs,
    )


def _check_metric(metric: str, data: Dataset) -> None:
    if metric not in METRICS[data.task]:
        raise ValueError(
            f"The metric for {data.task} is one of {', '.join(METRICS[data.task])}; got {metric!r}."
        )
    if metric == "mape" and not data.truth.all():
        raise ValueError("MAPE is undefined, because a target is zero. Compare by rmse, mae or r2.")
    if not data.classifies and not (ranges := np.ptp(data.truth, axis=0)).all():
        raise ValueError(
            Message(
                "The target {name!r} never changes, so there is nothing to compare.",
                name=data.targets[ranges.argmin()],
            )
        )


def _splits(data: Dataset, test: Dataset | None, options: CompareOptions) -> tuple[Dataset, Splits]:
    ordered, folds, repeats = data.structure.ordered, options.folds, options.repeats
    if single := single_split(data, test, options.holdout, folds, options.seed):
        usual = 2 if len(data) > 4 * SMALL_TABLE else 5
        return single[0], single[1].with_seeds(usual if repeats is None else repeats)
    # In time order a repeat changes only the seed, so more blocks are worth more than more repeats.
    if folds is None:
        folds = 10 if ordered else 5
    if repeats is None:
        repeats = 2 if ordered or len(data) > SMALL_TABLE else 5
    if folds < 2:
        raise ValueError(
            Message(
                "A comparison needs at least 2 folds; got {folds}. For one split, use holdout.", folds=folds
            )
        )
    return data, cross_validation(data, folds, repeats, options.seed)


def _run_named(
    name: str, model: BaseEstimator, data: Dataset, fold: Fold, is_first: bool, keep: bool, stop: StopSignal
) -> FoldResult:
    try:
        run = run_fold(model, data, fold, is_first, stop)
    except ValueError as error:
        if isinstance(model, NetEstimator):
            raise
        raise ValueError(Message("{name} failed: {error}", name=name, error=message_of(error))) from error
    if keep and isinstance(model, NetRegressor):
        model.forgo_intervals()
    return replace(run, model=model) if keep else run


def _run(
    models: dict[str, BaseEstimator],
    data: Dataset,
    splits: Splits,
    store: RunStore,
    options: CompareOptions,
    progress: Progress | None,
    stop: StopSignal,
) -> tuple[dict[str, Trial], int]:
    """Load or run every model on every fold. Also counts the runs that were loaded."""
    runs, tasks, paths = {}, {}, {}
    # Fold by fold, so that a bad setting fails at once.
    for number, (fold, seed) in enumerate(zip(splits.folds, splits.seeds, strict=True)):
        for name, model in models.items():
            stop.check()
            paths[name, number] = store.path(model := seeded(model, seed), number)
            if run := store.load(paths[name, number]):
                runs[name, number] = run
            else:
                keep = isinstance(model, NetEstimator) and number < len(splits.first_repeat)
                tasks[name, number] = partial(_run_named, name, model, data, fold, not number, keep, stop)

    def finished(key: tuple[str, int], run: FoldResult) -> None:
        store.save(paths[key], run)
        runs[key] = run
        if progress:
            curve = (
                []
                if run.history.empty
                else first_network(run.history)[["work", "train_loss"]].values.tolist()
            )
            progress(Advance(len(runs) / len(paths), curve, key[0]))

    with nullcontext() if options.scheduler is None else cluster(options.scheduler):
        if options.scheduler is None and len(data) <= 4 * SMALL_TABLE:
            run_locally(tasks, options.n_jobs, stop, finished, n_trial=len(models))
        else:
            run_all(tasks, options.n_jobs, stop, finished)
    numbers = range(len(splits.folds))
    trials = {name: Trial(data, splits, [runs[name, number] for number in numbers]) for name in models}
    return trials, len(paths) - len(tasks)
