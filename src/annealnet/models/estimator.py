"""What the classifier and the regressor share."""

import math
import threading
from dataclasses import fields
from functools import partial
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from annealnet.compiled.threads import run_on_workers, thread_count
from annealnet.control import Progress, StopSignal
from annealnet.data.arguments import make_dataset, read_rows
from annealnet.data.dataset import Dataset
from annealnet.data.factors import find_factors
from annealnet.data.series.timeline import Timeline
from annealnet.files import StrPath
from annealnet.models.ensemble import Ensemble, Member
from annealnet.models.forms.finding import Form, find_form
from annealnet.models.model import Model, State
from annealnet.models.model_file import write_model
from annealnet.models.series.parts import Series
from annealnet.models.targets import Targets
from annealnet.models.training.fitting import Fit, fit_networks, warm_up
from annealnet.models.training.objective_search import tune_for_objective
from annealnet.models.training.objectives import Objective, objective_for
from annealnet.models.training.settings import EFFORTS, Settings, read_settings
from annealnet.models.training.summary import describe_fit, history_of
from annealnet.models.training.trainer import Trainer
from annealnet.models.training.training_set import TrainingSet
from annealnet.network.stages.stored import to_plain
from annealnet.options import Task
from annealnet.translation import Message

BACKPROP_PART = 0.7  # of the time, when a search for an objective follows


class NetEstimator(BaseEstimator, Model):
    """The options are described in docs/reference.md, and in brief on the two subclasses."""

    _task: ClassVar[Task]

    def __init__(
        self,
        method: Any = "auto",
        *,
        hidden: Any = None,
        activation: str | None = None,
        n_networks: int | None = None,
        solver: str | None = None,
        scaling: str | None = None,
        effort: str = "normal",
        objective: Any = None,
        validation_fraction: float | None = None,
        max_time: float | None = None,
        max_work: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.hidden = hidden
        self.activation = activation
        self.n_networks = n_networks
        self.solver = solver
        self.scaling = scaling
        self.effort = effort
        self.objective = objective
        self.validation_fraction = validation_fraction
        self.max_time = max_time
        self.max_work = max_work
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        validation: tuple[Any, Any] | None = None,
        groups: Any = None,
        ordered: bool = False,
        shuffle: bool = False,
        progress: Progress | None = None,
        stop: threading.Event | None = None,
    ) -> Self:
        """Train on X and y. Copies, subjects and drift in time are looked for, and kept out of validation.

        On Ctrl-C the best networks so far are kept, `interrupted_` is set, and KeyboardInterrupt goes on.

        Args:
            X: An array or a DataFrame of inputs.
            y: The targets.
            sample_weight: How much each row counts.
            validation: (X, y) to validate on, in place of rows held out from X.
            groups: A label for each row. Rows of one group are held out together.
            ordered: The rows are in time order.
            shuffle: The rows are independent, whatever they look like.
            progress: Called, on a worker thread, with the share of the work that is done.
            stop: Setting this event, from any thread, has the effect of Ctrl-C.
        """
        data = make_dataset(
            X, y, self._task, weights=sample_weight, groups=groups, ordered=ordered, shuffle=shuffle
        )
        own = None if validation is None else read_rows(*validation, self._task, data.schema)
        return self.fit_dataset(data, own, progress, stop)

    def fit_dataset(
        self,
        data: Dataset,
        validation: Dataset | None = None,
        progress: Progress | None = None,
        stop: threading.Event | None = None,
    ) -> Self:
        """As `fit`, on rows whose kinds of column and structure are already settled."""
        settings, n_threads = read_settings(self.get_params(deep=False)), thread_count(self.n_jobs)
        deadline = perf_counter() + settings.max_time
        if len(data) < 2:
            raise ValueError(Message("Training needs at least 2 rows, and there is only 1 sample."))
        stop, rng = StopSignal(stop), _generator(self.random_state)
        form = find_form(data, rng) if settings.finds_form else None
        outliers = data.rows[form.outliers].tolist() if form else []
        if form and outliers:
            data = data.take(np.delete(np.arange(len(data)), form.outliers))
        targets = self._learn_targets(data, form)
        rows = TrainingSet.of(data, validation, targets, form.inputs if form else None)
        objective = None if self.objective is None else objective_for(self.objective, targets, rows.training)
        trainer = Trainer(
            rows, rng, n_threads, EFFORTS[self.effort], settings.max_work, deadline, stop, progress
        )

        fits, _ = run_on_workers([partial(_train, trainer, settings, targets, objective)], 1, stop)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # an earlier fit must not pass for this one
        if fit := fits and fits[0]:
            self.restore(_state_of(fit, trainer, targets, data.timeline, outliers))
        if stop.is_set() or not fit:
            raise KeyboardInterrupt
        self.factors_ = find_factors(data.values, data.schema)
        self._prepare_intervals(data, rows, fit, int(rng.integers(2**31)))
        if progress:
            progress(1.0)
        return self

    def save(self, path: StrPath) -> None:
        """Write the model to a safetensors file, which `annealnet.load` reads."""
        self.check_fitted()
        state = State(**{own.name: getattr(self, f"{own.name}_") for own in fields(State)})
        write_model(path, state, {name: to_plain(value) for name, value in self.get_params(False).items()})

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _learn_targets(self, data: Dataset, form: Form | None) -> Targets:
        raise NotImplementedError

    def _prepare_intervals(self, data: Dataset, rows: TrainingSet, fit: Fit, seed: int) -> None:
        """Only numbers have intervals. The calibration of classes is already in the weights."""


def _train(trainer: Trainer, settings: Settings, targets: Targets, objective: Objective | None) -> Fit | None:
    if settings.max_time < math.inf:
        before = perf_counter()
        warm_up(trainer.rows, settings)
        trainer.deadline += perf_counter() - before
    fit = fit_networks(trainer, settings, 1.0 if objective is None else BACKPROP_PART)
    if fit and objective and not trainer.stop.is_set():
        fit = tune_for_objective(objective, targets, fit, trainer)
    return fit


def _state_of(
    fit: Fit, trainer: Trainer, targets: Targets, line: Timeline | None, outliers: list[int]
) -> State:
    members = [
        Member(trained.network, weights, share / len(trained.weights))
        for trained, share in zip(fit.trained, fit.shares.tolist(), strict=True)
        for weights in trained.weights
    ]
    ensemble = Ensemble(fit.trained[0].encoder, members, fit.sampled.draws if fit.sampled else ())
    work = trainer.work / sum(len(trained.folds) for trained in fit.trained)
    return State(
        ensemble,
        targets,
        history_of(fit),
        describe_fit(fit, trainer.sizes_tried),
        work,
        trainer.stop.is_set(),
        series=Series(line.setup) if line else None,
        outliers=outliers,
    )


def _generator(random_state: Any) -> np.random.Generator:
    """As in scikit-learn, None follows NumPy's global seed."""
    if random_state is None or isinstance(random_state, np.random.RandomState):  # it cannot spawn streams
        random_state = check_random_state(random_state).randint(2**31)
    return np.random.default_rng(random_state)
